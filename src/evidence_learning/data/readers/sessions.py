"""The order of each participant's sessions. Where it is in doubt, reading stops."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from natsort import natsorted
from numpy.typing import NDArray

from evidence_learning.data.readers.cells import label_matches
from evidence_learning.data.readers.header import plain_name
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.roles import SESSION
from evidence_learning.data.readers.session_labels import certain_order
from evidence_learning.errors import InputError, suggest


class _Session(NamedTuple):
    """One session of one participant. Places count the rows of all the files."""

    number: int
    participant: str
    labels: tuple[str, ...]
    file: str
    row: object
    first_place: int
    last_place: int
    first_trial: float
    last_trial: float
    trials_rise: bool


Groups = dict[str, list[_Session]]


def session_ranks(table: pd.DataFrame, layout: Layout) -> NDArray[np.int64]:
    """A key to sort each participant's trials by. It is 0 where they need no sorting by session."""
    parts = [name for name in table if name.startswith(SESSION)]
    numbered = "trial" in table
    if numbered:
        needed = table.duplicated(["participant", "trial"])
    else:
        needed = table["file"] != table.groupby("participant")["file"].transform("first")
    # For the others, the trial numbers or the rows of their one file give an order already.
    need_sessions = set(table["participant"][needed])
    number, people = _sessions(table, parts)
    rules, ranks = _rules(table, parts, layout), np.zeros(number.max() + 1, int)
    declared = layout.session_order not in (None, "rows")
    for participant, sessions in people.items():
        is_needed = participant in need_sessions
        if numbered and not (is_needed or declared):
            continue
        ordered = _Sorter(parts, rules, numbered).sort(sessions)
        if numbered and not is_needed:
            if any(a.last_trial > b.first_trial for (a,), (b,) in pairwise(ordered)):
                _stop(
                    sessions[0],
                    "the trial numbers run on across the sessions, in another order than "
                    "data.session_order gives. Remove it, or set data.columns.trial to false.",
                )
        elif is_needed or declared:
            for rank, tied in enumerate(ordered):
                ranks[[session.number for session in tied]] = rank
    return ranks[number]


def _sessions(table: pd.DataFrame, parts: list[str]) -> tuple[NDArray, Groups]:
    """The number of each trial's session, and each participant's sessions in the order of rows."""
    keys = ["participant", *parts]
    number = table.groupby(keys, sort=False).ngroup()
    place = pd.Series(np.arange(len(table)), table.index)
    trial = table.get("trial", place)
    firsts = table.drop_duplicates(keys)
    facts = zip(
        firsts["participant"],
        firsts[parts].itertuples(index=False, name=None),
        firsts["file"],
        firsts["row"],
        *(values.groupby(number).agg(end) for values in (place, trial) for end in ("min", "max")),
        ~(trial.groupby(number).diff() < 0).groupby(number).any(),
        strict=True,
    )
    people: Groups = {}
    for index, own in enumerate(facts):
        people.setdefault(own[0], []).append(_Session(index, *own))
    return number.to_numpy(), people


def _rules(table: pd.DataFrame, parts: list[str], layout: Layout) -> dict[str, Any]:
    """For each session column: `rows`, `labels`, None, or each label's place in the user's list."""
    declared = layout.session_order
    if declared is None or isinstance(declared, str):
        return dict.fromkeys(parts, declared)

    def places(part: str, listed: list) -> dict[str, int]:
        labels = table[part].drop_duplicates()
        return {x: n for n, one in enumerate(listed) for x in labels[label_matches(labels, [one])]}

    if isinstance(declared, list):  # it is meant for the first column that has any of its labels
        meant = next((part for part in parts if places(part, declared)), parts[0])
        return dict.fromkeys(parts) | {meant: places(meant, declared)}
    rules: dict[str, Any] = dict.fromkeys(parts)
    for name, listed in declared.items():
        if (part := SESSION + plain_name(name)) not in parts:
            known = suggest(name, [part.removeprefix(SESSION) for part in parts])
            raise InputError(f"data.session_order: '{name}' is no session column. {known}")
        rules[part] = places(part, listed)
    return rules


@dataclass(frozen=True)
class _Sorter:
    """Sorts one participant's sessions by their outermost column, and then by the next."""

    parts: list[str]
    rules: dict[str, Any]
    numbered: bool
    """Whether the trials have numbers."""

    def sort(self, sessions: list[_Session], depth: int = 0) -> list[list[_Session]]:
        """From first to last. Sessions in one list are not to be told apart."""
        if depth == len(self.parts):
            return [sessions]
        groups: Groups = {}
        for session in sessions:
            groups.setdefault(session.labels[depth], []).append(session)
        part = self.parts[depth]
        labels = self._order(groups, part) if len(groups) > 1 else list(groups)
        # Labels that come back, as in blocks A, B, A, must not pull unnumbered rows together.
        follows_rows = self.rules[part] in (None, "rows") and labels == list(groups)
        if follows_rows and not (self.numbered or _is_unbroken(groups)):
            return [sessions]
        return [tied for label in labels for tied in self.sort(groups[label], depth + 1)]

    def _order(self, groups: Groups, part: str) -> list[str]:
        in_rows, rule, column = list(groups), self.rules[part], part.removeprefix(SESSION)
        if isinstance(rule, dict):
            for label in (label for label in in_rows if label not in rule):
                _stop(groups[label][0], f"data.session_order lacks '{label}' of column '{column}'.")
            return sorted(in_rows, key=rule.__getitem__)
        if rule == "rows":
            return in_rows
        by_label = certain_order(tuple(in_rows))
        if rule == "labels":
            return by_label or natsorted(in_rows)

        sessions = [session for own in groups.values() for session in own]
        unbroken, one_file = _is_unbroken(groups), len({session.file for session in sessions}) == 1
        # Shuffled rows, and files in the order of their names, say nothing about time.
        rows_tell = one_file and (
            not self.numbered or (unbroken and all(session.trials_rise for session in sessions))
        )
        if by_label and (not rows_tell or (unbroken and by_label == in_rows)):
            return by_label
        # Without trial numbers the rows are the order, unless the labels speak against it.
        if not by_label and one_file and not self.numbered:
            return in_rows
        doubt = "disagree with the rows on" if by_label else "do not say for certain"
        labelled = by_label or natsorted(in_rows)
        other = f", to labels for {_some(labelled)}" * (labelled != in_rows or not unbroken)
        _stop(
            groups[in_rows[1]][0],
            f"the labels in column '{column}' {doubt} which session came first. Set "
            f"data.session_order to rows for {_some(in_rows)}{'' if unbroken else ' (mixed)'}"
            f"{other}, or to a list of the sessions from first to last.",
        )


def _is_unbroken(groups: Groups) -> bool:
    """Whether the rows of each label end before those of the next begin."""
    return all(
        max(session.last_place for session in earlier) < later[0].first_place
        for earlier, later in pairwise(groups.values())
    )


def _some(labels: list[str]) -> str:
    return ", ".join(labels[:8]) + ", ..." * (len(labels) > 8)


def _stop(session: _Session, problem: str) -> NoReturn:
    raise InputError(
        f"{session.file}, row {session.row}, participant '{session.participant}': {problem}"
    )
