"""Write the page of the verdicts that need no model."""

from pathlib import Path
from typing import TYPE_CHECKING

from evidence_learning.report.summary import render_page, verdicts_content
from evidence_learning.runtime.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    page = Path(snakemake.output.page)
    content = verdicts_content(page.parent.parent.name, snakemake.input)
    page.write_text(render_page("verdicts", **content), encoding="utf-8")
