"""Where the correct side is: in a column of its own, or in whether each response was correct."""

import numpy as np
from numpy.typing import NDArray

from evidence_learning.command.proposal.association import SURE, agreement, association, is_perfect
from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import Named, component, is_bookkeeping
from evidence_learning.command.proposal.sides import other_codes, sides_like, written_sides
from evidence_learning.command.proposal.table import Column, distinct, listed

_KEY = "data.columns.target"
_QUESTION = "Which column says which side was correct?"
_CORRECT = "data.columns.correct"
_BY_SIGN = Candidate(
    {_KEY: False, _CORRECT: False}, "none: the correct side is the sign of the summed evidence"
)
# Two accounts of the feedback are the same if they differ on no more trials than this.
_MOST_DISAGREEMENT = 0.02


def propose_feedback(draft: Draft, net: NDArray, sides: tuple[str, str] | None) -> None:
    """`sides` are the choice's codes, or None if the choice is derived."""
    table, choice = draft.table, draft.column("choice")
    right = choice.sides(*sides) if choice and sides else np.where(net == 0, np.nan, net > 0)
    # The column that gives the evidence its sign can be the correct side as well.
    free = [x for x in table if x.name not in draft.used or x is draft.column("side")]
    clear = [x for x in table.named("target", Named.CLEARLY) if x in free and x.filled.any()]
    sound = distinct([x for x in clear if _could_be_the_target(x, net, right, sides)])
    targets = [_target(column, net, right, sides) for column in sound]
    candidates = [candidate for candidate, _ in targets]
    if not (choice or targets):
        return  # the choice is derived from the sign of the evidence
    target = targets[0][1] if targets else np.where(net == 0, np.nan, net > 0)
    if choice:
        candidates += _rewards(draft, choice, right, target, is_needed=not targets)
    if not candidates:
        candidates = [
            _target(column, net, right, sides)[0]
            for column in distinct([x for x in draft.unused() if _is_another_answer(x, net, right)])
        ]
        candidates = [*candidates, _BY_SIGN]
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


def _could_be_the_target(
    column: Column, net: NDArray, right: NDArray, sides: tuple[str, str] | None
) -> bool:
    if not (column.pair and column.is_categorical and len(column.counts) <= 4):
        return False
    if sides and {*sides} <= {*column.counts.index}:
        return True
    side = column.sides(*column.pair)
    return min(association(net, side).p, association(side, right).p) < SURE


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
    draft: Draft, choice: Column, right: NDArray, target: NDArray, *, is_needed: bool
) -> list[Candidate]:
    """Columns of correctness. Beside a target, only one that tells another story matters."""
    columns = [x for x in draft.unused(draft.table.named("correct")) if x.is_two_sided]
    columns = [x for x in columns if component(x.name) == component(choice.name)] or columns
    both, candidates = ~np.isnan(right + target), []
    for column in distinct(columns):
        rewarded = column.codes.to_numpy() == "1"
        known = both & column.filled
        differs = (rewarded != (right == target))[known].mean() if known.any() else 1
        is_same = differs <= _MOST_DISAGREEMENT
        is_clear = column.named("correct") >= Named.CLEARLY
        if "1" not in column.counts or not (is_clear or differs < 0.4) or (is_same > is_needed):
            continue
        if set(column.counts.index) != {"0", "1"}:
            if not is_same:
                draft.notes.append(
                    f"{column.name} looks like the feedback, and on {differs:.0%} of trials it is "
                    "not what the correct side implies. To use it, make it 1 or 0 in data.prepare."
                )
            continue
        why = f"{column.name} says whether the response was correct"
        why += f", and on {differs:.0%} of trials implies another side" * (not is_same)
        candidates.append(Candidate({_KEY: False, _CORRECT: column.name}, why))
        if is_needed and not is_same and not is_clear:
            candidates.append(_BY_SIGN)
    return candidates
