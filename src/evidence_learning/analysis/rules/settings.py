"""Sizes of the `power` target."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from evidence_learning.recovery.settings import Participants, Trials
from evidence_learning.settings import Settings


class PowerSettings(Settings):
    """The studies that are simulated on your own stimuli and feedback."""

    participants: list[Participants] | None = Field(default=None, min_length=1)
    """Numbers of participants. `null` takes half, once and twice your own, from 5 to 100."""
    trials: list[Trials] | None = Field(default=None, min_length=1)
    """Numbers of trials, beside the median participant's. `null` takes half and twice that."""
    random_feedback: list[Annotated[float, Field(gt=0, le=1)]] = Field(default=[0.1, 0.25])
    """Shares of the trials on which feedback points to a side drawn at random."""
    cohorts: PositiveInt = 40
    """Simulated studies for each rule and design."""
    confusion_cohorts: NonNegativeInt = 10
    """Further ones for each rule, of your own size, in which the rules are raced."""
