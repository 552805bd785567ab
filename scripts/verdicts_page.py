"""Write the page and the methods paragraph of the verdicts that need no model."""

from pathlib import Path
from typing import TYPE_CHECKING

from evidence_learning.data.settings import CleaningSettings
from evidence_learning.report.methods import methods
from evidence_learning.report.results import Results
from evidence_learning.report.summary import render_page
from evidence_learning.runtime.jobs import job
from evidence_learning.runtime.provenance.record import Provenance

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    results, page = Results(snakemake.input), Path(snakemake.output.page)
    folder = page.parent.parent
    text = render_page("verdicts", folder.name, results, paper_first=snakemake.params.paper_first)
    page.write_text(text, encoding="utf-8")
    software = Provenance.load(folder).software_behind(snakemake.input)
    text = methods(results, CleaningSettings(**work.settings["cleaning"]), software)
    Path(snakemake.output.methods).write_text(text, encoding="utf-8")
