"""A drawn figure, ready to stand in a page."""

import re
from base64 import b64encode
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from evidence_learning.report.sources import caption


class Picture(NamedTuple):
    """`left_out` says why, if none of its panels applies."""

    name: str
    png: str
    caption: str
    simulated: bool
    left_out: str

    @classmethod
    def load(cls, path: str) -> Self:
        """The table beside the file says if it is simulated, and which panels it has."""
        figure, wanted = Path(path), ("panel", "simulated", "note")
        table = pd.read_csv(figure.with_suffix(".csv"), usecols=lambda x: x in wanted, dtype="str")
        table = table.reindex(columns=wanted)
        drawn, letter = table["note"].isna(), table["panel"].str.split(n=1).str[0]
        absent = set(letter[~drawn]) - set(letter[drawn])
        return cls(
            figure.stem.replace("figure", "figure ").replace("_", " ").capitalize(),
            b64encode(figure.read_bytes()).decode(),
            _caption_without(figure.stem, absent),
            bool((table["simulated"] == "True").any()),
            "" if drawn.any() else table["note"].iloc[0],
        )


def _caption_without(figure: str, absent: set[str]) -> str:
    """A line of a caption that opens with a panel's letter goes with that panel."""
    lines = caption(figure).read_text(encoding="utf-8").splitlines()
    return " ".join(x for x in lines if absent.isdisjoint(re.findall(r"^\((\w)\)", x)))
