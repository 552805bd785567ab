"""Which of a file's columns fills each role."""

from typing import NamedTuple, Self

from evidence_learning.data.columns import MARKS
from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.header import plain_name
from evidence_learning.data.readers.layout import FILE_NAME, Layout
from evidence_learning.data.readers.samples import evidence_names

SESSION = "session:"
"""Stands before the name of each column that is part of the session."""

_BY_STANDARD_NAME = [
    *("participant", "trial", "choice", "target", "rt", "duration", "valid"),
    *("recorded_trial", *MARKS),
]
_SEVERAL_COLUMNS = {"session", "evidence", "left", "right"}


class Roles(NamedTuple):
    """The columns of one file, by what they mean."""

    single: dict[str, str]
    """The column of each role that takes one."""
    sessions: dict[str, str]
    """The session's columns, outermost first, under `SESSION` and their plain names."""
    stimulus: dict[str, list[str]]
    """The columns of `evidence`, or of `left` and `right`. Empty if there is only a `side`."""

    @classmethod
    def of(cls, cells: Cells, layout: Layout, one_of_many: bool) -> Self:
        """The declared columns, and then those with a standard name that are still free."""
        declared = layout.columns.model_dump()
        single = {
            role: cells.require(name, f"columns.{role}")
            for role, name in declared.items()
            if name and role not in _SEVERAL_COLUMNS
        }
        named = declared["session"] or []
        sessions = [
            cells.require(name, "columns.session")
            for name in ([named] if isinstance(named, str) else named)
        ]
        taken = {*single.values(), *sessions}
        for role in [*_BY_STANDARD_NAME, "session"]:
            if declared.get(role) is None and (found := cells.find(role)) and found not in taken:
                single[role] = found
        sessions += [single.pop("session")] if "session" in single else []
        if {"choice", "correct"} <= single.keys() and not declared["target"]:
            single.pop("target", None)
        if one_of_many or declared["participant"] is False:
            single.setdefault("participant", FILE_NAME)
        needed = ["participant", "correct" if "correct" in single else "choice"]
        for role in needed + ["valid"] * (layout.codes.invalid is not None):
            if declared[role] is not False and role not in single:
                single[role] = cells.require(role, f"columns.{role}")
        stimulus = {
            role: evidence_names(cells, declared[role], role)
            for role in (("left", "right") if declared["left"] else ("evidence",))
            if declared[role] is not False
        }
        return cls(single, {SESSION + plain_name(name): name for name in sessions}, stimulus)

    @property
    def stimulus_columns(self) -> list[str]:
        """The columns that say what was shown."""
        return [name for own in self.stimulus.values() for name in own] or [self.single["side"]]

    @property
    def response(self) -> str:
        """The column that is empty on a trial without a response."""
        return self.single.get("choice") or self.single["correct"]

    def columns_of(self, role: str) -> list[str]:
        """The columns that fill a role, if any do."""
        return [self.single[role]] if role in self.single else self.stimulus.get(role, [])

    def described(self) -> dict[str, str]:
        """Each role's columns in a few words."""
        session = {"session": ", ".join(self.sessions.values())} if self.sessions else {}
        ends = {role: dict.fromkeys([own[0], own[-1]]) for role, own in self.stimulus.items()}
        return self.single | session | {role: " to ".join(own) for role, own in ends.items()}
