"""Refit a learner to separate groups of participants."""

from typing import TYPE_CHECKING

from evidence_learning.fitting.groups import group_weights
from evidence_learning.runtime.fit_jobs import job_device, load_model
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, save_fitted

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    model = load_model(snakemake.wildcards.model, snakemake.input.dataset, work.settings)
    trials, selection = map(read_table, (snakemake.input.trials, snakemake.input.selection))
    weights = group_weights(model, trials, selection, job_device(snakemake, work))
    save_fitted(weights, snakemake.output.weights)
