"""Which cohorts the `recovery` target simulates, and how they are split into jobs."""

from itertools import product

from evidence_learning.fitting.plan import ranges
from evidence_learning.recovery.settings import RecoverySettings
from evidence_learning.simulation.settings import CohortSettings

EVERY_KIND, DEFAULT_COHORT = "every", "default"


def cohort_jobs(settings: RecoverySettings, full: CohortSettings) -> list[str]:
    """Names like `every-20x600-1-10`: the kind, the size, and the first and last cohort."""
    sizes = product(settings.power_participants, settings.power_trials)
    counts = {("learners", *size): settings.power_cohorts for size in sizes}
    counts[EVERY_KIND, settings.participants, settings.trials] = settings.null_cohorts
    counts[DEFAULT_COHORT, full.participants, full.trials] = settings.learner_cohorts
    return [
        f"{kind}-{participants}x{trials}-{job}"
        for (kind, participants, trials), count in counts.items()
        for job in ranges(count, settings.cohorts_per_job)
    ]


def rivals(generator: str, compared: list[str]) -> list[str]:
    """The models that are fitted to a generator's choices for the confusion matrix."""
    return compared if generator in compared else []
