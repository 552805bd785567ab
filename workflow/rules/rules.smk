# Which learning rule the participants follow, and how large a study would show it.
from evidence_learning.models.registry import model_name
from evidence_learning.models.rules import NONE

RULE_FILES = [Path(entry).expanduser() for entry in CONFIG.rules if entry.endswith(".py")]
SIMULATED_RULES = [NONE, *map(model_name, CONFIG.rules)]


rule race_rules:
    input:
        trials=TRIALS,
        dataset=DATASET,
        claims=rules.model_free_claims.output.claims,
    output:
        table=report(RESULTS / "rules.csv", caption="../report/rule_table.rst", category="Tables"),
        figure=RESULTS / "figures" / "rules.csv",
    log:
        LOGS / "race_rules.log",
    priority: 5  # as long as a fit of that `effort`, so it must not be left to the end
    conda:
        ENVIRONMENT
    resources:
        **FIT_ON_CPU_NEEDS,
    params:
        recipe=recipe("race_rules", "rules", files=RULE_FILES),
    message:
        "Comparing the learning rules"
    script:
        script_file("race_rules")


rule power_cohorts:
    input:
        trials=TRIALS,
        dataset=DATASET,
    output:
        verdicts=RESULTS / "power" / "{teaching}-verdicts.parquet",
        races=RESULTS / "power" / "{teaching}-races.parquet",
    log:
        LOGS / "power" / "{teaching}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(study_size, ANALYSIS_SECONDS * CONFIG.power.cohorts),
    params:
        recipe=recipe("power_cohorts", "rules", "power", "seed", files=RULE_FILES),
    message:
        "Power: simulating studies of {wildcards.teaching}"
    script:
        script_file("power_cohorts")


rule power_tables:
    input:
        trials=TRIALS,
        verdicts=expand(rules.power_cohorts.output.verdicts, teaching=SIMULATED_RULES),
        races=expand(rules.power_cohorts.output.races, teaching=SIMULATED_RULES),
    output:
        power=RESULTS / "power.csv",
        confusion=RESULTS / "rule_confusion.csv",
        figure=RESULTS / "figures" / "power.csv",
    log:
        LOGS / "power" / "tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        recipe=recipe("power_tables"),
    message:
        "Power: summarising"
    script:
        script_file("power_tables")
