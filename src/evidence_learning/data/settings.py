"""Settings of reading, cleaning and folds."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from evidence_learning.settings import Settings


class Timing(Settings):
    """How the samples of a trial lie in time."""

    sample_interval: PositiveFloat = 0.05
    """Seconds from one sample to the next."""
    align: Literal["start", "end"] = "start"
    """Whether trials of unequal length share their first or their last sample position."""


class CleaningSettings(Settings):
    """Which trials are kept, and which of those are scored."""

    max_trials: PositiveInt | None = None
    """Keep only this many of each participant's first trials. `null` keeps all."""
    rt_limit_sd: PositiveFloat | None = 3.0
    """Leave unscored the trials with an RT more than this many SDs above the participant's mean.
    `null` scores them."""
    ties: Literal["half", "rewarded"] = "half"
    """What models take as the correct side of a tie: halfway, or the side that was chosen, for a
    task that rewarded either response. Error rates leave ties out in both cases."""


class FoldSettings(Settings):
    """How trials are dealt to folds."""

    scheme: Literal["blocks", "forward"] = "blocks"
    """`blocks` deals blocks of trials to the folds in turn. `forward` cuts each person's trials
    into consecutive parts, and predicts each from the third on from the parts before it."""
    folds: int = Field(default=5, ge=3, le=20)
    """Number of folds. Those that an outer fold is trained on also serve as its inner folds."""
    block: PositiveInt = 10
    """Consecutive trials in a block. A participant needs `folds` times this many."""
