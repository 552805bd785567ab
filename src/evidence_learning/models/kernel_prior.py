"""The integration weights and side bias that regression and the learners share, with one prior."""

from pydantic import Field, NonNegativeFloat

from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.models.interface import ModelSettings, Parameter

# Weak enough to matter only where the data would send a parameter to infinity.
_MEAN_WEIGHT_SD = 5.0
_BIAS_SD = 2.0


class BiasSettings(ModelSettings):
    """Settings of the models to which the paper gives no side bias."""

    side_bias: bool = True
    """Give each participant a fixed bias toward one side."""


class KernelSettings(BiasSettings):
    """Settings of the models that fit a weight for each sample position."""

    prior_strengths: list[NonNegativeFloat] = Field(
        default=[0.1, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 3000.0], min_length=1
    )
    """Strengths of the prior, among which the inner folds choose. 0 turns the prior off."""
    roughness: NonNegativeFloat = 60.0
    """How much more the prior penalises rough weights than uneven ones."""


def kernel_precision(samples: int, strength: float, roughness: float) -> Tensor:
    """Precision of the penalty `strength / 2 (roughness |w''|^2 + |w - mean w|^2)`."""
    identity = torch.eye(samples, dtype=torch.float64)
    curvature = identity.diff(n=2, dim=0)
    unevenness = identity - 1 / samples
    mean_weight = (strength > 0) / (samples * _MEAN_WEIGHT_SD) ** 2
    return strength * (roughness * curvature.T @ curvature + unevenness) + mean_weight


def kernel(samples: int, strength: float, roughness: float, *, shared: bool = False) -> Parameter:
    """A weight for each sample position, starting flat."""
    return Parameter(
        start=1 / samples**0.5,
        scale=0.1,
        shape=(samples,),
        prior_precision=kernel_precision(samples, strength, roughness),
        shared=shared,
        evidence_power=-1,
    )


def flat_weight(samples: int, strength: float) -> Parameter:
    """One weight for all sample positions."""
    return Parameter(
        start=1 / samples**0.5,
        scale=0.1 / samples**0.5,
        prior_precision=(strength > 0) / _MEAN_WEIGHT_SD**2,
        evidence_power=-1,
    )


def side_bias(strength: float, *, free: bool = True) -> Parameter:
    """Log-odds added toward the right. Unless `free`, its bounds hold it at 0."""
    if not free:
        return Parameter(start=0.0, scale=0.1, lower=0.0, upper=0.0)
    return Parameter(start=0.0, scale=0.1, prior_precision=(strength > 0) / _BIAS_SD**2)
