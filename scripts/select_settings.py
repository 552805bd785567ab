"""Choose each fold's prior strength and stopping point from all the inner scores."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.fitting.selection import select
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    scores = [read_table(path) for path in snakemake.input.scores]
    select(pd.concat(scores) if scores else pd.DataFrame()).to_parquet(snakemake.output.selection)
