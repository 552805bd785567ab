"""How the task itself weighs cues. They have no natural sum, so this is what makes a trial easy."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc

# Labs often give participants different weights. One gets their own if theirs differ at this p.
_OWN_WEIGHTS_P = 0.001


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
        shared_error, own_error = (np.nansum((side[rows] - x) ** 2) for x in (net[rows], own))
        ratio = (shared_error - own_error) / max(own_error, 1e-12) * freedom / terms
        if freedom > 0 and fdtrc(terms, freedom, max(ratio, 0)) < _OWN_WEIGHTS_P:
            net[rows] = own
    # Rounding keeps equal patterns of cues equal, in whatever order their columns came.
    return (net / (net.std() or 1)).round(9)


def _prediction(design: NDArray, side: NDArray) -> NDArray:
    known = ~np.isnan(side)
    return design @ np.linalg.lstsq(design[known], side[known])[0]
