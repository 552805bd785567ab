"""Choose the trials to keep and to score, and describe the result."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.data.cleaning import clean
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.settings import CleaningSettings, FoldSettings, Timing
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    recorded = pd.read_parquet(snakemake.input.trials)
    folds = FoldSettings(**work.settings["cross_validation"])
    trials, exclusions = clean(recorded, CleaningSettings(**work.settings["cleaning"]), folds)
    dataset = Dataset.describe(
        trials, Timing(**work.settings["timing"]), folds, recorded.attrs["source"]
    )
    dataset.save(snakemake.output.dataset)
    trials.to_parquet(snakemake.output.trials, row_group_size=50_000)
    exclusions.to_parquet(snakemake.output.exclusions)
    write_csv(exclusions, snakemake.output.exclusions_csv, simulated=dataset.simulated)
