"""Summarise the simulated studies."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.analysis.figure_tables.rule_figures import power_figure
from evidence_learning.analysis.rules.power import confusion_table, power_table, usual_design
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    power = power_table(pd.concat(map(read_table, snakemake.input.verdicts)))
    confusion = confusion_table(pd.concat(map(read_table, snakemake.input.races)))
    write_csv(power, snakemake.output.power, simulated=True)
    write_csv(confusion, snakemake.output.confusion, simulated=True)
    figure = power_figure(power, confusion, usual_design(read_table(snakemake.input.trials)))
    write_csv(figure, snakemake.output.figure, simulated=True)
