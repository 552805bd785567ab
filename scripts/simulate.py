"""Simulate the click cohort."""

from typing import TYPE_CHECKING

from evidence_learning.runtime.jobs import job
from evidence_learning.simulation.cohort import simulate_cohort
from evidence_learning.simulation.settings import CohortSettings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    trials = simulate_cohort(CohortSettings(**work.settings["simulation"]), work.settings["seed"])
    trials.to_parquet(snakemake.output.trials)
