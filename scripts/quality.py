"""Check the quality of the data."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.analysis.measures.quality import concerns, quality
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.recording import Origin
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    simulated = Dataset.load(snakemake.input.dataset).simulated
    trials, exclusions = map(read_table, (snakemake.input.trials, snakemake.input.exclusions))
    measured = quality(trials)
    write_csv(measured, snakemake.output.table, simulated=simulated)
    warnings = concerns(trials, measured, exclusions) + Origin.load(snakemake.input.origin).concerns
    found = pd.DataFrame({"warning": warnings}, dtype="str")
    write_csv(found, snakemake.output.concerns, simulated=simulated)
