"""Compare the learning curves, and make the tables behind the fitted ODE's figures."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.analysis.measures.comparison import comparison, participant_scores
from evidence_learning.fitting.selection import ALL_TRIALS
from evidence_learning.models.builtin.ode import LearningOde
from evidence_learning.runtime.fit_jobs import load_model
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import read_table, write_csv
from evidence_learning.theory.fitted import FittedOde
from evidence_learning.theory.identification import identified_parameters

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    files, output = snakemake.input, snakemake.output
    model = load_model("ode", files.dataset, work.settings)
    assert isinstance(model, LearningOde)
    fits = pd.concat(map(read_table, files.fits), ignore_index=True)
    scores = participant_scores(map(read_table, files.predictions), fits)
    parameters = read_table(files.parameters, filters=[("fold", "==", ALL_TRIALS)])
    fitted = FittedOde(model, read_table(files.trials), parameters)

    for table, path in (
        (scores.stack().rename("nll").reset_index(), output.comparison),
        (comparison(scores, fits), output.overall),
        (fits, output.fits),
        (identified_parameters(parameters, model.dataset), output.parameters),
        (fitted.sensitivity_table(), output.sensitivity),
        (fitted.model_free_table(), output.model_free),
        (fitted.integration_table(), output.integration),
        (fitted.signature_table(), output.signature),
    ):
        write_csv(table, path, simulated=model.dataset.simulated)
