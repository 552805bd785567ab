"""Simulate from one model, and fit it and its rivals back."""

from typing import TYPE_CHECKING

import torch

from evidence_learning.recovery.confusion import fit_back
from evidence_learning.recovery.plan import rivals
from evidence_learning.recovery.studies import methods
from evidence_learning.runtime.jobs import job
from evidence_learning.simulation.settings import CohortSettings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    torch.set_num_threads(1)
    model, settings = snakemake.wildcards.model, work.settings
    size = CohortSettings(
        participants=settings["recovery.participants"],
        trials=settings["recovery.trials"],
        samples=settings["simulation.samples"],
    )
    others = rivals(model, settings["recovery.models"])
    confusion, parameters = fit_back(model, others, size, methods(settings))
    confusion.to_parquet(snakemake.output.confusion)
    parameters.to_parquet(snakemake.output.parameters)
