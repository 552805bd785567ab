"""Each participant's weights on every trial, with bands, and with no model of why they change."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from evidence_learning.analysis.measures.fleeting import fleeting_variances
from evidence_learning.compute.kalman import START, Posterior, Walk
from evidence_learning.data.columns import session_starts, users_labels
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.terms import term_names
from evidence_learning.fitting.walk_scales import Scales, choose_scales
from evidence_learning.fitting.walks import own_scales, usual_weights
from evidence_learning.models.walk_prior import WalkPrior

_ROWS_AT_ONCE = 500_000


def trajectories(trials: pd.DataFrame, dataset: Dataset) -> Iterator[pd.DataFrame]:
    """The rows of `trajectories.parquet`, in parts of bounded size.

    Participants share only the scales of their walks, so nobody's weights are drawn toward those
    of the group.
    """
    rows = [*trials.groupby("participant", sort=False).indices.values()]
    people = (trials.iloc[own] for own in rows)
    prior = WalkPrior.choose(dataset, 1, ((_evidence(x, dataset), _response(x)) for x in people))
    walks = [_walk(trials.iloc[own], prior) for own in rows]
    scales = Scales(*prior.blocks(usual_weights(walks, prior)))
    pooled = choose_scales(walks, scales)
    steps = scales.steps(pooled.position)
    surprised = ((walk.inputs, Posterior(walk, steps).surprises()) for walk in walks)
    fleeting = fleeting_variances(surprised, [*prior.groups.values()])

    names = term_names(dataset)
    units = [*dataset.evidence_scale, 1, 1, 1, *(x.sd for x in dataset.regressor_inputs)]
    # The weight of an input that is always 0, such as feedback that was never given, is unknown.
    known = np.any([walk.inputs.any(0) for walk in walks], axis=0) @ (prior.readout != 0).T
    readout, terms = (prior.readout / np.c_[units])[known], pd.Index(names)[known]
    index = pd.concat([trials[["participant", "trial"]], users_labels(trials)], axis=1)
    for own, walk, found in zip(rows, walks, own_scales(walks, scales, pooled), strict=True):
        # A scale is itself uncertain, so each variance is taken at its mean and not at its peak.
        posterior = _with_free_size(walk, scales.steps(found.position + found.errors**2))
        weights, variances = posterior.weights(), posterior.variances(readout)
        variances += readout**2 @ fleeting
        at_once = max(1, _ROWS_AT_ONCE // len(terms))
        for part in (slice(first, first + at_once) for first in range(0, len(own), at_once)):
            yield _table(index.iloc[own[part]], terms, weights[part] @ readout.T, variances[part])


def _with_free_size(walk: Walk, steps: NDArray) -> Posterior:
    """A start that is drawn toward 0 would show a steady participant's weights rising at first."""
    usual = Posterior(walk, steps).weights().mean(0)
    steps[START] += np.outer(usual, usual)
    return Posterior(walk, steps)


def _evidence(own: pd.DataFrame, dataset: Dataset) -> NDArray:
    return np.nan_to_num(dataset.scaled_evidence(own), copy=False)


def _side(column: pd.Series) -> NDArray:
    return np.nan_to_num(2 * column.to_numpy(float) - 1)


def _response(own: pd.DataFrame) -> NDArray:
    return _side(own["choice"]) * own["scored"].to_numpy()


def _walk(own: pd.DataFrame, prior: WalkPrior) -> Walk:
    dataset, starts = prior.dataset, session_starts(own)
    sides = np.column_stack([_side(own["choice"]), _side(own["target"]) * dataset.feedback])
    history = np.roll(sides, 1, axis=0)
    history[starts] = 0
    others = np.column_stack([np.ones(len(own)), history, dataset.regressor_matrix(own)])
    return Walk(prior.inputs(_evidence(own, dataset), others), _response(own), starts)


def _table(
    index: pd.DataFrame, terms: pd.Index, weights: NDArray, variances: NDArray
) -> pd.DataFrame:
    row, column = np.indices(weights.shape).reshape(2, -1)
    weight, reach = weights.ravel(), ndtri(0.975) * np.sqrt(variances.ravel())
    table = index.iloc[row].reset_index(drop=True)
    return table.assign(term=terms[column], weight=weight, low=weight - reach, high=weight + reach)
