"""The view of the trials that a model gets."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property, lru_cache, partial
from typing import Self, TypeVar

from evidence_learning.compute.cache import Cache
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.compute.sequences import EVERY_FOLD, RESPONSES, Sequences
from evidence_learning.compute.stimuli import Stimuli
from evidence_learning.data.columns import TIE

Result = TypeVar("Result")

# Evidence values in one batch. Each batch has a fixed cost, and this bounds its memory.
_CPU_BATCH_VALUES, _GPU_BATCH_VALUES = 2_400_000, 2**25
# A wide allowance for what a model and its gradient hold for each value.
_GPU_BYTES_PER_VALUE = 1024
# What a trial counts for in a model that holds no value for each sample.
_TRIAL_VALUES = 10
# The compiled loops work on 8 or 16 rows at once, so a multiple of 16 wastes none of that work.
_WHOLE_LANES = 16


class Batch:
    """The sequences that a model is asked about. A participant may appear in many rows.

    Its properties are on the device that the fit runs on.
    """

    def __init__(
        self,
        sequences: Sequences,
        rows: Tensor,
        visible: Tensor | int = EVERY_FOLD,
        stimulus_cache: Cache | None = None,
    ) -> None:
        """Batches of the same rows may share a `stimulus_cache`, which never holds a response."""
        self.sequences = sequences
        self.rows = rows
        """Each row's participant, as an index into `sequences`."""
        self.visible = visible
        """The `fold_mask` of the choices that each row may use as inputs, and is scored on."""
        self._stimulus_cache = stimulus_cache or Cache()

    def run(self, output: Callable[[dict[str, Tensor], Self], Result], values: dict) -> Result:
        """Call a model's method on the fit's device, where its new tensors are then made too."""
        device = self.sequences.device
        with nullcontext() if device.type == "cpu" else device:
            return output({name: value.to(device) for name, value in values.items()}, self)

    def seeing(self, visible: Tensor) -> Batch:
        """The same rows, with other choices visible."""
        return Batch(self.sequences, self.rows, visible, self._stimulus_cache)

    def _take(self, name: str, dtype: torch.dtype | None = None) -> Tensor:
        """This batch's rows of one of the sequences' tensors. Consecutive rows need no copy."""

        def own_rows() -> Tensor:
            everyone, first = self.sequences.on_device(name, dtype), int(self.rows[0])
            if self.rows.tolist() == [*range(first, first + len(self.rows))]:
                return everyone[first : first + len(self.rows)]
            return everyone.index_select(0, self.rows.to(everyone.device))

        if name in RESPONSES:
            return own_rows()
        return self._stimulus_cache.get((name, dtype), own_rows)

    def stimuli(self, dtype: torch.dtype) -> Stimuli:
        """The evidence and the feedback for a learner's scan, with no copy of the evidence."""
        evidence, target = self.sequences.on_device("evidence", dtype), self._take("target", dtype)
        return self._stimulus_cache.get(
            (Stimuli, dtype), lambda: Stimuli(evidence, self.rows, target)
        )

    @property
    def evidence(self) -> Tensor:
        """[row, trial, position]: in units of the data's RMS, and 0 where there is no sample."""
        return self._take("evidence")

    def evidence_as(self, dtype: torch.dtype) -> Tensor:
        """The evidence in another precision."""
        return self._take("evidence", dtype)

    @property
    def present(self) -> Tensor:
        """[row, trial, position]: whether there is a sample."""
        return self._take("present")

    @property
    def sample_count(self) -> Tensor:
        """[row, trial]: how many samples there are."""
        return self._take("sample_count")

    @property
    def mean_evidence(self) -> Tensor:
        """[row, trial]: the mean of the samples."""
        return self._take("mean_evidence")

    strength = mean_evidence
    """Its other documented name. Elsewhere in the models, `strength` is always a prior's."""

    @property
    def duration(self) -> Tensor:
        """[row, trial], in seconds."""
        return self._take("duration")

    @property
    def target(self) -> Tensor:
        """[row, trial]: the correct side: 1 for right, 0 for left, 0.5 for a tie, NaN if none."""
        return self.target_as(torch.float64)

    def target_as(self, dtype: torch.dtype) -> Tensor:
        """The target in another precision. A rewarded tie takes the choice, if the fit saw it."""
        target = self._take("target", dtype)
        if not self.sequences.ties_rewarded:
            return target
        taken = (target == TIE) * self._in_folds(self.sequences.tie_folds)
        return target + taken * self.response.to(dtype) / 2

    @property
    def regressors(self) -> Tensor:
        """[row, trial, regressor]: those of `design.regressors`, centred and at unit SD."""
        return self._take("regressors")

    @property
    def trial_in_session(self) -> Tensor:
        """[row, trial]: how many trials of the same session came before."""
        return self._take("trial_in_session")

    @property
    def before_break(self) -> Tensor:
        """[row, trial]: whether the next trial begins a new session."""
        return self._take("before_break")

    def column(self, name: str, level: object = None) -> Tensor:
        """[row, trial]: one of the user's own columns, with NaN for an empty cell.

        With a `level`, it is 1 where the column has that value, and otherwise 0.
        """
        sequences = self.sequences
        everyone = sequences.stimulus_cache.get(
            (Sequences.column, name, level), lambda: sequences.column(name, level)
        )
        return everyone[self.rows].to(sequences.device)

    @cached_property
    def response(self) -> Tensor:
        """[row, trial]: +1 for right, -1 for left, and 0 for a missing or held-out choice."""
        return self._take("response") * self._in_visible_folds

    @property
    def experienced(self) -> Tensor:
        """`response`, with the held-out choices too: what a learner would have learned from.

        They are never scored in a fit, and a trial's log-odds may use only the earlier ones.
        """
        return self._take("response")

    def scored_response(self, dtype: torch.dtype) -> Tensor:
        """The same, and also 0 for a choice that is not scored."""
        return self._take("scored_response", dtype) * self._in_visible_folds

    @cached_property
    def _in_visible_folds(self) -> Tensor:
        return self._in_folds(self.visible)

    def _in_folds(self, folds: Tensor | int) -> Tensor:
        """[row, trial]: 1 for a trial in a `fold_mask`, of which each row may have its own."""
        bits = self._take("fold_bit")
        return (torch.as_tensor(folds).to(bits).reshape(-1, 1) & bits).clamp(max=1).float()

    def per_participant(self, summarise: Callable[[Sequences, int], Result]) -> list[Result]:
        """A summary of each row's stimuli, computed on the CPU once for each participant."""
        cache = self.sequences.stimulus_cache
        return [
            cache.get((summarise, row), partial(summarise, self.sequences, row))
            for row in self.rows.tolist()
        ]


