"""One self-contained page with a study's data, exclusions, fits and figures."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS
from evidence_learning.data.dataset import Dataset
from evidence_learning.locations import WORKFLOW
from evidence_learning.storage import read_csv

TEMPLATES = sorted(Path(__file__).parent.glob("*.jinja"))


def caption(figure: str) -> Path:
    """The file that holds a figure's caption."""
    return WORKFLOW / "workflow" / "report" / f"{figure}.rst"


def picture(path: str) -> dict[str, Any]:
    """A figure ready to embed. The table beside it says if it is simulated, or does not apply."""
    figure = Path(path)
    table = pd.read_csv(
        figure.with_suffix(".csv"), usecols=lambda x: x in ("simulated", "note"), low_memory=False
    )
    notes = table.get("note", pd.Series([None]))
    return {
        "png": b64encode(figure.read_bytes()).decode(),
        "name": figure.stem.replace("figure", "figure ").capitalize(),
        "caption": caption(figure.stem).read_text(encoding="utf-8"),
        "simulated": table["simulated"].any(),
        "left_out": notes.iloc[0] if notes.notna().all() else None,
    }


def verdicts_content(study: str, files: Any) -> dict[str, Any]:
    """What the top of every page shows, from a job's named inputs."""
    contrasts = None
    if files.get("contrasts"):
        table = read_csv(files.contrasts).fillna({"note": "", "held_equal": ""})
        contrasts = {"table": table, "figure": picture(files.contrast_figure)}
    return {
        "contrasts": contrasts,
        "study": study,
        "dataset": Dataset.load(files.dataset),
        "exclusions": pd.read_parquet(files.exclusions),
        "concerns": read_csv(files.concerns)["warning"],
        "claims": read_csv(files.claims).fillna({"note": "", "measure": ""}),
        "individual": read_csv(files.individual),
    }


def render_page(name: str, **content: Any) -> str:
    """The page `summary` or `verdicts`. All text is escaped, so labels and names stay text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = _number
    environment.filters["records"] = lambda table: table.to_dict("records")
    template = environment.get_template(f"{name}.html.jinja")
    return template.render(min_participants=MIN_PARTICIPANTS, **content)


def _number(value: float, form: str = ".4f") -> str:
    return "" if pd.isna(value) else format(value, form)
