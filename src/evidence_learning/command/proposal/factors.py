"""Spare columns that could be compared. They are only offered, since they change no reading."""

from evidence_learning.command.proposal.draft import Draft
from evidence_learning.command.proposal.names import Named, is_bookkeeping, words

_MOST_LEVELS = 6
_NO_FACTORS = ("participant", "block", "trial", "choice", "target", "correct", "rt")


def offer_factors(draft: Draft) -> None:
    """A factor stays the same for a participant, or for a long stretch of their trials."""
    who = draft.table[draft.settings["data.columns.participant"]].text
    spare = [
        column
        for column in draft.unused()
        if not any(column.named(role) >= Named.CLEARLY for role in _NO_FACTORS)
        if not is_bookkeeping(column.name) and column.hangs_together and len(column.counts) > 1
    ]
    for column in spare:
        levels = column.codes.where(column.filled).groupby(who).nunique()
        has_few = len(column.counts) <= _MOST_LEVELS
        if levels.max() > 1:
            kind = "within" if has_few else None
        elif column.numbers is not None and (len(column.counts) > 3 or "age" in words(column.name)):
            kind = "covariates"
        else:
            kind = "between" if has_few and len(column.counts) < who.nunique() else None
        if kind:
            draft.offers.setdefault(f"design.{kind}", []).append(column.name)
