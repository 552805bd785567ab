"""The trace that each trial's feedback leaves in one participant's later choices.

The part of the feedback that the participant's own choice and confidence do not foretell is a
random nudge. Learning from it moves the weights along that trial's evidence, so later choices on
similar evidence follow the nudge. With e the nudge, r a choice's surprise and m a memory,

    term[s] = e[s] x[s] . sum over t > s of (1 - 1/m)^(t - s - 1) r[t] x[t].

Here x is only the evidence that lies across the participant's weights and the task's. Attention,
lapses and caution after an error all act along those, and would pass for learning.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from evidence_learning.analysis.measures.logistic import logistic_with_lapses, residual, unit_sd
from evidence_learning.analysis.measures.observer import Observer, soft_steps
from evidence_learning.analysis.measures.windows import leaky_past, past_products

MEMORIES = np.array([2, 10, 50, 500])
"""Trials over which a nudge fades."""

_RETAINED = tuple(1 - 1 / MEMORIES)
_LEAST_NUDGES = 30
# A guard comes into force when the thing that it guards against has a z score above this.
_NOTICEABLE = 2.5
# The percept is only estimated, so up to this share of self-teaching can pass for feedback.
_LEAK = 0.1


@dataclass(frozen=True)
class Trace:
    """One participant's evidence for a learning rate above 0, at each memory."""

    terms: NDArray
    """[trial, memory]. They are nearly uncorrelated, and have mean 0 without such learning."""
    information: NDArray
    """[memory]: what the terms would sum to at a learning rate of 1."""
    reach: NDArray
    """[memory]: the SD that a learning rate of 1 would add to the log-odds."""


def feedback_traces(observer: Observer) -> tuple[Trace, Trace] | None:
    """The trace, and a stricter one that self-teaching cannot leave. None if there is no test."""
    x, told = observer.evidence, ~np.isnan(observer.target)
    drive, task = x @ observer.weights, x @ observer.task
    removed = np.column_stack([np.ones(len(x)), drive, *([task] if x.shape[1] > 2 else [])])
    across = residual(x, removed)
    if told.sum() < _LEAST_NUDGES or across.var() < 1e-4 * x.var():
        return None
    readout = residual(x, np.column_stack([removed, np.tanh(unit_sd(drive))]), observer.variance)
    follow = _Follower(observer, across, readout, told)

    own, weight = _self_knowledge(observer)[told], np.vecdot(across, across)[told]
    flexible = np.column_stack([own, soft_steps(drive, 8)[told], soft_steps(task, 8)[told]])
    nudge, strict = (residual(observer.target[told], each, weight) for each in (own, flexible))
    percept = own[:, -1] - own[:, -1].mean()
    teaches_itself = _is_noticeable(follow.terms(percept))
    return follow.trace(nudge - _LEAK * teaches_itself * percept), follow.trace(strict)


