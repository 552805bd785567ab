"""Each participant's logistic regression in windows of trials: the model-free view of weights."""

import numpy as np
import pandas as pd

from evidence_learning.analysis.measures.firth import firth_regression
from evidence_learning.analysis.measures.windows import median_length
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.dataset import Dataset

_STEPS_PER_WINDOW = 4
_VALUES_AT_ONCE = 200_000
_TRIALS_PER_WEIGHT = 2


def windowed_regression(
    trials: pd.DataFrame, dataset: Dataset, settings: AnalysisSettings, *, sliding: bool = True
) -> pd.DataFrame:
    """The weights and a `status` for each participant and window.

    `kind` is `sliding` for the windows that all participants share, and `first` or `last` for a
    participant's own ends. A weight is NaN if the window has too few trials to estimate it.
    """
    length = settings.kernel_length(median_length(trials), dataset.samples)
    windows = _windows(trials, length)
    windows = windows[sliding | (windows["kind"] != "sliding")].reset_index(drop=True)
    inputs = np.hstack([dataset.scaled_evidence(trials), dataset.regressor_matrix(trials)])
    samples, terms = dataset.samples, inputs.shape[1] + 1
    choice = trials["choice"].where(trials["scored"]).to_numpy()

    batches = -(-len(windows) * length * terms // _VALUES_AT_ONCE)
    weights, status = [], []
    for starts in np.array_split(windows.pop("row").to_numpy(), min(batches, len(windows))):
        rows = starts[:, None] + np.arange(length)
        design = np.ones((*rows.shape, terms))
        design[..., :-1] = np.nan_to_num(inputs[rows])
        coefficients, converged = firth_regression(design, choice[rows])
        informative = ((design != 0) & ~np.isnan(choice[rows])[..., None]).sum(1)
        enough = informative[:, -1] >= _TRIALS_PER_WEIGHT * terms
        known = (enough & converged)[:, None] & (informative > _TRIALS_PER_WEIGHT)
        # A centred cue that is constant in a window cannot be told from the bias.
        known &= (design.std(1) > 0) | (not dataset.cues)
        weights.append(np.where(known, coefficients, np.nan)[:, :samples] / dataset.evidence_scale)
        status.append(
            np.select([~enough, ~converged], ["too few trials", "step limit"], "converged")
        )
    columns = pd.DataFrame(np.concatenate(weights), columns=dataset.weight_names)
    return pd.concat([windows.assign(status=np.concatenate(status)), columns], axis=1)


def _windows(trials: pd.DataFrame, length: int) -> pd.DataFrame:
    span = median_length(trials) - length
    shared = np.unique(np.linspace(0, span, _STEPS_PER_WINDOW * span // length + 1).astype(int))
    windows = []
    for participant, rows in trials.groupby("participant", sort=False).indices.items():
        last = len(rows) - length
        starts = [("sliding", start) for start in shared[shared <= last]]
        if last >= length:
            starts += [("first", 0), ("last", last)]
        windows += [(participant, kind, start + 1, length, rows[start]) for kind, start in starts]
    return pd.DataFrame(windows, columns=["participant", "kind", "first_trial", "length", "row"])
