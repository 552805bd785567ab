"""One look for all figures."""

from typing import Any

from matplotlib import colormaps, rcParams
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from evidence_learning.plots.fonts import font_settings

PAGE_WIDTH = 7.2
"""Inches across a two-column journal page."""

TRIAL_RAMP = "viridis"
POSITION_RAMP = "plasma"

# From the colour-blind-safe palettes of Okabe and Ito, and of Tol.
_MODELS = {
    "regression": ("Regression", "#D55E00"),
    "lr": ("LR", "#D55E00"),
    "dn": ("DN", "#E69F00"),
    "ddm": ("DDM", "#CC79A7"),
    "gated": ("Gated", "#009E73"),
    "integrator": ("Integrator", "#999933"),
    "lr_history": ("LR + history", "#8C510A"),
    "n_gbml_blind": ("N-GBML, blind", "#44AA99"),
    "drift": ("Drift", "#882255"),
    "drift_learner": ("Drift + learner", "#332288"),
    "d_gbml": ("D-GBML", "#56B4E9"),
    "n_gbml": ("N-GBML", "#0072B2"),
}
_LEVELS = [
    *("#4477AA", "#EE6677", "#228833", "#CCBB44", "#66CCEE", "#AA3377"),
    *("#777777", "#332288", "#EE7733", "#44AA99", "#8C510A", "#000000"),
]


def model_label(model: str) -> str:
    """A model's name in figures."""
    return _MODELS.get(model, (model,))[0]


def model_colour(model: str) -> str:
    """A model's colour in every figure."""
    return _MODELS.get(model, (model, "#555555"))[1]


def level_colour(number: int) -> str:
    """The colour of a factor's level, or of a cue, by its place among them."""
    return _LEVELS[number % len(_LEVELS)]


def plain(text: object) -> str:
    """A user's label, which matplotlib must not read as mathematics."""
    return str(text).replace("$", r"\$")


def short(text: str, most: int = 14) -> str:
    """A user's label, cut to a length that leaves room for the data."""
    return plain(text if len(text) <= most else text[: most - 1] + "…")


def difficulty_colour(level: float, easiest: float) -> str:
    """Dark for the hardest level (0) to light for the easiest."""
    return to_hex(colormaps["YlGnBu"](1 - 0.62 * level / max(easiest, 1)))


def mark_simulated(figure: Figure) -> None:
    """The notice at the top of every figure of simulated data."""
    figure.suptitle("SIMULATED DATA: not evidence about people or animals", color="#B00020", size=8)


def use_style(labels: str = "") -> None:
    """Set sizes for print, and the fonts for these labels of the user's."""
    settings: dict[Any, Any] = {
        **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 7.5),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 6.5),
        **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
        **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
        "xtick.minor.size": 1.2,
        "xtick.minor.width": 0.4,
        "legend.title_fontsize": 6.5,
        "legend.frameon": False,
        "lines.linewidth": 1.1,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "patch.linewidth": 0.8,
        "lines.markersize": 4.8,
        "lines.solid_capstyle": "round",
        "axes.axisbelow": True,
        "axes.titley": 1,  # to search for a place above the ticks is slow
        **font_settings(labels),
        "savefig.dpi": 220,
    }
    rcParams.update(settings)
