"""Simulate and judge studies in which everyone follows one fitted rule."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.rules.power import Planner
from evidence_learning.analysis.rules.settings import PowerSettings
from evidence_learning.data.dataset import Dataset
from evidence_learning.models.rules import load_rule
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, write_parquet

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    trials, dataset = read_table(snakemake.input.trials), Dataset.load(snakemake.input.dataset)
    settings, rules = PowerSettings.parse(work.settings["power"]), work.settings["rules"]
    planner = Planner(trials, dataset, list(map(load_rule, rules)), settings, work.settings["seed"])
    rule = snakemake.wildcards.teaching
    write_parquet([planner.verdicts(rule)], snakemake.output.verdicts, simulated=True)
    write_parquet([planner.races(rule)], snakemake.output.races, simulated=True)
