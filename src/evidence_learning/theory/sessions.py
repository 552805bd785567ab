"""Sensitivity and integration in each session, estimated without a model of learning."""

import pandas as pd
import torch
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.sequences import Sequences
from evidence_learning.data.dataset import Dataset
from evidence_learning.fitting.final import final_fits
from evidence_learning.fitting.selection import ALL_TRIALS
from evidence_learning.models.builtin.static import StaticPsychometric
from evidence_learning.models.interface import ModelSettings, Parameter, Values

_BLOCKS_WITHOUT_SESSIONS = 12
_FEWEST_TRIALS = 30


class _SessionFunction(StaticPsychometric):
    """One session cannot tell lapses from low sensitivity, so it takes the participant's rate."""

    lapses: Tensor

    def parameters(self, strength: float) -> dict[str, Parameter]:
        return {name: p for name, p in super().parameters(strength).items() if name != "lapse"}

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return super().logits(values | {"lapse": self.lapses[batch.rows]}, batch)


def session_estimates(trials: pd.DataFrame, dataset: Dataset, lapses: pd.Series) -> pd.DataFrame:
    """Rows of a parameter table for each session, with its `participant` and middle `trial`.

    Data without sessions are cut into blocks. Sessions with under 30 scored trials are skipped.
    """
    own = trials.groupby("participant")["trial"]
    block = (trials["trial"] - 1) // (own.transform("max") // _BLOCKS_WITHOUT_SESSIONS).clip(
        lower=50
    )
    session = trials.get("session", pd.Series("", trials.index))
    several = session.groupby(trials["participant"]).transform("nunique") > 1
    key = trials.groupby(["participant", session, block.mask(several, 0)], sort=False).ngroup()
    trials = trials.assign(key=key.astype("str")).iloc[key.argsort(kind="stable")]
    trials = trials[trials.groupby("key")["scored"].transform("sum") >= _FEWEST_TRIALS]
    sessions = trials.groupby("key", sort=False).agg(
        participant=("participant", "first"), trial=("trial", "mean")
    )
    if sessions.empty:
        return pd.DataFrame(
            columns=["participant", "trial", "parameter", "value", "low", "high", "data_share"]
        )

    model = _SessionFunction("sessions", ModelSettings(pooling=False), dataset, seed=0)
    model.lapses = torch.tensor(lapses[sessions["participant"]].to_numpy())
    sequences = Sequences.from_trials(trials.assign(participant=trials["key"]), dataset)
    tables = final_fits(model, sequences, pd.DataFrame(), [ALL_TRIALS])
    estimates = tables.parameters.merge(tables.fits[["participant", "converged"]], on="participant")
    estimates["data_share"] = estimates["data_share"].where(estimates["converged"], 0)
    return estimates.rename(columns={"participant": "key"}).join(sessions, on="key")
