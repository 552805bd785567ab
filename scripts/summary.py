"""Write the summary page."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.data.dataset import Dataset
from evidence_learning.report.summary import embedded, picture, render_page, verdicts_content
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import model_of, read_csv
from evidence_learning.theory.rows import FINDINGS

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    files = snakemake.input
    selections = zip(
        map(model_of, files.selection), map(pd.read_parquet, files.selection), strict=True
    )
    chosen = [table.assign(model=model) for model, table in selections if len(table)]
    theory = None
    if files.get("theory_tables"):
        theory_rows = pd.concat(map(read_csv, files.theory_tables))
        theory = {
            "dataset": Dataset.load(files.theory_dataset),
            "overall": read_csv(files.theory_overall).fillna({"note": ""}),
            "fits": read_csv(files.theory_fits),
            "parameters": read_csv(files.theory_parameters),
            "findings": theory_rows[theory_rows["panel"] == FINDINGS],
            "figures": list(map(picture, files.theory_figures)),
        }
    page = render_page(
        "summary",
        **verdicts_content(Path(snakemake.output.page).parent.name, files),
        figures=list(map(picture, files.figures)),
        trajectories=embedded(files.trajectories),
        theory=theory,
        left_out=snakemake.params.left_out,
        quality=read_csv(files.quality),
        gains=read_csv(files.gains),
        stretches=read_csv(files.stretches),
        history=read_csv(files.history),
        comparison=read_csv(files.comparison).fillna({"note": ""}),
        scores=pd.read_parquet(files.scores),
        fits=pd.concat(map(pd.read_parquet, files.fits)),
        selection=pd.concat(chosen) if chosen else pd.DataFrame(),
        windows=pd.read_parquet(files.windows),
    )
    Path(snakemake.output.page).write_text(page, encoding="utf-8")
