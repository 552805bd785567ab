"""Sizes of the `recovery` target."""

from typing import Annotated

from pydantic import Field, PositiveInt

from evidence_learning.settings import Settings

Participants = Annotated[int, Field(ge=5)]
Trials = Annotated[int, Field(ge=100)]


class RecoverySettings(Settings):
    """Cohorts on the click task have as many clicks a trial as `simulation.samples`."""

    participants: Participants = 20
    """Participants in a small cohort."""
    trials: Trials = 600
    """Trials for each of them."""
    null_cohorts: PositiveInt = 34
    """Small cohorts of each kind of subject."""
    learner_cohorts: PositiveInt = 10
    """Default cohorts, of the size under `simulation`. The study's learner is fitted to each."""
    power_participants: list[Participants] = Field(default=[10, 20, 40], min_length=1)
    """Numbers of participants at which to measure power."""
    power_trials: list[Trials] = Field(default=[300, 600], min_length=1)
    """Numbers of trials at which to measure power."""
    power_cohorts: PositiveInt = 10
    """Cohorts of learners for each pair of those."""
    models: list[str] = Field(
        default=["lr", "lr_history", "dn", "d_gbml", "gated", "drift"], min_length=1
    )
    """The models of the confusion matrix. Their parameters are recovered too."""
    parameters_only: list[str] = Field(default=["ddm", "integrator"])
    """Slower models, for which only the parameters are recovered."""
    cohorts_per_job: PositiveInt = 10
    """Cohorts in one job."""
