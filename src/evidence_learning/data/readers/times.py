"""Reaction times, durations and event times, in seconds."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.refusals import if_real

_LONGEST_MEDIAN_SECONDS = 60
_SHORTEST_MEDIAN_MILLISECONDS = 5


def looks_like_milliseconds(times: NDArray) -> bool:
    """Whether most of the times are too long to be seconds."""
    return bool((times > _LONGEST_MEDIAN_SECONDS).sum() > (times <= _LONGEST_MEDIAN_SECONDS).sum())


def seconds(
    cells: Cells, column: str, kind: str, layout: Layout, matters: ArrayLike = True
) -> NDArray[np.float64]:
    """A column of `rt`, `duration` or `events`. A negative time is NaN unless its row `matters`."""
    time, unit = cells.numbers(column), layout.unit_of(kind)
    mend = "If it means that there is none, list it in data.missing."
    cells.refuse((time < 0) & np.asarray(matters), column, f"A time cannot be negative. {mend}")
    time = np.where(time < 0, np.nan, time)  # software often logs -1 for no response
    each = "Times can differ in unit, as in {rt: ms, duration: s, events: s}."
    if unit is None and looks_like_milliseconds(time):
        problem = f"These look like milliseconds. Set data.time_unit to ms, or to s. {each}"
        cells.refuse(time > _LONGEST_MEDIAN_SECONDS, column, problem)
    brief = (time > 0) & (time < _SHORTEST_MEDIAN_MILLISECONDS)
    if unit == "ms" and brief.sum() > (time > 0).sum() / 2 and "time_scales" not in layout.accept:
        problem = f"These look like seconds, but data.time_unit says ms. {each}"
        cells.refuse(brief, column, f"{problem} {if_real('time_scales')}")
    return time / 1000 if unit == "ms" else time
