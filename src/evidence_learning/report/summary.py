"""One self-contained page with a study's answers, figures, participants and fits."""

from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from evidence_learning.analysis.measures.comparison import distinct_fits
from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS
from evidence_learning.data.dataset import Dataset
from evidence_learning.report.answers import answers
from evidence_learning.report.other_scripts import with_any_script
from evidence_learning.report.pictures import Picture
from evidence_learning.report.results import Results
from evidence_learning.storage import read_csv
from evidence_learning.theory.rows import FINDINGS


def render_page(
    name: str, study: str, results: Results, *, paper_first: bool, **content: Any
) -> str:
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
    paths = [*results.files.get("figures", [])]
    paths += filter(None, map(results.files.get, ["contrast_figure", "rules_figure"]))
    page = environment.get_template(f"{name}.html.jinja").render(
        study=study,
        results=results,
        dataset=results.dataset,
        paper_first=paper_first,
        answers=answers(results),
        figures={Path(path).stem: Picture.load(path) for path in paths},
        theory=_theory(results) if results.has("theory_tables") else None,
        min_participants=MIN_PARTICIPANTS,
        **content,
    )
    return with_any_script(page)


def _theory(results: Results) -> dict[str, Any]:
    files = results.files
    rows = pd.concat(map(read_csv, files.theory_tables))
    return {
        "dataset": Dataset.load(files.theory_dataset),
        "overall": results["theory_overall"],
        "fits": distinct_fits(results["theory_fits"]),
        "parameters": results["theory_parameters"],
        "findings": rows[rows["panel"] == FINDINGS],
        "figures": list(map(Picture.load, files.theory_figures)),
    }


def _number(value: float, form: str = ".4f") -> str:
    return "" if pd.isna(value) else format(value, form)
