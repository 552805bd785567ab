"""Which reading of the columns is the evidence, and what else it takes to read it."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evidence_learning.command.proposal.amounts import all_amounts, stray_codes
from evidence_learning.command.proposal.association import (
    FEWEST_TRIALS,
    LIKELY,
    SURE,
    association,
    is_perfect,
)
from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import Named, suggests_time
from evidence_learning.command.proposal.readings import Reading, all_readings
from evidence_learning.command.proposal.sides import presumed_sides
from evidence_learning.command.proposal.table import listed

_KEY, _KIND = "data.columns.evidence", "design.evidence"
_MOST_CANDIDATES = 6


def propose_evidence(draft: Draft, right: NDArray) -> Reading | None:
    """The evidence as it will be read. `right` holds the choices, as far as they are known."""
    choice = draft.column("choice")
    sides = presumed_sides(choice) if choice else None
    amounts = [own for own in all_amounts(draft.table) if draft.used.isdisjoint(own.names)]
    readings = [
        reading
        for reading in all_readings(draft.table, amounts, right, sides)
        if reading.settings.get("data.columns.side") not in draft.used
        # What always goes with the choice and has no telling name is a trace of the response.
        and (reading.named or not is_perfect(reading.net, right))
    ]
    can_tell = len(right[~np.isnan(right)]) >= FEWEST_TRIALS
    contenders = _contenders(readings, right)
    found = [x for x in contenders if not _lacks_a_side(draft, x, can_tell)][:_MOST_CANDIDATES]
    if contenders and not found:
        draft.notes.append(
            f"{listed(sorted(contenders[0].columns))} has no sign, and no column was found that "
            "gives its side. Name one in data.columns.side."
        )
    candidates = [_candidate(reading, can_tell) for reading in found]
    place = draft.decide(_KEY, "What is the evidence?", candidates)
    if place is None:
        return None
    reading = found[place]
    draft.used |= reading.columns
    _missing(draft, reading)
    _kind(draft, reading)
    if draft.has_cues:
        return _weighted(reading, right)
    return _centred(draft, reading) if reading.needs_centre else reading


def _lacks_a_side(draft: Draft, reading: Reading, can_tell: bool) -> bool:
    """A strength says how often people are right, and not what they choose. No centre mends it."""
    if not reading.needs_centre or reading.named == Named.STANDARD or reading.predicts:
        return False
    correct = draft.column("correct")
    return can_tell or bool(
        correct and association(reading.net, correct.sides("0", "1")).p < LIKELY
    )


def _contenders(readings: list[Reading], right: NDArray) -> list[Reading]:
    predicting = _different([reading for reading in readings if reading.predicts])
    # A column with the sum or the mean of the samples is the same evidence in less detail.
    sums = [replace(x, values=x.net[:, None]) for x in predicting if x.values.shape[1] > 1]
    predicting = [x for x in predicting if not any(_is_proportional(x, own) for own in sums)]
    if not predicting:
        found = _different([x for x in readings if x.named] or readings)
        return found[:1] if found and found[0].named == Named.STANDARD else found
    # The correct side always predicts, and is the evidence only for want of anything graded.
    if any(x.sources and (x.named or x.values.shape[1] > 1) for x in predicting):
        predicting = [reading for reading in predicting if reading.sources]
    predicting.sort(key=lambda reading: (not reading.sources, bool(reading.doubt)))
    best, *others = predicting
    known = np.column_stack([best.values, np.sign(best.net)])
    adding = [x for x in others if association(x.values, right, beyond=known).p < SURE]
    if best.named >= Named.CLEARLY:
        # A block's prior adds a little to the evidence, and is no rival to it.
        adding = [x for x in adding if x.named >= Named.CLEARLY or x.fit.gain > best.fit.gain / 2]
    adding = [x for x in adding if x.sources]
    if not best.named:
        adding += [x for x in others if not x.sources]
    added = {reading.label for reading in adding}
    rivals = [x for x in others if x.label in added or x.named >= max(best.named, Named.LOOSELY)]
    if best.values.shape[1] == 1:
        rivals += [x for x in others if x.values.shape[1] > 1]
    passed_over = [x for x in readings if x.named > best.named and x.columns != best.columns]
    return _different([best, *_together([best, *adding]), *rivals, *passed_over])


def _different(readings: list[Reading]) -> list[Reading]:
    """The readings, without those that give an earlier one's numbers in another unit."""
    kept: list[Reading] = []
    for reading in readings:
        if not any(_is_proportional(reading, earlier) for earlier in kept):
            kept.append(reading)
    return kept


def _is_proportional(one: Reading, other: Reading) -> bool:
    if one.values.shape != other.values.shape or one.needs_centre > other.needs_centre:
        return False
    first, second = (np.nan_to_num(each.values).ravel() for each in (one, other))
    return bool((first @ second) ** 2 > 0.9999 * (first @ first) * (second @ second))


