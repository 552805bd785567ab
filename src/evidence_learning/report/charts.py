"""Small charts of values over trials, as the coordinates of an SVG picture.

A page has several for each participant. The browser draws them, which is quick.
"""

from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

# The area inside the axes, around which participants.html.jinja sets the labels.
_WIDTH, _HEIGHT = 560, 200
_MOST_BREAKS = 30


class Line(NamedTuple):
    """Values over trials. `low` and `high` give a band."""

    name: str
    colour: str
    trial: NDArray
    value: NDArray
    low: NDArray | None = None
    high: NDArray | None = None


class Chart:
    """Lines over one participant's trials. `level` is marked, and always in view."""

    def __init__(
        self, title: str, lines: list[Line], trials: int, breaks: NDArray, level: float = 0
    ) -> None:
        self.title, self.lines, self._trials = title, lines, trials
        drawn = [x for line in lines for x in (line.value, line.low, line.high) if x is not None]
        values = np.concatenate([*drawn, [level - 0.01, level + 0.01]])
        ticks = _round_values(np.nanmin(values), np.nanmax(values), 4)
        self._range = ticks[0], ticks[-1]
        self.y_ticks = [(self._y(tick), f"{tick:z.3g}") for tick in ticks]
        along = _round_values(0, trials, 5)
        self.x_ticks = [(self._x(tick), f"{tick:,.0f}") for tick in along[along <= trials]]
        self.level = self._y(level)
        self.breaks = self._x(breaks if len(breaks) <= _MOST_BREAKS else breaks[:0])

    def path(self, line: Line) -> str:
        """The line itself."""
        return self._path(line.trial, line.value)

    def band(self, line: Line) -> str:
        """The outline of its band."""
        assert line.low is not None
        assert line.high is not None
        return self._path(np.r_[line.trial, line.trial[::-1]], np.r_[line.low, line.high[::-1]])

    def _path(self, trial: NDArray, value: NDArray) -> str:
        known = ~np.isnan(value)
        # Steps from point to point have fewer digits than the points.
        steps = np.diff([self._x(trial[known]), self._y(value[known])], prepend=0).T.ravel()
        return "m" + " ".join(map(str, steps.tolist())).replace(" -", "-")

    def _x(self, trial: NDArray) -> NDArray:
        return np.rint(_WIDTH * trial / self._trials).astype(int)

    def _y(self, value: NDArray | float) -> NDArray:
        low, high = self._range
        return np.rint(_HEIGHT * (high - value) / (high - low)).astype(int)


def _round_values(low: float, high: float, most: int) -> NDArray:
    return np.asarray(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high))
