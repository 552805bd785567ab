"""The compiled pass of the learning rules, against plain NumPy and finite differences."""

import numpy as np
import pytest
from known_rules import learners
from scipy.special import expit

from evidence_learning import Study
from evidence_learning.compute.rule_filter import BIAS, EVIDENCE, LAST_ANSWER, LAST_CHOICE
from evidence_learning.fitting.rules.cohort import Cohort
from evidence_learning.fitting.rules.race import Race
from evidence_learning.models.rules import BUILT_IN

SIGNALS = {
    "delta": lambda c, y, p: y - p,
    "error_only": lambda c, y, p: y - c,
    "reinforce": lambda c, y, p: (1 - abs(c - y) - 0.3) * (c - p),
    "hebbian": lambda c, y, p: c - 0.5,
    "bayesian": lambda c, y, p: y - p,
}


@pytest.fixture(scope="module")
def race():
    """With breaks, ties, missed choices, withheld feedback and choices that are not scored."""
    table, random = learners("delta", people=5, trials=120, cues=3), np.random.default_rng(0)
    table["session"] = table["trial"] // 50
    for column, value in [("choice", np.nan), ("target", np.nan), ("target", 0.5)]:
        table.loc[random.random(len(table)) < 0.05, column] = value
    study = Study(table, models=[])
    trials = study.trials.assign(scored=random.random(len(study.trials)) < 0.8)
    return Race(Cohort.of(trials, study.dataset), list(BUILT_IN.values()))


def somewhere(entrant):
    position = np.random.default_rng(1).normal(0, 0.15, len(entrant.centre))
    own = [0.8, 0.4, -2, -1, 0.3]
    position[entrant.blind :] = own[: len(position) - entrant.blind]
    return position


@pytest.mark.parametrize("name", SIGNALS)
def test_predictions_are_those_of_the_written_equations(race, name):
    entrant, (first, count) = race.entrants[name], race.cohort.spans[1]
    learner, trials = entrant.learner(somewhere(entrant)), race.cohort.trials
    size = trials.inputs.shape[1]
    learner.course[:, size:] = 0
    (rate, bias_rate), (decay, bias_decay) = entrant.rates(somewhere(entrant))
    mean, learned, covariance = np.zeros(size), np.zeros(size), np.zeros((size, size))
    information, expected, weights = 0.0, [], slice(EVIDENCE, EVIDENCE + 3)
    for t, row in enumerate(range(first, first + count)):
        u, c, y = trials.inputs[row].copy(), trials.choice[row], trials.answer[row]
        if t and (t + 1) % 50:
            last = np.array([trials.choice[row - 1], trials.answer[row - 1]])
            u[[LAST_CHOICE, LAST_ANSWER]] = np.nan_to_num(2 * last - 1)
        covariance += np.diag(learner.steps[trials.kinds[row]])
        gain = covariance @ u
        k = (1 + np.pi * u @ gain / 8) ** -0.5
        expected.append(p := expit(k * u @ (learner.course[t, :size] + mean + learned)))
        if trials.scored[row]:
            mean += k * (c - p) * gain
            covariance -= k**2 * p * (1 - p) * np.outer(gain, gain)
        told = ~np.isnan(y) * p * (1 - p) * u[weights] ** 2
        information *= 1 - decay
        signal = np.nan_to_num(SIGNALS[name](c, y, p))
        signal /= 1 + (name == "bayesian") * rate * (information + told.sum())
        information += told.mean()
        learned[weights] = (1 - decay) * learned[weights] + rate * signal * u[weights]
        learned[BIAS] = (1 - bias_decay) * learned[BIAS] + bias_rate * signal
    assert entrant.follow(learner, first, count).p == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["none", *SIGNALS])
def test_the_gradient_is_that_of_the_loss(race, name):
    entrant, spans = race.entrants[name], race.cohort.spans[:2]
    position = somewhere(entrant)
    nats, gradient = entrant.loss(position, spans)
    differences = [
        (entrant.loss(position + step, spans)[0] - entrant.loss(position - step, spans)[0]) / 2e-6
        for step in 1e-6 * np.eye(len(position))
    ]
    assert gradient == pytest.approx(differences, abs=1e-4)
    learner = entrant.learner(position)
    assert nats == pytest.approx(sum(np.nansum(entrant.nats(learner, *span)) for span in spans))
