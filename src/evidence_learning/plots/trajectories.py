"""A page for each participant: weights, bias and history over trials, above accuracy."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evidence_learning.analysis.measures.windows import spaced
from evidence_learning.data.columns import is_error, session_starts
from evidence_learning.data.dataset import Dataset
from evidence_learning.plots.marks import band, whole_ticks, zero_line
from evidence_learning.plots.style import PAGE_WIDTH, mark_simulated, short, use_style
from evidence_learning.plots.trajectory_panels import MOST_BANDS, accuracy_window, trajectory_panels

_PANEL_HEIGHT, _MARGIN = 1.15, 0.5
_LONGEST_LABEL = 22
# With 50 or more, the colour bar is a picture, for which an open PDF keeps 10 MB a page in memory.
_MAP_COLOURS = 41


@rc_context()  # the process may go on to other jobs
def draw_trajectories(
    table_path: str, trials: pd.DataFrame, dataset: Dataset, pdf_path: str, png_path: str
) -> None:
    """Write all the pages as one PDF, and the first as a PNG too."""
    use_style(dataset.model_dump_json())
    with PdfPages(pdf_path, metadata={"CreationDate": None}) as pages:
        for participant, own in trials.groupby("participant", sort=False):
            shown = own["trial"].to_numpy()[spaced(len(own))]
            rows = pd.read_parquet(
                Path(table_path),
                columns=["trial", "term", "weight", "low", "high"],
                filters=[("participant", "==", participant), ("trial", "in", shown)],
            )
            figure = participant_page(rows, own, dataset)
            if not pages.get_pagecount():
                figure.savefig(png_path)
            pages.savefig(figure)


def participant_page(rows: pd.DataFrame, own: pd.DataFrame, dataset: Dataset) -> Figure:
    """From one participant's rows of `trajectories.parquet`, and their trials."""
    terms = dict(list(rows.rename(columns={"weight": "value"}).groupby("term", sort=False)))
    weights = [name for name in dataset.evidence_names if name in terms]
    per_unit = f"log-odds per {'click' if dataset.clicks else 'unit'}"
    panels = trajectory_panels(
        {name: x["value"].abs().mean() for name, x in terms.items()}, dataset
    )
    has_map, has_accuracy = len(weights) > MOST_BANDS, bool(is_error(own).notna().any())
    figure, every_axes = _stacked_axes(len(panels) + has_map + has_accuracy)

    for axes, (label, colours) in zip(every_axes[has_map:], panels.items(), strict=False):
        _bands(axes, terms, colours)
        axes.set_ylabel(label)
    if has_map:
        _map(every_axes[0], {name: terms[name] for name in weights}, dataset, per_unit)
    footer = "Bands: 95% credible intervals for each trial."
    if has_accuracy:
        footer += f" Accuracy: mean of {_accuracy(every_axes[-1], own)} trials."
    breaks = own["trial"].to_numpy()[session_starts(own)[1:]] - 0.5
    for letter, axes in zip("abcdef", every_axes, strict=False):
        across = axes.get_xaxis_transform()
        axes.vlines(breaks, 0, 1, "0.6", linewidth=0.4, transform=across, zorder=0.5)
        axes.text(-0.155, 1.02, letter, size=10, weight="bold", transform=axes.transAxes)
        axes.set_xlim(0.5, len(own) + 0.5)
        whole_ticks(axes, most=8)
    every_axes[-1].set_xlabel("Trial")
    every_axes[0].set_title(f"Participant {own['participant'].iloc[0]}", y=1, parse_math=False)
    footer += " Vertical lines: breaks between sessions." * bool(len(breaks))
    figure.text(0.99, 0.005, footer, ha="right", va="bottom", size=6, color="0.35")
    if dataset.simulated:
        mark_simulated(figure)
    return figure


def _stacked_axes(count: int) -> tuple[Figure, list[Axes]]:
    """Fixed margins, as an automatic layout would take most of each page's time."""
    height = count * _PANEL_HEIGHT + 2 * _MARGIN
    figure = Figure((PAGE_WIDTH, height))
    margins = {"left": 0.12, "right": 0.8, "bottom": _MARGIN / height, "top": 1 - _MARGIN / height}
    every_axes = list(figure.subplots(count, sharex=True, gridspec_kw=margins))
    for axes in every_axes:
        axes.set_title("", y=1)
        axes.xaxis.set_label_coords(0.5, -0.22)
        axes.yaxis.set_label_coords(-0.085, 0.5)
    return figure, every_axes


def _bands(axes: Axes, terms: dict[str, pd.DataFrame], colours: dict[str, str]) -> None:
    for name, colour in colours.items():
        band(axes, terms[name], "trial", colour)
    labels = [short(name, _LONGEST_LABEL) for name in colours]
    axes.legend(axes.lines, labels, loc="center left", bbox_to_anchor=(1, 0.5))
    zero_line(axes)
    axes.yaxis.set_major_locator(MaxNLocator(4))


def _map(axes: Axes, terms: dict[str, pd.DataFrame], dataset: Dataset, per_unit: str) -> None:
    values = np.array([rows["value"] for rows in terms.values()])
    if dataset.cues:  # their units differ
        values, per_unit = values * dataset.evidence_scale[:, None], "log-odds per SD"
    extent = (0.5, next(iter(terms.values()))["trial"].max() + 0.5, len(terms) + 0.5, 0.5)
    colours = colormaps["RdBu_r"].resampled(_MAP_COLOURS)
    image = axes.imshow(
        values, colours, CenteredNorm(), aspect="auto", extent=extent, interpolation="none"
    )
    scale = axes.inset_axes((1.02, 0, 0.015, 1))
    axes.figure.colorbar(image, scale, label=f"Weight\n({per_unit})", ticks=MaxNLocator(4))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.set_ylabel("Cue, in the order given" if dataset.cues else "Sample")


def _accuracy(axes: Axes, own: pd.DataFrame) -> int:
    """Returns the length of the moving window."""
    window = accuracy_window(len(own))
    correct = (1 - is_error(own)).rolling(window, center=True, min_periods=window // 4).mean()
    shown = spaced(len(own))
    axes.plot(own["trial"].iloc[shown], correct.iloc[shown], color="black")
    axes.axhline(0.5, color="0.7", linewidth=0.5, zorder=0)
    axes.set(ylabel="Accuracy", ylim=(min(0.4, correct.min() - 0.03), 1.01))
    return window
