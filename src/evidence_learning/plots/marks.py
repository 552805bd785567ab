"""Lines, bands and ramps, drawn from the rows of a figure table."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from evidence_learning.plots.style import (
    difficulty_colour,
    level_colour,
    model_colour,
    model_label,
    plain,
    short,
)

# About as many letters as fit across the narrowest panel.
_LEGEND_LETTERS = 34
_MOST_TICKS, _MOST_NAMED = 40, 8


def band(axes: Axes, rows: pd.DataFrame, x: str, colour: str, **line: Any) -> None:
    """A line with its interval. A missing value leaves a gap, and one point gets a bar."""
    if len(rows) == 1:
        bars(axes, rows, x, colour, **line)
        return
    axes.fill_between(rows[x], rows["low"], rows["high"], color=colour, alpha=0.2, linewidth=0)
    axes.plot(rows[x], rows["value"], color=colour, **line)
    whole_ticks(axes)


def bars(axes: Axes, rows: pd.DataFrame, x: str, colour: str, **line: Any) -> None:
    """Points with their intervals, for values that no line should join."""
    # Series at one position stand side by side, so that their bars do not hide each other.
    place = rows[x] + 0.06 * len(axes.containers) * min(len(rows), 2)
    reach = [rows["value"] - rows["low"], rows["high"] - rows["value"]]
    style: dict[str, Any] = line | {
        "color": colour,
        "marker": "o",
        "markersize": 3,
        "linestyle": "none",
    }
    axes.errorbar(place, rows["value"], reach, **style)
    axes.set(xticks=rows[x], xlim=np.array([rows[x].min() - 0.5, rows[x].max() + 0.7]))


def bands_by_name(
    axes: Axes, rows: pd.DataFrame, x: str, by: str, names: dict, **legend: Any
) -> None:
    """One band for each value of the column `by`, under the user's name for it."""
    for number, value in enumerate(names):
        band(axes, rows[rows[by] == value], x, level_colour(number))
    handles = [Line2D([], [], color=level_colour(number)) for number in range(len(names))]
    legend_above(axes, handles, list(map(plain, names.values())), **legend)


def legend_above(axes: Axes, handles: list, labels: list[str], title: str | None = None) -> None:
    """A legend at the top of a panel, with the axis extended so that it covers no data."""
    columns = max(1, min(len(labels), _LEGEND_LETTERS // (max(map(len, labels), default=0) + 6)))
    lines = -(-len(labels) // columns) + bool(title)
    low, high = axes.get_ylim()
    axes.set_ylim(low, max(high, axes.dataLim.y1 + (0.04 + 0.1 * lines) * axes.dataLim.height))
    style = {"handlelength": 1.0, "handletextpad": 0.4, "columnspacing": 0.8, "borderpad": 0}
    axes.legend(handles, labels, title=title, ncols=columns, loc="upper center", **style)


def bands_by_model(axes: Axes, rows: pd.DataFrame, x: str, mark: Callable = band) -> None:
    """One band, or other mark, per series. The regression is dashed."""
    for model, own in rows.groupby("series", sort=False):
        dashes = "--" if model == "regression" else "-"
        mark(axes, own, x, model_colour(model), label=model_label(model), linestyle=dashes)


def bands_by_difficulty(
    axes: Axes, rows: pd.DataFrame, x: str, table: pd.DataFrame, **line: Any
) -> None:
    """One band per level of difficulty. `table` is the whole figure's, and sets the ramp."""
    for level, own in rows.groupby("level"):
        band(axes, own, x, difficulty_colour(level, table["level"].max()), **line)


def difficulty_legend(figure: Figure, table: pd.DataFrame, title: str) -> None:
    """The figure's levels of difficulty, at its right."""
    if "level" in table:
        labels = table.groupby("level")["series"].first()
        lines = [
            Line2D([], [], color=difficulty_colour(level, labels.index.max()), label=label)
            for level, label in labels.items()
        ]
        figure.legend(handles=lines, title=title, loc="outside right center", handlelength=1.2)


def ramp_lines(
    axes: Axes, rows: pd.DataFrame, x: str, hue: str, ramp: str, label: str, top: float
) -> None:
    """One line for each value of `hue`, coloured along a ramp from 1 to `top`."""
    scale = Normalize(1, top)
    for value, own in rows.groupby(hue):
        axes.plot(own[x], own["value"], color=colormaps[ramp](scale(value)), linewidth=0.8)
    ticks = MaxNLocator(4, integer=True)
    axes.figure.colorbar(ScalarMappable(scale, ramp), ax=axes, label=label, ticks=ticks, aspect=30)
    whole_ticks(axes)


def whole_ticks(axes: Axes, most: int = 5) -> None:
    """Trials and positions are whole numbers."""
    axes.xaxis.set_major_locator(
        MaxNLocator(most, integer=True, steps=[1, 2, 5, 10], min_n_ticks=2)
    )


def label_participants(axes: Axes, names: pd.Series) -> None:
    """Name the participants who stand at 0, 1, ... on the horizontal axis, if there is room."""
    shown = list(names) if len(names) <= _MOST_TICKS else []
    rotation = 90 * (len(shown) > 6)
    axes.set_xticks(range(len(shown)), map(short, shown), rotation=rotation, size=5.5)
    axes.set_xlim(-0.7, len(names) - 0.3)


def name_points(axes: Axes, rows: pd.DataFrame) -> None:
    """Write each participant's name beside their point, unless there are too many."""
    for row in rows.itertuples() if len(rows) <= _MOST_NAMED else []:
        place: dict[str, Any] = {
            "xytext": (3, 2),
            "textcoords": "offset points",
            "in_layout": False,
        }
        axes.annotate(short(row.participant), (row.x, row.value), size=6, **place)


def window_label(rows: pd.DataFrame, counted: str = "Trial") -> str:
    """The label of an axis along which a window slides."""
    return f"{counted} (window of {rows['window'].iloc[0]:.0f})"


def zero_line(axes: Axes) -> None:
    """A thin line at y = 0."""
    axes.axhline(0, color="0.7", linewidth=0.5, zorder=0)
