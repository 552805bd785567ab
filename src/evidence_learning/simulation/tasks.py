"""Tasks for simulated subjects. Each shows one trial at a time to everyone in a cohort."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Outcome(NamedTuple):
    """One trial of every participant. Sides are +1 or -1."""

    evidence: NDArray
    """[participant, position], NaN where there is no sample."""
    side: NDArray
    """The side that the feedback points to, or 0 without feedback."""
    choice: NDArray

    @property
    def error(self) -> NDArray:
        """Whether the feedback said that the choice was wrong."""
        return self.side * self.choice < 0


@dataclass
class Task:
    """Noisy samples around a mean that favours one side. The sign of their sum is correct."""

    random: np.random.Generator
    people: int
    trials: int
    samples = 8

    def __post_init__(self) -> None:
        self.level = np.full(self.people, 0.25)
        self.rule = np.ones(self.samples)

    def show(self, trial: int, last: Outcome) -> tuple[NDArray, NDArray]:
        """The evidence, and the side that the feedback will point to."""
        evidence = self.evidence(trial, last)
        return evidence, self.side(trial, np.nan_to_num(evidence) @ self.rule)

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        """[participant, position]"""
        return self.signed(self.level) + self.noise()

    def side(self, trial: int, worth: NDArray) -> NDArray:
        """From what the evidence is worth under the task's rule."""
        return np.sign(worth)

    def signed(self, level: NDArray, right: float | NDArray = 0.5) -> NDArray:
        """The level, toward the right with this probability."""
        return np.where(self.random.random(self.people) < right, level, -level)[:, None]

    def noise(self) -> NDArray:
        """None with one strength a trial."""
        return self.random.normal(size=(self.people, self.samples)) * (self.samples > 1)


class UnequalCues(Task):
    """Cues of unequal worth and sign, in no order."""

    def __post_init__(self) -> None:
        self.rule = np.resize([0.9, -0.3, 1.4, 0.0, -0.8, 0.4], self.samples)

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        return self.noise()


class TwoCues(UnequalCues):
    """The fewest cues with which learning can be told from attention."""

    samples = 2


class Cards(UnequalCues):
    """Four cards that are shown or not, and foretell the outcome only with some probability."""

    samples = 4

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        return (self.noise() > 0) * np.array([1.0, -1, 1, -1])

    def side(self, trial: int, worth: NDArray) -> NDArray:
        return np.sign(2 * (worth - 1.3) - self.random.logistic(size=self.people))


class CorrectionTrials(UnequalCues):
    """An error repeats the stimulus."""

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        return np.where(last.error[:, None], last.evidence, self.noise())


class SwitchingRule(UnequalCues):
    """Every 60 trials, other cues count."""

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        if trial % 60 == 0:
            self.rule = np.roll(self.rule, 1)
        return self.noise()


class Lingering(Task):
    """Each stimulus resembles the last."""

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        return 0.6 * last.evidence + 0.8 * self.noise()


class Curriculum(Task):
    """From easy to hard."""

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        return self.signed(self.level * 0.5 * 9 ** (1 - trial / self.trials)) + self.noise()


class GrowingTrials(Task):
    """Trials grow from about three samples to eight, and a third have no feedback."""

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        count = self.random.integers(2, 5, (self.people, 1)) + 5 * trial // self.trials
        return np.where(np.arange(self.samples) < count, super().evidence(trial, last), np.nan)

    def side(self, trial: int, worth: NDArray) -> NDArray:
        return np.sign(worth) * (self.random.random(self.people) > 1 / 3)


class Lopsided(Task):
    """The right is usually correct."""

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        return self.signed(1.5 * self.level, 0.8) + self.noise()


class PriorBlocks(Task):
    """Blocks of 50 trials favour one side and then the other."""

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        block = (trial + 17 * np.arange(self.people)) // 50
        return self.signed(1.5 * self.level, np.where(block % 2, 0.8, 0.2)) + self.noise()


class Staircase(Task):
    """An error raises the level, and a correct choice lowers it by a third as much."""

    step, start = 1.25, 1.0

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        moved = self.level * self.step ** np.where(last.error, 1, -1 / 3)
        self.level = moved.clip(0.01, 6) if trial else np.full(self.people, self.start)
        return super().evidence(trial, last)


class OneStrengthStaircase(Staircase):
    """The same with one strength a trial."""

    samples, start = 1, 4.0


class SlowStaircase(OneStrengthStaircase):
    """Its small steps take long to find the threshold."""

    step = 1.08


class OneStrength(Task):
    """Five levels of one strength."""

    samples = 1

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        return self.signed(2.0 ** self.random.integers(-3, 2, self.people))


class DifficultyBlocks(OneStrength):
    """Easy and hard blocks of 75 trials alternate."""

    def evidence(self, trial: int, last: Outcome) -> NDArray:
        return super().evidence(trial, last) * (1 if trial // 75 % 2 else 3)
