"""Solve the learning ODEs for each value of one setting."""

from typing import TYPE_CHECKING

from evidence_learning.runtime.jobs import job
from evidence_learning.theory.dynamics import sweep_table
from evidence_learning.theory.settings import ModeSettings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    mode = ModeSettings(**work.settings["theory.mode"])
    setting = snakemake.wildcards.setting
    sweep_table(mode, setting, work.settings["theory.sweeps"][setting]).to_parquet(
        snakemake.output.table
    )
