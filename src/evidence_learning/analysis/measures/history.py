"""Dependence between trials: in the data, and in choices simulated from fitted models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.analysis.measures.firth import firth_regression, trial_influence
from evidence_learning.analysis.measures.statistics import (
    Estimate,
    group_mean,
    shared_trial_variance,
)
from evidence_learning.analysis.measures.windows import by_participant
from evidence_learning.data.columns import session_starts
from evidence_learning.data.dataset import Dataset

OBSERVED = "observed"
TERMS = ["previous correct side", "previous choice", "previous correct side x similarity"]
"""The last is the trace of a gradient step: a pull toward the last answer, on similar evidence."""


@dataclass(frozen=True)
class HistoryEffects:
    """Log-odds per unit of each term, beyond the current evidence, regressors and a side bias."""

    effects: dict[str, pd.DataFrame]
    """[participant, term], under `OBSERVED` and under each model's name."""
    influence: NDArray
    """[participant, trial, term]: each trial's share in the error of an observed effect."""
    runs: int
    """Simulated runs behind each model's effects."""

    @classmethod
    def measure(cls, trials: pd.DataFrame, simulated: dict[str, NDArray], dataset: Dataset) -> Self:
        """Run one regression on the real choices, and on each model's, which are [run, trial]."""
        sources = {OBSERVED: trials["choice"].to_numpy()[None], **simulated}
        found: dict[str, dict[str, NDArray]] = {name: {} for name in sources}
        influence = np.zeros((len(trials), len(TERMS)))
        for participant, rows in trials.groupby("participant", sort=False).indices.items():
            regress = _regression(trials.iloc[rows], dataset)
            for name, choices in sources.items():
                design, counted, coefficients = regress(choices[:, rows])
                found[name][participant] = coefficients.mean(0)[-len(TERMS) :]
                if name == OBSERVED:
                    influence[rows] = trial_influence(design, counted, coefficients)[
                        0, :, -len(TERMS) :
                    ]
        runs = max(map(len, sources.values()))
        effects = {name: pd.DataFrame(rows, TERMS).T for name, rows in found.items()}
        return cls(effects, np.nan_to_num(by_participant(trials, influence)), runs)

    def estimate(self, source: str) -> Estimate:
        """The group's effects in the data or in one model."""
        shared = [shared_trial_variance(each) for each in np.moveaxis(self.influence, 2, 0)]
        return group_mean(self.effects[source]).widened(np.multiply(shared, source == OBSERVED))

    def table(self) -> pd.DataFrame:
        """The group's effects, by source and term."""
        return pd.concat(
            pd.DataFrame({"source": source, "term": TERMS, **self.estimate(source).columns()})
            for source in self.effects
        )


def simulated_choices(trials: pd.DataFrame, simulations: pd.DataFrame) -> NDArray:
    """A model's simulations as [run, trial], in the order of `trials`; NaN where its fit failed."""
    joined = trials[["participant", "trial"]].merge(simulations, "left", ["participant", "trial"])
    return joined.filter(regex=r"^run\d+$").to_numpy(np.float32).T


def _regression(own: pd.DataFrame, dataset: Dataset) -> Callable[[NDArray], tuple[NDArray, ...]]:
    """From one participant's choices [run, trial] to `firth_regression`'s inputs and result."""
    evidence = np.nan_to_num(dataset.scaled_evidence(own))
    follows = ~np.isin(np.arange(len(own)), session_starts(own))
    scored = own["scored"].to_numpy()

    def previous(side: NDArray) -> NDArray:
        return np.roll(np.nan_to_num(2 * side - 1), 1, axis=-1) * follows

    answer = previous(own["target"].to_numpy())
    similarity = (evidence * np.roll(evidence, 1, axis=0)).sum(1) / dataset.samples**0.5
    inputs = [evidence, dataset.regressor_matrix(own), np.ones(len(own))]
    fixed = np.column_stack([*inputs, answer, answer, answer * similarity])

    def regress(choices: NDArray) -> tuple[NDArray, ...]:
        design = np.repeat(fixed[None], len(choices), axis=0)
        design[..., -2] = previous(choices)
        counted = np.where(scored, choices, np.nan)
        coefficients, converged = firth_regression(design, counted)
        usable = converged.all() and not np.isnan(counted).all()
        return design, counted, np.where(usable, coefficients, np.nan)

    return regress
