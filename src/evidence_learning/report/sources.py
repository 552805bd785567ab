"""The files that the summary pages are written from, besides code."""

from pathlib import Path

from evidence_learning.locations import WORKFLOW

TEMPLATES = sorted(Path(__file__).parent.glob("*.jinja"))


def caption(figure: str) -> Path:
    """The file that holds a figure's caption."""
    return WORKFLOW / "workflow" / "report" / f"{figure}.rst"
