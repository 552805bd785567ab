"""Make the tables behind Figures 4 and 5."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.figure_tables.panels import NO_LEARNER, why_timeless
from evidence_learning.analysis.figure_tables.update_figures import account_figure, update_figure
from evidence_learning.analysis.measures.updates import Updates
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import model_of, read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    dataset = Dataset.load(snakemake.input.dataset)
    model, updates, by_group = "", None, None
    single = "It compares sample positions, and a trial has only one." * (dataset.samples == 1)
    timeless = why_timeless(dataset) or single
    absent = timeless or NO_LEARNER
    for path in [] if timeless else snakemake.input.weights:
        model, trials = model_of(path), read_table(snakemake.input.trials)
        updates = Updates.of(read_table(path), trials, dataset.timing.align)
        apart = read_table(snakemake.input.group_weights[0])
        by_group = Updates.of(apart, trials, dataset.timing.align, apart["group"])

    account, fit = account_figure(model, updates, absent)
    table = update_figure(model, updates, by_group, absent)
    write_csv(table, snakemake.output.updates, simulated=dataset.simulated)
    write_csv(account, snakemake.output.account, simulated=dataset.simulated)
    write_csv(fit, snakemake.output.fit, simulated=dataset.simulated)