def _together(readings: list[Reading]) -> list[Reading]:
    """Single columns that each tell something of their own may be the cues of one stimulus."""
    single = [x for x in readings if list(x.settings) == [_KEY] and x.values.shape[1] == 1]
    single = [x for x in single if not x.doubt]
    if len(single) < 2:
        return []
    names = [reading.settings[_KEY] for reading in single]
    return [
        replace(
            single[0],
            label=f"{listed(names)} together",
            settings={_KEY: names},
            values=np.hstack([reading.values for reading in single]),
            sources=tuple(source for reading in single for source in reading.sources),
            needs_centre=any(reading.needs_centre for reading in single),
        )
    ]


def _candidate(reading: Reading, can_tell: bool) -> Candidate:
    if reading.predicts:
        finding = "it predicts the choices"
    else:
        finding = "it does not predict the choices" if can_tell else "its name suggests so"
    is_doubted = bool(reading.doubt) or (can_tell and not reading.predicts)
    is_doubted |= not (reading.named or reading.needs_centre or reading.values.shape[1] > 1)
    why = f"{reading.label}: {finding}" + f", but {reading.doubt}" * bool(reading.doubt)
    # People can guess, so x1, x2, ... stand unless something else predicts. `check` warns of it.
    return Candidate(reading.settings, why, is_doubted and reading.named < Named.STANDARD)


def _missing(draft: Draft, reading: Reading) -> None:
    roles = ["left", "right"] if "data.columns.left" in reading.settings else ["evidence"]
    for role, source in zip(roles, reading.sources, strict=False):
        if codes := stray_codes(source.values):
            key, count = f"data.missing.{role}", np.isin(source.values, codes).sum()
            written = [f"{code:.0f}" for code in codes]
            candidates = [
                Candidate({key: written}, f"no sample. It is far from the rest ({count:,} in all)"),
                Candidate({key: []}, "a real value"),
            ]
            draft.decide(key, f"What is {listed(written)} in {source.label}?", candidates)


def _kind(draft: Draft, reading: Reading) -> None:
    """Left unsaid, the kind is safe too: the rehearsal asks if the data then look like cues."""
    values = reading.values
    if "data.bin" in reading.settings or (
        values.shape[1] > 1 and all(map(suggests_time, reading.columns))
    ):
        draft.settle(_KIND, "samples", "in time, and not `cues` in no order")
    elif values.shape[1] > 1 and reading.named < Named.STANDARD:
        # Trials of unequal length leave only their last cells empty.
        gaps = np.isnan(values[~np.isnan(values[:, 0])]).astype(int)
        if not gaps.any() or (np.diff(gaps) < 0).any():
            are_apart = isinstance(reading.settings.get(_KEY), list) and len(reading.sources) > 1
            ask_kind(draft, like_cues=reading.needs_centre or are_apart)


def ask_kind(draft: Draft, *, like_cues: bool, finding: str = "") -> None:
    """Samples or cues, with the likelier first."""
    candidates = [
        Candidate({_KIND: "samples"}, "samples, which follow one another as pulses or frames do"),
        Candidate({_KIND: "cues"}, "cues, which have no order, as the features of one stimulus"),
    ]
    question = f"Is a trial's evidence samples or cues? {finding}".strip()
    draft.decide(_KIND, question, candidates[::-1] if like_cues else candidates)


def _weighted(reading: Reading, right: NDArray) -> Reading:
    """Cues need no centre and have no sum. Later steps get them as the choices weigh them."""
    values, known = reading.values - np.nanmean(reading.values, axis=0), ~np.isnan(right)
    weights = np.linalg.lstsq(np.nan_to_num(values[known]), right[known] - 0.5)[0]
    return replace(reading, values=values * weights, needs_centre=False)


def _centred(draft: Draft, reading: Reading) -> Reading:
    """Evidence of one sign favours a side only against a level, which the file seldom states."""
    key, values = "data.centre", reading.values
    low, high = np.nanmin(values), np.nanmax(values)
    levels: dict[float, str] = {
        float(column.numbers[column.filled][0]): f"the value of {column.name}"
        for column in draft.table.named("reference", Named.CLEARLY)
        if column.numbers is not None and len(column.counts) == 1
    }
    levels = {level: why for level, why in levels.items() if low < level < high}
    levels.setdefault(float(f"{(low + high) / 2:.6g}"), f"halfway from {low:g} to {high:g}")
    options: list[tuple[Any, Any, str]] = [(x, x, why) for x, why in levels.items()]
    options.append(("mean", np.nanmean(values), f"the mean, which is {np.nanmean(values):.4g}"))
    candidates = [Candidate({key: value}, why) for value, _, why in options]
    names = listed(sorted(reading.columns))
    question = f"All of {names} has one sign. Which level favours neither side? Any number will do."
    centre = options[draft.decide(key, question, candidates) or 0][1]
    return replace(reading, values=values - centre, needs_centre=False)
