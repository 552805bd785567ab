"""Settings of the search and of how it is split into jobs."""

from typing import Literal

from pydantic import PositiveInt

from evidence_learning.settings import Settings


class FitSettings(Settings):
    """Where the work runs. Results do not depend on how it is split."""

    shard_size: PositiveInt | None = None
    """Participants in one job, for models that are fitted to each participant. `null` goes by how
    much evidence they have."""
    pooled_fits_per_job: PositiveInt = 10
    """Fits (one per set of training folds and prior strength) in one job, for pooled models."""
    device: Literal["cpu", "cuda", "auto"] = "cpu"
    """Where to fit. `auto` takes an NVIDIA GPU if there is one."""
