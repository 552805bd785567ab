"""Which column holds the response."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from evidence_learning.command.proposal.amounts import all_amounts
from evidence_learning.command.proposal.association import is_perfect
from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import Named, is_bookkeeping
from evidence_learning.command.proposal.readings import Reading, all_readings
from evidence_learning.command.proposal.rows import propose_rows
from evidence_learning.command.proposal.sides import (
    presumed_sides,
)
from evidence_learning.command.proposal.table import Column, Table, distinct, listed

_KEY = "data.columns.choice"
_MOST_BUTTONS = 12
_OTHER_ROLES = ("participant", "session", "block", "trial", "correct", "valid", "invalid", "side")


@dataclass(frozen=True)
class _Response:
    """A column that could be the response, and what the data say of that."""

    column: Column
    predicted: bool
    like_a_key: bool
    like_accuracy: bool

    @property
    def is_sound(self) -> bool:
        return self.predicted and not (
            self.like_a_key or self.like_accuracy or self.is_worded_score
        )

    @property
    def is_worded_score(self) -> bool:
        return "correct" in self.column.counts

    @property
    def rows(self) -> set[int]:
        return set(self.column.text.index[self.column.filled])

    @property
    def candidate(self) -> Candidate:
        column = self.column
        if self.like_a_key:
            finding = "always agrees with the evidence, as an answer key does"
        elif self.is_worded_score:
            finding = "is a score and not a side. Make it 1 or 0 in data.prepare, and start again"
        elif self.like_accuracy:
            finding = "is mostly 1 whichever side the evidence favours"
        else:
            finding = "follows the evidence" if self.predicted else "follows no other column"
        why = f"{column.name} ({listed(map(column.written, column.counts.index))}) {finding}"
        is_doubted = self.like_a_key or self.like_accuracy or not column.named("choice")
        is_doubted |= self.is_worded_score
        is_doubted |= not self.predicted and column.named("choice") < Named.CLEARLY
        return Candidate({_KEY: column.name}, why, is_doubted)


def propose_choice(draft: Draft) -> Column | None:
    """The column with the response, or with its correctness if the file has nothing else."""
    table = draft.table
    found = _responses(table, table.named("choice", Named.CLEARLY))
    if not any(each.is_sound for each in found):
        others = [x for x in table if x.named("choice") < Named.CLEARLY and _could_be_one(x)]
        found += [
            each
            for each in _responses(table, sorted(others, key=lambda x: -x.named("choice")))
            if each.is_sound or (each.column.named("choice") and not found)
        ]
    if sound := [each for each in found if each.is_sound]:
        # What the data speak against is a rival only if it has the better name.
        best = sound[0].column.named("choice")
        found = sound + [x for x in found if not x.is_sound and x.column.named("choice") > best]
    candidates = [each.candidate for each in found]
    scored = [each.column for each in found if each.like_accuracy]
    if not (sound or table.named("choice", Named.CLEARLY)):
        scored += [x for x in table.named("correct", Named.CLEARLY) if x.pair == ["0", "1"]]
    for column in scored[:1]:
        candidates.insert(len(sound), _derived(column))
    question = "Which column holds the response?"
    if len(sound) > 1 and not (sound[0].rows & sound[1].rows):
        question += " These fill different rows. To use them all, join them in data.prepare."
    draft.decide(_KEY, question, candidates)
    return draft.column("choice") or draft.column("correct")


def _could_be_one(column: Column) -> bool:
    if is_bookkeeping(column.name) or any(column.named(x) >= Named.CLEARLY for x in _OTHER_ROLES):
        return False
    is_answer = column.named("target") >= Named.CLEARLY or column.named("evidence") >= Named.CLEARLY
    # A group or a condition stays the same for long, and one of c1, c2, ... is a cue.
    is_other = is_answer or column.hangs_together or column.name[-1].isdigit()
    return bool(column.named("choice")) or (column.is_two_sided and not is_other)


def _responses(table: Table, columns: list[Column]) -> list[_Response]:
    found = []
    for whole in distinct([column for column in columns if column.pair]):
        trial = Draft(table)
        propose_rows(trial, whole.name)
        rows = trial.table
        column = rows[whole.name]
        if not (column.pair and len(column.counts) <= _MOST_BUTTONS):
            continue
        sides = presumed_sides(column)
        right = column.sides(*sides)
        readings = [
            reading
            for reading in all_readings(rows, all_amounts(rows), right, sides)
            if reading.predicts and column.name not in {*reading.columns, *_side(reading)}
        ]
        signed = [reading for reading in readings if not reading.needs_centre]
        ones, count = np.nansum(right), (~np.isnan(right)).sum()
        mostly_one = ones > 0.58 * count and bdtrc(ones - 1, count, 0.5) < 0.05
        found.append(
            _Response(
                column,
                predicted=bool(readings),
                like_a_key=any(x.named and is_perfect(x.net, right) for x in signed),
                like_accuracy=column.pair == ["0", "1"] and mostly_one and not signed,
            )
        )
    return found


def _side(reading: Reading) -> list[str]:
    return [reading.settings.get("data.columns.side", "")]


def _derived(correct: Column) -> Candidate:
    why = f"{correct.name} says whether the response was correct, and the side follows from that"
    return Candidate({_KEY: False, "data.columns.correct": correct.name}, why, doubted=True)


def chose_right(draft: Draft) -> NDArray[np.float64]:
    """1 for a choice of the side presumed to be right, 0 for the other, and NaN if unknown."""
    if choice := draft.column("choice"):
        return choice.sides(*presumed_sides(choice))
    if correct := draft.column("correct"):
        answers = [*draft.table.named("target", Named.CLEARLY), *draft.table.named("side")]
        for answer in (column for column in answers if column.is_two_sided):
            return 1 - np.abs(answer.sides(*presumed_sides(answer)) - correct.sides("0", "1"))
    return np.full(len(draft.table), np.nan)
