rule refit_groups:
    input:
        trials=TRIALS,
        dataset=DATASET,
        selection=FITS / "{model}" / "selection.parquet",
    output:
        weights=FITS / "{model}" / "group_weights.parquet",
    log:
        LOGS / "{model}" / "refit-groups.log",
    conda:
        ENVIRONMENT
    resources:
        **fit_needs(),
    params:
        recipe=model_recipe("refit_groups"),
    message:
        "{wildcards.model}: final fits to separate groups"
    script:
        script_file("refit_groups")


rule claims:
    input:
        trials=TRIALS,
        dataset=DATASET,
        exclusions=rules.clean.output.exclusions,
        predictions=model_tables("predictions"),
        fits=model_tables("fits"),
        group_weights=model_tables("group_weights", shown_learner),
        simulations=model_tables("simulations", shown_learner),
    output:
        **claim_files(RESULTS),
        claims=report(RESULTS / "claims.csv", caption="../report/claims.rst", category="Tables"),
    log:
        LOGS / "claims.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("claims", "models", "analysis"),
    message:
        "Testing the claims"
    script:
        script_file("claims")


rule model_free_claims:
    input:
        trials=TRIALS,
        dataset=DATASET,
        exclusions=rules.clean.output.exclusions,
    output:
        **claim_files(RESULTS / "verdicts"),
        claims=RESULTS / "verdicts" / "claims.csv",
    log:
        LOGS / "model_free_claims.log",
    priority: 5  # the race between rules waits for it
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("claims"),
    message:
        "Testing the claims that need no model"
    script:
        script_file("claims")


rule gains:
    input:
        trials=TRIALS,
        dataset=DATASET,
        scores=rules.comparison.output.scores,
        predictions=model_tables("predictions"),
    output:
        gains=report(RESULTS / "gains.csv", caption="../report/gains.rst", category="Tables"),
        stretches=RESULTS / "below_chance.csv",
    log:
        LOGS / "gains.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("gains", "models"),
    message:
        "Splitting the gain over regression"
    script:
        script_file("gains")


rule predictive_checks:
    input:
        trials=TRIALS,
        dataset=DATASET,
        simulations=model_tables("simulations"),
    output:
        table=RESULTS / "figures" / "checks.csv",
        history=RESULTS / "history.csv",
    log:
        LOGS / "predictive_checks.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("predictive_checks", "models", "analysis"),
    message:
        "Analysing each model's simulated choices"
    script:
        script_file("predictive_checks")
