"""The view of the trials that a model gets."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.compute.sequences import EVERY_FOLD, Sequences
from evidence_learning.compute.stimuli import Stimuli
from evidence_learning.errors import InputError

Result = TypeVar("Result")

# Evidence values in one batch. Each batch has a fixed cost, and this bounds its memory.
_CPU_BATCH_VALUES, _GPU_BATCH_VALUES = 2_400_000, 30_000_000
# What a trial counts for in a model that holds no value for each sample.
_TRIAL_VALUES = 10
# A multiple of this many rows leaves no lane of a CPU's vectors idle.
_WHOLE_LANES = 16


@dataclass(frozen=True)
class Batch:
    """The sequences that a model is asked about. A participant may appear in many rows.

    Its properties are on the device that the fit runs on.
    """

    sequences: Sequences
    rows: Tensor
    """Each row's participant, as an index into `sequences`."""
    visible: Tensor | int = EVERY_FOLD
    """The `fold_mask` of the choices that each row may use as inputs, and is scored on."""
    _taken: dict[Any, Any] = field(default_factory=dict)

    def run(self, output: Callable[[dict[str, Tensor], Self], Result], values: dict) -> Result:
        """Call a model's method on the fit's device, where its new tensors are then made too."""
        device = self.sequences.device
        with nullcontext() if device.type == "cpu" else device:
            result = output({name: value.to(device) for name, value in values.items()}, self)
        # These tensors are the data themselves. Torch counts each one's changes in place.
        for (name, _), tensor in self._taken.items():
            if torch.is_tensor(tensor) and tensor._version:
                raise InputError(f"The model changed batch.{name} in place. Change a copy instead.")
        return result

    def seeing(self, visible: Tensor) -> Self:
        """The same rows, with other choices visible."""
        return replace(self, visible=visible)

    def _take(self, name: str, dtype: torch.dtype | None = None) -> Tensor:
        if (name, dtype) not in self._taken:
            everyone, first = self.sequences.placed(name, dtype), int(self.rows[0])
            own = slice(first, first + len(self.rows))
            in_order = self.rows.tolist() == [*range(own.start, own.stop)]
            self._taken[name, dtype] = (
                everyone[own]
                if in_order
                else everyone.index_select(0, self.rows.to(everyone.device))
            )
        return self._taken[name, dtype]

    def stimuli(self, dtype: torch.dtype) -> Stimuli:
        """The evidence and the feedback for a learner's scan, with no copy of the evidence."""
        if (Stimuli, dtype) not in self._taken:
            evidence = self.sequences.placed("evidence", dtype)
            self._taken[Stimuli, dtype] = Stimuli(evidence, self.rows, self._take("target", dtype))
        return self._taken[Stimuli, dtype]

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
    def strength(self) -> Tensor:
        """[row, trial]: the mean of the samples."""
        return self._take("strength")

    @property
    def duration(self) -> Tensor:
        """[row, trial], in seconds."""
        return self._take("duration")

    @property
    def target(self) -> Tensor:
        """[row, trial]: the correct side, and NaN for no feedback."""
        return self._take("target")

    @cached_property
    def response(self) -> Tensor:
        """[row, trial]: +1 or -1, and 0 for a missing or held-out choice."""
        return self._take("response") * self._in_visible_folds

    def scored_response(self, dtype: torch.dtype) -> Tensor:
        """The same, and also 0 for a choice that is not scored."""
        return self._take("scored_response", dtype) * self._in_visible_folds

    @cached_property
    def _in_visible_folds(self) -> Tensor:
        bits = self._take("fold_bit")
        return (
            (torch.as_tensor(self.visible).to(bits).reshape(-1, 1) & bits)
            .clamp(max=1)
            .to(torch.float32)
        )

    def per_participant(self, summarise: Callable[[Sequences, int], Result]) -> list[Result]:
        """A summary of each row's stimuli, computed on the CPU once for each participant."""
        known, rows = self.sequences.summaries, self.rows.tolist()
        for row in rows:
            if (summarise, row) not in known:
                known[summarise, row] = summarise(self.sequences, row)
        return [known[summarise, row] for row in rows]


def batch_values(device_type: str) -> int:
    """How many values of evidence to work on at once."""
    return _CPU_BATCH_VALUES if device_type == "cpu" else _GPU_BATCH_VALUES


def chunks(sequences: Sequences, rows: int, *, by_sample: bool) -> Iterator[slice]:
    """Slices that split rows into batches of bounded size. `by_sample` is `holds_samples`."""
    _, trials, samples = sequences.evidence.shape
    size = batch_values(sequences.device.type) // (
        trials * (samples if by_sample else _TRIAL_VALUES)
    )
    size = size - size % _WHOLE_LANES or (max(size, 1) if by_sample else _WHOLE_LANES)
    return (slice(start, start + size) for start in range(0, rows, size))


def everyone_in_batches(
    sequences: Sequences, visible: int, *, by_sample: bool
) -> Iterator[tuple[slice, Batch]]:
    """Each participant once. What these batches work out from the stimuli is kept for next time."""
    rows = torch.arange(len(sequences.participants))
    for chunk in chunks(sequences, len(rows), by_sample=by_sample):
        taken = sequences.kept.setdefault((Batch, chunk.start, chunk.stop), {})
        yield chunk, Batch(sequences, rows[chunk], visible, taken)
