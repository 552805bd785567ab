"""All the claims of one study."""

from dataclasses import dataclass

import pandas as pd

from evidence_learning.analysis.claims.behaviour import behaviour_claims
from evidence_learning.analysis.claims.dependence import dependence_claim
from evidence_learning.analysis.claims.kernel import KernelClaims
from evidence_learning.analysis.claims.learner import (
    NO_CHANGE,
    NOT_ERROR_DRIVEN,
    learner_claims,
    without_learner,
)
from evidence_learning.analysis.claims.learning import error_driven_learning, weights_change
from evidence_learning.analysis.claims.prediction import prediction_claims
from evidence_learning.analysis.claims.verdicts import Claim
from evidence_learning.analysis.measures.history import HistoryEffects, simulated_choices
from evidence_learning.analysis.measures.kernels import Kernels
from evidence_learning.analysis.measures.updates import Updates
from evidence_learning.data.dataset import Dataset


@dataclass(frozen=True)
class Learner:
    """The model whose weights the figures show."""

    name: str
    group_weights: pd.DataFrame
    simulations: pd.DataFrame


def study_claims(
    trials: pd.DataFrame,
    dataset: Dataset,
    scores: pd.DataFrame,
    predictions: pd.DataFrame,
    regression: Kernels,
    learner: Learner | None,
    seed: int,
) -> list[Claim]:
    """The two central questions, and then the paper's claims."""
    compared = trials[trials["participant"].isin(scores.index)]
    error_driven = error_driven_learning(compared, predictions, dataset, seed)
    kernel = KernelClaims(regression)
    claims = [
        error_driven,
        weights_change(compared, predictions, dataset),
        *behaviour_claims(trials),
        *prediction_claims(scores),
        *kernel.claims(),
    ]
    if learner is None:
        return [*claims, *without_learner(), dependence_claim(None, None)]

    if error_driven.measures:
        doubt = None if error_driven.holds() else NOT_ERROR_DRIVEN
    else:
        doubt = None if kernel.weights_differ() else NO_CHANGE
    updates = Updates.of(learner.group_weights, trials, dataset.timing.align)
    history = HistoryEffects.measure(
        trials, {learner.name: simulated_choices(trials, learner.simulations)}, dataset
    )
    return [
        *claims,
        *learner_claims(learner.name, learner.group_weights, updates, regression.window, doubt),
        dependence_claim(history, learner.name),
    ]
