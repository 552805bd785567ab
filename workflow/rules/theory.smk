rule network:
    output:
        table=THEORY / "figures" / "{network}.csv",
    log:
        LOGS / "theory" / "{network}_network.log",
    wildcard_constraints:
        network="linear|nonlinear",
    conda:
        ENVIRONMENT
    resources:
        **NETWORK_NEEDS,
    params:
        recipe=recipe("network", "theory.mode", "theory.networks", "seed"),
    message:
        "Training the {wildcards.network} network"
    script:
        script_file("network")


rule sweep:
    output:
        table=THEORY / "sweeps" / "{setting}.parquet",
    log:
        LOGS / "theory" / "sweep-{setting}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("sweep", "theory.mode", "theory.sweeps"),
    message:
        "Sweeping {wildcards.setting}"
    script:
        script_file("sweep")


rule dynamics:
    input:
        sweeps=expand(rules.sweep.output.table, setting=list(SETTINGS["theory.sweeps"])),
    output:
        dynamics=THEORY / "figures" / "dynamics.csv",
        sweeps=THEORY / "figures" / "sweeps.csv",
    log:
        LOGS / "theory" / "dynamics_table.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("dynamics", "theory.mode"),
    message:
        "Solving the learning ODEs"
    script:
        script_file("dynamics")


checkpoint learning_data:
    input:
        trials=TRIALS,
        dataset=DATASET,
    output:
        trials=THEORY / "data" / "trials.parquet",
        dataset=THEORY / "data" / "dataset.json",
    log:
        LOGS / "theory" / "learning_data.log",
    priority: 1000  # the plan, and so the time left, is not known before this
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("learning_data", "theory.monkeys", "seed"),
    message:
        "Preparing the learning data"
    script:
        script_file("learning_data")


rule learning_fits:
    input:
        trials=THEORY / "data" / "trials.parquet",
        dataset=THEORY / "data" / "dataset.json",
        predictions=expand(THEORY / "fits" / "{model}" / "predictions.parquet", model=THEORY_MODELS),
        fits=expand(THEORY / "fits" / "{model}" / "fits.parquet", model=THEORY_MODELS),
        parameters=THEORY / "fits" / "ode" / "parameters.parquet",
    output:
        comparison=THEORY / "comparison.csv",
        overall=report(THEORY / "overall.csv", caption="../report/overall.rst", category="Tables"),
        fits=THEORY / "fits.csv",
        parameters=THEORY / "parameters.csv",
        sensitivity=THEORY / "figures" / "sensitivity.csv",
        model_free=THEORY / "figures" / "model_free.csv",
        integration=THEORY / "figures" / "integration.csv",
        signature=THEORY / "figures" / "signature.csv",
    log:
        LOGS / "theory" / "learning_fits.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("learning_fits", "model.ode", "seed"),
    message:
        "Summarising the fitted learning curves"
    script:
        script_file("learning_fits")
