"""Compare the learning rules."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.claims.feedback import ERROR_DRIVEN
from evidence_learning.analysis.figure_tables.rule_figures import rules_figure
from evidence_learning.analysis.rules.table import rules_table
from evidence_learning.data.dataset import Dataset
from evidence_learning.models.rules import load_rule
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_csv, read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    trials, dataset = read_table(snakemake.input.trials), Dataset.load(snakemake.input.dataset)
    verdict = read_csv(snakemake.input.claims).set_index("claim").at[ERROR_DRIVEN, "verdict"]
    rules, simulated = list(map(load_rule, work.settings["rules"])), dataset.simulated
    table = rules_table(trials, dataset, rules, str(verdict))
    write_csv(table, snakemake.output.table, simulated=simulated)
    write_csv(rules_figure(table), snakemake.output.figure, simulated=simulated)
