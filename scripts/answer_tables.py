"""Make the tables behind the figures of the summary's answers."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.figure_tables.answer_figures import (
    feedback_figure,
    improvement_figure,
    quality_figure,
    trajectory_trials,
    weights_figure,
)
from evidence_learning.analysis.measures.kernels import Kernels
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_csv, read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    files = snakemake.input
    trials, dataset = read_table(files.trials), Dataset.load(files.dataset)
    trajectories = read_table(
        files.trajectories,
        columns=["participant", "trial", "term", "weight"],
        filters=[("trial", "in", trajectory_trials(trials))],
    )
    regression = Kernels.from_regression(read_table(files.windows))
    tables = {
        "improvement": improvement_figure(trials, AnalysisSettings(**work.settings["analysis"])),
        "weights": weights_figure(trajectories, regression, dataset),
        "feedback": feedback_figure(
            *map(read_csv, (files.claims, files.measures, files.individual_measures))
        ),
        "data_quality": quality_figure(
            read_csv(files.quality), read_table(files.exclusions), read_csv(files.stretches)
        ),
    }
    for name, table in tables.items():
        write_csv(table, snakemake.output[name], simulated=dataset.simulated)
