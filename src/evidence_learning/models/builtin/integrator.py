"""The poster's learner, for evidence that is seen sample by sample.

    P(right on trial t) = lapse / 2 + (1 - lapse) Phi(k sum_s exp(B (T - T_s)) x_s / c + bias)
    d(theta)/dt = eta d(mean of Phi(m) over the trials) / d(theta),  theta = a_i, a_o, B
    m = (A / c) k g / sqrt(k^2 q + 1),  g = (exp(B T) - 1) / B,  q = (exp(2 B T) - 1) / (2 B)

    x_s   the sample at time T_s, in a trial that ends at T. The longest trial lasts 1
    A, c  the signal and the noise in the evidence, measured from the participant's stimuli
    k     the product of the input and output gains, a_i = a_o. It starts at `initial_gain`
    B     the leak, which starts at `initial_leak`. With one sample it is held at 0
    eta   `learning_rate`

The samples are known, so only the output's noise is left to make a choice uncertain.

Priors at strength 1, with n trials per participant: log `initial_gain` is N(log 0.3, SD 2.5),
`initial_leak` is N(0, SD 5), log eta is N(log(10 / n), SD 3),
`bias` is N(0, SD 2), and log `lapse` is N(log 0.05, SD 1.5).
"""

import numpy as np
from numpy.typing import NDArray

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.compute.sequences import Sequences
from evidence_learning.models.interface import Model, Parameter, Values
from evidence_learning.models.mode_learning import (
    course,
    learning_parameters,
    learning_starts,
    stimulus_classes,
)
from evidence_learning.models.psychometric import probit_logits, response_parameters


class Integrator(Model):
    needs_order = True
    by_trial = ("bias", "lapse")
    effort = 6

    def parameters(self, strength: float) -> dict[str, Parameter]:
        learning = learning_parameters(
            self.dataset, strength, duration=1, free_leak=self.dataset.samples > 1
        )
        return learning | response_parameters(strength)

    def starts(self) -> list[dict[str, float]]:
        return learning_starts(self.dataset)

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return self._logits(values, batch, rough=False)

    def rough_logits(self, values: Values, batch: Batch) -> Tensor:
        return self._logits(values, batch, rough=True)

    def _logits(self, values: Values, batch: Batch, *, rough: bool) -> Tensor:
        from evidence_learning.compute.leaky_sum import leaky_sum

        noise, stimuli = zip(*batch.per_participant(_task), strict=True)
        rate = values["learning_rate"]
        gain, leak = course(
            values["initial_gain"],
            values.get("initial_leak"),
            rate,
            torch.ones_like(rate),
            list(stimuli),
            batch.target.shape[1],
            rough,
        )
        summed = leaky_sum(torch.exp(leak / self.dataset.samples), batch)
        return probit_logits(gain * summed / torch.tensor(noise)[:, None], values)


def _task(sequences: Sequences, row: int) -> tuple[float, NDArray]:
    """c, and classes of A / c and duration, from a participant's stimuli and feedback."""
    own = (row, slice(sequences.lengths[row]))
    evidence, present, target = (
        x[own].numpy() for x in (sequences.evidence, sequences.present, sequences.target)
    )
    side = np.where(np.isnan(target), np.sign(evidence.sum(1)), 2 * target - 1)
    mean = (evidence * side[:, None])[present].mean()
    samples = evidence.shape[1]
    # Evidence without noise would make A / c infinite, so c has a floor of a tenth of the RMS.
    noise = np.sqrt(samples * max(np.mean(evidence[present] ** 2) - mean**2, 0.01))
    return noise, stimulus_classes(np.full(len(side), samples * mean / noise), present.mean(1))
