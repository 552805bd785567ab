"""Fit a model with parameters that differ between the levels of each `within` factor."""

from typing import TYPE_CHECKING

from evidence_learning.fitting.by_level import level_parameters
from evidence_learning.runtime.fit_jobs import load_model
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    model = load_model(snakemake.wildcards.model, snakemake.input.dataset, work.settings)
    trials, selection = map(read_table, (snakemake.input.trials, snakemake.input.selection))
    table = level_parameters(model, trials, selection)
    table.to_parquet(snakemake.output.parameters, index=False)
    write_csv(table, snakemake.output.parameters_csv, simulated=model.dataset.simulated)
