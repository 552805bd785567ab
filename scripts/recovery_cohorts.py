"""Simulate some cohorts of one size, and test the claims on each."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.fitting.progress import Progress
from evidence_learning.recovery.calibration import judge_cohort
from evidence_learning.recovery.default_cohort import judge_default_cohorts
from evidence_learning.recovery.plan import DEFAULT_COHORT, EVERY_KIND
from evidence_learning.recovery.studies import methods
from evidence_learning.runtime.jobs import job
from evidence_learning.simulation.kinds import KINDS
from evidence_learning.simulation.settings import CohortSettings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    wildcards, config = snakemake.wildcards, methods(work.settings)
    size = CohortSettings(
        participants=wildcards.participants,
        trials=wildcards.trials,
        samples=work.settings["simulation.samples"],
    )
    first, last = map(int, wildcards.job.split("-"))
    numbers = range(first, last + 1)
    kinds = list(KINDS) if wildcards.kind == EVERY_KIND else [wildcards.kind]
    cohorts = (
        judge_default_cohorts(size, numbers, config)
        if wildcards.kind == DEFAULT_COHORT
        else (judge_cohort(kind, size, number, config) for kind in kinds for number in numbers)
    )
    progress, tables = Progress(wildcards.kind, len(kinds) * len(numbers), "cohorts done"), []
    for table in cohorts:
        tables.append(table)
        progress.advance(1)
    pd.concat(tables).to_parquet(snakemake.output.table)
