"""Simulate the click cohort."""

from typing import TYPE_CHECKING

from evidence_learning.runtime.jobs import job
from evidence_learning.simulation.cohort import simulated_recording
from evidence_learning.simulation.settings import CohortSettings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    found = simulated_recording(
        CohortSettings(**work.settings["simulation"]), work.settings["seed"]
    )
    found.save(snakemake.output.trials, snakemake.output.origin)
