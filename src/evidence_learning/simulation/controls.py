"""Cohorts for testing the tests: people who do not learn from errors, and people who do."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.data.columns import side_of
from evidence_learning.simulation.cohort import cohort_table, draw_clicks, run_gated_learners
from evidence_learning.simulation.settings import CohortSettings


@dataclass(frozen=True)
class Kind:
    """What is put into a cohort."""

    learns: bool = False
    history: bool = False
    own_drift: bool = False
    shared_drift: bool = False
    shared_stimuli: bool = False

    @property
    def static(self) -> bool:
        """Whether the weights stay as they are."""
        return not (self.learns or self.own_drift or self.shared_drift)


KINDS = {
    "static": Kind(),
    "history": Kind(history=True),
    "static_shared_stimuli": Kind(history=True, shared_stimuli=True),
    "own_drift": Kind(own_drift=True),
    "shared_drift": Kind(shared_drift=True),
    "all_but_learning": Kind(history=True, own_drift=True, shared_drift=True, shared_stimuli=True),
    "learners": Kind(learns=True),
    "learners_with_history": Kind(learns=True, history=True),
}


def simulate_kind(
    kind: Kind, size: CohortSettings, seed: list[int]
) -> tuple[pd.DataFrame, NDArray]:
    """A trial table, and the true weights as [participant, trial, position]."""
    random = np.random.default_rng(seed)
    clicks = draw_clicks(random, size)
    if kind.shared_stimuli:
        clicks[:] = clicks[0]
    if kind.learns:
        learned = run_gated_learners(random, clicks)
        logits, weights = learned.logits().numpy(), learned.drive().numpy()
    else:
        weights, bias = _blind_weights(random, kind, size)
        logits = (weights * clicks).sum(2) + bias

    shape = (2, size.participants)
    to_answer, to_choice = kind.history * random.normal([[0.3], [-0.15]], 0.15, shape)
    answer, noise = 2 * side_of(clicks.sum(2)) - 1, random.logistic(size=logits.shape)
    choice, pull = np.empty_like(logits), np.zeros(size.participants)
    for trial in range(size.trials):
        choice[:, trial] = logits[:, trial] + pull > noise[:, trial]
        pull = 0.4 * pull + to_answer * answer[:, trial] + to_choice * (2 * choice[:, trial] - 1)
    return cohort_table(clicks, choice), weights


def _blind_weights(
    random: np.random.Generator, kind: Kind, size: CohortSettings
) -> tuple[NDArray, NDArray]:
    """Bump-shaped weights and a bias. Their drifts have other forms than the models assume."""
    people, trials, samples = size.participants, size.trials, size.samples
    place = (np.arange(samples) + 0.5) / samples
    peak, height = (
        random.normal(0.3, 0.07, (people, 1, 1)),
        random.lognormal(np.log(0.3), 0.3, (people, 1, 1)),
    )
    weights = height * (0.45 + 0.7 * np.exp(-(((place - peak) / 0.22) ** 2))) * np.ones((trials, 1))
    bias = random.normal(0, 0.15, (people, 1))
    if kind.shared_drift:
        weights += (0.1 - weights) * np.exp(-np.arange(trials) / (trials / 4))[:, None]
    if kind.own_drift:
        walks = random.normal(0, trials**-0.5, (3, people, trials)).cumsum(2)
        weights = weights * np.exp(0.4 * walks[0, ..., None]) + 0.2 * walks[1, ..., None] * (
            place - 0.5
        )
        bias = bias + 0.4 * walks[2]
    return weights, bias
