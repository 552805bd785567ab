"""Where the correct side is: in a column of its own, or in whether each response was correct."""

import re

import numpy as np
from numpy.typing import NDArray

from evidence_learning.command.proposal.association import SURE, agreement, association, is_perfect
from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import Named, component, is_bookkeeping, words
from evidence_learning.command.proposal.sides import other_codes, sides_like, written_sides
from evidence_learning.command.proposal.table import Column, distinct, listed

_KEY = "data.columns.target"
_QUESTION = "Which column says which side was correct?"
_CORRECT = "data.columns.correct"
_BY_SIGN = Candidate(
    {_KEY: False, _CORRECT: False}, "none: the correct side is the sign of the summed evidence"
)
_NONE_GIVEN = Candidate(
    {_KEY: False, "data.feedback": False}, "none: there was no feedback", doubted=True
)
_FEEDBACK_SWITCH = "(show|give|has|with)?(feedback|fb)(on|given|shown)?"
# Two accounts of the feedback are the same if they differ on no more trials than this.
_MOST_DISAGREEMENT = 0.02
# Feedback that is partly random still agrees with the evidence more often than not.
_MOST_RANDOM = 0.4


def propose_feedback(draft: Draft, net: NDArray, sides: tuple[str, str] | None) -> None:
    """`sides` are the choice's codes, or None if the choice is derived."""
    table, choice = draft.table, draft.column("choice")
    right = choice.sides(*sides) if choice and sides else np.where(net == 0, np.nan, net > 0)
    # The column that gives the evidence its sign can be the correct side as well.
    free = [x for x in table if x.name not in draft.used or x is draft.column("side")]
    clear = [x for x in table.named("target", Named.CLEARLY) if x in free and x.filled.any()]
    sound = [x for x in clear if _could_be_the_target(x, net, right, sides)]
    sound += [x for x in table.named("correct") if x in free and _names_the_side(x, net, right)]
    sound = distinct(sound)
    targets = [_target(column, net, right, sides) for column in sound]
    candidates = [candidate for candidate, _ in targets]
    if not (choice or targets):
        return  # the choice is derived from the sign of the evidence
    target = targets[0][1] if targets else np.where(net == 0, np.nan, net > 0)
    if choice:
        scores = [x for x in draft.unused(table.named("correct")) if x not in sound]
        candidates += _rewards(scores, choice, right, target, is_needed=not targets)
    if not candidates:
        candidates = [
            _target(column, net, right, sides)[0]
            for column in distinct([x for x in draft.unused() if _is_another_answer(x, net, right)])
        ]
        candidates.append(_NONE_GIVEN if draft.has_cues else _BY_SIGN)
        candidates += [
            Candidate({_KEY: x.name}, f"{x.name}, though it holds {listed(x.text.unique())}")
            for x in clear
            if x.named("target") == Named.STANDARD
        ]
    standard = table.cells.find("target")
    # PsychoPy scores every response as wrong if it was given no correct answer.
    is_misleading = any(x.filled.any() for x in draft.unused(table.named("correct", Named.CLEARLY)))
    if candidates != [_BY_SIGN] or is_misleading or (standard and table[standard].filled.any()):
        draft.decide(_KEY, _QUESTION, candidates)


def doubt_feedback(draft: Draft) -> None:
    """Software scores every response, whether or not the participant is told the score."""
    key = "data.feedback"
    for column in draft.unused():
        is_switch = re.fullmatch(_FEEDBACK_SWITCH, "".join(words(column.name)))
        if is_switch and column.hangs_together and "0" in column.counts:
            question = (
                f"Were people told if they were right? {column.name} is {column.written('0')} on "
                f"{column.counts['0']:,} trials. For feedback on only some, leave the correct "
                "side of the others empty in data.prepare."
            )
            answers = [Candidate({key: False}, "never"), Candidate({key: True}, "always")]
            draft.decide(key, question, answers)
            return


def _could_be_the_target(
    column: Column, net: NDArray, right: NDArray, sides: tuple[str, str] | None
) -> bool:
    if not (column.pair and column.is_categorical and len(column.counts) <= 4):
        return False
    if sides and {*sides} <= {*column.counts.index}:
        return True
    side = column.sides(*column.pair)
    return min(association(net, side).p, association(side, right).p) < SURE


def _names_the_side(column: Column, net: NDArray, right: NDArray) -> bool:
    """A column called `correct` can hold the correct side, and not whether the choice was."""
    if not (column.is_two_sided and column.pair):
        return False
    code = column.sides(*column.pair)
    as_side, as_score = association(net, code), association(net, 1 - np.abs(code - right))
    return as_side.p < SURE and as_side.gain > as_score.gain


def _is_another_answer(column: Column, net: NDArray, right: NDArray) -> bool:
    """Whether it goes with the evidence, yet is neither its sign nor a copy of the choice."""
    if not (column.is_two_sided and column.pair) or is_bookkeeping(column.name):
        return False
    side = column.sides(*column.pair)
    is_copy = is_perfect(net, side) or is_perfect(right - 0.5, side)
    return not is_copy and association(net, side).p < SURE


def _target(
    column: Column, net: NDArray, right: NDArray, choice_sides: tuple[str, str] | None
) -> tuple[Candidate, NDArray]:
    sides = sides_like(column, right, choice_sides)
    if choice_sides and {*choice_sides} <= {*column.counts.index}:
        sides = choice_sides
    others, target = other_codes(column, sides), column.sides(*sides)
    ties = [x for x in others if x == "0.5" or not net[(column.codes == x).to_numpy()].any()]
    unknown = [code for code in others if code not in ties]
    codes = written_sides(column, sides, tie=ties, missing=unknown)
    why = f"{column.name} is the side of the evidence on {agreement(net, target):.0%} of trials"
    why += f"; {listed(unknown)} is taken for no feedback" * bool(unknown)
    return Candidate({_KEY: column.name, "data.codes.target": codes}, why, bool(unknown)), target


def _rewards(
    columns: list[Column], choice: Column, right: NDArray, target: NDArray, *, is_needed: bool
) -> list[Candidate]:
    """Columns of correctness. Beside a target, only one that tells another story matters."""
    columns = [x for x in columns if x.is_two_sided]
    columns = [x for x in columns if component(x.name) == component(choice.name)] or columns
    both, candidates = ~np.isnan(right + target), []
    for column in distinct(columns):
        name, known = column.name, both & column.filled
        is_readable = set(column.counts.index) == {"0", "1"}
        differs = min(
            ((column.codes == code) != (right == target))[known].mean() if known.any() else 1
            for code in (["1"] if is_readable else column.counts.index)
        )
        is_same = differs <= _MOST_DISAGREEMENT
        is_sure = column.named("correct") >= Named.CLEARLY
        if not (is_sure or differs < _MOST_RANDOM) or (is_same and not (is_needed and is_readable)):
            continue
        finding = f", and on {differs:.0%} of trials implies another side" * (not is_same)
        if not is_readable:
            why = f"not {name}, which looks like the feedback{finding}. To use it, make it 1 or 0"
            candidates.append(Candidate(_BY_SIGN.settings, f"{why} in data.prepare", doubted=True))
            continue
        why = f"{name} says whether the response was correct{finding}"
        candidates.append(Candidate({_KEY: False, _CORRECT: name}, why))
        if is_needed and not is_same and not (is_sure and differs < _MOST_RANDOM):
            candidates.append(_BY_SIGN)
    return candidates
