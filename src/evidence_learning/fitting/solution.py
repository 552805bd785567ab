"""What a fit is asked for, and what it returns."""

from dataclasses import dataclass
from enum import Enum, IntEnum

from evidence_learning.compute.deferred import Tensor
from evidence_learning.models.interface import Model, Parameter, Values


class Status(IntEnum):
    """How a search ended. Only a failed one has no usable parameters."""

    CONVERGED = 0
    STOPPED_EARLY = 1
    STEP_LIMIT = 2
    STALLED = 3
    FAILED = 4

    @property
    def text(self) -> str:
        """The status as it appears in tables."""
        return self.name.lower().replace("_", " ")


class Aim(Enum):
    """What a participant's fit is for. Its value is the nats by which it may miss its peak."""

    REPORT = 1e-8
    PREDICT = 1e-4
    """To predict an outer fold, after pooling."""
    SCORE = 1e-3
    """To compare settings on an inner fold."""
    START = 1e-2
    """For another fit to go on from."""


@dataclass(frozen=True)
class Case:
    """One fit to make for all the participants at hand."""

    train: int
    """The `fold_mask` of the trials whose choices are fitted."""
    strength: float
    """Of the prior."""
    stops: tuple[int, ...] = ()
    """For Adam, the step counts at which to return a solution."""
    step_limit: int | None = None
    """The last stop that the inner folds could choose, if it is not the last of `stops`."""
    unordered: bool = False
    """Whether weights get the prior of cues, although the design does not say that they are."""
    aim: Aim = Aim.REPORT

    def parameters(self, model: Model) -> dict[str, Parameter]:
        """What is fitted, with this case's priors."""
        return model.all_parameters(self.strength, unordered=self.unordered)


@dataclass(frozen=True)
class Solution:
    """Fitted values, and for each participant how the search ended."""

    case: Case
    values: Values
    status: Tensor
    steps: Tensor
    stop: int = 0
    """Which of the case's stops this is; 0 for a search that runs until it converges."""
