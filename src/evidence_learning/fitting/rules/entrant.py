"""One rule's parameters and priors, and the loss that they give a cohort's choices."""

import math
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from evidence_learning.compute import rule_filter
from evidence_learning.compute.rule_filter import BIAS, EVIDENCE, EXTRAS, Learner, Tape
from evidence_learning.errors import InputError
from evidence_learning.fitting.rules.cohort import Cohort
from evidence_learning.models.rules import Rule

# In the shared course each cue changes by itself, and samples in time change in a few smooth ways.
# Evidence that may be either gets more of those ways.
_CHANGING_SHAPES = {False: math.inf, True: 4, None: 12}
_MEAN_SD, _COSINE_SD = 3.0, 0.3
# The walk's SD [at the start, over all trials, at a break] where a search begins, for [the task's
# weights, other weights, the bias, history and regressors].
_FIRST_WALK = np.array([[0.3, 0.15, 0.3, 0.1], [0.3, 0.15, 0.3, 0.1], [0.1, 0.05, 0.15, 0.03]])
# A prior on the logarithm would insist on some noise, which a rule could then be fitted to cancel.
_WALK_SD = 10 * _FIRST_WALK
_LOGIT_DECAY_CENTRE, _LOGIT_DECAY_SD = -3.0, 3.0
_REACH_SD = 1.0
_NUDGE = 1e-6
_ENOUGH_TO_GUESS, _CHOICE_VARIANCE = 4, 0.17
NO_DRAWS = np.zeros(0)


