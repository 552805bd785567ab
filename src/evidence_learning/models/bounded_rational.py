"""The bounded-rational account of where in a trial learning happens (Eq. 7-9)."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evidence_learning.compute.deferred import Tensor, torch

CLICK_PROBABILITY = 0.55
ONSET_BOUNDS = (-10.0, 40.0)
"""The range of c in Eq. 8, wherever the gate is fitted."""


def steepness_bounds(samples: int) -> tuple[float, float]:
    """The range of tau in Eq. 8: from a gate that hardly rises over a trial, to a step."""
    return 0.1 / samples, 10.0


def beta_information_gain(a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    """Eq. 7: the nats that one more click gives about a click rate believed to be Beta(a, b)."""
    from scipy.special import digamma, entr  # slow to load, and planning a run does without

    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    p = a / (a + b)
    expected_entropy = digamma(a + b + 1) - p * digamma(a + 1) - (1 - p) * digamma(b + 1)
    return entr(p) + entr(1 - p) - expected_entropy


@cache
def information_gain(samples: int) -> Tensor:
    """IG_i for each position, averaged over the clicks that can come before it."""
    from scipy.special import gammaln

    gains = []
    for earlier in range(samples):
        right = np.arange(earlier + 1)
        left = earlier - right
        log_ways = gammaln(earlier + 1) - gammaln(right + 1) - gammaln(left + 1)
        log_each = right * np.log(CLICK_PROBABILITY) + left * np.log1p(-CLICK_PROBABILITY)
        gains.append(np.exp(log_ways + log_each) @ beta_information_gain(1 + right, 1 + left))
    return torch.from_numpy(np.array(gains))


def log_gate(samples: int, steepness: Tensor, onset: Tensor) -> Tensor:
    """The logarithm of Eq. 8, sigmoid(tau i - c), as [..., position]."""
    position = torch.arange(1, samples + 1)
    return torch.nn.functional.logsigmoid(steepness[..., None] * position - onset[..., None])


def rate_profile(samples: int, steepness: Tensor, onset: Tensor) -> Tensor:
    """Eq. 9's product of information gain and gate, scaled to mean 1, as [..., position]."""
    log_profile = information_gain(samples).to(onset.device).log() + log_gate(
        samples, steepness, onset
    )
    return samples * log_profile.softmax(-1)
