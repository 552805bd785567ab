rule summary:
    input:
        unpack(theory_in_summary),
        **contrast_files(RESULTS),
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
        windows=rules.regression.output.windows,
        tables=figure_files("csv"),
        figures=figure_files("png"),
        trajectories=rules.draw_trajectories.output.png,
        printable=figure_files("pdf"),
    output:
        page=RESULTS / "summary.html",
    log:
        LOGS / "summary.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("summary", "study", "variant", "models", files=PAGE_SOURCES),
        left_out=left_out,
    message:
        "Writing {output.page}"
    script:
        script_file("summary")


rule verdicts_page:
    input:
        **contrast_files(RESULTS / "verdicts"),
        dataset=DATASET,
        exclusions=rules.clean.output.exclusions,
        concerns=rules.quality.output.concerns,
        claims=rules.model_free_claims.output.claims,
        individual=rules.model_free_claims.output.individual,
    output:
        page=RESULTS / "verdicts" / "summary.html",
    log:
        LOGS / "verdicts_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("verdicts_page", "study", "variant", files=VERDICT_SOURCES),
    message:
        "Writing {output.page}"
    script:
        script_file("verdicts_page")