class _Follower:
    """Follows nudges, one for each trial that is `told`, into the later choices.

    A nudge moves the weights along `across`, and that move shows in a choice through `readout`.
    Its own arrays have a row for every trial, since a memory also fades over those not scored.
    """

    def __init__(
        self, observer: Observer, across: NDArray, readout: NDArray, told: NDArray
    ) -> None:
        self._observer, self._scored = observer, observer.trial
        self._across, self._readout, self._told = map(self._every_trial, (across, readout, told))
        self._gains = (observer.evidence @ observer.weights)[:, None] * observer.waves
        scored = self._every_trial(np.ones(len(told)))
        # Centring leaks this much of each trial's own surprise into all the others.
        self._leaks = scored @ _pasts(scored) / len(told) ** 2
        self._share_told = self._told[:, None] / told.sum()
        # [trial, memory]: each trial's weight in the mean, over those told, of what follows them.
        self._reached = _pasts(self._share_told[:, 0])

    def terms(self, given: NDArray) -> NDArray:
        """Those of the `trace`, which takes longer."""
        return self._follow(given)[0]

    def trace(self, given: NDArray) -> Trace:
        terms, updates, persistent = self._follow(given)
        observer, effects = self._observer, _products(self._readout, updates)[self._scored]
        effect = observer.unexplained(effects)
        if persistent:
            effects -= _products(self._readout, updates, backward=True)[self._scored]
        return Trace(terms, observer.variance @ (effect * effects), effect.std(0))

    def _follow(self, given: NDArray) -> tuple[NDArray, NDArray, bool]:
        """The terms, the nudges' centred updates, and whether these persist."""
        told, share = self._told, self._share_told
        nudge = np.zeros((len(told), 1))
        nudge[told, 0] = given
        updates = nudge * self._across
        updates -= told[:, None] * (share.T @ updates)
        # If the task's rule or stimuli persist, so do the updates, and a participant who only
        # keeps up with them would pass for a learner. But that looks the same backward in time.
        persistent = _is_noticeable(_products(updates, updates))
        leaning = self._surprise(nudge, both_ways=persistent)[:, None] * self._readout

        terms, reached = _products(updates, leaning, backward=True), self._reached
        if persistent:
            terms = terms - _products(updates, leaning)
            reached = reached - _pasts(share[:, 0], backward=True)
        else:
            terms += np.vecdot(updates, leaning)[:, None] * self._leaks
            reached = reached + share * self._leaks
        return terms - updates @ (leaning.T @ reached), updates, persistent

    def _surprise(self, nudge: NDArray, *, both_ways: bool) -> NDArray:
        """Less what a nudged side bias and a slowly changing gain explain."""
        pulls = [
            _past(nudge, memory, backward=backward)[self._scored]
            for memory in (1, *MEMORIES[:2])
            for backward in {False, both_ways}
        ]
        observer = self._observer
        variance = observer.variance.clip(min=1e-9)
        pulled = observer.unexplained(np.hstack([*pulls, self._gains]))
        return self._every_trial(
            variance * residual(observer.surprise / variance, pulled, variance)
        )

    def _every_trial(self, values: NDArray) -> NDArray:
        every = np.zeros((self._scored[-1] + 1, *values.shape[1:]), values.dtype)
        every[self._scored] = values
        return every


def _past(values: NDArray, memory: int, *, backward: bool = False) -> NDArray:
    order = slice(None, None, -1 if backward else 1)
    return leaky_past(values[order], 1 - 1 / memory)[order]


def _pasts(values: NDArray, *, backward: bool = False) -> NDArray:
    return np.column_stack([_past(values, memory, backward=backward) for memory in MEMORIES])


def _products(values: NDArray, others: NDArray, *, backward: bool = False) -> NDArray:
    """[trial, memory]: each trial's values times the fading sum of earlier or of later others."""
    order = slice(None, None, -1 if backward else 1)
    return past_products(values[order], others[order], _RETAINED)[order]


def _is_noticeable(terms: NDArray) -> bool:
    return bool((terms.sum(0) > _NOTICEABLE * np.linalg.norm(terms, axis=0)).any())


def _self_knowledge(observer: Observer) -> NDArray:
    """What a participant knows without feedback: regressors, choice, confidence and percept."""
    drive = observer.evidence @ _likeliest_weights(observer)
    gains = drive[:, None] * observer.waves[:, :2]
    design = np.column_stack([drive, observer.offset, gains, np.ones(len(drive))])
    log_odds, lapse = logistic_with_lapses(design, observer.choice, np.array([1.0, 1, 0, 0, 0]))
    confidence, choice = expit(log_odds), observer.choice
    # After a lapse, the side that was perceived need not be the one that was chosen.
    lapse = max(lapse, 1e-9)
    percept = expit(log_odds + (2 * choice - 1) * np.log(2 / lapse - 1))
    return np.column_stack([np.ones(len(choice)), observer.regressors, choice, confidence, percept])


def _likeliest_weights(observer: Observer) -> NDArray:
    """The fitted weights, shrunk toward the task's by as much as their noise calls for.

    Otherwise the feedback would tell more about the true percept than the fitted weights do.
    """
    task = observer.task
    along = task * (task @ observer.weights)
    across, covariance = observer.weights - along, observer.weights_covariance
    noise = np.trace(covariance) - task @ covariance @ task
    return along + across * max(0, 1 - noise / max(across @ across, 1e-12))
