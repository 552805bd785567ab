"""N-GBML (Eq. 5 and 6): a network gives the weights, and its input layer learns from errors.

    w_t = W_out^T relu(W_t^T e) + b_out
    p_t = P(right on trial t) = sigmoid(w_t . x_t + b)
    W_{t+1}[k] = (1 - lambda[k]) W_t[k] - alpha[k] dL_t / dW_t[k]

    x_t     the trial's S samples, divided by the data's RMS
    L_t     the cross-entropy of p_t with the correct side; 0 without feedback
    e       the participant's `embedding`, followed by a 1
    W_1     `input_weights`, with `input_bias` as its last row. It has a row k for each element of e
    W_out   `output_weights`, with each position's column times its `output_scale`
    b_out   `output_bias`
    alpha   `learning_rate`
    lambda  `decay`
    b       `bias`

Only e and b are a participant's own, but each participant's copy of W learns separately.
At a break between sessions, W becomes W_1 + `retention` (W - W_1).

b_out has the prior of `lr`'s weights: `strength / 2 (roughness |w''|^2 + |w - mean w|^2)`. The rows
of W_1 have that penalty on the weights that they give through the starting W_out, plus a unit
normal prior, around 0 for `input_weights` and around 1 for `input_bias`. `output_weights` are
pulled toward their start with precision 30 strength, and log `output_scale` is smooth and near 0.
e is N(0, SD 1), and b is N(0, SD 2). alpha is flat up to `max_rate` / S, and lambda to `max_decay`.
`retention` is N(1, SD 0.5), between 0 and 1.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.compute.scan import Scanned, scan
from evidence_learning.models.interface import Parameter, Values
from evidence_learning.models.kernel_prior import KernelModel, KernelSettings, side_bias
from evidence_learning.models.learner import LearnerSettings, retention, schedule

_STOPS = 20


class NetworkSettings(KernelSettings, LearnerSettings):
    """Settings of the network learner."""

    prior_strengths: list[NonNegativeFloat] = Field(default=[3.0, 30.0, 300.0], min_length=1)
    """Strengths of the prior, among which the inner folds choose. 0 turns the prior off."""
    hidden: int = Field(default=32, ge=2)
    """Hidden units, H."""
    embedding: PositiveInt = 8
    """Dimensions of each participant's embedding, D."""
    max_steps: PositiveInt | None = None
    """The most Adam steps. The inner folds choose among up to 20 stopping points. `null` takes
    300, or up to 1000 on small data, where steps are cheap."""


