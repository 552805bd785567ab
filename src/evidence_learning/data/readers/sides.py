"""Signed evidence from what a file says by side: a strength and a direction, or both amounts."""

import numpy as np
from numpy.typing import NDArray

from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.lists import list_items
from evidence_learning.data.readers.odd_values import is_code_for_none
from evidence_learning.data.readers.refusals import USE_PREPARE, if_real
from evidence_learning.data.readers.roles import Roles
from evidence_learning.data.readers.samples import read_samples, without_holes
from evidence_learning.data.readers.times import seconds

# 0.15 / 0.05 is 2.9999999999999996, and an event at 0.15 s belongs to the bin that starts there.
_DIGITS_OF_A_BIN = 9


def signed_by_side(cells: Cells, roles: Roles, layout: Layout, side: NDArray) -> NDArray:
    """Evidence toward the `side`, which is 0 for left and 1 for right, as evidence for right."""
    strength = np.ones((len(side), 1))
    if names := roles.columns_of("evidence"):
        strength = read_samples(cells, names, layout)
        # Among several samples some may run against the side, but a single strength cannot.
        problem = "It has a sign already. Remove data.columns.side."
        cells.refuse((strength[:, 0] < 0) & (strength.shape[1] == 1), names[0], problem)
        sideless = ~np.isin(side, [0, 1]) & np.nan_to_num(strength).any(axis=1)
    else:
        sideless = np.isnan(side)
    cells.refuse(sideless, roles.single["side"], "Only evidence of 0 can do without a side.")
    return 0.0 + strength * np.nan_to_num(2 * side - 1)[:, None]


def right_minus_left(cells: Cells, roles: Roles, layout: Layout) -> NDArray[np.float64]:
    """The difference of the two amounts. One that is empty beside the other counts as 0."""
    if len(roles.stimulus["left"]) != len(roles.stimulus["right"]):
        cells.stop(f"data.columns.left and right need as many columns each. {USE_PREPARE}")
    within_limit(cells.source, "samples in a trial", len(roles.stimulus["left"]))
    left, right = (
        np.column_stack([_amounts(cells, name, layout) for name in roles.stimulus[side]])
        for side in ("left", "right")
    )
    evidence = np.nan_to_num(right) - np.nan_to_num(left)
    evidence[np.isnan(left) & np.isnan(right)] = np.nan
    return without_holes(cells, evidence, roles.stimulus["left"])


def _amounts(cells: Cells, name: str, layout: Layout) -> NDArray[np.float64]:
    """A code such as -999 must be found here, before one side is subtracted from the other."""
    amounts = cells.numbers(name, "For lists of event times, set data.bin.")
    if "extreme_values" not in layout.accept:
        mend = "If it means that this side had nothing, list it in data.missing."
        cells.refuse(is_code_for_none(amounts), name, f"{mend} {if_real('extreme_values')}")
    return amounts


def binned_events(
    cells: Cells, roles: Roles, layout: Layout, width: float, duration: NDArray | None
) -> NDArray[np.float64]:
    """Right events minus left events in each bin, up to the trial's duration or its last event."""
    count = len(cells.frame)
    ends = (
        np.full(count, np.nan) if duration is None else (duration / width).round(_DIGITS_OF_A_BIN)
    )
    lengths, events = np.fmax(np.ceil(ends), 1), []
    for side, sign in (("left", -1), ("right", 1)):
        name, *others = roles.stimulus[side]
        if others:
            cells.stop(f"data.bin needs one column of event times for each side. {USE_PREPARE}")
        items, sizes = list_items(cells, name) or (cells, np.ones(count, int))
        trial = np.repeat(np.arange(count), sizes)
        place = (seconds(items, name, "events", layout) / width).round(_DIGITS_OF_A_BIN)
        items.refuse(
            place > ends[trial],
            name,
            "This event comes after the trial's duration. Times must count from the start of the "
            f"stimulus, in the unit that data.time_unit gives. {USE_PREPARE}",
        )
        trial, place = trial[~np.isnan(place)], np.floor(place[~np.isnan(place)])
        np.maximum.at(lengths, trial, place + 1)
        events.append((trial, place, sign))
    within_limit(f"{cells.source}, in bins of {width} s", "samples in a trial", int(lengths.max()))
    within_limit(cells.source, "values", int(lengths.max()) * count)
    evidence = np.where(np.arange(lengths.max()) < lengths[:, None], 0.0, np.nan)
    for trial, place, sign in events:
        np.add.at(evidence, (trial, place.astype(int)), sign)
    return evidence
