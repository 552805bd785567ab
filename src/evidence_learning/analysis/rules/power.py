"""Planning from the user's own design: what a study of another size would find, under each rule."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from evidence_learning.analysis.claims.families import CENTRAL, central_claims
from evidence_learning.analysis.claims.verdicts import NOT_APPLICABLE, SUPPORTED, judge
from evidence_learning.analysis.measures.participants import Participants
from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS
from evidence_learning.analysis.rules.settings import PowerSettings
from evidence_learning.analysis.rules.table import contenders
from evidence_learning.data.dataset import Dataset
from evidence_learning.errors import InputError
from evidence_learning.fitting.rules.cohort import Cohort
from evidence_learning.fitting.rules.race import Race
from evidence_learning.fitting.rules.search import best
from evidence_learning.fitting.rules.simulate import simulate
from evidence_learning.models.rules import Rule

_MOST_PARTICIPANTS = 100
_OUTCOMES = ["among_best", "top", "alone"]
_CELL = ["rule", "participants", "trials", "random_feedback"]


@dataclass(frozen=True)
class Planner:
    """Simulated studies, in which everyone follows one rule as it was fitted to the real trials."""

    trials: pd.DataFrame
    dataset: Dataset
    rules: list[Rule]
    settings: PowerSettings
    seed: int

    def __post_init__(self) -> None:
        if not self.dataset.feedback:
            raise InputError("No trial has feedback, so there is no feedback learning to plan for.")

    def verdicts(self, rule: str) -> pd.DataFrame:
        """The central verdict in each simulated study. Smaller ones are parts of the largest."""
        settings, own = self.settings, self._length
        lengths = sorted({*(settings.trials or [own // 2, 2 * own]), own})
        usual = min(len(self.dataset.participants), _MOST_PARTICIPANTS)
        around = (
            int(np.clip(usual * x, MIN_PARTICIPANTS, _MOST_PARTICIPANTS)) for x in (0.5, 1, 2)
        )
        sizes = sorted({*(settings.participants or around)})
        designs = [*product(lengths, [0.0]), *product([own], sorted({*settings.random_feedback}))]
        rows = [
            {"rule": rule, "trials": length, "random_feedback": share, "cohort": number} | row
            for (length, share), number in product(designs, range(settings.cohorts))
            for row in self._judged(self._simulated(rule, max(sizes), length, share, number), sizes)
        ]
        return pd.DataFrame(rows)

    def races(self, rule: str) -> pd.DataFrame:
        """Which rules are among the best, in simulated studies of the real one's size."""
        rows = []
        for number in range(self.settings.confusion_cohorts):
            table = self._simulated(rule, len(self.dataset.participants), self._length, 0, number)
            found = contenders(Race(Cohort.of(table, self.dataset), self.rules))
            for place, (name, among) in enumerate(found.items()):
                outcome = {"among_best": among, "top": place == 0}
                alone = among and sum(found.values()) == 1
                rows.append({"rule": rule, "fitted": name, "alone": alone} | outcome)
        return pd.DataFrame(rows, columns=["rule", "fitted", *_OUTCOMES])

    def _judged(self, table: pd.DataFrame, sizes: list[int]) -> Iterator[dict[str, Any]]:
        measured, labels = Participants.measure(table, self.dataset), table["participant"].unique()
        for size in sizes:
            claims = central_claims(measured.only(labels[:size]), self.dataset)
            verdict = judge({CENTRAL: claims})[0].verdict
            strict = verdict == SUPPORTED and claims[0].beside[0].effect().holds
            yield {"participants": size, "verdict": verdict, "strict": strict}

    def _simulated(
        self, rule: str, participants: int, trials: int, share: float, number: int
    ) -> pd.DataFrame:
        seed = [self.seed, zlib.crc32(repr((rule, trials, float(share))).encode()), number]
        position, size = best(self._race.fit(rule)).position, (participants, trials / self._length)
        rng = np.random.default_rng(seed)
        return simulate(self._race.entrants[rule], position, self.trials, size, share, rng)

    @cached_property
    def _race(self) -> Race:
        return Race(Cohort.of(self.trials, self.dataset), self.rules)

    @cached_property
    def _length(self) -> int:
        return usual_design(self.trials)["trials"]


def usual_design(trials: pd.DataFrame) -> dict[str, int]:
    """The real study, in the terms of `power.csv`."""
    lengths = trials.groupby("participant").size()
    return {"participants": len(lengths), "trials": int(lengths.median()), "random_feedback": 0}


def power_table(verdicts: pd.DataFrame) -> pd.DataFrame:
    """`power.csv`: the share of simulated studies that support feedback learning."""
    rows = []
    for cell, own in verdicts.groupby(_CELL, sort=False):
        supported = int((own["verdict"] == SUPPORTED).sum())
        low, high = binomtest(supported, len(own)).proportion_ci()
        untestable = "error_driven_learning cannot be tested on these trials."
        rows.append(
            dict(zip(_CELL, cell, strict=True))
            | {"power": supported / len(own), "low": low, "high": high}
            | {"strict_power": own["strict"].mean(), "cohorts": len(own)}
            | {"note": untestable * bool((own["verdict"] == NOT_APPLICABLE).all())}
        )
    return pd.DataFrame(rows)


def confusion_table(races: pd.DataFrame) -> pd.DataFrame:
    """`rule_confusion.csv`: how often each fitted rule is among the best, top, and alone."""
    outcomes = races.set_index(["rule", "fitted"])[_OUTCOMES].astype(float)
    cells = outcomes.groupby(level=[0, 1], sort=False)
    return cells.mean().assign(cohorts=cells.size()).reset_index()
