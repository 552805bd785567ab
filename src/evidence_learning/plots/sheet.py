"""A figure, the table behind it, and the marks that every figure carries."""

import textwrap
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd
from IPython.display import Image
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evidence_learning.data.dataset import Dataset
from evidence_learning.plots.marks import band, bars
from evidence_learning.plots.style import PAGE_WIDTH, mark_simulated, plain, use_style
from evidence_learning.storage import read_csv

_MOST_BREAKS = 20


class Sheet:
    """Axes named by panel. A panel that the table leaves out gives its place to the others."""

    def __init__(
        self, table_path: str, dataset_path: str, mosaic: list[Any], height: float, **layout: Any
    ) -> None:
        self.table = read_csv(table_path)
        for column in {"low", "high", "note"} - set(self.table):
            self.table[column] = float("nan")
        self._dataset_path = dataset_path
        labels = self.table.select_dtypes("str").drop_duplicates().to_csv()
        use_style(labels + (self.dataset.model_dump_json() if dataset_path else ""))
        absent = set(self.table["panel"][self.table["note"].notna()])
        if (kept := _without(mosaic, absent)) and kept != mosaic:
            height *= (len(kept) + 0.2) / (len(mosaic) + 0.2)
            mosaic, layout["width_ratios"] = kept, None
        self.figure = Figure((PAGE_WIDTH, height), rcParams["savefig.dpi"], layout="constrained")
        self.axes = self.figure.subplot_mosaic(mosaic, **layout)

    @cached_property
    def dataset(self) -> Dataset:
        """The data set that the figure is about."""
        return Dataset.load(self._dataset_path)

    @property
    def sample(self) -> str:
        """What a piece of evidence is called."""
        return "Click" if self.dataset.clicks else "Cue" if self.dataset.cues else "Sample"

    @property
    def cue_names(self) -> dict[int, str]:
        """Each cue's name by its position. Empty for samples."""
        return {n + 1: cue.name for n, cue in enumerate(self.dataset.cue_inputs)}

    @property
    def weights_mark(self) -> Callable:
        """How a trial's weights are drawn: samples joined by a line, and cues apart."""
        return bars if self.dataset.cues else band

    def label_positions(self, axes: Axes) -> None:
        """Label a horizontal axis of sample positions, or of cues."""
        names = self.cue_names
        if not names and self.dataset.samples == 1:
            axes.set_xticks([])
            return
        axes.set_xlabel("Cue" if names else f"{self.sample} position")
        if names:
            crowded = sum(map(len, names.values())) > 16
            slanted: dict[str, Any] = (
                {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
            )
            axes.set_xticks(list(names), map(plain, names.values()), **slanted)

    @property
    def unit(self) -> str:
        """The unit of a weight."""
        return f"log-odds per {'click' if self.dataset.clicks else 'unit'}"

    @property
    def weight(self) -> str:
        """The label of an axis of weights."""
        return f"Weight ({self.unit})"

    @property
    def ease(self) -> str:
        """What the absolute net evidence is called."""
        return "|ΔClick|" if self.dataset.clicks and self._summed else f"|{self.net}|"

    @property
    def net(self) -> str:
        """What a trial's net evidence is called."""
        return "Net evidence" if self._summed else "Task evidence, SD"

    @property
    def _summed(self) -> bool:
        return not (self.dataset.cues or self.dataset.may_be_cues)

    def rows(self, panel: str) -> pd.DataFrame:
        """The points of one panel."""
        return self.table[(self.table["panel"] == panel) & self.table["note"].isna()]

    def panels(self, *names: str) -> list[tuple[Axes, pd.DataFrame]]:
        """The axes and points of each named panel that applies to these data."""
        return [(self.axes[name], self.rows(name)) for name in names if len(self.rows(name))]

    def share_y(self, *names: str) -> None:
        """Give these panels one vertical range."""
        drawn = [axes for axes, _ in self.panels(*names)]
        limits = [limit for axes in drawn for limit in axes.get_ylim()]
        for axes in drawn:
            axes.set_ylim(min(limits), max(limits))

    def save(self, pdf_path: str, png_path: str, footer: str | None = None) -> Image:
        """Add panel letters and notices, and write both files. Returns the picture to show."""
        if self.table["note"].notna().all():
            self.figure.clear()
            self.figure.set_layout_engine(None)
            self.figure.set_figheight(0.8)
            reason = textwrap.fill(f"Left out. {self.table['note'].iloc[0]}", 120)
            self.figure.text(0.5, 0.45, reason, ha="center", va="center")
        else:
            self._mark_panels()
            self._mark_breaks()
        if self.table["simulated"].any():
            mark_simulated(self.figure)
        footer = self.footer() if footer is None else footer
        self.figure.supxlabel(footer, x=0.99, ha="right", size=6, color="0.35")
        # Laid out once for both files. Otherwise each would be laid out and drawn twice.
        if layout := self.figure.get_layout_engine():
            layout.execute(self.figure)
        self.figure.set_layout_engine(None)
        self.figure.savefig(pdf_path, metadata={"CreationDate": None})
        self.figure.savefig(png_path)
        return Image(filename=png_path)

    def _mark_panels(self) -> None:
        lettered = {
            name[0]: axes for name, axes in reversed(self.axes.items()) if _is_lettered(name)
        }
        for letter, axes in lettered.items():
            axes.annotate(
                letter,
                (0, 1),
                xytext=(-14, 7),
                xycoords="axes fraction",
                textcoords="offset points",
                size=10,
                weight="bold",
            )

    @cached_property
    def _breaks(self) -> dict[Axes, list[float]]:
        """Where most participants begin a session, on each axis of trials."""
        over_trials = [x for x in self.axes.values() if _is_over_trials(x)]
        if not (self._dataset_path and over_trials and self.marks_breaks):
            return {}
        return {axes: [trial - 0.5 for trial in self.dataset.common_breaks] for axes in over_trials}

    @property
    def marks_breaks(self) -> bool:
        """Whether there are breaks between sessions, and few enough to draw."""
        return 0 < len(self.dataset.common_breaks) <= _MOST_BREAKS

    def _mark_breaks(self) -> None:
        for axes, breaks in self._breaks.items():
            limits = axes.get_xlim()
            style: dict[str, Any] = {
                "colors": "0.55",
                "linestyles": ":",
                "linewidth": 0.6,
                "zorder": 0,
            }
            axes.vlines(breaks, 0, 1, transform=axes.get_xaxis_transform(), **style)
            axes.set_xlim(limits)

    def footer(self) -> str:
        """The default footer, which counts the participants and explains the bands."""
        count = len(self.dataset.participants)
        footer = f"{count} participant{'s' * (count != 1)}."
        footer += " Dotted: a new session." * bool(self._breaks)
        if self.table["low"].notna().any():
            return f"{footer} Bands and bars: 95% intervals across participants."
        return footer + " Too few for intervals." * self.table["participants"].notna().any().item()


def _without(mosaic: list[Any], absent: set[str]) -> list[Any]:
    """The layout of the other panels. A cell is a panel's name, or a layout of its own."""

    def kept(cell: Any) -> Any:
        return _without(cell, absent) if isinstance(cell, list) else cell not in absent and cell

    rows = [cells for row in mosaic if (cells := list(filter(None, map(kept, row))))]
    return rows if len(set(map(len, rows))) < 2 else [[[row]] for row in rows]


def _is_over_trials(axes: Axes) -> bool:
    """Axes that share a horizontal axis may have its label only once."""
    labels = [each.get_xlabel() for each in axes.get_shared_x_axes().get_siblings(axes)]
    return any(label.partition(" (")[0] == "Trial" for label in labels)


def _is_lettered(name: str) -> bool:
    return len(name.split()[0]) == 1