class NetworkLearner(KernelModel):
    settings_type = NetworkSettings
    settings: NetworkSettings
    pooled = True
    needs_feedback = needs_order = True
    effort = 8

    def parameters(self, strength: float) -> dict[str, Parameter]:
        settings, samples = self.settings, self.dataset.samples
        hidden, embedding = settings.hidden, settings.embedding
        participants = len(self.dataset.participants)
        generator = torch.Generator().manual_seed(self.seed)
        neutral = _neutral_output_weights(hidden, samples)
        prior_on = float(strength > 0)
        # The smoothness prior of `lr`, on the weights that the hidden units give at the start.
        through_output = neutral @ self.kernel_precision(strength) @ neutral.T
        hidden_precision = through_output + prior_on * torch.eye(hidden)
        each_dimension: dict[str, Any] = {"shape": (embedding + 1,), "shared": True}
        return {
            # These act once in each participant's weights, so the penalty counts once for each.
            "input_weights": Parameter(
                start=0.01 * torch.randn(embedding, hidden, generator=generator),
                scale=0.03,
                shape=(embedding, hidden),
                prior_precision=participants * hidden_precision,
                shared=True,
            ),
            "embedding": Parameter(
                start=0.1 * torch.randn(participants, embedding, generator=generator),
                scale=0.5,
                shape=(embedding,),
                prior_precision=prior_on,
            ),
            "input_bias": Parameter(
                start=1.0,
                scale=0.1,
                shape=(hidden,),
                prior_precision=hidden_precision,
                prior_centre=1.0,
                shared=True,
            ),
            "output_weights": Parameter(
                start=neutral,
                scale=0.03,
                shape=(hidden, samples),
                prior_precision=30 * strength,
                prior_centre=neutral,
                shared=True,
                evidence_power=-1,
            ),
            # W_out's columns have a scale of their own. Otherwise the data would overfit its many
            # elements long before they showed at which positions learning is faster.
            "output_scale": Parameter(
                start=1.0,
                scale=0.3,
                shape=(samples,),
                log=True,
                prior_precision=self.kernel_precision(prior_on) + prior_on / samples,
                shared=True,
            ),
            "output_bias": self.kernel(strength, shared=True),
            "learning_rate": replace(
                settings.learning_rate(samples), evidence_power=0, **each_dimension
            ),
            "decay": replace(settings.decay(), **each_dimension),
            "bias": side_bias(strength, free=settings.side_bias),
        } | retention(self.dataset, strength, shared=True)

    def derived(self, values: Values, batch: Batch) -> Values:
        """D-GBML's rate for the same update, at the start and with all units active."""
        if "learning_rate" not in values:
            return {}
        gain = _output_layer(values).square().sum(0).mean() / self.dataset.evidence_rms**2
        return {"own_learning_rate": full_embedding(values) ** 2 @ values["learning_rate"] * gain}

    def stops(self) -> list[int]:
        last = self.settings.max_steps or np.clip(5_000_000 // self.dataset.trials, 300, 1000)
        # Closer together early on, where the score changes fastest.
        return np.unique(np.ceil(last * np.linspace(0.2, 1, _STOPS) ** 2).astype(int)).tolist()

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).logits()

    def weights(self, values: Values, batch: Batch) -> Tensor:
        return read_out(self._scan(values, batch).drive(), values)

    def _scan(self, values: Values, batch: Batch) -> Scanned:
        # The state is W_in[i, k] e[k].
        embedding, layer = full_embedding(values)[..., None], input_layer(values)
        evidence, rate = batch.evidence_as(layer.dtype), values.get("learning_rate")
        return scan(
            start=layer * embedding,
            rate=None if rate is None else rate[:, None] * embedding**2,
            decay=values["decay"],
            offset=evidence @ values["output_bias"] + values["bias"][:, None],
            stimuli=batch.stimuli(layer.dtype),
            output=_output_layer(values),
            schedule=schedule(values, batch),
            target=batch.target_as(layer.dtype),
        )


def full_embedding(values: Values) -> Tensor:
    """e in Eq. 5. The input bias is one more dimension, whose embedding is 1."""
    return torch.nn.functional.pad(values["embedding"], (0, 1), value=1.0)


def input_layer(values: Values) -> Tensor:
    """W_1 in Eq. 5."""
    return torch.cat([values["input_weights"], values["input_bias"][None]])


def read_out(drive: Tensor, values: Values) -> Tensor:
    """The weights [..., position] that the hidden units' drive [..., unit] gives."""
    return drive.relu() @ _output_layer(values) + values["output_bias"]


def _output_layer(values: Values) -> Tensor:
    """W_out in Eq. 5."""
    return values["output_weights"] * values["output_scale"]


def _neutral_output_weights(hidden: int, samples: int) -> Tensor:
    """Output weights that favour no position, so that any shape in the result comes from the data.

    Their columns are orthonormal and sum to 0. With all units active, the network then starts as
    D-GBML. With too few units for that, it keeps the smoothest shapes.
    """
    from scipy.fft import dct  # slow to load, and planning a run does without

    rank = min(hidden - 1, samples)
    over_units, over_samples = (dct(np.eye(n), norm="ortho", axis=0) for n in (hidden, samples))
    return torch.from_numpy(over_units[1 : rank + 1].T @ over_samples[:rank])
