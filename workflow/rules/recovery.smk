wildcard_constraints:
    kind=r"[a-z_]+",
    participants=r"\d+",
    trials=r"\d+",


rule recovery_cohorts:
    output:
        table=RESULTS / "recovery" / "cohorts" / "{kind}-{participants}x{trials}-{job}.parquet",
    log:
        LOGS / "recovery" / "{kind}-{participants}x{trials}-{job}.log",
    conda:
        ENVIRONMENT
    resources:
        **RECOVERY_NEEDS,
    params:
        recipe=cohorts_recipe,
    message:
        "Recovery: {wildcards.kind}, {wildcards.participants} x {wildcards.trials}, cohorts {wildcards.job}"
    script:
        script_file("recovery_cohorts")


rule recovery_models:
    output:
        confusion=RESULTS / "recovery" / "models" / "{model}-confusion.parquet",
        parameters=RESULTS / "recovery" / "models" / "{model}-parameters.parquet",
    log:
        LOGS / "recovery" / "{model}.log",
    conda:
        ENVIRONMENT
    resources:
        **RECOVERY_NEEDS,
    params:
        recipe=fit_back_recipe,
    message:
        "Recovery: simulating from {wildcards.model}"
    script:
        script_file("recovery_models")


rule recovery_tables:
    input:
        cohorts=cohort_files(),
        confusion=expand(rules.recovery_models.output.confusion, model=CONFIG.recovery.models),
        parameters=expand(
            rules.recovery_models.output.parameters,
            model=list(dict.fromkeys(CONFIG.recovery.models + CONFIG.recovery.parameters_only)),
        ),
    output:
        rates=RESULTS / "recovery" / "rates.csv",
        cohorts=RESULTS / "recovery" / "cohorts.csv",
        confusion=RESULTS / "recovery" / "confusion.csv",
        parameters=RESULTS / "recovery" / "parameters.csv",
        figure=RESULTS / "recovery" / "figures" / "recovery.csv",
    log:
        LOGS / "recovery" / "tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("recovery_tables", "recovery", "simulation"),
    message:
        "Recovery: summarising"
    script:
        script_file("recovery_tables")
