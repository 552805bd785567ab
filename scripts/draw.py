"""Run one figure's notebook."""

from typing import TYPE_CHECKING

from evidence_learning.plots.execute import run_notebook
from evidence_learning.runtime.jobs import job
from evidence_learning.runtime.provenance.code import located

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    paths = {
        "table_path": snakemake.input.table,
        "dataset_path": next(iter(snakemake.input.dataset), ""),
        "pdf_path": snakemake.output.pdf,
        "png_path": snakemake.output.png,
    }
    run_notebook(
        str(located(snakemake.params.recipe["code"][-1])),
        snakemake.output.notebook,
        {name: str(path) for name, path in paths.items()},
    )
