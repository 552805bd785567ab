"""What a model declares and computes. Fitting and the workflow are written against this alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field, NonNegativeFloat

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.deferred import Tensor
from evidence_learning.data.dataset import Dataset
from evidence_learning.settings import Settings

if TYPE_CHECKING:
    from evidence_learning.models.wandering import Wandering

Values = dict[str, Tensor]
"""Parameter values by name: [row, *shape], or just [*shape] if the parameter is shared."""

REGRESSOR_WEIGHTS = "regressor_weights"
_REGRESSOR_SD = 2.0
_FEWEST_FOR_POOLING = 5


@dataclass(frozen=True)
class Parameter:
    """One named array of a model's parameters, for evidence of unit RMS."""

    start: float | Tensor
    """Where the search starts."""
    scale: float
    """Roughly how well 500 trials fix one element. It sizes the optimiser's first steps."""
    shape: tuple[int, ...] = ()
    lower: float = -inf
    upper: float = inf
    log: bool = False
    """Search on a log scale. `scale` and the prior then apply to the logarithm."""
    prior_precision: float | Tensor = 0.0
    """Precision of a Gaussian prior: a number, a matrix over the last axis, or one for each row."""
    prior_centre: float | Tensor | None = None
    """The value at the prior's peak; 0 by default, or 1 on a log scale."""
    shared: bool = False
    """One value for all participants."""
    evidence_power: int = 0
    """The parameter's unit is the evidence's unit to this power."""
    main: bool | None = None
    """Whether `participants.csv` and the contrasts show it. None shows it if it is one number."""

    @property
    def is_main(self) -> bool:
        """`main`, with its default filled in."""
        return not self.shape if self.main is None else self.main


class ModelSettings(Settings):
    """Settings that every model has."""

    prior_strengths: list[NonNegativeFloat] = Field(default=[1.0], min_length=1)
    """Strengths of the prior, among which the inner folds choose. 0 turns the prior off."""
    pooling: bool = True
    """Give the parameters a group mean and spread, if there are five participants or more."""

    def unordered_strengths(self) -> list[float]:
        """Those to try with the prior of cues too, where the design does not say which suits."""
        return []


