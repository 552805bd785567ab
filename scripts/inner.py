"""Score one job's share of the inner fits."""

from typing import TYPE_CHECKING

from evidence_learning.fitting.inner import inner_scores
from evidence_learning.runtime.fit_jobs import load_job
from evidence_learning.runtime.jobs import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    model, sequences, fits = load_job(snakemake, work, "inner")
    inner_scores(model, sequences, fits).to_parquet(snakemake.output.scores)
