"""The diagrams of the task and of the learners."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from evidence_learning.data.dataset import Dataset
from evidence_learning.plots.style import model_colour

Point = tuple[float, float]


def task_diagram(axes: Axes, first_trial: pd.DataFrame, dataset: Dataset) -> None:
    """The course of a trial, around the evidence of the data's first trial."""
    _canvas(axes)
    if dataset.cues:
        cues = [dataset.cue_inputs[n - 1] for n in first_trial["position"].astype(int)]
        centred = first_trial["value"] - [cue.mean for cue in cues]
        first_trial = first_trial.assign(value=centred / [cue.sd for cue in cues])
    heights = first_trial["value"] / (first_trial["value"].abs().max() or 1)
    places = np.linspace(0.2, 0.96, len(heights) + 2)[1:-1]
    colours = np.where(heights > 0, "0.6", "black").tolist()
    axes.vlines(
        places, 0.72, 0.72 + 0.13 * heights, colors=colours, linewidth=min(2, 40 / len(places))
    )
    if dataset.cues:
        axes.hlines(0.72, 0.2, 0.96, "0.3", linewidth=0.8)
    else:
        _arrow(axes, (0.18, 0.72), (1.0, 0.72))
    above, below = ("High", "Low") if dataset.cues else ("Right", "Left")
    axes.text(0.16, 0.79, above, ha="right", va="center", color="0.4")
    axes.text(0.16, 0.65, below, ha="right", va="center")
    kind = "click" if dataset.clicks else "cue" if dataset.cues else "sample"
    axes.text(
        0.58, 0.91, f"One trial: {len(heights)} {kind}{'s' * (len(heights) > 1)}", ha="center"
    )
    _arrow(axes, (0.58, 0.56), (0.58, 0.44))
    _box(axes, (0.58, 0.37), "Choice: left or right?")
    _arrow(axes, (0.58, 0.30), (0.58, 0.18))
    _box(axes, (0.58, 0.11), "Feedback: correct side")


def learner_diagram(axes: Axes) -> None:
    """How the two learners get their weights, and what each one updates."""
    _canvas(axes)
    direct, network = model_colour("d_gbml"), model_colour("n_gbml")
    _box(axes, (0.22, 0.86), "D-GBML\nupdates $w_t$\nitself", direct)
    _box(axes, (0.72, 0.86), "N-GBML\nupdates $W^{in}_t$ in\n$w_t$ = net($e^{(n)}$)", network)
    _box(axes, (0.47, 0.56), "Weights $w_t$")
    _box(axes, (0.47, 0.34), r"Choice $p_t = \sigma(w_t \cdot x_t + b)$")
    _box(axes, (0.47, 0.12), "Error $p_t - y_t$")
    _arrow(axes, (0.25, 0.73), (0.40, 0.62))
    _arrow(axes, (0.69, 0.73), (0.54, 0.62))
    _arrow(axes, (0.47, 0.50), (0.47, 0.40))
    _arrow(axes, (0.47, 0.28), (0.47, 0.18))
    for edge, side, colour in ((0.27, 0.08, direct), (0.67, 0.87, network)):
        _arrow(axes, (edge, 0.12), (side, 0.73), colour, "angle,angleA=0,angleB=90,rad=5")
    axes.text(0.47, 0.0, "one gradient step per trial", ha="center", size=6.5, color="0.35")


def _canvas(axes: Axes) -> None:
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()


def _box(axes: Axes, centre: Point, text: str, edge: str = "0.4") -> None:
    frame = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": edge}
    axes.text(*centre, text, ha="center", va="center", size=6.5, bbox=frame, in_layout=False)


def _arrow(axes: Axes, start: Point, end: Point, colour: str = "0.3", path: str = "arc3") -> None:
    style = {"arrowstyle": "-|>", "color": colour, "linewidth": 0.8, "connectionstyle": path}
    axes.annotate("", end, start, arrowprops=style | {"shrinkA": 0, "shrinkB": 0})
