"""`rules.csv`: each rule's gain over no learning, its verdict, and its fitted rate and memory."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.claims.effects import ALPHA, RISES, Effect, Mean
from evidence_learning.analysis.claims.verdicts import NOT_APPLICABLE
from evidence_learning.analysis.rules.verdict import SMALLEST_GAIN, Entry, rule_verdict
from evidence_learning.data.dataset import Dataset
from evidence_learning.errors import InputError
from evidence_learning.fitting.rules.cohort import Cohort
from evidence_learning.fitting.rules.estimates import intervals
from evidence_learning.fitting.rules.race import Race
from evidence_learning.models.rules import NONE, Rule

_FITTED = ["rate", "memory", "bias_rate", "bias_memory", "learning_share"]
_ENDS = ["", "_low", "_high"]
COLUMNS = [
    *("rule", "gain", "low", "high", "p", "verdict", "best", "behind_top", "uses_feedback"),
    *(name + end for name in _FITTED for end in _ENDS),
    *("n", "converged", "note"),
]
_LEAST_SCORED = 100


def rules_table(
    trials: pd.DataFrame, dataset: Dataset, rules: list[Rule], feedback_verdict: str
) -> pd.DataFrame:
    """A row for no learning and for each rule, given the verdict on `error_driven_learning`."""
    if not rules:
        raise InputError("There is nothing to compare: `rules` is empty.")
    cohort = Cohort.of(trials, dataset)
    why_not = {
        x.name: "No trial has feedback." for x in rules if x.uses_feedback > dataset.feedback
    }
    if cohort.trials.scored.sum() < _LEAST_SCORED:
        too_few = f"This needs at least {_LEAST_SCORED} scored choices."
        why_not = dict.fromkeys([NONE, *(rule.name for rule in rules)], too_few)
    rows = {
        name: {"verdict": NOT_APPLICABLE, "best": False, "note": why}
        for name, why in why_not.items()
    }
    if NONE not in rows:
        race = Race(cohort, [rule for rule in rules if rule.name not in why_not])
        rows |= _raced(race, feedback_verdict)
    uses_feedback = {NONE: False} | {rule.name: rule.uses_feedback for rule in rules}
    table = pd.DataFrame(
        {"rule": name, "uses_feedback": uses} | rows[name] for name, uses in uses_feedback.items()
    )
    return table.reindex(columns=[*COLUMNS, *(x for x in table if x not in COLUMNS)])


def contenders(race: Race) -> dict[str, bool]:
    """Whether the data cannot tell each entrant from the top one, which comes first.

    The true rule could be beaten by any of the others, so the test is corrected for their number.
    """
    gains = {name: _gain(race, name, NONE).statistic for name in race.entrants}
    top, *others = sorted(gains, key=lambda name: -gains[name])
    leads = {name: _gain(race, top, name) for name in others}
    return {top: True} | {name: not x.p / 2 * len(others) < ALPHA for name, x in leads.items()}


def _raced(race: Race, feedback_verdict: str) -> dict[str, dict[str, Any]]:
    among_best = contenders(race)
    top, entries = next(iter(among_best)), {}
    rows: dict[str, dict[str, Any]] = {}
    for name, entrant in race.entrants.items():
        gain, rule = _gain(race, name, NONE), entrant.rule
        row: dict[str, Any] = {"gain": gain.statistic, "low": gain.low, "high": gain.high}
        row |= {"p": gain.p, "n": gain.n, "converged": race.converged(name)}
        row |= {"best": among_best[name], "behind_top": _gain(race, top, name).statistic}
        rows[name] = row = row | (_fitted(race, name) if rule else {})
        entries[name] = Entry(name, bool(rule and rule.uses_feedback), gain, row.get("rate_low", 0))
    for name in rows.keys() - {NONE}:
        beaten_by = None if among_best[name] else entries[top]
        verdict, note = rule_verdict(entries[name], beaten_by, feedback_verdict)
        rows[name] |= {"verdict": verdict, "note": note}
    rows[NONE] |= {"verdict": NOT_APPLICABLE, "note": "The others are measured against it."}
    return rows


def _gain(race: Race, entrant: str, over: str) -> Effect:
    """Nats per trial, as the mean over participants. Few of them stand only for themselves."""
    saved, spans = race.scores[over] - race.scores[entrant], race.cohort.spans
    by_trial = np.full((len(spans), spans[:, 1].max()), np.nan)
    for own, (first, count) in zip(by_trial, spans, strict=True):
        own[:count] = saved[first : first + count]
    by_trial = by_trial[(~np.isnan(by_trial)).any(1)]
    if entrant == over:
        return Effect("gain", 0.0, n=len(by_trial))
    means, counts = np.nanmean(by_trial, 1), (~np.isnan(by_trial)).sum(1)
    shares = (by_trial - means[:, None]) / counts[:, None]
    errors = None if race.is_group else np.sqrt(np.nansum(shares**2, 1))
    return Mean("gain", range(len(means)), means, RISES, SMALLEST_GAIN, errors, shares).effect()


def _fitted(race: Race, name: str) -> dict[str, float]:
    entrant, fits = race.entrants[name], race.fit(name)
    assert entrant.rule
    fitted = intervals(entrant, fits, is_group=race.is_group)
    share, rate, bias_rate, decay, bias_decay, *own = fitted
    longest = race.cohort.spans[:, 1].max()
    found = {
        "rate": rate / race.cohort.dataset.evidence_rms**2,
        "memory": _memory(decay, rate, longest),
        "bias_rate": bias_rate,
        "bias_memory": _memory(bias_decay, bias_rate, longest),
        "learning_share": share,
    }
    found |= {f"parameter_{x}": each for x, each in zip(entrant.rule.parameters, own, strict=True)}
    return {x + end: value for x in found for end, value in zip(_ENDS, found[x], strict=True)}


def _memory(logit_decay: NDArray, rate: NDArray, longest: int) -> NDArray:
    """1 / decay. The data cannot tell one longer than the experiment from no forgetting."""
    if rate[1] <= 0:  # nothing may have been learned to forget
        return np.full(3, np.nan)
    memory = 1 + np.exp(np.minimum(-logit_decay[[0, 2, 1]], 50))
    return np.where(memory > longest, [np.inf, longest, np.inf], memory)
