PAPER_FIRST = CONFIG.data.simulated if CONFIG.paper_first is None else CONFIG.paper_first
PAGE_SETTINGS = ["study", "variant", "paper_first", "cleaning"]


rule answer_tables:
    input:
        trials=TRIALS,
        dataset=DATASET,
        exclusions=rules.clean.output.exclusions,
        quality=rules.quality.output.table,
        stretches=rules.gains.output.stretches,
        windows=rules.regression.output.windows,
        trajectories=rules.follow_weights.output.table,
        claims=rules.claims.output.claims,
        measures=rules.claims.output.measures,
        individual_measures=rules.claims.output.individual_measures,
    output:
        **{name: RESULTS / "figures" / f"{name}.csv" for name in ANSWER_FIGURES},
    log:
        LOGS / "answer_tables.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("answer_tables", "analysis"),
    message:
        "Gathering the numbers behind the answers"
    script:
        script_file("answer_tables")


rule summary:
    input:
        unpack(theory_in_summary),
        **contrast_files(RESULTS),
        **rule_files(),
        trials=TRIALS,
        dataset=DATASET,
        exclusions=rules.clean.output.exclusions,
        quality=rules.quality.output.table,
        concerns=rules.quality.output.concerns,
        comparison=rules.comparison.output.comparison,
        claims=rules.claims.output.claims,
        individual=rules.claims.output.individual,
        history=rules.predictive_checks.output.history,
        gains=rules.gains.output.gains,
        stretches=rules.gains.output.stretches,
        scores=rules.comparison.output.scores,
        fits=model_tables("fits"),
        selection=model_tables("selection"),
        population=model_tables("population"),
        parameters=lambda wildcards: [
            FITS / model / "participants.csv" for model in fitted_models(wildcards)
        ],
        windows=rules.regression.output.windows,
        tables=figure_files("csv"),
        figures=figure_files("png"),
        trajectories=rules.follow_weights.output.table,
        printable=figure_files("pdf"),
    output:
        page=RESULTS / "summary.html",
        methods=RESULTS / "methods.md",
    log:
        LOGS / "summary.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("summary", *PAGE_SETTINGS, "models", files=PAGE_SOURCES),
        left_out=left_out,
        paper_first=PAPER_FIRST,
    message:
        "Writing {output.page}"
    script:
        script_file("summary")


rule verdicts_page:
    input:
        **contrast_files(RESULTS / "verdicts"),
        trials=TRIALS,
        dataset=DATASET,
        exclusions=rules.clean.output.exclusions,
        concerns=rules.quality.output.concerns,
        claims=rules.model_free_claims.output.claims,
        individual=rules.model_free_claims.output.individual,
    output:
        page=RESULTS / "verdicts" / "summary.html",
        methods=RESULTS / "verdicts" / "methods.md",
    log:
        LOGS / "verdicts_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("verdicts_page", *PAGE_SETTINGS, files=VERDICT_SOURCES),
        paper_first=PAPER_FIRST,
    message:
        "Writing {output.page}"
    script:
        script_file("verdicts_page")
