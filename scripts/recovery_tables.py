"""Join the recovery jobs' results."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.analysis.claims.feedback import ERROR_DRIVEN
from evidence_learning.recovery.calibration import pass_rates
from evidence_learning.recovery.plan import DEFAULT_COHORT
from evidence_learning.runtime.jobs import job
from evidence_learning.simulation.kinds import Truth
from evidence_learning.storage import read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    files = snakemake.input
    cohorts, confusion, parameters = (
        pd.concat(map(read_table, paths))
        for paths in (files.cohorts, files.confusion, files.parameters)
    )
    # Cohorts of one size can serve both as a kind and for the power curve.
    cohorts = cohorts.drop_duplicates(["kind", "participants", "trials", "cohort", "claim"])
    rates = pass_rates(cohorts.assign(trajectory_r=cohorts.get("trajectory_r")))
    plan = work.settings["recovery"]
    small = (rates["participants"] == plan["participants"]) & (rates["trials"] == plan["trials"])
    central = rates["claim"].isin(Truth._fields) & (rates["kind"] != DEFAULT_COHORT)
    power = (rates["kind"] == "learners") & (rates["claim"] == ERROR_DRIVEN)
    panels = {
        "a": rates[small & central],
        "b": rates[power],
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
