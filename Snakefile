from snakemake.utils import min_version

from evidence_learning.locations import WORKFLOW

min_version("9.27")

# A config given on the command line stands alone, so local edits cannot leak into a preset.
if not workflow.configfiles:

    configfile: WORKFLOW / "config" / "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/run.smk"
include: "workflow/rules/workers.smk"
include: "workflow/rules/progress.smk"
include: "workflow/rules/rerun_triggers.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/contrasts.smk"
include: "workflow/rules/trajectories.smk"
include: "workflow/rules/rules.smk"
include: "workflow/rules/theory.smk"
include: "workflow/rules/recovery.smk"
include: "workflow/rules/summary.smk"


rule all:
    default_target: True
    input:
        rules.summary.output
        if CONFIG.models
        else [*rules.claims.output, *rules.verdicts_page.output],
        contrast_files(RESULTS).values(),


rule verdicts:
    input:
        rules.verdicts_page.output,


rule compare:
    input:
        rules.comparison.output,


rule figures:
    input:
        figure_files("pdf"),
        rule_files().values(),
        contrast_files(RESULTS).values(),


rule trajectories:
    input:
        rules.draw_trajectories.output,


rule rules:
    input:
        RESULTS / "figures" / "rules.pdf",


rule power:
    input:
        RESULTS / "figures" / "power.pdf",


rule theory:
    input:
        theory_files("pdf"),
        rules.learning_fits.output,


rule recovery:
    input:
        RESULTS / "recovery" / "figures" / "recovery.pdf",
