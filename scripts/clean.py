"""Choose the trials to keep and to score, and describe the result."""

from typing import TYPE_CHECKING

from evidence_learning.data.design import Design
from evidence_learning.data.prepared import prepare
from evidence_learning.data.recording import Recording
from evidence_learning.data.settings import CleaningSettings, FoldSettings, Timing
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    trials, exclusions, dataset = prepare(
        Recording.load(snakemake.input.trials, snakemake.input.origin),
        CleaningSettings(**work.settings["cleaning"]),
        Timing(**work.settings["timing"]),
        FoldSettings(**work.settings["cross_validation"]),
        Design(**work.settings["design"]),
    )
    dataset.save(snakemake.output.dataset)
    trials.to_parquet(snakemake.output.trials, row_group_size=50_000)
    exclusions.to_parquet(snakemake.output.exclusions)
    write_csv(exclusions, snakemake.output.exclusions_csv, simulated=dataset.simulated)
