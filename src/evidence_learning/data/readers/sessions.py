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
        ordered = _Sorter(parts, rules, is_needed or numbered).sort(sessions)
        if numbered and not is_needed:
            if any(a.last_trial > b.first_trial for a, b in pairwise(ordered)):
                _stop(
                    ordered[0],
                    "the trial numbers run on across the sessions, in another order than "
                    "data.session_order gives. Remove it, or set data.columns.trial to false.",
                )
        elif is_needed or declared:
            ranks[[session.number for session in ordered]] = np.arange(len(ordered))
    return ranks[number]


def _sessions(table: pd.DataFrame, parts: list[str]) -> tuple[NDArray, dict[str, list[_Session]]]:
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
    people: dict[str, list[_Session]] = {}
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
    must_decide: bool
    """False if the rows are the order of the trials, unless the labels speak against them."""

    def sort(self, sessions: list[_Session], depth: int = 0) -> list[_Session]:
        if depth == len(self.parts):
            return sessions
        groups: dict[str, list[_Session]] = {}
        for session in sessions:
            groups.setdefault(session.labels[depth], []).append(session)
        labels = self._order(groups, self.parts[depth]) if len(groups) > 1 else groups
        return [session for label in labels for session in self.sort(groups[label], depth + 1)]

    def _order(self, groups: dict[str, list[_Session]], part: str) -> list[str]:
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
        unbroken = all(
            max(session.last_place for session in earlier) < later[0].first_place
            for earlier, later in pairwise(groups.values())
        )
        # Shuffled rows, and files in the order of their names, say nothing about time.
        rows_tell = not self.must_decide or (
            unbroken
            and len({session.file for session in sessions}) == 1
            and all(session.trials_rise for session in sessions)
        )
        if by_label and (not rows_tell or (unbroken and by_label == in_rows)):
            return by_label
        if not (by_label or self.must_decide):
            return in_rows
        doubt = "disagree with the order of the rows on" if by_label else "do not say"
        _stop(
            groups[in_rows[1]][0],
            f"the labels in column '{column}' {doubt} which session came first. The rows have "
            f"{_some(in_rows)}{'' if unbroken else ', mixed'}, and the labels sort as "
            f"{_some(by_label or natsorted(in_rows))}. Set data.session_order to rows, to labels, "
            "or to a list of the sessions from first to last.",
        )


def _some(labels: list[str]) -> str:
    return ", ".join(labels[:8]) + ", ..." * (len(labels) > 8)


def _stop(session: _Session, problem: str) -> NoReturn:
    raise InputError(
        f"{session.file}, row {session.row}, participant '{session.participant}': {problem}"
    )
