"""The network learner: it gives the weights, and its input layer learns (Eq. 5 and 6)."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt
from scipy.fft import dct

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.compute.scan import Scanned, scan
from evidence_learning.models.interface import Model, Parameter, Values
from evidence_learning.models.kernel_prior import (
    KernelSettings,
    kernel,
    kernel_precision,
    side_bias,
)
from evidence_learning.models.learner import LearnerSettings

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


class NetworkLearner(Model):
    settings_type = NetworkSettings
    settings: NetworkSettings
    pooled = True
    needs_feedback = True

    def parameters(self, strength: float) -> dict[str, Parameter]:
        settings, samples = self.settings, self.dataset.samples
        hidden, embedding = settings.hidden, settings.embedding
        participants = len(self.dataset.participants)
        generator = torch.Generator().manual_seed(self.seed)
        neutral = _neutral_output_weights(hidden, samples)
        prior_on = float(strength > 0)
        # The other models' prior on weights, as the hidden units see it.
        through_output = (
            neutral @ kernel_precision(samples, strength, settings.roughness) @ neutral.T
        )
        hidden_precision = through_output + prior_on * torch.eye(hidden)
        each_dimension: dict[str, Any] = {"shape": (embedding + 1,), "shared": True}
        return {
            "input_weights": Parameter(
                start=0.01 * torch.randn(embedding, hidden, generator=generator),
                scale=0.03,
                shape=(embedding, hidden),
                prior_precision=participants * hidden_precision,  # each participant pays for it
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
                prior_precision=kernel_precision(samples, prior_on, settings.roughness)
                + prior_on / samples,
                shared=True,
            ),
            "output_bias": kernel(samples, strength, settings.roughness, shared=True),
            "learning_rate": replace(
                settings.learning_rate(samples), evidence_power=0, **each_dimension
            ),
            "decay": replace(settings.decay(), **each_dimension),
            "bias": side_bias(strength, free=settings.side_bias),
        }

    def stops(self) -> list[int]:
        last = self.settings.max_steps or np.clip(5_000_000 // self.dataset.trials, 300, 1000)
        # Closer together early on, where the score changes fastest.
        return np.unique(np.ceil(last * np.linspace(0.2, 1, _STOPS) ** 2).astype(int)).tolist()

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return self._scan(values, batch).logits()

    def weights(self, values: Values, batch: Batch) -> Tensor:
        hidden = self._scan(values, batch).drive().relu()
        return hidden @ _output_layer(values) + values["output_bias"]

    def _scan(self, values: Values, batch: Batch) -> Scanned:
        # The input bias is one more dimension, whose embedding is 1. The state is W_in[i, k] e[k].
        embedding = torch.nn.functional.pad(values["embedding"], (0, 1), value=1.0)[..., None]
        layer = torch.cat([values["input_weights"], values["input_bias"][None]])
        evidence, rate = batch.evidence_as(layer.dtype), values.get("learning_rate")
        return scan(
            start=layer * embedding,
            rate=None if rate is None else rate[:, None] * embedding**2,
            decay=values["decay"],
            offset=evidence @ values["output_bias"] + values["bias"][:, None],
            stimuli=batch.stimuli(layer.dtype),
            output=_output_layer(values),
        )


def _output_layer(values: Values) -> Tensor:
    """W_out in Eq. 5."""
    return values["output_weights"] * values["output_scale"]


def _neutral_output_weights(hidden: int, samples: int) -> Tensor:
    """Output weights that favour no position, so that any shape in the result comes from the data.

    Their columns are orthonormal and sum to 0. With all units active, the network then starts as
    D-GBML. With too few units for that, it keeps the smoothest shapes.
    """
    rank = min(hidden - 1, samples)
    over_units, over_samples = (dct(np.eye(n), norm="ortho", axis=0) for n in (hidden, samples))
    return torch.from_numpy(over_units[1 : rank + 1].T @ over_samples[:rank])
