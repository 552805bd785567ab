"""Compare the models on their held-out predictions."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.analysis.measures.comparison import comparison, pairwise, participant_scores
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import join_parquet, read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    simulated = Dataset.load(snakemake.input.dataset).simulated
    fits = pd.concat(map(read_table, snakemake.input.fits), ignore_index=True)
    scores = participant_scores(map(read_table, snakemake.input.predictions), fits)

    join_parquet(snakemake.input.predictions, snakemake.output.predictions)
    scores.to_parquet(snakemake.output.scores)
    write_csv(comparison(scores, fits), snakemake.output.comparison, simulated=simulated)
    write_csv(pairwise(scores), snakemake.output.pairwise, simulated=simulated)
    write_csv(scores.reset_index(), snakemake.output.scores_csv, simulated=simulated)
    write_csv(fits, snakemake.output.fits_csv, simulated=simulated)