class Model(ABC):
    """Maps parameters and trial sequences to the log-odds of choosing right."""

    settings_type: ClassVar[type[ModelSettings]] = ModelSettings
    pooled: ClassVar[bool] = False
    """Whether participants share parameters, and so must be fitted together."""
    holds_samples: ClassVar[bool] = True
    """Whether `logits` makes tensors with a value for each sample. If not, it gets more rows."""
    effort: ClassVar[int] = 2
    """Roughly how long its fits take, where `lr` is 1. It orders the jobs and predicts the time."""
    needs_samples: ClassVar[bool] = False
    """Whether it only describes trials of several samples in time."""
    needs_order: ClassVar[bool] = False
    """Whether it takes the evidence for samples in time, though one sample would do."""
    needs_feedback: ClassVar[bool] = False
    """Whether it learns from the correct side. If it also reports `weights`, it is a learner."""
    rate_profile: ClassVar[Literal["free", "flat", "bump"]] = "free"
    """How a learner's rate varies over a trial's samples: as the data say, not at all, or in a
    bump that is built in. Only a free one can be evidence about the shape of the updates."""
    by_trial: ClassVar[tuple[str, ...]] = ()
    """The parameters that `logits` also takes as [row, trial]. In a model that learns, only these
    can differ between the levels of a `within` factor."""
    wandering: "Wandering | None" = None
    """In the drifting models, what takes a walk for each participant, beside the parameters."""

    def __init__(self, name: str, settings: ModelSettings, dataset: Dataset, seed: int) -> None:
        self.name = name
        self.settings = settings
        self.dataset = dataset
        self.seed = seed
        self.smooth = not dataset.cues
        """Whether `parameters` should expect neighbouring positions to have similar weights."""

    @abstractmethod
    def parameters(self, strength: float) -> dict[str, Parameter]:
        """The parameters, with their priors at this strength: one of `prior_strengths`."""

    @abstractmethod
    def logits(self, values: Values, batch: Batch) -> Tensor:
        """[row, trial]: the log-odds of choice 1. It may depend on earlier trials' choices only."""

    def search_logits(self, values: Values, batch: Batch) -> Tensor:
        """A cheaper approximation to `logits`, for the optimiser alone."""
        return self.logits(values, batch)

    def rough_logits(self, values: Values, batch: Batch) -> Tensor:
        """A far cheaper approximation, for the first steps of searches from several starts."""
        return self.search_logits(values, batch)

    def derived(self, values: Values, batch: Batch) -> Values:
        """Further quantities to report, each [row] or [row, position], in the user's units."""
        return {}

    def starts(self) -> list[dict[str, float]]:
        """Changes to the declared start, one per search. The best result is kept."""
        return [{}]

    def stops(self) -> list[int]:
        """For a pooled model whose loss is not smooth, the Adam step counts to choose among."""
        return []

    def weights(self, values: Values, batch: Batch) -> Tensor | None:
        """[row, trial, position]: the weight on each sample, if it changes over trials."""
        return None

    def all_parameters(self, strength: float, *, unordered: bool = False) -> dict[str, Parameter]:
        """What is fitted: the model's own parameters, and a weight for each regressor."""
        model = copy(self)
        model.smooth = self.smooth and not unordered
        parameters = model.parameters(strength)
        if count := len(self.dataset.regressors):
            precision = (strength > 0) / _REGRESSOR_SD**2
            weights = Parameter(0.0, 0.1, (count,), prior_precision=precision, main=True)
            return parameters | {REGRESSOR_WEIGHTS: weights}
        return parameters

    def log_odds(self, method: str = "logits") -> Callable[[Values, Batch], Tensor]:
        """What is scored: one of the `logits` methods, with the regressors added."""
        own = getattr(self, method)

        def with_regressors(values: Values, batch: Batch) -> Tensor:
            weights = values[REGRESSOR_WEIGHTS]
            weights = weights.reshape(len(weights), -1, weights.shape[-1])
            return own(values, batch) + (batch.regressors.to(weights.dtype) * weights).sum(2)

        return with_regressors if self.dataset.regressors else own

    @classmethod
    def overrides(cls, method: str) -> bool:
        """Whether the model has its own form of one of the optional methods."""
        return getattr(cls, method) is not getattr(Model, method)

    @property
    def has_population(self) -> bool:
        """Whether its final fits give a per-participant model a group mean and spread.

        That distribution is a prior, so there is none where the settings turn priors off.
        """
        wanted = self.settings.pooling and any(self.settings.prior_strengths)
        return wanted and not self.pooled and len(self.dataset.participants) >= _FEWEST_FOR_POOLING

    @cached_property
    def shared_names(self) -> set[str]:
        """The names of the parameters that all participants share."""
        return {name for name, parameter in self.parameters(0.0).items() if parameter.shared}

    @classmethod
    def why_not(cls, dataset: Dataset) -> str | None:
        """The reason why the model does not apply to these data, if it does not."""
        if cls.needs_samples and dataset.samples == 1:
            return "It describes how samples are weighed within a trial, and these have only one."
        if (cls.needs_samples or cls.needs_order) and dataset.cues:
            return "It describes how evidence is weighed over time in a trial, and these are cues."
        if cls.needs_feedback and not dataset.feedback:
            return "It learns from feedback, and no trial has any."
        return None

    @classmethod
    def has_weights(cls) -> bool:
        """Whether the model reports weights."""
        return cls.weights is not Model.weights


def over_trials(value: Tensor) -> Tensor:
    """A parameter as [row, 1], or as [row, trial] if it differs by trial."""
    return value.reshape(len(value), -1)
