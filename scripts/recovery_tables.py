"""Join the recovery jobs' results."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.recovery.calibration import pass_rates
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    files = snakemake.input
    cohorts, confusion, parameters = (
        pd.concat(map(pd.read_parquet, paths))
        for paths in (files.cohorts, files.confusion, files.parameters)
    )
    rates = pass_rates(cohorts)
    panels = {
        "a": rates[~rates["claim_is_true"]],
        "b": rates[rates["kind"] == "learners"],
        "c": confusion,
        "d": parameters,
    }
    figure = pd.concat(table.assign(panel=panel) for panel, table in panels.items())
    for table, path in (
        (rates, snakemake.output.rates),
        (cohorts, snakemake.output.cohorts),
        (confusion, snakemake.output.confusion),
        (parameters, snakemake.output.parameters),
        (figure, snakemake.output.figure),
    ):
        write_csv(table, path, simulated=True)
