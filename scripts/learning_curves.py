"""Make the table behind Figure 1."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.figure_tables.learning_curves import learning_curves
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    table = learning_curves(
        read_table(snakemake.input.trials), AnalysisSettings(**work.settings["analysis"])
    )
    simulated = Dataset.load(snakemake.input.dataset).simulated
    write_csv(table, snakemake.output.table, simulated=simulated)