@lru_cache
def batch_values(device_type: str) -> int:
    """How many values of evidence to work on at once. A GPU's free memory is read once."""
    if device_type != "cuda":
        return _CPU_BATCH_VALUES
    fitting = max(1, torch.cuda.mem_get_info()[0] // _GPU_BYTES_PER_VALUE)
    # A batch's size affects rounding, so it should not follow every change in the free memory.
    return min(2 ** (fitting.bit_length() - 1), _GPU_BATCH_VALUES)


def chunks(
    sequences: Sequences, rows: int, *, by_sample: bool, most: int = sys.maxsize
) -> Iterator[slice]:
    """Slices that split rows into batches of bounded size. `by_sample` is `holds_samples`."""
    _, trials, samples = sequences.evidence.shape
    values = trials * (samples if by_sample else _TRIAL_VALUES)
    size = min(batch_values(sequences.device.type) // values, most)
    size = size - size % _WHOLE_LANES or (max(size, 1) if by_sample else _WHOLE_LANES)
    return (slice(start, start + size) for start in range(0, rows, size))


def everyone_in_batches(
    sequences: Sequences, visible: int, *, by_sample: bool, most: int = sys.maxsize
) -> Iterator[tuple[slice, Batch]]:
    """Each participant once. What these batches work out from the stimuli is kept for next time."""
    rows = torch.arange(len(sequences.participants))
    for chunk in chunks(sequences, len(rows), by_sample=by_sample, most=most):
        cache = sequences.stimulus_cache.get((Batch, chunk.start, chunk.stop), Cache)
        yield chunk, Batch(sequences, rows[chunk], visible, cache)
