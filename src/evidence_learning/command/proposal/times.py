"""The reaction time and the stimulus's duration: their columns, units and codes for "none"."""

import numpy as np
from numpy.typing import NDArray

from evidence_learning.command.proposal.amounts import stray_codes
from evidence_learning.command.proposal.draft import Candidate, Draft
from evidence_learning.command.proposal.names import Named, component, is_bookkeeping, words
from evidence_learning.command.proposal.table import Column, listed
from evidence_learning.data.readers.times import looks_like_milliseconds

# A median between this and the reader's limit for seconds could be in either unit.
_SURELY_SECONDS = 15
_FEWEST_AT_DEADLINE = 3


def propose_times(draft: Draft, response: Column, *, needs_duration: bool) -> None:
    """A duration matters only where the samples do not give it."""
    answered = response.codes.isin(response.pair or []).to_numpy()
    if rt := _column(draft, "rt", response, answered):
        _unit(draft, "rt", _without_codes(draft, rt, answered))
    is_read = needs_duration or draft.table.cells.find("duration")
    if is_read and (duration := _column(draft, "duration", response, answered)):
        _unit(draft, "duration", _times(duration)[answered])


def _times(column: Column) -> NDArray[np.float64]:
    return np.full(len(column.filled), np.nan) if column.numbers is None else column.numbers


def _first_times(column: Column, answered: NDArray) -> str:
    return listed(f"{time:.4g}" for time in _times(column)[answered][:3])


def _column(draft: Draft, role: str, response: Column, answered: NDArray) -> Column | None:
    key = f"data.columns.{role}"
    named = [x for x in draft.unused(draft.table.named(role)) if x.filled[answered].mean() > 0.5]
    own = [x for x in named if role == "rt" and component(x.name) == component(response.name)]
    clear = [x for x in own or named if x.named(role) >= Named.CLEARLY]
    found: list[Column] = []
    for column in clear or [x for x in own or named if not is_bookkeeping(x.name)]:
        is_time = (_times(column)[answered] > 0).mean() > 0.5
        is_time |= column.named(role) == Named.STANDARD
        if is_time and not any(_is_same_time(column, earlier) for earlier in found):
            found.append(column)
    doubts = [_doubt(draft, role, column) for column in found]
    candidates = [
        Candidate({key: x.name}, f"{x.name} ({_first_times(x, answered)}){doubt}")
        for x, doubt in zip(found, doubts, strict=True)
    ]
    if any(doubts):
        is_clock = all(_only_rises(column) for column in found)
        candidates.insert(0 if is_clock else len(found), Candidate({key: False}, "none"))
    if candidates:
        meaning = "the reaction time" if role == "rt" else "how long the stimulus lasted"
        draft.decide(key, f"Which column holds {meaning}?", candidates)
    return draft.column(role)


def _is_same_time(one: Column, other: Column) -> bool:
    ratio = _times(one) / np.where(_times(other) > 0, _times(other), np.nan)
    ratio = ratio[~np.isnan(ratio)]
    return bool(len(ratio) and ratio.std() <= 0.01 * ratio.mean())


def _only_rises(column: Column) -> bool:
    steps = np.diff(_times(column)[~np.isnan(_times(column))])
    return len(steps) > 20 and (steps > 0).mean() > 0.9


def _doubt(draft: Draft, role: str, column: Column) -> str:
    if _only_rises(column):
        return ", but it only rises, as a clock does"
    if role == "duration" and (rt := draft.column("rt")) and _is_same_time(column, rt):
        return ", but it is the reaction time again"
    return ", but its name does not say so" * (column.named(role) < Named.CLEARLY and role != "rt")


def _without_codes(draft: Draft, rt: Column, answered: NDArray) -> NDArray[np.float64]:
    """Software may log a default response for a missed trial, and mark it only by its RT."""
    key, times = "data.missing.rt", _times(rt)[answered]
    times = times[~np.isnan(times)]
    if not len(times):
        return times
    codes = {*stray_codes(times), *np.unique(times[times <= 0])}
    values, counts = np.unique(times, return_counts=True)
    if len(values) > 10 and counts[-1] >= max(_FEWEST_AT_DEADLINE, 2 * counts[:-1].max() + 1):
        codes.add(values[-1])
    if not 0 < len(codes) <= 3:
        return times
    written, marked = [f"{code:.15g}" for code in sorted(codes)], np.isin(times, list(codes))
    candidates = [
        Candidate(
            {key: written}, f"no response was made, in {marked.sum():,} trials that list one"
        ),
        Candidate({key: []}, "a real reaction time"),
    ]
    draft.decide(key, f"What does {listed(written)} in {rt.name} mean?", candidates)
    return times[~marked]


def _unit(draft: Draft, role: str, times: NDArray) -> None:
    key, column, times = f"data.time_unit.{role}", draft.column(role), times[times > 0]
    if not (column and len(times)):
        return
    median = np.median(times)
    if looks_like_milliseconds(times):
        units = ["ms"]
    elif median > _SURELY_SECONDS or {"ms", "msec"} & {*words(column.name)}:
        units = ["ms", "s"]
    else:
        return
    candidates = [Candidate({key: unit}, f"the median is {median:g} {unit}") for unit in units]
    draft.decide(key, f"What is the unit of {column.name}?", candidates)
