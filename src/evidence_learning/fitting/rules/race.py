"""Fair scores: a choice is predicted from earlier trials, with parameters fitted elsewhere.

What a group shares is fitted on other participants. With too few for that, it is fitted on earlier
trials, and there is no shared course, since earlier trials cannot foretell one.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evidence_learning.fitting.rules.cohort import Cohort
from evidence_learning.fitting.rules.entrant import Entrant
from evidence_learning.fitting.rules.search import Fit, best, fit_blind, fit_rule, search
from evidence_learning.models.rules import NONE, Rule
from evidence_learning.models.wandering import course_basis

_LEAST_GROUP = 5
_COSINES = 5
# In nats. Intervals come from the curvature, which means little short of the optimum.
_FINAL_TOLERANCE = 0.002
_MOST_FOLDS = 5
# A rule fitted to few trials can run away on many, so each fit looks only a quarter further.
_KNOWN_SHARES = 0.8 ** np.arange(7, -1, -1)
# About a hundred shared parameters gain little from more training trials than these.
_ENOUGH_TRIALS, _ENOUGH_PARTICIPANTS = 15_000, 10


class Race:
    """No learning and each rule, on one cohort."""

    def __init__(self, cohort: Cohort, rules: list[Rule]) -> None:
        self.cohort, self.is_group = cohort, len(cohort.spans) >= _LEAST_GROUP
        basis = course_basis(cohort.spans[:, 1], _COSINES * self.is_group)
        self.entrants = {NONE: Entrant(cohort, basis, None)}
        self.entrants |= {rule.name: Entrant(cohort, basis, rule) for rule in rules}
        self._enough = max(_ENOUGH_PARTICIPANTS, _ENOUGH_TRIALS / cohort.spans[:, 1].mean())
        self._fitted: dict[tuple[str, bytes], list[Fit]] = {}
        self._final: dict[str, list[Fit]] = {}

    @cached_property
    def scores(self) -> dict[str, NDArray]:
        """Each entrant's nats on each row of the cohort. NaN where a choice is not predicted."""
        scores = {name: np.full(len(self.cohort.trials.choice), np.nan) for name in self.entrants}
        for training, tested, skipped in self._folds():
            for name, entrant in self.entrants.items():
                learner = entrant.learner(best(self._fit(name, training)).position)
                for (first, count), skip in zip(tested.tolist(), skipped, strict=True):
                    nats = entrant.nats(learner, first, count)
                    scores[name][first + skip : first + count] = nats[skip:]
        return scores

    def fit(self, name: str) -> list[Fit]:
        """One entrant's fits to every choice, from each start. They score nothing."""
        if name not in self._final:
            spans = self.cohort.spans
            training = self._thinned(spans)
            share, fits = training[:, 1].sum() / spans[:, 1].sum(), self._final.setdefault(name, [])
            for each in sorted(self._fit(name, training), key=lambda fit: fit.loss):
                start = Fit(each.position, each.covariance * share)
                fits.append(search(self.entrants[name], spans, start, fits, _FINAL_TOLERANCE))
        return self._final[name]

    def converged(self, name: str) -> bool:
        """Whether the entrant's best fit did, in every fold and on all trials."""
        folds = (self._fit(name, training) for training, *_ in self._folds())
        return all(best(fits).converged for fits in (*folds, self.fit(name)))

    def _fit(self, name: str, spans: NDArray) -> list[Fit]:
        if (key := (name, spans.tobytes())) not in self._fitted:
            entrant = self.entrants[name]
            if entrant.rule:
                self._fitted[key] = fit_rule(entrant, spans, self._fit(NONE, spans)[0])
            else:
                self._fitted[key] = [fit_blind(entrant, spans)]
        return self._fitted[key]

    def _folds(self) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
        """The spans to fit, the spans to follow, and how many trials of each go unscored."""
        spans = self.cohort.spans
        firsts, counts = spans.T
        if not self.is_group:
            for shares in pairwise(_KNOWN_SHARES):
                known, ends = ((counts * share).round().astype(int) for share in shares)
                yield np.column_stack([firsts, known]), np.column_stack([firsts, ends]), known
            return
        folds = next(
            (n for n in range(2, _MOST_FOLDS) if len(spans) * (1 - 1 / n) >= self._enough),
            _MOST_FOLDS,
        )
        turns = np.arange(len(spans)) % folds
        for fold in range(folds):
            tested = spans[turns == fold]
            yield self._thinned(spans[turns != fold]), tested, np.zeros(len(tested), int)

    def _thinned(self, spans: NDArray) -> NDArray:
        most = min(len(spans), int(2 * self._enough))
        return spans[np.linspace(0, len(spans) - 1, most).round().astype(int)]
