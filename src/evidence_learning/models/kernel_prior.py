"""The integration weights and side bias that regression and the learners share, with one prior."""

from pydantic import Field, NonNegativeFloat

from evidence_learning.compute.deferred import Tensor, torch
from evidence_learning.data.dataset import Dataset
from evidence_learning.models.interface import Model, ModelSettings, Parameter, Values

# Weak enough to matter only where the data would send a parameter to infinity.
_MEAN_WEIGHT_SD = 5.0
_BIAS_SD = 2.0
# A stronger unordered prior would say that no weight is much above 0.
_STRONGEST_UNORDERED = 10.0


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

    def unordered_strengths(self) -> list[float]:
        """The weaker strengths, and at least the weakest. At 0 the two priors are the same."""
        strengths = sorted({x for x in self.prior_strengths if x > 0})
        return [x for x in strengths if x <= _STRONGEST_UNORDERED] or strengths[:1]


class KernelModel(Model):
    """A model with a weight for each sample position, or for each cue."""

    settings: KernelSettings

    def kernel_precision(self, strength: float) -> Tensor:
        """Precision of the penalty `strength / 2 (roughness |w''|^2 + |w - mean w|^2)`.

        Unless the weights are `smooth`, the penalty is `strength / 2 |w|^2`, which is the same in
        whatever order, and with whichever signs, the columns of evidence come.
        """
        samples = self.dataset.samples
        identity = torch.eye(samples, dtype=torch.float64)
        if not self.smooth:
            return strength * identity
        curvature, unevenness = identity.diff(n=2, dim=0), identity - 1 / samples
        roughness = self.settings.roughness * curvature.T @ curvature
        mean_weight = (strength > 0) / (samples * _MEAN_WEIGHT_SD) ** 2
        return strength * (roughness + unevenness) + mean_weight

    def kernel(self, strength: float, *, shared: bool = False) -> Parameter:
        """The weights. Those of samples start flat, and those of cues at 0."""
        samples = self.dataset.samples
        # A strong prior says that participants are alike, and not that their group ignores a cue.
        weak = shared and not self.smooth
        return Parameter(
            start=0.0 if self.dataset.cues else 1 / samples**0.5,
            scale=0.1,
            shape=(samples,),
            prior_precision=self.kernel_precision(min(strength, 1.0) if weak else strength),
            shared=shared,
            evidence_power=-1,
            main=(self.dataset.cues or samples == 1) and not shared,
        )


def mean_weight(name: str, weights: Tensor, dataset: Dataset) -> Values:
    """The mean over positions of weights [row, position], to report. Cues have no such mean."""
    several = dataset.samples > 1 and not dataset.cues
    return {name: weights.mean(1) / dataset.evidence_rms} if several else {}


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
