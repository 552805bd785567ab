rule refit_levels:
    input:
        trials=TRIALS,
        dataset=DATASET,
        selection=FITS / "{model}" / "selection.parquet",
    output:
        parameters=FITS / "{model}" / "level_parameters.parquet",
        parameters_csv=FITS / "{model}" / "level_parameters.csv",
    log:
        LOGS / "{model}" / "refit-levels.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=model_recipe("refit_levels"),
    message:
        "{wildcards.model}: fitting each level of the within factors"
    script:
        script_file("refit_levels")


rule contrasts:
    input:
        trials=TRIALS,
        dataset=DATASET,
        exclusions=rules.clean.output.exclusions,
        final_parameters=model_tables("parameters"),
        level_parameters=model_tables("level_parameters") if CONFIG.design.within else [],
    output:
        contrasts=report(
            RESULTS / "contrasts.csv", caption="../report/contrast_table.rst", category="Tables"
        ),
        figure=RESULTS / "figures" / "contrasts.csv",
    log:
        LOGS / "contrast_tables.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("contrasts", "models", "seed"),
    message:
        "Comparing the groups and conditions"
    script:
        script_file("contrasts")


rule model_free_contrasts:
    input:
        trials=TRIALS,
        dataset=DATASET,
        exclusions=rules.clean.output.exclusions,
    output:
        contrasts=RESULTS / "verdicts" / "contrasts.csv",
        figure=RESULTS / "verdicts" / "figures" / "contrasts.csv",
    log:
        LOGS / "model_free_contrasts.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("contrasts", "seed"),
    message:
        "Comparing the groups and conditions without a model"
    script:
        script_file("contrasts")
