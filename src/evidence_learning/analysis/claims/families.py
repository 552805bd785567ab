"""All the claims of one study, in the families that are corrected together.

The first two families need no fitted model, so the list of models cannot change their verdicts.
"""

import pandas as pd

from evidence_learning.analysis.claims.behaviour import behaviour_claims
from evidence_learning.analysis.claims.change import sensitivity_rises, weights_change
from evidence_learning.analysis.claims.dependence import dependence_claim
from evidence_learning.analysis.claims.effects import Claim
from evidence_learning.analysis.claims.feedback import error_driven_learning
from evidence_learning.analysis.claims.kernel import kernel_claims
from evidence_learning.analysis.claims.learner import Learner, learner_claims, without_learner
from evidence_learning.analysis.claims.verdicts import Families
from evidence_learning.analysis.figure_tables.panels import NO_LEARNER, why_timeless
from evidence_learning.analysis.measures.history import HistoryEffects, simulated_choices
from evidence_learning.analysis.measures.participants import Participants
from evidence_learning.analysis.measures.updates import Updates
from evidence_learning.analysis.measures.windows import median_length
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.columns import evidence_matrix
from evidence_learning.data.dataset import Dataset

CENTRAL, BEHAVIOUR, MODELS = "central", "behaviour", "models"

# The shape of the weights is judged on the positions that at least this share of trials have.
_COMMON = 0.25


def central_claims(participants: Participants, dataset: Dataset) -> list[Claim]:
    """Feedback moves the weights, the weights change, and sensitivity rises."""
    return [
        error_driven_learning(participants, dataset),
        weights_change(participants.courses),
        sensitivity_rises(participants.courses),
    ]


def model_free_claims(trials: pd.DataFrame, dataset: Dataset) -> Families:
    """The three central claims, and the paper's claims about behaviour."""
    participants = Participants.measure(trials, dataset)
    courses = participants.courses
    common = (~pd.isna(evidence_matrix(trials, dataset.timing.align))).mean(0) >= _COMMON
    kernels = {label: course.kernel for label, course in courses.items()}
    return {
        CENTRAL: central_claims(participants, dataset),
        BEHAVIOUR: [
            *behaviour_claims(trials),
            *kernel_claims(kernels, common, dataset.evidence_rms, why_timeless(dataset)),
        ],
    }


def claims_on_learner(
    learner: Learner | None,
    simulations: pd.DataFrame | None,
    trials: pd.DataFrame,
    dataset: Dataset,
    settings: AnalysisSettings,
) -> list[Claim]:
    """The paper's claims about a fitted learner, whose simulated choices these are."""
    if learner is None:
        return [*without_learner(NO_LEARNER), dependence_claim(None, "")]
    simulated = {learner.name: simulated_choices(trials, simulations)}
    dependence = dependence_claim(HistoryEffects.measure(trials, simulated, dataset), learner.name)
    if reason := why_timeless(dataset):
        return [*without_learner(reason), dependence]
    updates = Updates.of(learner.weights, trials, dataset.timing.align, learner.weights["group"])
    window = settings.kernel_length(median_length(trials), dataset.samples)
    return [*learner_claims(learner, updates, window), dependence]
