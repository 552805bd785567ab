"""Test each claim, and say what the gains over regression come from."""

from typing import TYPE_CHECKING

import pandas as pd

from evidence_learning.analysis.claims.fragility import rests_on
from evidence_learning.analysis.claims.learning import RESIDUAL_MODELS
from evidence_learning.analysis.claims.study import Learner, study_claims
from evidence_learning.analysis.claims.verdicts import (
    claims_table,
    individual_table,
    measures_table,
)
from evidence_learning.analysis.measures.below_chance import below_chance
from evidence_learning.analysis.measures.gains import gains
from evidence_learning.analysis.measures.kernels import Kernels
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.jobs import job
from evidence_learning.storage import model_of, write_csv

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake) as work:
    files, seed = snakemake.input, work.settings["seed"]
    dataset = Dataset.load(files.dataset)
    trials, scores = map(pd.read_parquet, (files.trials, files.scores))

    def predicted_by(*models: str) -> pd.DataFrame:
        return pd.read_parquet(files.predictions, filters=[("model", "in", models)])

    predictions = predicted_by(*RESIDUAL_MODELS)
    regression = Kernels.from_regression(pd.read_parquet(files.windows))
    stretches = below_chance(trials)
    suspects = {"participants": list(stretches["participant"]), "groups": []}
    learner = None
    if files.weights:
        weights = pd.read_parquet(files.weights[0])
        learner = Learner(
            model_of(files.weights[0]), weights, pd.read_parquet(files.simulations[0])
        )
        suspects["groups"] = list(
            weights["group"][weights["participant"].isin(stretches["participant"])].unique()
        )

    claims = study_claims(trials, dataset, scores, predictions, regression, learner, seed)
    fragile = [rests_on(claim, suspects[claim.unit]) for claim in claims]
    for table, path in (
        (claims_table(claims).assign(rests_on_below_chance=fragile), snakemake.output.claims),
        (measures_table(claims), snakemake.output.measures),
        (individual_table(claims), snakemake.output.individual),
        (stretches, snakemake.output.stretches),
        (gains(scores, map(predicted_by, scores), stretches), snakemake.output.gains),
    ):
        write_csv(table, path, simulated=dataset.simulated)
