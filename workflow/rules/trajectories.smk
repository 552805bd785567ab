rule follow_weights:
    input:
        trials=TRIALS,
        dataset=DATASET,
    output:
        table=RESULTS / "trajectories.parquet",
    log:
        LOGS / "follow_weights.log",
    conda:
        ENVIRONMENT
    resources:
        **FIT_ON_CPU_NEEDS,
    params:
        recipe=recipe("follow_weights"),
    message:
        "Following each participant's weights over trials"
    script:
        script_file("follow_weights")


rule draw_trajectories:
    input:
        trials=TRIALS,
        dataset=DATASET,
        table=rules.follow_weights.output.table,
    output:
        pdf=RESULTS / "trajectories.pdf",
        png=report(
            RESULTS / "trajectories.png", caption="../report/trajectories.rst", category="Figures"
        ),
    log:
        LOGS / "draw_trajectories.log",
    conda:
        ENVIRONMENT
    resources:
        **ANALYSIS_NEEDS,
    params:
        recipe=recipe("draw_trajectories"),
    message:
        "Drawing each participant's weights"
    script:
        script_file("draw_trajectories")
