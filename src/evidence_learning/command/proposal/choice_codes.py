"""Which of the response's codes is which side."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from evidence_learning.command.proposal.association import LIKELY, SURE, association
from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import NO_RESPONSE, Named
from evidence_learning.command.proposal.sides import (
    other_codes,
    presumed_sides,
    runs_against,
    stated_sides,
    written_sides,
)
from evidence_learning.command.proposal.table import Column, listed

_CODES = "data.codes.choice"


def propose_choice_codes(draft: Draft, choice: Column, net: NDArray) -> tuple[str, str]:
    """The codes for left and right. Unless they say which is which, the evidence does."""
    sides = presumed_sides(choice)
    swapped, right = sides[::-1], choice.sides(*sides)
    is_reliable = association(net, right).p < LIKELY
    is_reversed = is_reliable and runs_against(net, right)
    side_codes = draft.settings.get("data.codes.side", {})
    shares_codes = side_codes.get("left") == choice.written(sides[0])

    options: list[tuple[tuple[str, str], dict[str, Any], str]]
    if stated_sides(choice) or sides == ("0", "1") or shares_codes or draft.has_cues:
        options = [(sides, {}, "")]
        if is_reversed and not draft.has_cues:
            options = [(sides, {}, "the choices really do run against the evidence")]
            if not stated_sides(choice):
                options.insert(0, (swapped, {}, "the choices follow the evidence if swapped"))
            if not any(draft.settings.get(f"data.columns.{x}") for x in ("side", "left")):
                options = [(own, {"data.positive": "right"}, why) for own, _, why in options]
                options.insert(0, (sides, {"data.positive": "left"}, "positive evidence is left"))
    elif is_reliable:
        own = swapped if is_reversed else sides
        options = [(own, {}, f"{choice.written(own[1])} goes with positive evidence")]
    else:
        options = [(own, {}, f"{choice.written(own[0])} is the left") for own in (sides, swapped)]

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


def doubt_shared_codes(draft: Draft, choice: Column, net: NDArray) -> None:
    """Where the keys were counterbalanced, some people seem to choose against the evidence."""
    # People can have rules of their own for cues, and a standard table holds sides and not keys.
    if draft.has_cues or (choice.named("choice") == Named.STANDARD and choice.pair == ["0", "1"]):
        return
    right = choice.sides(*presumed_sides(choice))
    who = draft.table[draft.settings["data.columns.participant"]].text
    by_way = defaultdict(list)
    for name, rows in who.groupby(who, sort=False).indices.items():
        if association(net[rows], right[rows]).p < SURE:
            by_way[runs_against(net[rows], right[rows])].append(name)
    if len(by_way) < 2:
        return
    finding = (
        f"The choices of {listed(min(by_way.values(), key=len))} go with the evidence the other "
        "way from the rest. If the keys were counterbalanced, recode them in data.prepare."
    )
    if any(question.key == _CODES for question in draft.open):
        draft.notes.append(finding)
    else:
        same = Candidate({_CODES: draft.settings[_CODES]}, "the same for everyone", doubted=True)
        draft.decide(_CODES, f"{finding} Otherwise, what do the codes mean?", [same])
