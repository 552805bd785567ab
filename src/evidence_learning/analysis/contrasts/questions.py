"""The contrasts that a design asks for, each as a regression over participants."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from evidence_learning.analysis.contrasts.inference import Regression
from evidence_learning.data.design import Design
from evidence_learning.data.inputs import labels, levels

# Levels whose trials lie this close in the experiment, on average, are interleaved.
_SAME_TIME = 0.05


@dataclass(frozen=True)
class Question:
    """One effect of one factor."""

    factor: str
    contrast: str
    participants: pd.Index
    regression: Regression
    length: int
    """How many trials, of each level if there is a `within` factor, all of its groups reach."""
    within: tuple[str, str, str] | None = None
    """A factor and two of its levels, if the values are the second's less the first's."""
    held_equal: tuple[str, ...] = ()
    note: str = ""

    def holding(self, name: str, terms: pd.DataFrame | pd.Series, otherwise: str) -> "Question":
        """With more terms held equal or, where that cannot be done, with a note."""
        if regression := self.regression.holding(terms.loc[self.participants].to_numpy(float)):
            return replace(self, regression=regression, held_equal=(*self.held_equal, name))
        return replace(self, note=f"{self.note} {otherwise}".strip())


def place_in_level(trials: pd.DataFrame, factor: str) -> pd.Series:
    """Each trial's number among the participant's trials at its level. NaN if it has no level."""
    return trials.groupby([trials["participant"], trials[factor].rename(None)]).cumcount() + 1.0


def questions(trials: pd.DataFrame, design: Design) -> Iterator[Question]:
    """Every pair of levels, every covariate, and whether a `within` effect differs by group."""
    own = trials.groupby("participant", sort=False)
    people, lengths = own[[*design.between, *design.covariates]].first(), own.size()
    for factor in design.between:
        for question in _between(people[factor], lengths):
            yield _adjusted(question, people.drop(columns=factor), design)
    for name in design.covariates:
        known = people[name].dropna()
        regression = Regression(known.to_numpy(float), np.ones((len(known), 1)))
        length = int(lengths[known.index].median())
        question = Question(name, "per unit", known.index, regression, length)
        yield _adjusted(question, people.drop(columns=name), design)
    for factor in design.within:
        yield from _within(trials, factor, people[design.between])


def _between(column: pd.Series, lengths: pd.Series) -> Iterator[Question]:
    group = labels(column)
    for first, second in combinations(levels(column), 2):
        who = group.index[group.isin([first, second])]
        regression = Regression((group[who] == second).to_numpy(float), np.ones((len(who), 1)))
        length = int(lengths[who].groupby(group[who]).median().min())
        yield Question(str(column.name), f"{second} minus {first}", who, regression, length)


def _adjusted(question: Question, others: pd.DataFrame, design: Design) -> Question:
    """Hold equal each other factor that all of the question's participants have a value of."""
    for name, column in others.loc[question.participants].items():
        if column.notna().all() and column.nunique() > 1:
            terms = pd.get_dummies(column) if name in design.between else column / column.std()
            question = question.holding(str(name), terms, f"It cannot be told from {name}.")
    return question


def _within(trials: pd.DataFrame, factor: str, groups: pd.DataFrame) -> Iterator[Question]:
    level, who = labels(trials[factor]).rename("level"), trials["participant"]
    elapsed = trials["trial"] / trials["trial"].groupby(who).transform("max")
    counts, times = (elapsed.groupby([who, level]).agg(x).unstack() for x in ("size", "mean"))
    for first, second in combinations(levels(trials[factor]), 2):
        had_both = counts[[first, second]].reindex(groups.index).dropna()
        if had_both.empty:
            continue
        both, length = had_both.index, int(had_both.median().min())
        later = (times[second] - times[first])[both]
        regression = Regression(np.ones(len(both)), np.empty((len(both), 0)))
        asked = [Question(factor, f"{second} minus {first}", both, regression, length)]
        asked += [
            replace(
                each,
                factor=f"{factor} x {name}",
                contrast=f"({asked[0].contrast}), {each.contrast}",
            )
            for name, column in groups.loc[both].items()
            for each in _between(column, pd.Series(length, both))
        ]
        for number, question in enumerate(asked):
            order = later[question.participants]
            # An order that is the same in both groups drops out of their difference.
            if order.abs().max() > _SAME_TIME and (number == 0 or order.std() > _SAME_TIME):
                question = question.holding("order", order, "It cannot be told from order.")
            yield replace(question, within=(factor, first, second))
