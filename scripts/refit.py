"""Make one job's share of the final fits."""

from pathlib import Path
from typing import TYPE_CHECKING

from evidence_learning.fitting.final import final_fits
from evidence_learning.fitting.plan import fold_names
from evidence_learning.runtime.fit_jobs import load_job
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    model, sequences, fits = load_job(snakemake, work, "refit")
    selection = read_table(snakemake.input.selection)
    folds = fold_names(model.dataset)[fits]
    tables = final_fits(model, sequences, selection, folds)
    del sequences  # saving takes a copy of the weights, which is as large
    tables.save(Path(snakemake.output.fits).parent)
