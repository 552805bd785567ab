"""Cohorts on the paper's click task: people who do not learn from errors, and people who do."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.data.columns import side_of
from evidence_learning.simulation.cohort import cohort_table, draw_clicks, run_gated_learners
from evidence_learning.simulation.settings import CohortSettings


def click_cohort(
    random: np.random.Generator,
    size: CohortSettings,
    *,
    learns: bool = False,
    history: bool = False,
    own_drift: bool = False,
    shared_drift: bool = False,
    shared_stimuli: bool = False,
) -> pd.DataFrame:
    """A trial table with these things put in."""
    clicks = draw_clicks(random, size)
    if shared_stimuli:
        clicks[:] = clicks[0]
    if learns:
        logits = run_gated_learners(random, clicks).logits().numpy()
    else:
        weights, bias = _blind_weights(random, size, own_drift, shared_drift)
        logits = (weights * clicks).sum(2) + bias

    shape = (2, size.participants)
    to_answer, to_choice = history * random.normal([[0.3], [-0.15]], 0.15, shape)
    answer, noise = 2 * side_of(clicks.sum(2)) - 1, random.logistic(size=logits.shape)
    choice, pull = np.empty_like(logits), np.zeros(size.participants)
    for trial in range(size.trials):
        choice[:, trial] = logits[:, trial] + pull > noise[:, trial]
        pull = 0.4 * pull + to_answer * answer[:, trial] + to_choice * (2 * choice[:, trial] - 1)
    return cohort_table(clicks, choice)


def _blind_weights(
    random: np.random.Generator, size: CohortSettings, own_drift: bool, shared_drift: bool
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
    if shared_drift:
        weights += (0.1 - weights) * np.exp(-np.arange(trials) / (trials / 4))[:, None]
    if own_drift:
        walks = random.normal(0, trials**-0.5, (3, people, trials)).cumsum(2)
        weights = weights * np.exp(0.4 * walks[0, ..., None]) + 0.2 * walks[1, ..., None] * (
            place - 0.5
        )
        bias = bias + 0.4 * walks[2]
    return weights, bias
