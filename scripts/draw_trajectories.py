"""Draw a page of weights over trials for each participant."""

from typing import TYPE_CHECKING

from evidence_learning.data.dataset import Dataset
from evidence_learning.plots.trajectories import draw_trajectories
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    files, output = snakemake.input, snakemake.output
    trials, dataset = read_table(files.trials), Dataset.load(files.dataset)
    draw_trajectories(files.table, trials, dataset, output.pdf, output.png)
