"""The steps of a proposal. Each later one builds on what the earlier ones found."""

import numpy as np
import pandas as pd

from evidence_learning.command.proposal.choice import chose_right, propose_choice
from evidence_learning.command.proposal.choice_codes import doubt_shared_codes, propose_choice_codes
from evidence_learning.command.proposal.draft import Ask, Draft
from evidence_learning.command.proposal.evidence import propose_evidence
from evidence_learning.command.proposal.factors import offer_factors
from evidence_learning.command.proposal.feedback import doubt_feedback, propose_feedback
from evidence_learning.command.proposal.files import open_files
from evidence_learning.command.proposal.order import propose_order, propose_samples
from evidence_learning.command.proposal.participant import propose_participant
from evidence_learning.command.proposal.rehearsal import rehearse
from evidence_learning.command.proposal.rows import propose_remaining_rows, propose_rows
from evidence_learning.command.proposal.times import propose_times
from evidence_learning.command.proposal.validity import propose_validity

_PREPARE = (
    "If no key fits your layout, write a function prepare(path) that returns a table with a row "
    "for each trial. Name its file in data.prepare, or start again with `init --prepare FILE.py`."
)


def propose(path: str, prepare: str | None, ask: Ask) -> Draft:
    """Settings that read a file or a glob, and the questions that are still open."""
    draft = Draft(ask=ask)
    draft.settle("data.path", path)
    if prepare:
        draft.settle("data.prepare", prepare)
    if open_files(draft) and _propose_columns(draft):
        rehearse(draft)
    else:
        if draft.unusable:
            draft.notes.append(f"Not every field is a column: {'; '.join(draft.unusable[:5])}.")
        draft.notes += [_PREPARE] * all("data.prepare" not in note for note in draft.notes)
    return draft


def _propose_columns(draft: Draft) -> bool:
    """Whether a response and evidence were found."""
    if found := propose_choice(draft):
        response = found.name
    else:
        draft.notes.append("No choice column was found.")
        return False
    propose_rows(draft, response)
    reading = propose_evidence(draft, chose_right(draft))
    if reading is None:
        draft.notes.append("No signed evidence was found in the rows that have a response.")
        return False

    has_evidence = np.count_nonzero(~np.isnan(reading.values), axis=1) > 0
    net = pd.Series(reading.net, draft.table.cells.frame.index)
    if (trial := propose_samples(draft, response)) is not None:
        # From here on, a trial stands for its rows: the one with the response, or else the first.
        net = net.groupby(trial).transform("sum")
        best = pd.Series(draft.table[response].filled).groupby(trial).idxmax()
        draft.table = draft.table.only(np.isin(np.arange(len(trial)), best))
    else:
        propose_remaining_rows(draft, response, has_evidence)
    summed = net[draft.table.cells.frame.index].to_numpy()

    choice = draft.column("choice")
    sides = propose_choice_codes(draft, choice, summed) if choice else None
    propose_feedback(
        draft, -summed if draft.settings.get("data.positive") == "left" else summed, sides
    )
    doubt_feedback(draft)
    is_one_strength = reading.values.shape[1] == 1 and trial is None
    propose_times(draft, draft.table[response], needs_duration=is_one_strength)
    propose_participant(draft)
    if choice:
        doubt_shared_codes(draft, choice, summed)
    propose_order(draft)
    propose_validity(draft, draft.table[response])
    offer_factors(draft)
    return True
