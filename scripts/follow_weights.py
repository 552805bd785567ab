"""Estimate each participant's weights on every trial."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.measures.trajectories import trajectories
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, write_parquet

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    dataset = Dataset.load(snakemake.input.dataset)
    parts = trajectories(read_table(snakemake.input.trials), dataset)
    write_parquet(parts, snakemake.output.table, simulated=dataset.simulated)
