"""Say what the gains over regression come from."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.measures.below_chance import below_chance
from evidence_learning.analysis.measures.gains import gains
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    files, simulated = snakemake.input, Dataset.load(snakemake.input.dataset).simulated
    stretches = below_chance(read_table(files.trials))
    table = gains(read_table(files.scores), map(read_table, files.predictions), stretches)
    write_csv(table, snakemake.output.gains, simulated=simulated)
    write_csv(stretches, snakemake.output.stretches, simulated=simulated)
