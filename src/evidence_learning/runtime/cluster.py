"""What jobs ask of a cluster."""

from math import ceil

from pydantic import Field, PositiveFloat

from evidence_learning.settings import Settings

_NAME = r"^[\w.@,+-]+$"
# Python with torch, numba and a batch of fits, and then each value of the job's evidence.
_BASE_MB, _MB_PER_VALUE = 1500, 1.2e-4
_BASE_MINUTES = 10


class ClusterSettings(Settings, coerce_numbers_to_str=True):
    """Used with `--profile profiles/slurm` and `profiles/slurm-gpu`. They change no result."""

    account: str | None = Field(default=None, pattern=_NAME)
    """Your SLURM account. `null` takes your default."""
    partition: str | None = Field(default=None, pattern=_NAME)
    """The partition. `null` takes the cluster's default."""
    gpu_partition: str | None = Field(default=None, pattern=_NAME)
    """The partition of jobs that need a GPU. `null` takes `partition`."""
    margin: PositiveFloat = 1.0
    """Multiplies the memory and time that each job asks for."""

    def memory_mb(self, values: float, attempt: int) -> int:
        """For a job that holds this many values of evidence. Each retry doubles it."""
        return ceil(self.margin * 2 ** (attempt - 1) * (_BASE_MB + _MB_PER_VALUE * values))

    def minutes(self, expected_seconds: float, attempt: int) -> int:
        """Four times what one core is expected to take. Each retry doubles it."""
        return ceil(self.margin * 2 ** (attempt - 1) * (_BASE_MINUTES + 4 * expected_seconds / 60))
