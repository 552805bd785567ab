"""Fit each participant's regression in windows of trials."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.measures.regression import windowed_regression
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    windows = windowed_regression(
        read_table(snakemake.input.trials),
        Dataset.load(snakemake.input.dataset),
        AnalysisSettings(**work.settings["analysis"]),
    )
    windows.to_parquet(snakemake.output.windows)
