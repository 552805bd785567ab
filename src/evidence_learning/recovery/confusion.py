"""Simulating from each model, and fitting them all back."""

import numpy as np
import pandas as pd

from evidence_learning.analysis.measures.comparison import participant_scores
from evidence_learning.config import Config
from evidence_learning.recovery.studies import study_of
from evidence_learning.simulation.kinds import KINDS
from evidence_learning.simulation.settings import CohortSettings

_RECOVERS_ABOVE = 0.7


def fit_back(
    generator: str, rivals: list[str], size: CohortSettings, config: Config
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row of the confusion matrix, and how well the generator's parameters come back.

    Its true parameters are those of its fit to a cohort of learners with a history bias. That fit
    is not pooled, as that would leave the participants few differences to recover.
    """
    table = KINDS["learners_with_history"].simulate(np.random.default_rng([config.seed]), size)
    alone = {generator: (config.model_settings.get(generator) or {}) | {"pooling": False}}
    separate = config.model_copy(update={"model_settings": config.model_settings | alone})
    truth = study_of(table, separate).fits.all_trials(generator)
    fits = study_of(table.assign(choice=truth.simulations["run1"].to_numpy()), config).fits
    found = fits.all_trials(generator)

    both = truth.parameters.merge(
        found.parameters, on=["participant", "parameter", "element"], suffixes=("_true", "")
    )
    both = both[both["participant"] != ""]
    # Centring each element leaves the differences between participants, which is what is used.
    columns = ["value_true", "value"]
    both[columns] -= both.groupby(["parameter", "element"])[columns].transform("mean")
    recovery = both.groupby("parameter", sort=False).apply(_correlation).rename("r").reset_index()
    if len(found.weights):
        courses = [x.weights.drop(columns=["participant", "trial"]).stack() for x in (truth, found)]
        recovery.loc[len(recovery)] = [
            "weights on each trial",
            _correlation(pd.concat(courses, axis=1, keys=columns)),
        ]
    recovery.insert(0, "model", generator)
    recovery["recovers"] = recovery["r"] >= _RECOVERS_ABOVE
    if not rivals:
        return pd.DataFrame(), recovery

    held_out = [fits.held_out(name) for name in rivals]
    scores = participant_scores(
        [x.predictions for x in held_out], pd.concat(x.fits for x in held_out)
    )
    confusion = {
        "generator": generator,
        "fitted": rivals,
        "nll": scores.mean().to_numpy(),
        "best_for_cohort": scores.columns == scores.mean().idxmin(),
        "best_for_share": [(scores.idxmin(axis=1) == name).mean() for name in rivals],
    }
    return pd.DataFrame(confusion), recovery


def _correlation(pairs: pd.DataFrame) -> float:
    pairs = pairs[["value_true", "value"]].dropna()
    return float(pairs.corr().iloc[0, 1])
