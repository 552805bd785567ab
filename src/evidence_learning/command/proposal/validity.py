"""Whether a column marks trials whose response is not to be used."""

from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import Named
from evidence_learning.command.proposal.table import Column

_KEY = "data.columns.valid"


def propose_validity(draft: Draft, response: Column) -> None:
    """`valid` can also say whether an attention cue was valid, and those trials all count."""
    table = draft.table
    columns = [*table.named("valid", Named.CLEARLY), *table.named("invalid", Named.CLEARLY)]
    unmarked = Candidate({_KEY: False}, "none: the column is a condition of the experiment")
    for column in draft.unused(columns):
        is_standard = column.named("valid") == Named.STANDARD
        mark = "0" if column.named("valid") >= Named.CLEARLY else "1"
        marked = (column.codes == mark).to_numpy()
        if not {*column.counts.index} <= {"0", "1"}:
            if is_standard:
                why = f"{column.name} is not 1 or 0. To use it, list its data.codes.invalid"
                draft.decide(
                    _KEY,
                    "Which column marks invalid trials?",
                    [Candidate({_KEY: False}, why, True)],
                )
                return
            continue
        if not (marked.any() or is_standard):
            continue
        settings: dict = {_KEY: column.name} | (
            {"data.codes.invalid": ["1"]} if mark == "1" else {}
        )
        why = f"the response is not used in the {marked.sum():,} rows where {column.name} is {mark}"
        candidates = [Candidate(settings, why)]
        have_responses = response.codes[marked & response.filled].nunique() > 1
        is_standard_table = draft.settings.get("data.columns.evidence") == "x*"
        if have_responses and not (is_standard and is_standard_table and len(draft.unused()) == 1):
            candidates.insert(0 if is_standard and marked.mean() > 0.1 else 1, unmarked)
        draft.decide(_KEY, "Which column marks invalid trials?", candidates)
        return
