"""Join the final fits of one model."""

from pathlib import Path
from typing import TYPE_CHECKING

from evidence_learning.data.dataset import Dataset
from evidence_learning.fitting.tables import FitTables, by_participant
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    dataset = Dataset.load(snakemake.input.dataset)
    folders = dict.fromkeys(Path(part).parent for part in snakemake.input.parts)
    tables = FitTables.join(map(FitTables.load, folders), dataset.participants)
    tables.save(Path(snakemake.output.fits).parent)
    write_csv(
        by_participant(tables.parameters),
        snakemake.output.participants,
        simulated=dataset.simulated,
    )
    write_csv(tables.parameters, snakemake.output.parameters_csv, simulated=dataset.simulated)
    write_csv(tables.population, snakemake.output.population_csv, simulated=dataset.simulated)
