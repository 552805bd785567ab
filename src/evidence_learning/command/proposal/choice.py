"""Which column holds the response, and which of its codes is which side."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from evidence_learning.command.proposal.amounts import all_amounts
from evidence_learning.command.proposal.association import LIKELY, association, is_perfect
from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import NO_RESPONSE, Named, is_bookkeeping
from evidence_learning.command.proposal.readings import Reading, all_readings
from evidence_learning.command.proposal.rows import propose_rows
from evidence_learning.command.proposal.sides import (
    other_codes,
    presumed_sides,
    runs_against,
    stated_sides,
    written_sides,
)
from evidence_learning.command.proposal.table import Column, Table, distinct, listed

_KEY, _CODES = "data.columns.choice", "data.codes.choice"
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
        return self.predicted and not (self.like_a_key or self.like_accuracy)

    @property
    def candidate(self) -> Candidate:
        column = self.column
        if self.like_a_key:
            finding = "always agrees with the evidence, as an answer key does"
        elif self.like_accuracy:
            finding = "is mostly 1 whichever side the evidence favours"
        else:
            finding = "follows the evidence" if self.predicted else "follows no other column"
        why = f"{column.name} ({listed(map(column.written, column.counts.index))}) {finding}"
        is_doubted = self.like_a_key or self.like_accuracy or not column.named("choice")
        is_doubted |= not self.predicted and column.named("choice") < Named.CLEARLY
        return Candidate({_KEY: column.name}, why, is_doubted)


def propose_choice(draft: Draft) -> Column | None:
    """The column with the response, or with its correctness if the file has nothing else."""
    table = draft.table
    clear = _responses(table, table.named("choice", Named.CLEARLY))
    if any(each.is_sound for each in clear):
        found = [each for each in clear if each.predicted]
    else:
        others = [x for x in table if x.named("choice") < Named.CLEARLY and _could_be_one(x)]
        others.sort(key=lambda column: -column.named("choice"))
        found = clear + [
            each
            for each in _responses(table, others)
            if each.is_sound or (each.column.named("choice") and not clear)
        ]
    found.sort(key=lambda each: not each.is_sound)
    candidates = [each.candidate for each in found]
    scored = [each.column for each in found if each.like_accuracy]
    if not any(each.is_sound or each.column.named("choice") >= Named.CLEARLY for each in found):
        scored += [x for x in table.named("correct", Named.CLEARLY) if x.pair == ["0", "1"]]
    candidates[:0] = map(_derived, scored[:1])
    draft.decide(_KEY, "Which column holds the response?", candidates)
    return draft.column("choice") or draft.column("correct")


def _could_be_one(column: Column) -> bool:
    if is_bookkeeping(column.name) or any(column.named(x) >= Named.CLEARLY for x in _OTHER_ROLES):
        return False
    is_answer = column.named("target") >= Named.CLEARLY or column.named("evidence") >= Named.CLEARLY
    return bool(column.named("choice")) or (column.is_two_sided and not is_answer)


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


def propose_choice_codes(draft: Draft, choice: Column, net: NDArray) -> tuple[str, str]:
    """The codes for left and right. Unless they say which is which, the evidence does."""
    sides = presumed_sides(choice)
    swapped, right = sides[::-1], choice.sides(*sides)
    is_reliable = association(net, right).p < LIKELY
    # The sum of cues says nothing of the side, since a cue can count either way.
    has_cues = draft.settings.get("design.evidence") == "cues"
    is_reversed = is_reliable and runs_against(net, right)
    side_codes = draft.settings.get("data.codes.side", {})
    shares_codes = side_codes.get("left") == choice.written(sides[0])

    options: list[tuple[tuple[str, str], dict[str, Any], str]]
    if stated_sides(choice) or sides == ("0", "1") or shares_codes:
        options = [(sides, {}, "")]
        if is_reversed and not has_cues:
            options = [(sides, {}, "the choices really do run against the evidence")]
            if not stated_sides(choice):
                options.insert(0, (swapped, {}, "the choices follow the evidence if swapped"))
            if not {"data.columns.side", "data.columns.left"} & _set_keys(draft):
                options = [(own, {"data.positive": "right"}, why) for own, _, why in options]
                options.insert(0, (sides, {"data.positive": "left"}, "positive evidence is left"))
    elif is_reliable or has_cues:
        own = swapped if is_reversed else sides
        options = [(own, {}, f"{choice.written(own[1])} goes with positive evidence")]
    else:
        options = [
            (own, {}, "the evidence does not tell the sides apart") for own in (sides, swapped)
        ]

    others = other_codes(choice, sides)
    candidates = [
        Candidate({_CODES: written_sides(choice, own, missing=others)} | settings, why)
        for own, settings, why in options
    ]
    if unknown := [code for code in others if not NO_RESPONSE.fullmatch(code)]:
        rows = choice.codes.isin(unknown).sum()
        why = f"the {rows:,} rows with {listed(map(choice.written, unknown))} have no response"
        candidates = [
            replace(each, why="; ".join(filter(None, [each.why, why])), doubted=True)
            for each in candidates
        ]
        candidates += _by_evidence(choice, net, [*sides, *unknown])
    place = draft.decide(_CODES, f"What do the codes in {choice.name} mean?", candidates) or 0
    return options[min(place, len(options) - 1)][0]


def _set_keys(draft: Draft) -> set[str]:
    return {key for key, value in draft.settings.items() if value}


def _by_evidence(choice: Column, net: NDArray, codes: list[str]) -> list[Candidate]:
    """Several buttons for each side, as when the response also rates confidence."""
    is_right = {code: net[(choice.codes == code).to_numpy()].mean() > 0 for code in codes}
    entry = {
        "left": [choice.written(code) for code in codes if not is_right[code]],
        "right": [choice.written(code) for code in codes if is_right[code]],
        "missing": [choice.written(code) for code in choice.counts.index if code not in codes],
    }
    if len(codes) < 4 or not (entry["left"] and entry["right"]):
        return []
    entry = {key: own for key, own in entry.items() if own}
    return [Candidate({_CODES: entry}, "each code is the side whose evidence it goes with")]
