"""Designs in which errors decide the next stimulus: correction trials and staircases."""

import numpy as np
from numpy.typing import NDArray

from evidence_learning.analysis.measures.logistic import unit_sd

# A staircase has found the threshold after about this many errors.
_RUN_IN_ERRORS = 4


def correction_trials(evidence: NDArray, errors: NDArray) -> NDArray:
    """Repeats of the last stimulus after an error, if errors bring on far more than chance does."""
    repeats = np.append(False, (evidence[1:] == evidence[:-1]).all(1))
    error = np.append(np.nan, errors[:-1])
    after = [repeats[error == outcome] for outcome in (0, 1)]
    if not all(map(len, after)) or not repeats.any():
        return np.zeros_like(repeats)
    chance = np.concatenate(after).mean()
    spread = np.sqrt(chance * (1 - chance) * sum(1 / len(each) for each in after))
    forced = after[1].mean() > 1.5 * after[0].mean() + 3 * spread
    return repeats & (error != 0) & forced


def staircase_memory(net: NDArray, errors: NDArray) -> float:
    """For about how many trials a level persists, if errors raise the level. Otherwise 0."""
    level = np.abs(net)
    steps = np.diff(unit_sd(np.searchsorted(np.sort(level), level).astype(float)))
    errors = np.nan_to_num(errors[:-1])
    pushes = (errors - errors.mean()) * steps
    forgotten = np.mean(steps**2) / 2
    is_staircase = forgotten < 0.5 and pushes.sum() > 3 * np.linalg.norm(pushes)
    return 1 / forgotten if is_staircase else 0.0


def run_in(errors: NDArray, memory: float) -> NDArray:
    """A staircase's first trials. No later trial is as easy, so none can be compared with them."""
    descending = np.arange(len(errors)) < min(2 * memory, len(errors) / 4)
    return descending | (np.nancumsum(np.append(0, errors[:-1])) < _RUN_IN_ERRORS)
