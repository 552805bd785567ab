"""Write the summary page and the methods paragraph."""

from pathlib import Path
from typing import TYPE_CHECKING

from evidence_learning.data.settings import CleaningSettings
from evidence_learning.report.methods import methods
from evidence_learning.report.participants import participant_cards
from evidence_learning.report.results import Results
from evidence_learning.report.summary import render_page
from evidence_learning.runtime.jobs import job
from evidence_learning.runtime.provenance.record import Provenance

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    results, page = Results(snakemake.input), Path(snakemake.output.page)
    text = render_page(
        "summary",
        page.parent.name,
        results,
        paper_first=snakemake.params.paper_first,
        participants=participant_cards(results),
        left_out=snakemake.params.left_out,
    )
    page.write_text(text, encoding="utf-8")
    software = Provenance.load(page.parent).software_behind(snakemake.input)
    text = methods(results, CleaningSettings(**work.settings["cleaning"]), software)
    Path(snakemake.output.methods).write_text(text, encoding="utf-8")
