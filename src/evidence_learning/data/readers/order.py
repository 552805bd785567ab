"""Joining files, and putting each participant's trials in order."""

import re

import pandas as pd
from natsort import natsorted

from evidence_learning.data.columns import MARKS, evidence_columns
from evidence_learning.data.readers.kept import KEPT
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.recording import Origin, Recording
from evidence_learning.errors import InputError

_OPTIONAL = ["rt", "duration", "session", "valid", *MARKS, "recorded_trial"]


def in_order(files: list[Recording]) -> Recording:
    """The trial table, from the trials of each file. Trials are renumbered from 1."""
    table, origin = _joined(files)
    keys = pd.DataFrame({"participant": _natural_rank(table["participant"])})
    if "trial" in table:
        keys["trial"] = table["trial"]
        # Numbers that run on across sessions give the order without them.
        by_session = keys.duplicated().groupby(keys["participant"]).transform("any")
    else:
        by_session = table.groupby("participant")["file"].transform("nunique") > 1
    if by_session.any() and "session" in table:
        keys.insert(
            1, "session", _session_rank(table[by_session], origin).reindex(keys.index).fillna(0)
        )
    if "trial" in table:
        _refuse(
            origin,
            table[keys.duplicated()],
            "trial",
            "This participant has that trial twice. Remove the copy. If the numbers restart in "
            "each session, set data.columns.session. If a row is one sample, set "
            "data.columns.sample.",
        )
    else:
        first_file = table["file"].groupby([keys[key] for key in keys]).transform("first")
        _refuse(
            origin,
            table[table["file"] != first_file],
            "participant",
            "This participant is in an earlier file too. Remove the copy, or set "
            "data.columns.session, to file_name if each file is a session.",
        )

    table = table.loc[keys.sort_values(list(keys.columns), kind="stable").index]
    number = table.groupby("participant", sort=False).cumcount() + 1
    within_limit(origin.source, "trials of one participant", number.max())
    within_limit(origin.source, "participants", keys["participant"].max() + 1)
    if "trial" in table and (table["trial"] != number).any():
        table = table.assign(recorded_trial=table["trial"])
    columns = ["participant", "trial", "choice", "target", *filter(table.__contains__, _OPTIONAL)]
    columns += [name for name in table if name.startswith(KEPT)]
    table = table.assign(trial=number)[columns + evidence_columns(table)]
    return Recording(table.reset_index(drop=True), origin)


def _joined(files: list[Recording]) -> Recording:
    first = files[0].origin
    for _, own in files:
        for role in (first.columns.keys() ^ own.columns.keys()) - {"rt"}:
            raise InputError(
                f"Only one of {first.source} and {own.source} has a column for '{role}'. Give all "
                "the files the same columns."
            )
    tables = {origin.source: trials for trials, origin in files}
    table = pd.concat(tables, names=["file"]).reset_index("file").reset_index(drop=True).copy()
    skipped = sum(origin.skipped_rows for _, origin in files)
    return Recording(table, first.model_copy(update={"skipped_rows": skipped}))


def _refuse(origin: Origin, rows: pd.DataFrame, role: str, problem: str) -> None:
    if len(rows):
        row = rows.iloc[0]
        raise InputError(
            f"{row['file']}, row {row['row']}, column '{origin.columns[role]}': found "
            f"'{format(row[role], '.0f' if role == 'trial' else '')}'. {problem}"
        )


def _natural_rank(labels: pd.Series) -> pd.Series:
    order = natsorted(sorted(labels.unique()))
    return labels.map({label: rank for rank, label in enumerate(order)})


def _session_rank(table: pd.DataFrame, origin: Origin) -> pd.Series:
    numbers = pd.to_numeric(table["session"], errors="coerce")
    if numbers.notna().all():
        return numbers
    firsts = table.drop_duplicates(["participant", "session"])
    for _, own in firsts.groupby("participant"):
        if not _tell_their_order(list(own["session"])):
            _refuse(
                origin,
                own[1:],
                "session",
                "These labels do not say which of the participant's sessions came first. Number "
                "the sessions, or write their dates as YYYY-MM-DD.",
            )
    return _natural_rank(table["session"])


def _tell_their_order(labels: list[str]) -> bool:
    """Whether labels differ in just one number, or not before a date that starts with the year."""
    dated = [re.match(r"(.*?)\d{4}-\d\d-\d\d", label) for label in labels]
    if all(dated) and len({match[1] for match in dated if match}) == 1:
        return True
    if len({re.sub(r"\d+", "0", label) for label in labels}) > 1:
        return False
    numbers = zip(*(re.findall(r"\d+", label) for label in labels), strict=True)
    return sum(len(set(same_place)) > 1 for same_place in numbers) <= 1
