"""Run the model-free analyses on each model's simulated choices."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.figure_tables.checks import predictive_checks
from evidence_learning.analysis.measures.history import HistoryEffects, simulated_choices
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import model_of, read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    dataset, trials = Dataset.load(snakemake.input.dataset), read_table(snakemake.input.trials)
    simulated = {
        model_of(path): simulated_choices(trials, read_table(path))
        for path in snakemake.input.simulations
    }
    history = HistoryEffects.measure(trials, simulated, dataset)
    table = predictive_checks(
        trials, simulated, history, dataset, AnalysisSettings(**work.settings["analysis"])
    )
    write_csv(table, snakemake.output.table, simulated=dataset.simulated)
    write_csv(history.table(), snakemake.output.history, simulated=dataset.simulated)
