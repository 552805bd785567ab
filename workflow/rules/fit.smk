# These rules fit the study's own data (area "") and the theory's learning data (area "theory/").
# They have priority, so that the short jobs fill the cores at the end.
AREA_DATA = RESULTS / "{area}data"
AREA_FITS = RESULTS / "{area}fits" / "{model}"
AREA_LOGS = LOGS / "{area}{model}"


rule inner:
    input:
        trials=AREA_DATA / "trials.parquet",
        dataset=AREA_DATA / "dataset.json",
    output:
        scores=AREA_FITS / "inner" / "{job}.parquet",
    log:
        AREA_LOGS / "inner-{job}.log",
    priority: fit_priority
    conda:
        ENVIRONMENT
    resources:
        **fit_needs("inner"),
    params:
        recipe=model_recipe("inner"),
    message:
        "{wildcards.model}: inner fits {wildcards.job}"
    script:
        script_file("inner")


rule select:
    input:
        scores=job_files("inner", "{job}.parquet"),
    output:
        selection=AREA_FITS / "selection.parquet",
    log:
        AREA_LOGS / "select.log",
    priority: fit_priority
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=model_recipe("select_settings"),
    message:
        "{wildcards.model}: choosing the prior strength"
    script:
        script_file("select_settings")


rule refit:
    input:
        trials=AREA_DATA / "trials.parquet",
        dataset=AREA_DATA / "dataset.json",
        selection=rules.select.output.selection,
    output:
        **{table: temp(AREA_FITS / "refit" / "{job}" / f"{table}.parquet") for table in FIT_TABLES},
    log:
        AREA_LOGS / "refit-{job}.log",
    priority: fit_priority
    conda:
        ENVIRONMENT
    resources:
        **fit_needs("refit"),
    params:
        recipe=model_recipe("refit"),
    message:
        "{wildcards.model}: final fits {wildcards.job}"
    script:
        script_file("refit")


rule gather:
    input:
        dataset=AREA_DATA / "dataset.json",
        parts=job_files("refit", *(f"{{job}}/{table}.parquet" for table in FIT_TABLES)),
    output:
        **{table: AREA_FITS / f"{table}.parquet" for table in FIT_TABLES},
        participants=AREA_FITS / "participants.csv",
        parameters_csv=AREA_FITS / "parameters.csv",
        population_csv=AREA_FITS / "population.csv",
    log:
        AREA_LOGS / "gather.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("gather"),
    message:
        "{wildcards.model}: joining the fits"
    script:
        script_file("gather")


rule comparison:
    input:
        dataset=DATASET,
        predictions=model_tables("predictions"),
        fits=model_tables("fits"),
    output:
        predictions=RESULTS / "predictions.parquet",
        comparison=report(
            RESULTS / "comparison.csv", caption="../report/comparison.rst", category="Tables"
        ),
        pairwise=RESULTS / "pairwise.csv",
        scores_csv=RESULTS / "participant_scores.csv",
        fits_csv=RESULTS / "fits.csv",
        scores=RESULTS / "analysis" / "scores.parquet",
    log:
        LOGS / "comparison.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("comparison", "models"),
    message:
        "Comparing the models"
    script:
        script_file("comparison")
