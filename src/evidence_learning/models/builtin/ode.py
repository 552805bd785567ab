"""The poster's learner, for one strength and one duration per trial.

Choices show only the product a_i a_o, and A only relative to c, so a_i = a_o and c = 1. They show
B only if durations vary, and otherwise it is held at 0. Even then they hardly show its sign, as
B and -B give a trained mode the same accuracy at every duration. So B starts at or below 0.
"""

from dataclasses import replace

from numpy.typing import NDArray

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.compute.sequences import Sequences
from evidence_learning.models.interface import Parameter, Values
from evidence_learning.models.mode_learning import (
    course,
    learning_parameters,
    learning_starts,
    stimulus_classes,
    unit_margin,
)
from evidence_learning.models.priors import log_normal
from evidence_learning.models.psychometric import Psychometric, response_parameters


class LearningOde(Psychometric):
    def parameters(self, strength: float) -> dict[str, Parameter]:
        dataset = self.dataset
        signal = log_normal(
            2 / dataset.duration**0.5, 2, strength, (1e-3, 1e3), scale=0.3, evidence_power=-1
        )
        learning = learning_parameters(
            dataset, strength, duration=dataset.duration, free_leak=dataset.varied_durations
        )
        if dataset.varied_durations:
            learning["initial_leak"] = replace(learning["initial_leak"], upper=0.0)
        return {"signal": signal, **learning, **response_parameters(strength)}

    def starts(self) -> list[dict[str, float]]:
        return learning_starts(self.dataset)

    def sensitivity(self, values: Values, batch: Batch, duration: Tensor) -> Tensor:
        return values["signal"][:, None] * unit_margin(*self.state(values, batch), duration)

    def state(self, values: Values, batch: Batch) -> tuple[Tensor, Tensor]:
        """The gain a_i a_o and the leak B before each trial."""
        return course(
            values["initial_gain"],
            values.get("initial_leak"),
            values["learning_rate"],
            values["signal"],
            batch.per_participant(_stimuli),
            batch.target.shape[1],
        )


def _stimuli(sequences: Sequences, row: int) -> NDArray:
    own = (row, slice(sequences.lengths[row]))
    return stimulus_classes(
        sequences.mean_evidence[own].abs().numpy(), sequences.duration[own].numpy()
    )
