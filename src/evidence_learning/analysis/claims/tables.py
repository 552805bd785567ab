"""The verdicts as tables."""

from collections import defaultdict
from functools import cached_property

import numpy as np
import pandas as pd

from evidence_learning.analysis.claims.effects import Effect, Units
from evidence_learning.analysis.claims.families import CENTRAL
from evidence_learning.analysis.claims.feedback import ERROR_DRIVEN
from evidence_learning.analysis.claims.fragility import is_fragile
from evidence_learning.analysis.claims.verdicts import (
    NOT_APPLICABLE,
    Families,
    Judged,
    judge,
)
from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS

_NUMBERS = ["measure", "statistic", "low", "high", "n", "p", "smallest_effect", "memory"]


class Verdicts:
    """`trusted` has, for each kind of unit, those that have no stretch of trials below chance."""

    def __init__(
        self, families: Families, participants: list[str], trusted: dict[str, Units]
    ) -> None:
        self._families, self._participants, self._trusted = families, participants, trusted
        self._claims = [claim for family in families.values() for claim in family]

    @cached_property
    def _own(self) -> dict[str, dict[str, Judged]]:
        """By claim and participant."""
        found: dict[str, dict[str, Judged]] = defaultdict(dict)
        for participant in self._participants:
            for each in judge(self._families, participant):
                found[each.claim.name][participant] = each
        return found

    def group(self) -> pd.DataFrame:
        """One row per claim, which shows the weakest of its measures."""
        own = {
            name: [x.effect for x in each.values() if x.effect.n]
            for name, each in self._own.items()
        }
        judged = judge(self._families, own=own)
        return pd.DataFrame(self._group_row(x, own.get(x.claim.name, [])) for x in judged)

    def by_participant(self) -> pd.DataFrame:
        """One row per participant and claim, from that participant's trials."""
        return pd.DataFrame(
            {
                "claim": name,
                "participant": participant,
                "verdict": each.verdict,
                **_own_numbers(each.effect),
                "p_adjusted": each.p_adjusted,
                "note": each.reason,
            }
            for name, own in self._own.items()
            for participant, each in own.items()
        )

    def measures(self) -> pd.DataFrame:
        """Every measure of every claim."""
        rows = [
            {"claim": claim.name, **_numbers(measure.effect())}
            for claim in self._claims
            for measure in (*claim.measures, *claim.beside)
        ]
        return pd.DataFrame(rows, columns=["claim", *_NUMBERS])

    def measures_by_participant(self) -> pd.DataFrame:
        """The same for each participant."""
        return pd.DataFrame(
            {"claim": claim.name, "participant": label, **_own_numbers(measure.effect([label]))}
            for claim in self._claims
            if claim.unit == "participants"
            for measure in (*claim.measures, *claim.beside)
            for label in self._participants
        )

    def _group_row(self, judged: Judged, own: list[Effect]) -> dict[str, object]:
        claim, effect, verdict, reason = judged.claim, judged.effect, judged.verdict, judged.reason
        showing = sum(each.holds for each in own)
        scope = extent = ""
        if verdict != NOT_APPLICABLE:
            scope = "population" if effect.n >= MIN_PARTICIPANTS else "these participants"
        if own and scope == "population":
            extent = f"Tested alone, {showing} of {len(own)} participants show it."
        elif own and effect.n == 1:
            extent = "This is about this one participant, and no one else."
        elif own:
            extent = f"This is about these {effect.n} participants only."
            extent += f" Tested alone, {showing} of them show it."
        return {
            "claim": claim.name,
            "statement": claim.statement,
            "verdict": verdict,
            **_numbers(effect),
            "p_adjusted": judged.p_adjusted,
            "family": judged.family,
            "unit": claim.unit,
            "scope": scope,
            "participants_showing": showing if own else np.nan,
            "by_construction": claim.by_construction,
            "rests_on_below_chance": is_fragile(claim, self._trusted[claim.unit]),
            "note": " ".join(filter(None, (reason, extent, claim.note))),
        }


def feedback_verdict(families: Families, participants: list[str]) -> str:
    """The group's verdict on `error_driven_learning`, as `claims.csv` gives it."""
    central = Verdicts({CENTRAL: families[CENTRAL]}, participants, defaultdict(lambda: None))
    return str(central.group().set_index("claim").at[ERROR_DRIVEN, "verdict"])


def _numbers(effect: Effect) -> dict[str, object]:
    return {name: getattr(effect, name) for name in _NUMBERS}


def _own_numbers(effect: Effect) -> dict[str, object]:
    numbers = {"value" if name == "statistic" else name: x for name, x in _numbers(effect).items()}
    del numbers["n"]
    return numbers
