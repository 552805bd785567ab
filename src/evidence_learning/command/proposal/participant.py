"""Whose trial each row is."""

import re
from itertools import zip_longest

import pandas as pd

from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import Named, is_bookkeeping
from evidence_learning.command.proposal.table import Column, Table, distinct, listed
from evidence_learning.data.readers.layout import FILE_NAME

_KEY = "data.columns.participant"
_SESSION_IN_A_NAME = re.compile(r"^(day|ses|run|bl|visit|d\d)|\d{6}|^-\d", re.IGNORECASE)
_NOT_PEOPLE = ("session", "block", "screen", "trial", "evidence", "duration", "valid")


def propose_participant(draft: Draft) -> None:
    """A participant's rows hang together, or else their trials are numbered apart."""
    table = draft.table
    files = table[FILE_NAME]
    count = files.text.nunique()
    by_file = _by_file(files)
    named = [x for x in draft.unused(table.named("participant")) if x.filled.mean() > 0.5]
    sound = distinct([x for x in named if x.hangs_together or _parts_the_trials(table, x)])
    clear = [column for column in sound if column.named("participant") >= Named.CLEARLY]
    if clear:
        # A label that everyone shares, such as a default ID, tells nobody apart.
        found = [column for column in clear if len(column.counts) > 1] or clear
        candidates = [_candidate(x, _shared_by_groups(table, x)) for x in found]
        if count > 1 and len(found[0].counts) == 1 and not _has_sessions(table):
            why = f"all {count} files are sessions of {found[0].text.iloc[0]}"
            candidates = [Candidate({_KEY: found[0].name}, why), by_file]
    else:
        unnamed = [x for x in draft.unused() if not x.named("participant") and _could_be_people(x)]
        # A name such as cellID or condition_name says little, so the file is always a rival.
        found = [x for x in distinct([*sound, *unnamed]) if len(x.counts) > 1]
        candidates = [_candidate(x) for x in found if x in sound or not x.repeats(files)]
        candidates.insert(len(candidates) if sound or count == 1 else 0, by_file)
        if not sound:
            candidates += [_candidate(x, "but its rows are scattered") for x in named]
    draft.decide(_KEY, "Which column says whose trial it is?", candidates)


def _by_file(files: Column) -> Candidate:
    """Names such as s01_day2 or rat7_20240301 suggest several files for a participant."""
    names = list(files.text.unique())
    if len(names) == 1:
        return Candidate({_KEY: FILE_NAME}, "all one participant")
    why = f"each of the {len(names)} files ({listed(names, 3)}) is one participant"
    parts = [re.findall(r"[^\W\d_]*[_-]?\d+|[^\W\d_]+", name) for name in names]
    varying = [set(same) for same in zip_longest(*parts, fillvalue="") if len(set(same)) > 1]
    recurs = any(len(own) < len(names) for own in varying)
    if recurs or any(_SESSION_IN_A_NAME.search(part) for own in varying for part in own):
        why += ". If some are sessions of one person, add a participant column in data.prepare"
        return Candidate({_KEY: FILE_NAME}, why, doubted=True)
    return Candidate({_KEY: FILE_NAME}, why)


def _candidate(column: Column, doubt: str = "") -> Candidate:
    labels = column.text[column.filled].unique()
    why = f"{column.name} has {len(labels):,}: {listed(labels)}" + f", {doubt}" * bool(doubt)
    return Candidate({_KEY: column.name}, why, bool(doubt))


def _shared_by_groups(table: Table, who: Column) -> str:
    """Labs often number each group from 1, which would make two people one."""
    for group in table.named("group", Named.CLEARLY):
        if group.hangs_together and (group.text.groupby(who.text).nunique() > 1).any():
            return (
                f"but some are in more than one {group.name}. If those are different people, "
                "give them labels of their own in data.prepare"
            )
    return ""


def _parts_the_trials(table: Table, column: Column) -> bool:
    """In a file sorted by something else, people still have the same trial numbers."""
    if column.named("participant") == Named.STANDARD:
        return True
    return column.named("participant") == Named.CLEARLY and any(
        pd.Series(table.groups([trial.name])).duplicated().any()
        for trial in table.named("trial", Named.CLEARLY)
    )


def _has_sessions(table: Table) -> bool:
    return any(len(column.counts) > 1 for column in table.named("session", Named.CLEARLY))


def _could_be_people(column: Column) -> bool:
    if is_bookkeeping(column.name) or any(column.named(role) for role in _NOT_PEOPLE):
        return False
    if not (column.filled.all() and column.hangs_together):
        return False
    return 1 < column.stretches[-1] == column.text.nunique()
