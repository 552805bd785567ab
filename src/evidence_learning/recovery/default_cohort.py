"""The power of the claims in the default cohort, whose true weights are known."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.claims.effects import Claim
from evidence_learning.analysis.claims.families import MODELS, model_free_claims
from evidence_learning.analysis.claims.kernel import kernel_claims
from evidence_learning.analysis.claims.learner import Learner, learner_claims
from evidence_learning.analysis.measures.observer import clock, smooth_shapes
from evidence_learning.analysis.measures.updates import Updates
from evidence_learning.analysis.measures.weight_course import Coefficients, KernelCourse, half_ramps
from evidence_learning.config import Config
from evidence_learning.data.columns import sample_names
from evidence_learning.fitting.groups import GROUPS
from evidence_learning.recovery.calibration import against_truth
from evidence_learning.recovery.plan import DEFAULT_COHORT
from evidence_learning.recovery.studies import study_of
from evidence_learning.simulation.cohort import simulate_with_weights
from evidence_learning.simulation.settings import CohortSettings
from evidence_learning.study import Study

# These follow from how the cohort is made, and not from its weights.
_PUT_IN = [
    "error_driven_learning",
    "weights_change",
    "errors_rise_with_difficulty",
    "rt_falls",
    "rt_rises_with_difficulty",
    "learning_explains_history",
]


def judge_default_cohorts(
    size: CohortSettings, numbers: Iterable[int], config: Config
) -> Iterator[pd.DataFrame]:
    """The cohorts of one job share the prior strength and stop that are chosen on its first."""
    selections: dict[str, pd.DataFrame] = {}
    for number in numbers:
        table, weights = simulate_with_weights(size, [config.seed, number])
        study = study_of(table, config)
        families, recovered = model_free_claims(study.trials, study.dataset), np.nan
        if name := study.lineup.learner:
            study.fits.selections = selections
            families[MODELS] = study.learner_claims()
            course = study.table(name, "weights").groupby("trial")[sample_names(size.samples, "w")]
            recovered = np.corrcoef(course.mean().to_numpy().ravel(), weights.mean(0).ravel())[0, 1]
        rows = against_truth(families, truth_of(study, weights), DEFAULT_COHORT, size, number)
        yield rows.assign(trajectory_r=recovered)


def truth_of(study: Study, weights: NDArray) -> dict[str, bool | None]:
    """Whether each claim's measures have the predicted sign in the generating weights.

    `weights` is [participant, trial, position].
    """
    _, trials, samples = weights.shape
    courses = dict(zip(study.dataset.participants, map(_exact_course, weights), strict=True))
    table = study.trials[["participant", "trial"]].join(
        pd.DataFrame(weights.reshape(-1, samples), columns=sample_names(samples, "w"))
    )
    table["group"] = pd.factorize(table["participant"])[0] % GROUPS
    window = study.config.analysis.kernel_length(trials, samples)
    claims = [
        *kernel_claims(courses, np.ones(samples, bool), 1.0),
        *learner_claims(
            Learner("", "free", table),
            Updates.of(table, study.trials, "start", table["group"]),
            window,
        ),
    ]
    # On clicks, both follow the mean weight.
    grows = bool(np.polyfit(np.arange(trials), weights.mean((0, 2)), 1)[0] > 0)
    truth: dict[str, bool | None] = {"sensitivity_rises": grows, "errors_fall": grows}
    return truth | dict.fromkeys(_PUT_IN, True) | {x.name: _is_true(x) for x in claims}


def _is_true(claim: Claim) -> bool | None:
    return all(each.effect().agrees for each in claim.measures) if claim.measures else None


def _exact_course(weights: NDArray) -> KernelCourse:
    """What the fit of one participant's course would give with no noise in the choices."""
    trial, shapes = np.arange(len(weights)), smooth_shapes(weights.shape[1])

    def exact(value: NDArray) -> Coefficients:
        return Coefficients(value, 1e-12 * np.eye(len(value)), np.zeros((1, len(value))))

    def along(courses: NDArray, values: NDArray) -> Coefficients:
        return exact(np.linalg.lstsq(courses - courses.mean(0), values)[0].ravel())

    return KernelCourse(
        exact(weights.mean(0)),
        along(clock(trial)[:, None], weights @ shapes),
        along(half_ramps(trial), weights @ shapes[:, :3]),
        float(clock(trial).mean()),
    )
