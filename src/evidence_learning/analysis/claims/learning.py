"""Whether the weights change at all, and whether each trial's error drives them.

Both are score tests: they ask whether what a model leaves unexplained in held-out choices lines up
with what the richer model would add. So only the simpler model has to be fitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy.signal import lfilter

from evidence_learning.analysis.claims.verdicts import RISES, Claim, Measure
from evidence_learning.analysis.measures.statistics import shared_trial_variance
from evidence_learning.analysis.measures.windows import by_participant, participant_blocks
from evidence_learning.data.columns import evidence_matrix
from evidence_learning.data.dataset import Dataset
from evidence_learning.models.drift import slow_cosines

RESIDUAL_MODELS = ["drift", "lr_history"]
"""The models whose predictions the tests read."""

_CHANGE = ("weights_change", "The weights change over trials.")
_ERROR_DRIVEN = (
    "error_driven_learning",
    "Each trial's error shapes later choices, beyond drift and history.",
)

# The share of an update that is left one trial later: a memory of about 50 trials.
_KEPT = 0.98
_SHUFFLES = 30
# Shuffling only within blocks leaves slow changes in errors and in stimuli as they were.
_SHUFFLE_BLOCK = 100
_TIME_COMPONENTS, _SHAPE_COMPONENTS = 4, 3


@dataclass(frozen=True)
class _Residuals:
    """[participant, trial] arrays, which are 0 where a trial has no held-out prediction."""

    evidence: NDArray
    surprise: NDArray
    """Choice less prediction."""
    variance: NDArray
    error: NDArray
    """Correct side less prediction. Where there is no prediction, that is taken as 0.5."""

    @classmethod
    def in_blocks(
        cls, model: str, trials: pd.DataFrame, predictions: pd.DataFrame, dataset: Dataset
    ) -> Iterator[Self]:
        """A few participants at a time, in their order. All are padded to the same length."""
        own = predictions.loc[predictions["model"] == model, ["participant", "trial", "p"]]
        everyone = trials[["participant", "trial"]].merge(own, how="left")["p"].to_numpy()
        length = trials["trial"].max()
        for block in participant_blocks(trials.assign(p=everyone)):
            p = block["p"]
            evidence = evidence_matrix(block, dataset.timing.align) / dataset.evidence_rms
            columns = (evidence, block["choice"] - p, p * (1 - p), block["target"] - p.fillna(0.5))
            yield cls(*(np.nan_to_num(by_participant(block, x, length)) for x in columns))


def weights_change(trials: pd.DataFrame, predictions: pd.DataFrame, dataset: Dataset) -> Claim:
    """Slow changes in the size, slope or bump of each participant's weights, in any direction."""
    if not (predictions["model"] == "lr_history").any():
        return Claim(*_CHANGE, note="Not fitted: lr_history.")
    blocks = _Residuals.in_blocks("lr_history", trials, predictions, dataset)
    values = pd.Series(np.concatenate([*map(_slow_change, blocks)]), trials["participant"].unique())
    measure = Measure("slow change in weights, in SDs of chance", values, RISES)
    return Claim(*_CHANGE, [measure], "Drift, fatigue and learning all count.")


@np.errstate(invalid="ignore")
def _slow_change(data: _Residuals) -> NDArray:
    used, samples = data.variance > 0, data.evidence.shape[2]
    share = torch.from_numpy(used.cumsum(1) / used.sum(1, keepdims=True))
    courses = slow_cosines(share, _TIME_COMPONENTS).numpy()[..., None]
    position, order = np.linspace(-1, 1, samples), min(_SHAPE_COMPONENTS, samples)
    shapes = np.linalg.qr(np.polynomial.legendre.legvander(position, order - 1))[0]

    features = (data.evidence @ shapes)[..., None, :]
    weight = data.variance[..., None, None] * features**2
    # Centring each course makes it blind to an error in the constant weights.
    courses = courses - (weight * courses).sum(1, keepdims=True) / weight.sum(1, keepdims=True)
    scores = data.surprise[..., None, None] * features * courses
    # Pairs of different trials multiply to 0 on average, unless the weights change.
    excess = scores.sum(1) ** 2 / (scores**2).sum(1) - 1
    emphasis = 1 / np.outer(np.arange(1, _TIME_COMPONENTS + 1), np.arange(1, order + 1))
    return np.nansum(excess * emphasis, (1, 2)) / np.sqrt(2 * (emphasis**2).sum())


def error_driven_learning(
    trials: pd.DataFrame, predictions: pd.DataFrame, dataset: Dataset, seed: int
) -> Claim:
    """`drift_learner`'s rate against 0, where it is `drift`, and against shuffled errors."""
    if not (predictions["model"] == "drift").any():
        return Claim(*_ERROR_DRIVEN, note="Not fitted: drift.")
    if trials["target"].isna().all():
        return Claim(*_ERROR_DRIVEN, note="No trial has feedback.")
    trial, random = np.arange(trials["trial"].max()), np.random.default_rng([seed, 2])
    # One shuffle serves everyone, so that chance agreement on shared stimuli shows in its spread.
    orders = np.argsort(trial // _SHUFFLE_BLOCK + random.random((_SHUFFLES, len(trial))))
    blocks = _Residuals.in_blocks("drift", trials, predictions, dataset)
    scores = np.hstack([_rate_scores(data, [trial, *orders]) for data in blocks])
    score, shuffled = pd.Series(scores[0], trials["participant"].unique()), scores[1:]
    shared = shared_trial_variance((shuffled - shuffled.mean(0)).T) / (_SHUFFLES - 1)
    measures = [
        Measure(f"score for a learning rate above 0, {against} (z)", values, RISES, shared)
        for against, values in (
            ("drift_learner against drift", score),
            ("less that with shuffled errors", score - shuffled.mean(0)),
        )
    ]
    return Claim(*_ERROR_DRIVEN, measures)


@np.errstate(invalid="ignore")
def _rate_scores(data: _Residuals, orders: list[NDArray]) -> NDArray:
    """[order, participant], in SDs of the score for the first order."""
    updates = data.error[..., None] * data.evidence
    on_itself = (updates * data.evidence).sum(2)

    def logit_per_rate(order: NDArray) -> NDArray:
        """What the updates, taken in this order, add to each trial's log-odds at a small rate."""
        learned = lfilter([0, 1], [1, -_KEPT], updates[:, order], axis=1)
        # A shuffle can put a trial's update before the trial, which would give its answer away.
        lag = np.arange(len(order)) - np.argsort(order)
        own_share = np.where(lag > 0, _KEPT ** np.abs(lag - 1), 0)
        return np.einsum("nts,nts->nt", learned, data.evidence) - own_share * on_itself

    scale = np.sqrt((data.variance * logit_per_rate(orders[0]) ** 2).sum(1))
    return np.array([(data.surprise * logit_per_rate(order)).sum(1) / scale for order in orders])
