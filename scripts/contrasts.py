"""Compare the groups and conditions of the design."""

from typing import TYPE_CHECKING

from evidence_learning.analysis.figure_tables.contrast_figure import contrast_figure
from evidence_learning.runtime.jobs import job
from evidence_learning.runtime.stored_study import StoredStudy
from evidence_learning.storage import write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    # The `verdicts` target depends on no list of models.
    study, output = StoredStudy(snakemake.input, {"models": []} | work.settings), snakemake.output
    contrasts, simulated = study.contrasts(), study.dataset.simulated
    write_csv(contrasts, output.contrasts, simulated=simulated)
    figure = contrast_figure(study.trials, study.dataset, contrasts)
    write_csv(figure, output.figure, simulated=simulated)
