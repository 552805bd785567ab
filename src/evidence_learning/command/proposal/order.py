"""In which order the trials came: the columns for the sample, the trial and the session."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.evidence import ask_kind
from evidence_learning.command.proposal.names import Named, is_bookkeeping, suggests_time, words
from evidence_learning.command.proposal.table import Column, Table, distinct
from evidence_learning.data.readers.layout import FILE_NAME

_TRIAL, _SESSION = "data.columns.trial", "data.columns.session"
# Shuffled numbers fall from one row to the next half of the time. Sorting leaves long runs.
_SHUFFLED = (0.3, 0.7)
_MOST_BLOCK_COLUMNS = 8
_CLOCK_WORDS = {"timestamp", "elapsed", "onset", "started", "clock"}


class _Numbering(NamedTuple):
    """A column that gives each trial its own number within these sessions."""

    column: Column
    sessions: list[str]
    falls: float
    """The share of steps down the file in which it falls."""


def propose_samples(draft: Draft, response: str) -> NDArray[np.int64] | None:
    """In a table with a row per sample, the number of each row's trial."""
    table, key = draft.table, "data.columns.sample"
    labels = [x.name for role in ("participant", "session", "block") for x in _clear(table, role)]
    for trial in _clear(table, "trial"):
        groups = table.groups([FILE_NAME, *labels, trial.name])
        answers = table[response].codes.where(table[response].filled).groupby(groups).nunique()
        if len(table) < 1.8 * len(answers) or (answers > 1).mean() > 0.01:
            continue
        counters = [x for x in draft.unused() if _counts_within(x, groups)]
        named = [column for column in counters if column.named("sample")]
        candidates = [
            Candidate({key: x.name}, f"{x.name} counts the rows of a trial", not x.named("sample"))
            for x in distinct(named or counters)
        ]
        question = f"Each {trial.name} has several rows. Which column numbers its samples?"
        draft.decide(key, question, candidates)
        if suggests_time(draft.settings.get(key, "")):
            draft.settle("design.evidence", "samples", "each row is a sample")
        else:
            ask_kind(draft, like_cues=False)
        return groups
    return None


def _clear(table: Table, role: str) -> list[Column]:
    return [column for column in table.named(role, Named.CLEARLY) if column.filled.all()]


def _counts_within(column: Column, groups: NDArray) -> bool:
    if column.numbers is None or not column.filled.all():
        return False
    own = pd.Series(column.numbers).groupby(groups)
    return own.min().nunique() == 1 and bool((own.nunique() == own.size()).all())


def propose_order(draft: Draft) -> None:
    """An order rises down the file, and gives no two trials the same place."""
    table = draft.table
    who = draft.settings["data.columns.participant"]
    sessions = _sessions(draft, who)
    counters = [x for x in draft.unused(table.named("trial")) if _is_whole(x)]
    found = list(filter(None, (_numbering(draft, x, who, sessions) for x in counters)))
    rising = [each for each in found if not each.falls]
    # All the numberings that rise give one order, so the one with the fewest breaks is taken.
    rising.sort(key=lambda x: (-x.column.named("trial"), _count(table, [who, *x.sessions])))
    # PsychoPy's counters are in order, but for thisIndex, which is a row of the conditions.
    others = [x for x in found if x.falls and not (rising and is_bookkeeping(x.column.name))]
    others = [x for x in others if not x.column.name.endswith("thisIndex")]
    candidates = [_candidate(draft, each, sessions) for each in [*rising[:1], *others]]

    by_row = {_TRIAL: False, _SESSION: _declared(sessions)}
    if rising and candidates[0].doubted:
        candidates.append(Candidate(by_row, "the order of the rows, with no further breaks"))
    if not rising:
        is_in_turn = table[who].hangs_together
        shuffled = [x for x in others if _SHUFFLED[0] < x.falls < _SHUFFLED[1] and is_in_turn]
        if shuffled:
            candidates.append(Candidate(by_row, "the order of the rows, if that numbers the items"))
        if not others:
            candidates = _without_numbering(draft, who, sessions, by_row)
    draft.decide(_TRIAL, "What gives the order of the trials?", candidates)


def _is_whole(column: Column) -> bool:
    return column.numbers is not None and bool((column.numbers % 1 == 0).all())


def _sessions(draft: Draft, who: str) -> list[str]:
    """The columns that are named as sessions, and the files if they divide a participant too."""
    table = draft.table
    people = table[who].text.nunique()
    named = draft.unused(_clear(table, "session"))
    names = [
        column.name
        for column in distinct(named)
        if column.named("session") == Named.STANDARD
        or (column.hangs_together and _count(table, [who, column.name]) > people)
    ]
    if _count(table, [who, *names, FILE_NAME]) > _count(table, [who, *names]):
        names = [name for name in names if _count(table, [who, name]) > people] + [FILE_NAME]
    return _outermost_first(table, who, names)


