"""A fitted rule's rates and memories, with intervals, and how much of the movement is learning."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import stdtrit

from evidence_learning.compute.rule_filter import SESSION, TRIAL
from evidence_learning.fitting.rules.entrant import Entrant
from evidence_learning.fitting.rules.search import Fit, best, has_joined, objective

_NUDGE, _MOST_LOG_FACTOR = 1e-4, 20
_MOST_STEPS, _TOLERANCE = 12, 0.03


def intervals(entrant: Entrant, fits: list[Fit], *, is_group: bool) -> NDArray:
    """[quantity, value, low and high]: learning's share of the movement, the two rates, the logits
    of their decays, and the signal's own parameters.

    If another start found a separate optimum that the data cannot reject, the 95% interval
    covers that one's too.
    """
    top = best(fits)
    found, own_nats = _local_intervals(entrant, top, is_group)
    for fit in fits:
        if has_joined(entrant, fit.position, top):
            continue
        learner, spans = entrant.learner(fit.position), entrant.cohort.spans.tolist()
        worse = np.array([np.nansum(entrant.nats(learner, *span)) for span in spans]) - own_nats
        error = worse.std(ddof=1) * len(worse) ** 0.5 if is_group else 0
        if fit.loss - top.loss < max(2 * error, 3):
            other = _local_intervals(entrant, fit, is_group)[0]
            found[:, 1] = np.minimum(found[:, 1], other[:, 1])
            found[:, 2] = np.maximum(found[:, 2], other[:, 2])
    return found


def _local_intervals(entrant: Entrant, fit: Fit, is_group: bool) -> tuple[NDArray, NDArray]:
    """The intervals around one optimum, and each participant's nats there.

    The error is the curvature's, or that from the spread between participants if it is larger.
    """
    spans, position, size = entrant.cohort.spans, fit.position, len(fit.position)
    nats, slopes = zip(*(entrant.loss(position, span[None]) for span in spans), strict=True)
    gradient = objective(entrant, spans, position)[1]

    at_bound = np.minimum(position - entrant.lower, entrant.upper - position) < _NUDGE
    # A memory means nothing at a rate of 0.
    at_bound[entrant.blind + 2 :][:2] = at_bound[entrant.blind :][:2]

    def solve(aim: NDArray, free: NDArray) -> NDArray:
        """One row of the inverse curvature, which takes a few passes and not one per parameter."""

        def times(direction: NDArray) -> NDArray:
            step, moved = _NUDGE / (np.abs(direction).max() or 1), position.copy()
            moved[free] += step * direction
            return (objective(entrant, spans, moved)[1] - gradient)[free] / step

        row, guess = np.zeros(size), fit.covariance[np.ix_(free, free)]
        curvature = LinearOperator(guess.shape, times, dtype=float)
        row[free] = cg(curvature, aim[free], rtol=_TOLERANCE, maxiter=_MOST_STEPS, M=guess)[0]
        return row

    def margins(aims: NDArray, rows: NDArray) -> NDArray:
        """For quantities with these gradients, given the inverse curvature times them."""
        local = np.vecdot(aims, rows)
        between = (np.array(slopes) @ rows.T).var(0, ddof=1) * len(spans) if is_group else 0
        variance = np.where(local > 0, np.maximum(local, between), np.inf)
        return stdtrit(len(spans) - 1 if is_group else 1e6, 0.975) * np.sqrt(variance)

    each = np.eye(size)[entrant.blind :]
    rows = np.array([solve(aim, ~at_bound | (aim > 0)) for aim in each])
    value, margin = each @ position, margins(each, rows)
    highest = np.minimum(value + margin, entrant.upper[entrant.blind :])
    found = np.column_stack([value, value - margin, highest])
    rates = entrant.rates(position)[0]
    aims = np.transpose([entrant.rates(position + _NUDGE * x)[0] - rates for x in each]) / _NUDGE
    # Whether a rate may be 0 is asked at its own memory. How large it is depends on the memory.
    fixed = at_bound | (each[2:4].sum(0) > 0)
    alone = np.array([solve(aim, ~fixed | (aim > 0)) for aim in each[:2]])
    positive = value[:2] > margins(each[:2], alone)
    for n, (rate, doubt) in enumerate(zip(rates, margins(aims @ each, aims @ rows), strict=True)):
        factor = np.exp(min(doubt / rate, _MOST_LOG_FACTOR)) if positive[n] else np.nan
        found[n] = (rate, rate / factor, rate * factor) if positive[n] else (rate, 0, rate + doubt)

    share = np.array([0.0, 0, 1])
    if rates[0] > _NUDGE and (learned := _learned(entrant, position) / rates[0] ** 2):

        def noise_per_learning(at: NDArray) -> float:
            return np.sqrt(_noise(entrant, at) / learned) / entrant.rates(at)[0][0]

        ratio = noise_per_learning(position)
        nudged = [noise_per_learning(position + x) for x in _NUDGE * np.eye(size)]
        aim = (np.array(nudged) - ratio) / _NUDGE
        doubt = margins(aim[None], solve(aim, ~at_bound)[None])[0]
        share = 1 / (1 + np.array([ratio, ratio + doubt, max(ratio - doubt, 0)]) ** 2)
    return np.vstack([share, found]), np.array(nats)


def _learned(entrant: Entrant, position: NDArray) -> float:
    """The squared steps from trial to trial that the rule gives the weights."""
    learner = entrant.learner(position)
    return sum(
        (np.diff(entrant.follow(learner, *span).learned[:, entrant.weights], axis=0) ** 2).sum()
        for span in entrant.cohort.spans.tolist()
    )


def _noise(entrant: Entrant, position: NDArray) -> float:
    """Those that the walk gives them. The shared course is neither learning nor noise."""
    steps = entrant.steps(position)[:, entrant.weights].sum(1)
    return float((entrant.cohort.kind_counts * steps)[[TRIAL, SESSION]].sum())
