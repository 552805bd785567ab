"""`evidence-learning init`: a commented config to start from."""

import json
import re
import textwrap
from pathlib import Path
from typing import Any

import jinja2

from evidence_learning.command.guess import USUAL_NAMES, guess_layout
from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.files import data_files
from evidence_learning.data.readers.layout import Columns
from evidence_learning.data.readers.read import read_cells
from evidence_learning.errors import InputError


def init(file: str | None, output: Path) -> int:
    """Write a config, and never over an existing file."""
    if output.exists():
        raise InputError(f"{output} exists already. Edit it, or name another file with --output.")
    content: dict[str, Any] = {"study": "my-study", "path": file, "layout": {}, "doubts": []}
    if file:
        first, *others = data_files(file)
        cells = Cells(read_cells(first, USUAL_NAMES["choice"].split()), str(first))
        name = first.absolute().parent.name if others else first.stem
        content["study"] = "-".join(re.findall(r"\w+", name))[:60].strip("-") or "my-study"
        content["layout"], content["doubts"] = guess_layout(cells)
        content["found"] = ", ".join(filter(None, cells.frame.columns[:60]))
    with output.open("x", encoding="utf-8") as config:
        config.write(_render(content))
    print(f"Wrote {output}.", *content["doubts"], sep="\n")
    print(f"Look it over, and then run: evidence-learning check {output}")
    return 0


def _render(content: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""), trim_blocks=True, keep_trailing_newline=True
    )
    # JSON is YAML, and keeps any name as text.
    environment.filters["yaml"] = lambda value: json.dumps(value, ensure_ascii=False)
    environment.filters["comment"] = lambda text, indent=0: textwrap.indent(
        textwrap.fill(" ".join(text.split()), 96 - indent), " " * indent + "# "
    )
    roles = {name: field.description for name, field in Columns.model_fields.items()}
    return environment.get_template("config.yaml.jinja").render(roles=roles, **content)
