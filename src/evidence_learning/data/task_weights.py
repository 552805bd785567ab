"""How the task itself weighs cues. They have no natural sum, so this is what makes a trial easy."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Labs often give participants different weights. One gets their own if theirs differ at this p.
_OWN_WEIGHTS_P = 0.001
# A task whose own weighting correlates less than this with the plain sum is no summing task.
_LIKE_A_SUM = 0.95


def is_unlike_a_sum(evidence: NDArray[np.float64], target: NDArray[np.float64]) -> bool:
    """Whether the correct side clearly weighs the columns unequally, as it does for most cues."""
    known, samples = ~np.isnan(target), evidence.shape[1]
    freedom = known.sum() - samples - 1
    # Trials of unequal length are samples in time, and their late samples only seem to count less.
    if samples < 2 or freedom < 1 or np.isnan(evidence).any():
        return False
    centred, side = evidence[known], target[known] - target[known].mean()
    centred -= centred.mean(0)
    weights = np.linalg.lstsq(centred.T @ centred, side @ centred)[0]
    own, summed = centred @ weights, _prediction(centred.sum(1, keepdims=True), side)
    if _gain_p(side, summed, own, samples - 1, freedom) >= _OWN_WEIGHTS_P:
        return False
    return bool(summed @ summed < _LIKE_A_SUM**2 * (own @ own))


def task_evidence(trials: pd.DataFrame, cues: NDArray[np.float64]) -> NDArray[np.float64]:
    """The linear prediction of the correct side from standardised cues [trial, cue], at unit SD.

    Where no trial has a correct side, it is the prediction of the choices.
    """
    told = "target" if trials["target"].notna().any() else "choice"
    side = 2 * trials[told].to_numpy(float) - 1
    design = np.column_stack([np.nan_to_num(cues), np.ones(len(cues))])
    net = _prediction(design, side)
    for rows in trials.groupby("participant", sort=False).indices.values():
        terms, own = design.shape[1], _prediction(design[rows], side[rows])
        freedom = (~np.isnan(side[rows])).sum() - terms
        if freedom > 0 and _gain_p(side[rows], net[rows], own, terms, freedom) < _OWN_WEIGHTS_P:
            net[rows] = own
    # Rounding keeps equal patterns of cues equal, in whatever order their columns came.
    return (net / (net.std() or 1)).round(9)


def _gain_p(side: NDArray, simple: NDArray, rich: NDArray, terms: int, freedom: int) -> float:
    """The F test of a prediction with more terms against a simpler one."""
    from scipy.special import fdtrc  # slow to load, and planning a run does without

    before, after = (np.nansum((side - x) ** 2) for x in (simple, rich))
    return fdtrc(terms, freedom, max(before - after, 0) / max(after, 1e-12) * freedom / terms)


def _prediction(design: NDArray, side: NDArray) -> NDArray:
    known = ~np.isnan(side)
    return design @ np.linalg.lstsq(design[known], side[known])[0]
