"""Give a verdict on each claim."""

from typing import TYPE_CHECKING

from evidence_learning.runtime.jobs import job
from evidence_learning.runtime.stored_study import StoredStudy
from evidence_learning.storage import write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    # The `verdicts` target depends on no list of models.
    study, output = StoredStudy(snakemake.input, {"models": []} | work.settings), snakemake.output
    for table, path in (
        (study.verdicts(), output.claims),
        (study.participant_verdicts(), output.individual),
        (study.claims.measures(), output.measures),
        (study.claims.measures_by_participant(), output.individual_measures),
    ):
        write_csv(table, path, simulated=study.dataset.simulated)
