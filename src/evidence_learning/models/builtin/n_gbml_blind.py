"""N-GBML without a learning rate: it pools participants and decays, but never sees an error.

    w_t = W_out^T relu(W_t^T e) + b_out
    P(right on trial t) = sigmoid(w_t . x_t + b)
    W_{t+1}[k] = (1 - lambda[k]) W_t[k]

    x_t           the trial's samples, divided by the data's RMS
    e             the participant's `embedding`, followed by a 1
    W_1           `input_weights`, with `input_bias` as its last row
    W_out, b_out  `output_weights` times `output_scale`, and `output_bias`
    lambda, b     `decay` and `bias`

Its priors are those of `n_gbml`.
"""

from dataclasses import replace

from evidence_learning.models.builtin.n_gbml import NetworkLearner
from evidence_learning.models.interface import Parameter


class BlindNetwork(NetworkLearner):
    needs_feedback = False

    def parameters(self, strength: float) -> dict[str, Parameter]:
        parameters = super().parameters(strength)
        del parameters["learning_rate"]
        # Decay is its only way to change, and at 0 the data could not tell early from late
        # weights. So the search starts from a decay that acts over the whole experiment.
        start = min(2 / self.dataset.mean_trials, self.settings.max_decay)
        return parameters | {"decay": replace(parameters["decay"], start=start)}
