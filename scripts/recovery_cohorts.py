"""Simulate some cohorts of one kind and size, and test the claims on each."""

from typing import TYPE_CHECKING

import pandas as pd
import torch

from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.fitting.progress import Progress
from evidence_learning.recovery.bench import Methods
from evidence_learning.recovery.calibration import judge_cohort
from evidence_learning.runtime.jobs import job
from evidence_learning.simulation.settings import CohortSettings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    torch.set_num_threads(1)
    wildcards, settings = snakemake.wildcards, work.settings
    size = CohortSettings(
        participants=wildcards.participants,
        trials=wildcards.trials,
        samples=settings["simulation.samples"],
    )
    first, last = map(int, wildcards.job.split("-"))
    progress, tables = Progress(wildcards.kind, last - first + 1, "cohorts done"), []
    for number in range(first, last + 1):
        tables.append(
            judge_cohort(
                wildcards.kind,
                size,
                number,
                Methods.of(settings),
                AnalysisSettings(**settings["analysis"]),
            )
        )
        progress.advance(1)
    pd.concat(tables).to_parquet(snakemake.output.table)
