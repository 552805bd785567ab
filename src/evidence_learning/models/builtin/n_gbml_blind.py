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

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.models.builtin.n_gbml import (
    NetworkLearner,
    full_embedding,
    input_layer,
    read_out,
)
from evidence_learning.models.interface import Parameter, Values

# The search cuts an experiment into at least this many spans. Very short spans would save nothing.
_FEWEST_SPANS, _SHORTEST_SPAN, _LONGEST_SPAN = 50, 5, 10


class BlindNetwork(NetworkLearner):
    needs_feedback = False
    effort = 5

    def parameters(self, strength: float) -> dict[str, Parameter]:
        parameters = super().parameters(strength)
        del parameters["learning_rate"]
        # Decay is its only way to change, and at 0 the data could not tell early from late
        # weights. So the search starts from a decay that acts over the whole experiment.
        start = min(2 / self.dataset.mean_trials, self.settings.max_decay)
        return parameters | {"decay": replace(parameters["decay"], start=start)}

    def search_logits(self, values: Values, batch: Batch) -> Tensor:
        """The weights change smoothly, so each span of a few trials gets those of its middle."""
        from evidence_learning.compute.span_weighing import weigh_spans

        span = min(int(self.dataset.mean_trials) // _FEWEST_SPANS, _LONGEST_SPAN)
        if span < _SHORTEST_SPAN:
            return self.logits(values, batch)
        evidence = batch.evidence_as(values["decay"].dtype)
        middles = torch.arange(evidence.shape[1] // span) * span + span // 2
        inputs = _share_left(values, batch, middles) * full_embedding(values)[:, None]
        # As one matrix, because torch would otherwise make a small product for each row.
        drive = inputs.flatten(0, 1) @ input_layer(values)
        weights = read_out(drive, values).unflatten(0, inputs.shape[:2])
        return weigh_spans(weights, evidence, span) + values["bias"][:, None]


def _share_left(values: Values, batch: Batch, trials: Tensor) -> Tensor:
    """[row, trial, k]: W_t[k] / W_1[k] on these trials, with at most one break between two."""
    keep = 1 - values["decay"]
    if "retention" not in values:
        return keep ** trials[None, :, None]
    gaps = trials.diff(prepend=trials.new_zeros(1))[:, None]
    age = batch.trial_in_session[:, trials, None]
    if (age == age[0]).all():  # everyone has the same breaks, so one row serves for all
        age = age[:1]
    after_break = (age < gaps).to(keep)
    restored = after_break * (1 - values["retention"])
    # Each share is `kept` times the one before, plus `added`. Joining these steps in pairs, fours,
    # eights and so on gives them all without a loop over trials.
    kept, added = (1 - restored) * keep**gaps, restored * keep ** age.minimum(gaps)
    reach, pad = 1, torch.nn.functional.pad
    while reach < len(trials):
        added = added + kept * pad(added, (0, 0, reach, -reach))
        kept = kept * pad(kept, (0, 0, reach, -reach), value=1.0)
        reach *= 2
    return kept + added
