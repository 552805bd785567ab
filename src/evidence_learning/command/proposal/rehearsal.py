"""Reading the files as proposed, to meet now what would stop `check`."""

from evidence_learning.command.proposal.draft import Candidate, Draft, nested
from evidence_learning.command.proposal.evidence import ask_kind
from evidence_learning.command.proposal.table import listed
from evidence_learning.data.columns import evidence_matrix
from evidence_learning.data.readers.layout import FILE_NAME
from evidence_learning.data.source import DataSettings
from evidence_learning.data.task_weights import is_unlike_a_sum
from evidence_learning.errors import InputError


def rehearse(draft: Draft) -> None:
    """Ask about a setting that the reader calls for, and pass on any other refusal."""
    questions = {"data.decimal": _ask_decimal, "data.session_order": _ask_session_order}
    while True:
        try:
            trials, origin = DataSettings.parse(nested(draft.settings)["data"], "data").read()
        except InputError as error:
            key = next((key for key in questions if key in str(error)), None)
            if key is None:
                draft.notes.append(f"As it stands, reading stops. {error}")
                return
            questions.pop(key)(draft, key, str(error))
        else:
            break
    draft.notes += [f"{name} is left out: {why}" for name, why in origin.left_out_files.items()]
    target = trials["target"].to_numpy(float)
    if "design.evidence" not in draft.settings and is_unlike_a_sum(evidence_matrix(trials), target):
        ask_kind(draft, like_cues=True, finding="The correct side weighs the columns unequally.")


def _ask_decimal(draft: Draft, key: str, refusal: str) -> None:
    candidates = [
        Candidate({key: "."}, "the point, and 1,234 is over a thousand"),
        Candidate({key: ","}, "the comma, and 1.234 is over a thousand"),
    ]
    draft.decide(key, f"Which is the decimal mark? {refusal.partition('. ')[0]}.", candidates)


def _ask_session_order(draft: Draft, key: str, refusal: str) -> None:
    declared = draft.settings.get("data.columns.session") or []
    names = [declared] if isinstance(declared, str) else declared
    labels = [draft.table[name].text.unique() for name in names]
    met = "; ".join(map(listed, labels))
    candidates = [
        Candidate({key: "rows"}, f"in the order of the rows: {met}"),
        Candidate({key: "labels"}, "in the order of their labels, by number and alphabet"),
    ]
    question = "In which order did the sessions come? A list of them, first to last, will do too."
    if FILE_NAME in names:
        question += " The rows follow the files' names, in which April comes before March."
    are_counts = all(x.isdigit() and len(x) < 3 for own in labels for x in own)
    draft.decide(key, question, candidates[::-1] if are_counts else candidates)
