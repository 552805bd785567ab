rule load:
    output:
        trials=RESULTS / "data" / "recorded.parquet",
        origin=RESULTS / "data" / "origin.json",
    log:
        LOGS / "load.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=load_recipe,
    message:
        "Loading the trials"
    script:
        script_file(LOAD_SCRIPT)


checkpoint clean:
    input:
        trials=rules.load.output.trials,
        origin=rules.load.output.origin,
    output:
        trials=TRIALS,
        dataset=DATASET,
        exclusions=RESULTS / "data" / "exclusions.parquet",
        exclusions_csv=report(
            RESULTS / "exclusions.csv", caption="../report/exclusions.rst", category="Tables"
        ),
    log:
        LOGS / "clean.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("clean", "cleaning", "cross_validation", "timing", "design"),
    message:
        "Cleaning the trials"
    script:
        script_file("clean")


rule quality:
    input:
        trials=TRIALS,
        dataset=DATASET,
        exclusions=rules.clean.output.exclusions,
        origin=rules.load.output.origin,
    output:
        table=report(RESULTS / "quality.csv", caption="../report/quality.rst", category="Tables"),
        concerns=RESULTS / "warnings.csv",
    log:
        LOGS / "quality.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("quality"),
    message:
        "Checking the quality of the data"
    script:
        script_file("quality")