def _count(table: Table, names: list[str]) -> int:
    return int(table.groups(names).max()) + 1


def _outermost_first(table: Table, who: str, names: list[str]) -> list[str]:
    return sorted(names, key=lambda x: np.count_nonzero(np.diff(table.groups([who, x]))))


def _numbering(draft: Draft, column: Column, who: str, sessions: list[str]) -> _Numbering | None:
    """With as few further columns as make the numbers unique. Those named as blocks go first."""
    table = draft.table
    blocks = [
        x
        for x in draft.unused()
        if x is not column and x.name not in sessions and x.filled.all()
        if x.named("block") >= Named.CLEARLY or (x.hangs_together and not is_bookkeeping(x.name))
        if 1 < x.text.nunique() < len(table) / 2
    ]
    blocks.sort(key=lambda x: (-max(x.named("block"), x.named("session")), "Rep" in x.name))
    names = [block.name for block in blocks[:_MOST_BLOCK_COLUMNS]]
    for further in (own for size in range(3) for own in combinations(names, size)):
        keys = [who, *sessions, *further]
        groups = table.groups(keys)
        if _count(table, [*keys, column.name]) == len(table) >= 2 * (groups.max() + 1):
            # A return to an earlier session is a fall too.
            place = np.lexsort([np.asarray(column.numbers), groups]).argsort()
            steps = pd.Series(place).groupby(table.groups([who])).diff().dropna()
            own = _outermost_first(table, who, keys[1:])
            return _Numbering(column, own, float((steps < 0).mean()))
    return None


def _declared(sessions: list[str]) -> Any:
    return sessions[0] if len(sessions) == 1 else sessions or False


def _candidate(draft: Draft, numbering: _Numbering, known: list[str]) -> Candidate:
    column, sessions, falls = numbering
    within = f" within each {' and '.join(sessions)}" * bool(sessions)
    finding = "rises down the file" if not falls else "numbers the trials, but not in row order"
    added = [draft.table[name] for name in sessions if name not in known]
    is_doubted = any(not (x.named("block") or x.named("session")) for x in added)
    is_doubted |= bool(falls) and column.named("trial") < Named.CLEARLY
    settings = {_TRIAL: column.name, _SESSION: _declared(sessions)}
    return Candidate(
        settings, f"{column.name} {finding}{',' * bool(falls and within)}{within}", is_doubted
    )


def _without_numbering(
    draft: Draft, who: str, sessions: list[str], by_row: dict
) -> list[Candidate]:
    """The order of the rows, unless something speaks against it."""
    table, why = draft.table, "the order of the rows"
    groups = table.groups([who, *sessions])
    if failed := draft.unused(table.named("trial", Named.CLEARLY)):
        fault = f"{failed[0].name} does not give each trial a whole number of its own"
        by_name = by_row | {_TRIAL: failed[0].name}
        return [
            Candidate(by_row, f"{why}, since {fault}"),
            Candidate(by_name, "if it should: `check` then names the row to mend"),
        ]
    hidden = [
        Candidate(by_row | {_TRIAL: x.name}, f"{x.name} could number the trials")
        for x in draft.unused()
        if _is_whole(x) and _is_shuffled_count(x, groups)
    ]
    outcomes = [
        *map(draft.column, ("choice", "rt", "evidence", "side", "target")),
        *_clear(table, "correct"),
    ]
    doubts = [f"they are sorted by {x.name}" for x in outcomes if x and _is_sorted_by(x, groups)]
    doubts += [f"{x.name} does not always rise" for x in draft.unused() if _runs_back(x, groups)]
    if doubts:
        why += f", but {doubts[0]}. If they are out of order, sort them in data.prepare"
        return [*hidden, Candidate(by_row, why, doubted=True)]
    return [Candidate(by_row, why), *hidden]


def _is_shuffled_count(column: Column, groups: NDArray) -> bool:
    own = pd.Series(column.numbers).groupby(groups)
    is_dense = own.max() - own.min() < 1.2 * own.size()
    return bool(((own.nunique() == own.size()) & is_dense).all() and (own.diff() < 0).any())


def _runs_back(column: Column, groups: NDArray) -> bool:
    """Whether it is a clock, with a time of its own for each trial, that falls down the file."""
    if column.numbers is None or _CLOCK_WORDS.isdisjoint(words(column.name)):
        return False
    own = pd.Series(column.numbers).groupby(groups)
    is_clock = (own.nunique() == own.size()) & (own.max() - own.min() > own.size() / 2)
    return bool(is_clock.all() and (own.diff() < 0).any())


def _is_sorted_by(column: Column, groups: NDArray) -> bool:
    if column.numbers is None and not column.is_categorical:
        return False
    values = pd.factorize(column.codes)[0] if column.numbers is None else column.numbers
    steps = pd.Series(values).groupby(groups).diff().dropna()
    is_one_way = (steps > 0).any() != (steps < 0).any()
    return len(steps) > 20 * (groups.max() + 1) and bool(is_one_way)
