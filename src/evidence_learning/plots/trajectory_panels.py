"""What is drawn of a participant's trajectory, on their printed page and in the summary alike."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from evidence_learning.data.dataset import Dataset
from evidence_learning.data.terms import side_terms
from evidence_learning.plots.style import POSITION_RAMP

_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
MOST_BANDS = len(_COLOURS)
"""More bands than this hide each other, so only a few are drawn."""
_FEW_BANDS = 4
_WINDOW_SHARE, _SHORTEST_WINDOW = 0.04, 50


def trajectory_panels(sizes: dict[str, float], dataset: Dataset) -> dict[str, dict[str, str]]:
    """Each panel's label, with the colour of each of its terms. `sizes` are their mean sizes."""
    bias, *history = side_terms(dataset)
    weights = _banded([name for name in dataset.evidence_names if name in sizes], sizes, dataset)
    in_order = not dataset.cues and len(weights) > 1
    ramp = [to_hex(x) for x in colormaps[POSITION_RAMP](np.linspace(0, 0.8, len(weights)))]
    panels = {
        f"Weight\n(log-odds per {'click' if dataset.clicks else 'unit'})": (
            dict(zip(weights, ramp, strict=True)) if in_order else _coloured(weights)
        ),
        "Side bias\n(log-odds)": _coloured([bias]),
        "History\n(log-odds)": _coloured([name for name in history if name in sizes]),
        "Regressors\n(log-odds per unit)": _coloured([x for x in dataset.regressors if x in sizes]),
    }
    return {label: colours for label, colours in panels.items() if colours}


def accuracy_window(trials: int) -> int:
    """The trials in the sliding window of one participant's accuracy."""
    return max(_SHORTEST_WINDOW, int(round(_WINDOW_SHARE * trials, -1)))


def _coloured(names: list[str]) -> dict[str, str]:
    return {name: _COLOURS[number % len(_COLOURS)] for number, name in enumerate(names)}


def _banded(weights: list[str], sizes: dict[str, float], dataset: Dataset) -> list[str]:
    """All of a few weights. Of many, evenly spaced samples or the cues that count for most."""
    if len(weights) <= MOST_BANDS:
        return weights
    if not dataset.cues:
        return [weights[round(i)] for i in np.linspace(0, len(weights) - 1, _FEW_BANDS)]
    sd = dict(zip(dataset.evidence_names, dataset.evidence_scale, strict=True))
    return sorted(weights, key=lambda name: -sizes[name] * sd[name])[:_FEW_BANDS]
