"""A config in the making: what is settled and why, and what only the user can say."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from evidence_learning.command.proposal.table import Column, Table
from evidence_learning.data.readers.cells import Cells


@dataclass(frozen=True)
class Candidate:
    """One answer to a question."""

    settings: dict[str, Any]
    """By dotted key. A key has at most three parts, since the last can be a column's name."""
    why: str
    doubted: bool = False
    """Whether it needs the user's word even as the only candidate."""


@dataclass(frozen=True)
class Question:
    """A choice between candidates, the likeliest first."""

    key: str
    text: str
    candidates: list[Candidate]

    def alternatives(self) -> dict[str, list[Any]]:
        """Each candidate's value, for the keys in which they differ or else for `key`."""
        keys = dict.fromkeys(key for each in self.candidates for key in each.settings)
        values = {key: [each.settings.get(key) for each in self.candidates] for key in keys}
        differing = {key: own for key, own in values.items() if any(x != own[0] for x in own)}
        return differing or {self.key: values.get(self.key, [])}


Ask = Callable[[Question], int | None]
"""Gives the place of the user's answer among the candidates, or None to leave it open."""


def leave_open(question: Question) -> None:
    """The `Ask` for when nobody is there to answer."""


@dataclass
class Draft:
    """Work goes on after an open question as if its first candidate had been chosen."""

    table: Table = field(default_factory=lambda: Table(Cells(pd.DataFrame(), "")))
    ask: Ask = leave_open
    settings: dict[str, Any] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    open: list[Question] = field(default_factory=list)
    offers: dict[str, Any] = field(default_factory=dict)
    """Settings that the user may want. They are written as comments."""
    notes: list[str] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)
    """The fields of a MATLAB file that could not become columns, and why."""
    used: set[str] = field(default_factory=set)
    """The columns that have a role."""

    def settle(self, key: str, value: Any, why: str = "") -> None:
        """Set something that the data leave no doubt about."""
        self._take(key, Candidate({key: value}, why))

    def decide(self, key: str, question: str, candidates: list[Candidate]) -> int | None:
        """Take a lone, undoubted candidate, or else ask. Gives the place of the one taken."""
        place: int | None = 0
        if len(candidates) != 1 or candidates[0].doubted:
            asked = Question(key, question, candidates)
            place = self.ask(asked) if candidates else None
            if place is None:
                self.open.append(asked)
        if not candidates:
            return None
        self._take(key, candidates[place or 0])
        return place or 0

    def _take(self, key: str, candidate: Candidate) -> None:
        self.settings |= candidate.settings
        self.reasons[key if key in candidate.settings else next(iter(candidate.settings))] = (
            candidate.why
        )
        for own, value in candidate.settings.items():
            if own.startswith("data.columns."):
                self.used.update(value if isinstance(value, list) else [value])

    @property
    def has_cues(self) -> bool:
        """Whether the evidence is taken for cues in no order."""
        return self.settings.get("design.evidence") == "cues"

    def column(self, role: str) -> Column | None:
        """The one column that has a role."""
        name = self.settings.get(f"data.columns.{role}")
        return self.table[name] if isinstance(name, str) and name in self.table else None

    def unused(self, columns: Any = None) -> list[Column]:
        """Those of the columns, or of all, that have no role yet."""
        return [x for x in (self.table if columns is None else columns) if x.name not in self.used]


def nested(settings: dict[str, Any]) -> dict[str, Any]:
    """Settings by dotted key, as the sections of a config."""
    top: dict[str, Any] = {}
    for key, value in settings.items():
        *sections, last = key.split(".", 2)
        inner = top
        for section in sections:
            inner = inner.setdefault(section, {})
        inner[last] = value
    return top