class Entrant:
    """A rule, or no learning, beside all that is blind: a shared course, history and a walk.

    A position is the course, the walk's SDs, and for a rule: the reach of the weights
    and of the bias, the logits of their decays, and the signal's own parameters. A reach is a rate
    times the root of its memory, which the data fix much better than either.
    """

    def __init__(self, cohort: Cohort, basis: NDArray, rule: Rule | None) -> None:
        """`basis` is [trial, 1 + cosine], for the course."""
        self.cohort, self.basis, self.rule = cohort, basis, rule
        size, samples = cohort.trials.inputs.shape[1], cohort.trials.samples
        self.weights = slice(EVIDENCE, EVIDENCE + samples)
        """Where the evidence stands among the inputs."""
        used = EVIDENCE + samples + len(cohort.dataset.regressors)
        self._groups = np.full(size, 3)
        self._groups[self.weights], self._groups[[EVIDENCE, BIAS]] = 1, [0, 2]
        self._free = np.zeros((basis.shape[1], size + EXTRAS), bool)
        changing = int(min(samples, _CHANGING_SHAPES[cohort.dataset.ordered]))
        self._free[:, [BIAS, *range(EVIDENCE, EVIDENCE + changing)]] = True
        self._free[:, EVIDENCE + samples : used] = True
        self._free[0, :used] = self._free[0, size:] = True
        self._length = cohort.spans[:, 1].mean()
        self._spread = np.array([[1], [self._length], [1]])
        self.walk = slice(self._free.sum(), self._free.sum() + _FIRST_WALK.size)
        self.blind = self.walk.stop
        """How many elements of a position do not belong to the rule."""

        order = np.nonzero(self._free)[0]
        self.centre = np.zeros(self.blind)
        course_sd = np.where(order, _COSINE_SD / np.sqrt(order.clip(min=1)), _MEAN_SD)
        self.sd = np.concatenate([course_sd, _WALK_SD.ravel()])
        self.lower, self.upper = np.full((2, self.blind), [[-np.inf], [np.inf]])
        if rule:
            own = list(rule.parameters.values())
            self.centre = np.append(self.centre, [0, 0, *[_LOGIT_DECAY_CENTRE] * 2, *own])
            self.sd = np.append(self.sd, [_REACH_SD] * 2 + [_LOGIT_DECAY_SD] * 2 + [1] * len(own))
            # A negative rate is not learning, and it amplifies every error of prediction.
            self.lower = np.append(self.lower, [0, 0] + [-np.inf] * (2 + len(own)))
            self.upper = np.append(self.upper, [np.inf] * 4 + [rule.upper] * len(own))
        self.tape = Tape.blank(len(basis), size)

    def start(self, position: NDArray, share: float = 1.0) -> NDArray:
        """The position, with no SD below this share of its first. A search cannot leave 0."""
        moved, walk = position.copy(), position[self.walk]
        moved[self.walk] = np.copysign(np.maximum(abs(walk), share * _FIRST_WALK.ravel()), walk)
        return moved

    def rates(self, position: NDArray) -> tuple[NDArray, NDArray]:
        """The rates and the decays, each of [the weights, the bias]."""
        reach, decay = position[self.blind :][:2], expit(position[self.blind :][2:4])
        return reach * np.sqrt(decay + 1 / self._length), decay

    def steps(self, position: NDArray) -> NDArray:
        """[kind, input]: the variance that the walk gains."""
        sds = position[self.walk].reshape(_FIRST_WALK.shape)
        return np.ascontiguousarray(sds[:, self._groups] ** 2 / self._spread)

    def learner(self, position: NDArray) -> Learner:
        """What the compiled pass is given."""
        coefficients = np.zeros(self._free.shape)
        coefficients[self._free] = position[: self.walk.start]
        rate, keep, caution = np.zeros(len(self._groups)), np.zeros(len(self._groups)), np.zeros(1)
        if self.rule:
            rates, decays = self.rates(position)
            (rate[self.weights], rate[BIAS]), (keep[self.weights], keep[BIAS]) = rates, 1 - decays
            caution[0] = rates[0] * self.rule.follows_uncertainty
        table = self._table(position[self.blind + 4 :])
        course = self.basis @ coefficients
        return Learner(course, self.steps(position), rate, keep, table, caution)

    def loss(self, position: NDArray, spans: NDArray) -> tuple[float, NDArray]:
        """The nats of the choices in these spans, and the gradient. Neither has the prior."""
        learner, trials = self.learner(position), self.cohort.trials
        found, nats = Learner(*map(np.zeros_like, learner)), 0.0
        for first, count in spans.tolist():
            nats += rule_filter.forward(trials, first, count, learner, self.tape, NO_DRAWS)
            rule_filter.backward(trials, first, count, learner, self.tape, found)
        walk = found.steps / self._spread @ np.eye(_FIRST_WALK.shape[1])[self._groups]
        parts = [(self.basis.T @ found.course)[self._free], 2 * position[self.walk] * walk.ravel()]
        if self.rule:
            (rates, decays), own = self.rates(position), position[self.blind + 4 :]
            d_rate = np.array([found.rate[self.weights].sum(), found.rate[BIAS]])
            d_rate[0] += found.caution[0] * self.rule.follows_uncertainty
            d_keep = np.array([found.keep[self.weights].sum(), found.keep[BIAS]])
            forgetting = decays + 1 / self._length
            d_decay = d_rate * rates / (2 * forgetting) - d_keep
            parts += [d_rate * np.sqrt(forgetting), d_decay * decays * (1 - decays)]
            for nudge in _NUDGE * np.eye(len(own)):
                change = self._table(own + nudge) - learner.signal
                parts.append([(found.signal * change).sum() / _NUDGE])
        return nats, np.concatenate(parts)

    def follow(self, learner: Learner, first: int, count: int) -> Tape:
        """One participant's pass. The next one overwrites it."""
        rule_filter.forward(self.cohort.trials, first, count, learner, self.tape, NO_DRAWS)
        return Tape(*(each[:count] for each in self.tape))

    def nats(self, learner: Learner, first: int, count: int) -> NDArray:
        """Of each of one participant's choices. NaN for one that is not scored."""
        trials, rows = self.cohort.trials, slice(first, first + count)
        likelihood = np.abs(1 - trials.choice[rows] - self.follow(learner, first, count).p)
        return np.where(trials.scored[rows], -np.log(likelihood), np.nan)

    def rough_covariance(self, spans: NDArray) -> NDArray:
        """About how uncertain these trials leave the blind parameters. It only guides a search."""
        learner, some = self.learner(self.start(self.centre)), spans[:_ENOUGH_TO_GUESS].tolist()
        inputs = np.concatenate([self.follow(learner, *span).inputs.copy() for span in some])
        order, which = np.nonzero(self._free)
        still_there = (spans[:, 1] > np.arange(len(self.basis))[:, None]).mean(1)
        products = (self.basis.T * still_there @ self.basis)[np.ix_(order, order)]
        products *= (inputs.T @ inputs)[np.ix_(which, which)] * _CHOICE_VARIANCE / len(inputs)
        start, walk = np.pad(_FIRST_WALK[:2, self._groups] ** 2, ((0, 0), (0, EXTRAS)))[:, which]
        between = np.where(order, walk / (np.pi * order.clip(min=1)) ** 2, start + walk / 3)
        one = products @ np.linalg.inv(np.eye(len(order)) + between[:, None] * products)
        precision = np.diag(self.sd[: self.blind] ** -2.0)
        precision[: len(order), : len(order)] += len(spans) * (one + one.T) / 2
        precision[self.walk, self.walk] += (
            np.diag(_FIRST_WALK.ravel() ** -2) * spans[:, 1].sum() / 2e3
        )
        return np.linalg.inv(precision)

    def _table(self, own: NDArray) -> NDArray:
        return tabulate(self.rule, own) if len(own) else self._fixed_table

    @cached_property
    def _fixed_table(self) -> NDArray:
        return tabulate(self.rule, np.zeros(0))


# The ends are left out, so that a signal may divide by p or take its logarithm.
_KNOTS = np.linspace(0, 1, rule_filter.KNOTS).clip(1e-6, 1 - 1e-6).tolist()


def tabulate(rule: Rule | None, own: NDArray) -> NDArray:
    """[choice x answer, knot]: all that the compiled pass needs to know of a teaching signal."""
    outcomes = list(product(rule_filter.CHOICES, rule_filter.ANSWERS))
    table = np.zeros((len(outcomes), len(_KNOTS)))
    if rule is None:
        return table
    for row, (choice, answer) in zip(table, outcomes, strict=True):
        events = {"choice": choice, "answer": answer, "reward": 1 - abs(choice - answer)}
        given = {name: events[name] for name in rule.events if name != "p"}
        if any(map(math.isnan, given.values())):
            continue
        given |= zip(rule.parameters, own.tolist(), strict=True)
        try:
            uses_p = "p" in rule.events
            row[:] = [rule.signal(p=p, **given) for p in _KNOTS] if uses_p else rule.signal(**given)
        except Exception as error:
            raise InputError(f"The rule {rule.name} fails at {given}: {error!r}") from error
        if not np.isfinite(row).all():
            raise InputError(f"The rule {rule.name} gives no finite number at {given}.")
    return table
