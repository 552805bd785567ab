"""Putting each participant's trials in order."""

import pandas as pd
from natsort import natsorted

from evidence_learning.data.columns import is_error
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.refusals import USE_PREPARE, refuse_trial
from evidence_learning.data.readers.sessions import session_ranks
from evidence_learning.data.recording import Recording
from evidence_learning.errors import InputError

# Nobody gives this many of one response, and then this many of the other and nothing else.
_SORTED_RUN = 15


def in_order(recording: Recording, layout: Layout) -> Recording:
    """The trials by participant and in the order of time, renumbered from 1."""
    table, origin = recording
    keys = pd.DataFrame({"participant": _natural_rank(table["participant"])})
    if "session" in table:
        keys["session"] = session_ranks(table, layout)
    elif layout.session_order:
        raise InputError("data.session_order: name the sessions' column in data.columns.session.")
    if "trial" in table:
        keys["trial"] = table["trial"]
        twice = table[keys.duplicated()]
        refuse_trial(
            twice,
            origin.columns["trial"],
            f"{twice['trial'].head(1).sum():.0f}",
            "This participant has that trial twice. Remove the copy. If the numbers restart in "
            "each session or block, set data.columns.session, as in [day, block]. If a row is one "
            f"sample, set data.columns.sample. {USE_PREPARE}",
        )
    else:
        first_file = table["file"].groupby([keys[key] for key in keys]).transform("first")
        again = table[table["file"] != first_file]
        refuse_trial(
            again,
            origin.columns["participant"],
            "".join(again["participant"].head(1)),
            "This participant is in an earlier file too. Remove the copy, or set "
            "data.columns.session, to file_name if each file is a session.",
        )
        if layout.columns.trial is None:
            _refuse_sorted_rows(table)

    keys = keys.sort_values(list(keys.columns), kind="stable")
    table, number = table.loc[keys.index], keys.groupby("participant").cumcount() + 1
    within_limit(origin.source, "trials of one participant", number.max())
    within_limit(origin.source, "participants", keys["participant"].max() + 1)
    if "trial" in table and (table["trial"] != number).any():
        table = table.assign(recorded_trial=table["trial"])
    return Recording(table.assign(trial=number).reset_index(drop=True), origin)


def _natural_rank(labels: pd.Series) -> pd.Series:
    kind, distinct = pd.factorize(labels)
    order = pd.Index(natsorted(sorted(distinct)))
    return pd.Series(order.get_indexer(distinct)[kind], labels.index)


def _refuse_sorted_rows(table: pd.DataFrame) -> None:
    """Rows that were sorted by accuracy would look like perfect learning."""
    for name, outcome in (("accuracy", is_error(table)), ("choice", table["choice"])):
        known = outcome.dropna()
        person = table["participant"][known.index]
        own = known.groupby(person)
        switches = own.diff().abs().groupby(person).sum()
        is_sorted = (switches == 1) & own.sum().between(_SORTED_RUN, own.size() - _SORTED_RUN)
        for participant in is_sorted.index[is_sorted]:
            file = table["file"][table["participant"] == participant].iloc[0]
            raise InputError(
                f"{file}: the rows of participant '{participant}' are sorted by {name}, so they "
                "are not in the order of the trials. Name the column that is in "
                "data.columns.trial. If the rows are in order, set it to false."
            )
