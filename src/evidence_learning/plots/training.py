"""Marks for the theory's figures."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from evidence_learning.plots.marks import band, whole_ticks

MOST_PARTICIPANTS = 28

_DOTS = "Dots: sessions that identify the value, with 95% intervals."
_LINES: dict[str, dict[str, Any]] = {
    "ideal": {"label": "Ideal observer", "color": "0.45", "linestyle": ":"},
    "network": {"label": "Network", "color": "#0072B2"},
    "theory": {"label": "Theory", "color": "black", "linewidth": 2.2},
    "exact gradient": {"label": "Network, exact gradient", "color": "#56B4E9"},
    "samples": {
        "label": "Network, samples",
        "color": "#D55E00",
        "linestyle": "--",
        "linewidth": 0.8,
    },
    "input_gain": {"label": "$a_i$", "color": "black"},
    "output_gain": {"label": "$a_o$", "color": "#E69F00", "linestyle": "--"},
    "ode": {"label": "Fitted ODE", "color": "black"},
    "truth": {"label": "Generating learner", "color": "#E69F00", "linestyle": "--"},
    "early": {"label": "Early", "color": "#E69F00"},
    "late": {"label": "Late", "color": "black"},
}


def lines(axes: Axes, rows: pd.DataFrame) -> None:
    """One line per series, in that series' style."""
    for series, own in rows.groupby("series", sort=False):
        axes.plot(own["x"], own["value"], **_LINES[series])


def course_with_sessions(axes: Axes, rows: pd.DataFrame) -> None:
    """One participant's curves over trials, behind which each session's estimate is a dot."""
    sessions = rows[rows["series"] == "sessions"].dropna(subset="value")
    if len(sessions):
        axes.plot(
            sessions["x"], sessions["value"], ".", color="#0072B2", markersize=2.5, label="Sessions"
        )
    lines(axes, rows[rows["series"] != "sessions"])
    # Wide intervals would otherwise set the scale.
    limits = axes.get_ylim()
    axes.vlines(
        sessions["x"],
        sessions["low"],
        sessions["high"],
        "#0072B2",
        linewidth=0.4,
        alpha=0.35,
        zorder=1,
    )
    axes.set_ylim(limits)
    whole_ticks(axes, most=3)
    axes.set_title(rows["participant"].iloc[0], parse_math=False)


def course_over_trajectory(axes: Axes, rows: pd.DataFrame) -> None:
    """One participant's fitted curve, over the band of their model-free weight."""
    band(axes, rows[rows["series"] == "trajectory"], "x", "#0072B2", label="Trajectory")
    lines(axes, rows[rows["series"] != "trajectory"])
    whole_ticks(axes, most=3)
    axes.set_title(rows["participant"].iloc[0], parse_math=False)


def legend_of(axes: Axes) -> None:
    """One panel's legend, at the right of the whole figure."""
    axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")


def participant_grid(count: int, columns: int, prefix: str = "participant") -> list[list[str]]:
    """A mosaic with panels named `<prefix> 0`, `<prefix> 1`, ..."""
    names = [f"{prefix} {number}" for number in range(count)] + ["."] * (-count % columns)
    return [names[start : start + columns] for start in range(0, len(names), columns)]


def shown_participants(table: pd.DataFrame, footer: str = _DOTS) -> tuple[list[str], str]:
    """The participants that fit on a page, and a footer that says so."""
    everyone = list(table["participant"].dropna().unique())
    shown = everyone[:MOST_PARTICIPANTS]
    return shown, footer + f" The first {len(shown)} of {len(everyone)} participants." * (
        shown != everyone
    )
