"""Make the tables behind Figures 2 and 3."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.figure_tables.weight_figures import (
    comparison_figure,
    emergence_figure,
)
from evidence_learning.analysis.measures.kernels import Kernels
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import model_of, read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    dataset = Dataset.load(snakemake.input.dataset)
    regression = Kernels.from_regression(read_table(snakemake.input.windows))
    learner = None
    for path in snakemake.input.weights:
        weights, by_group = map(read_table, (path, snakemake.input.group_weights[0]))
        learner = Kernels.from_learner(model_of(path), weights, regression.window, by_group)
        del weights, by_group  # these are the largest tables of a study

    table = comparison_figure(read_table(snakemake.input.scores), regression, learner)
    write_csv(table, snakemake.output.comparison, simulated=dataset.simulated)
    table = emergence_figure(regression, learner, dataset)
    write_csv(table, snakemake.output.emergence, simulated=dataset.simulated)
