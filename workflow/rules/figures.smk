rule learning_curves:
    input:
        trials=TRIALS,
        dataset=DATASET,
    output:
        table=RESULTS / "figures" / "figure1.csv",
    log:
        LOGS / "learning_curves.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("learning_curves", "analysis"),
    message:
        "Averaging errors and RT over trials"
    script:
        script_file("learning_curves")


rule regression:
    input:
        trials=TRIALS,
        dataset=DATASET,
    output:
        windows=RESULTS / "analysis" / "windowed_weights.parquet",
    log:
        LOGS / "regression.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("regression", "analysis"),
    message:
        "Fitting the regression in windows"
    script:
        script_file("regression")


rule weight_tables:
    input:
        dataset=DATASET,
        windows=rules.regression.output.windows,
        scores=rules.comparison.output.scores,
        weights=model_tables("weights", shown_learner),
        group_weights=model_tables("group_weights", shown_learner),
    output:
        comparison=RESULTS / "figures" / "figure2.csv",
        emergence=RESULTS / "figures" / "figure3.csv",
    log:
        LOGS / "weight_tables.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("weight_tables", "models"),
    message:
        "Summarising the weights"
    script:
        script_file("weight_tables")


rule update_tables:
    input:
        trials=TRIALS,
        dataset=DATASET,
        weights=model_tables("weights", shown_learner),
        group_weights=model_tables("group_weights", shown_learner),
    output:
        updates=RESULTS / "figures" / "figure4.csv",
        account=RESULTS / "figures" / "figure5.csv",
        fit=RESULTS / "bounded_rational.csv",
    log:
        LOGS / "update_tables.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("update_tables", "models"),
    message:
        "Summarising the updates"
    script:
        script_file("update_tables")


rule draw:
    input:
        dataset=figure_dataset,
        table=RESULTS / "{area}figures" / "{figure}.csv",
    output:
        pdf=RESULTS / "{area}figures" / "{figure}.pdf",
        png=report(
            RESULTS / "{area}figures" / "{figure}.png",
            caption="../report/caption.rst",
            category="Figures",
        ),
        notebook=RESULTS / "{area}notebooks" / "{figure}.ipynb",
    log:
        LOGS / "{area}{figure}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=lambda wildcards: recipe("draw", files=[notebook(wildcards.figure)])(wildcards),
        caption=lambda wildcards: caption(wildcards.figure).read_text(encoding="utf-8"),
    message:
        "Drawing {wildcards.figure}"
    script:
        script_file("draw")
