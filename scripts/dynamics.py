"""Make the tables of the scalar mode's dynamics and of its sweeps."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, write_csv
from evidence_learning.theory.dynamics import dynamics_table
from evidence_learning.theory.settings import ModeSettings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    mode = ModeSettings(**work.settings["theory.mode"])
    write_csv(dynamics_table(mode), snakemake.output.dynamics, simulated=True)
    sweeps = pd.concat(map(read_table, snakemake.input.sweeps))
    write_csv(sweeps, snakemake.output.sweeps, simulated=True)
