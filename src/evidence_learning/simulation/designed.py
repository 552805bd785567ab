"""Learners in a designed experiment: cues, sessions, a block's prior, and rates that can differ."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from evidence_learning.simulation.cohort import cohort_table

_CUE_WEIGHTS = np.array([1.5, -1.0, 0.5, 0.0])
_PRIOR_BLOCK = 25


def cue_learners(
    random: np.random.Generator,
    rates: ArrayLike,
    trials: int,
    *,
    decay: float = 0.02,
    retention: float = 1.0,
    prior_weight: float = 0.0,
) -> pd.DataFrame:
    """Delta-rule learners of four unequal cues, with a rate for each [participant, session].

    Sessions have `trials` trials. The column `prior` is +1 or -1 in blocks, and adds
    `prior_weight` to the log-odds of the choice.
    """
    rate = np.repeat(np.asarray(rates, float), trials, axis=1)
    people, length = rate.shape
    cues = random.normal(size=(people, length, len(_CUE_WEIGHTS)))
    prior = np.repeat(random.choice([-1, 1], (people, length)), _PRIOR_BLOCK, axis=1)[:, :length]
    side = cues @ _CUE_WEIGHTS > random.logistic(size=rate.shape) / 2
    weights, bias = np.zeros((people, len(_CUE_WEIGHTS))), random.normal(0, 0.2, people)
    log_odds = np.empty(rate.shape)
    for trial in range(length):
        weights *= retention if trial % trials == 0 else 1
        log_odds[:, trial] = np.vecdot(weights, cues[:, trial]) + bias
        error = side[:, trial] - expit(log_odds[:, trial])
        weights = (1 - decay) * weights + (rate[:, trial] * error)[:, None] * cues[:, trial]
    choice = log_odds + prior_weight * prior > random.logistic(size=rate.shape)
    session = np.broadcast_to(np.arange(length) // trials + 1, rate.shape)
    return cohort_table(cues, choice * 1.0, target=side * 1.0, session=session, prior=prior)
