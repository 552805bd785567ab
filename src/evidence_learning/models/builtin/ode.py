"""The poster's learner, for one value of evidence and one duration per trial.

    P(right on trial t) = lapse / 2 + (1 - lapse) Phi(m(x, T) + bias)
    m(x, T) = A x k g / sqrt(c^2 k^2 q + 1),  k = a_i a_o
    g = (exp(B T) - 1) / B,  q = (exp(2 B T) - 1) / (2 B)
    d(theta)/dt = eta d(mean of Phi(m(|x|, T)) over the stimuli) / d(theta),  theta = a_i, a_o, B

    x, T  the mean of the trial's samples, divided by the data's RMS, and its duration
    A, c  `signal`, and the noise in the evidence
    k     the product of the input and output gains. It starts at `initial_gain`
    B     the leak, which starts at `initial_leak`
    eta   `learning_rate`

Choices show only the product a_i a_o, and A only relative to c, so a_i = a_o and c = 1. They show
B only if durations vary, and otherwise it is held at 0. Even then they hardly show its sign, as
B and -B give a trained mode the same accuracy at every duration. So B starts at or below 0.

Priors at strength 1, with n trials per participant and a median duration of T_0: log A is
N(log(2 / sqrt(T_0)), SD 2), log `initial_gain` is N(log 0.3, SD 2.5), `initial_leak` is
N(0, SD 5 / T_0), log eta is N(log(10 / n), SD 3),
`bias` is N(0, SD 2), and log `lapse` is N(log 0.05, SD 1.5).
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
    by_trial = ("bias", "lapse")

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
