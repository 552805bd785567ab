"""Simulated subjects: some learn from feedback, and most only look as if they did."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from evidence_learning.simulation.tasks import Outcome, Task


class Subject:
    """Fixed weights that are roughly the task's, and a side bias. Arrays are by participant."""

    lapses = 0.0
    start = 1.0
    """The share of their usual size that the weights have at first."""

    def __init__(self, task: Task) -> None:
        self.task, self.random = task, task.random
        shape = (task.people, task.samples)
        primacy = np.linspace(1.3, 0.7, task.samples)
        rough = task.rule * primacy + self.random.normal(0, 0.15, shape) * (task.samples > 1)
        size = self.random.lognormal(0.5, 0.25, (task.people, 1))
        self.usual = size * rough / np.linalg.norm(rough, axis=1, keepdims=True)
        self.weights = self.start * self.usual
        self.bias = self.random.normal(0, 0.2, task.people)
        self.state = np.zeros(task.people)
        """Whatever one number a kind of subject carries from trial to trial."""

    def choose(self, trial: int, evidence: NDArray, last: Outcome) -> NDArray:
        """+1 or -1. The `belief` and `percept` behind it stay for `learn`."""
        log_odds = self.drive(trial, evidence, last) + self.bias
        self.belief = expit(log_odds)
        self.percept = np.sign(log_odds - self.random.logistic(size=len(log_odds)))
        guess = self.random.choice([-1, 1], len(log_odds))
        return np.where(self.random.random(len(log_odds)) < self.lapses, guess, self.percept)

    def drive(self, trial: int, evidence: NDArray, last: Outcome) -> NDArray:
        """The log-odds, before the bias."""
        return np.nansum(self.weights * evidence, 1)

    def learn(self, outcome: Outcome) -> None:
        """Take in a trial."""

    def surprise(self, outcome: Outcome) -> NDArray:
        """The correct side less the belief in it, or 0 without feedback."""
        return ((outcome.side + 1) / 2 - self.belief) * (outcome.side != 0)


class Lapsing(Subject):
    """Guesses on a fifth of the trials."""

    lapses = 0.2


class LoseShift(Subject):
    """Tries the other side after an error."""

    def drive(self, trial: int, evidence: NDArray, last: Outcome) -> NDArray:
        return super().drive(trial, evidence, last) - 1.2 * last.error * last.choice


class Compressing(Subject):
    """Large samples count for little more than middling ones."""

    def drive(self, trial: int, evidence: NDArray, last: Outcome) -> NDArray:
        return super().drive(trial, 2 * evidence / (0.7 + np.abs(evidence)), last)


class Averaging(Subject):
    """Takes the mean of the samples, where the task rewards their sum."""

    def drive(self, trial: int, evidence: NDArray, last: Outcome) -> NDArray:
        return super().drive(trial, evidence, last) * 6 / (~np.isnan(evidence)).sum(1)


class Bounded(Lapsing):
    """Stops listening once the evidence reaches a bound."""

    def drive(self, trial: int, evidence: NDArray, last: Outcome) -> NDArray:
        total = np.zeros(len(evidence))
        for step in (self.weights * evidence + 0.2 * self.task.noise()).T:
            total += step * (np.abs(total) < 1.5)
        return 3 * total


class Repelled(Subject):
    """Sees each sample as less like the last trial's."""

    def drive(self, trial: int, evidence: NDArray, last: Outcome) -> NDArray:
        return super().drive(trial, evidence - 0.25 * last.evidence, last)


class WanderingBias(Subject):
    """The side bias takes a random walk."""

    def learn(self, outcome: Outcome) -> None:
        self.bias += self.random.normal(0, 1.3 / self.task.trials**0.5, len(self.bias))


class BiasLearner(Subject):
    """Feedback moves the side bias, the more so after doubt. It never moves a weight."""

    def learn(self, outcome: Outcome) -> None:
        self.bias = 0.8 * self.bias + self.surprise(outcome)


class Alerted(Subject):
    """An error sharpens attention for a few trials."""

    def learn(self, outcome: Outcome) -> None:
        self.state = 0.75 * self.state + 0.5 * outcome.error
        self.weights = self.usual * (0.6 + self.state[:, None])


class Distractible(Subject):
    """Drifts in and out of spells of inattention."""

    def learn(self, outcome: Outcome) -> None:
        switches = self.random.random(len(self.state)) < 0.02 + 0.03 * self.state
        self.state = np.abs(self.state - switches)
        self.weights = self.usual * (1.4 - 1.3 * self.state[:, None])


class Insightful(Subject):
    """Guesses, until the task suddenly makes sense."""

    start = 0.05

    def learn(self, outcome: Outcome) -> None:
        sees = self.random.random(len(self.state)) < 4 / self.task.trials
        self.weights[sees] = 1.2 * self.usual[sees]


class Tiring(Subject):
    """The weights fade."""

    def learn(self, outcome: Outcome) -> None:
        self.weights *= 1 - 0.8 / self.task.trials


class BlindImprover(Subject):
    """The weights turn from a wrong direction to the task's, with no use of feedback."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.weights = 0.7 * np.roll(self.usual, 1, axis=1)

    def learn(self, outcome: Outcome) -> None:
        self.weights += (self.usual - self.weights) * 4 / self.task.trials


class Instructed(Subject):
    """Is told each new rule, and so needs no feedback."""

    def drive(self, trial: int, evidence: NDArray, last: Outcome) -> NDArray:
        return 0.8 * evidence @ self.task.rule


class Hebbian(Subject):
    """The weights follow the subject's own percept, and relax to where they began."""

    start, rate = 0.7, 0.02

    def learn(self, outcome: Outcome) -> None:
        self.weights += 0.04 * (self.start * self.usual - self.weights)
        self.weights += self.rate * self.percept[:, None] * outcome.evidence


class SharpHebbian(Hebbian):
    """Perceives well but often guesses, so feedback tells more of the percept than choices do."""

    start, rate, lapses = 2.0, 0.07, 0.3


class DeltaLearner(Subject):
    """Eq. 4."""

    start, rate, decay = 0.5, 0.04, 0.015

    def learn(self, outcome: Outcome) -> None:
        self.weights *= 1 - self.decay
        self.weights += (
            self.rate * self.teaching(outcome)[:, None] * np.nan_to_num(outcome.evidence)
        )

    def teaching(self, outcome: Outcome) -> NDArray:
        """The teaching signal."""
        return self.surprise(outcome)


class NaiveLearner(DeltaLearner):
    """Starts from nothing, and forgets nothing."""

    start, rate, decay = 0.0, 0.02, 0.0


class SlowLearner(NaiveLearner):
    """Each trial leaves little trace."""

    rate = 0.008


class ErrorOnlyLearner(NaiveLearner):
    """Learns only after an error."""

    def teaching(self, outcome: Outcome) -> NDArray:
        return outcome.error * outcome.side


class RewardLearner(NaiveLearner):
    """REINFORCE: a rewarded choice becomes more likely."""

    rate = 0.04

    def teaching(self, outcome: Outcome) -> NDArray:
        return (outcome.choice == outcome.side) * ((outcome.choice + 1) / 2 - self.belief)
