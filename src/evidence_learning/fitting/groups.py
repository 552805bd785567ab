"""Refitting a learner to separate groups of participants.

Weights from one pooled fit move together, so their spread across participants understates their
uncertainty. Fits to disjoint groups are independent, and together cost one more fit.
"""

import pandas as pd
import torch

from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.final import final_fits
from evidence_learning.fitting.selection import ALL_TRIALS
from evidence_learning.models.interface import Model

GROUPS = 10


def group_weights(
    model: Model, trials: pd.DataFrame, selection: pd.DataFrame, device: torch.device | str = "cpu"
) -> pd.DataFrame:
    """Weights on every trial, with the `group` in whose fit the participant took part.

    A participant whose fit failed has no rows.
    """
    participants = model.dataset.participants
    tables = []
    for group in range(min(GROUPS, len(participants))):
        members = participants[group::GROUPS]
        own_trials = trials[trials["participant"].isin(members)]
        # The rest of the description stays the cohort's, so that all groups share one unit.
        size = {
            "participants": members,
            "carried": [],  # a column of the user's may be called `group` too
            "trials": len(own_trials),
            "most_trials": int(own_trials.groupby("participant").size().max()),
        }
        dataset = model.dataset.model_copy(update=size)
        own = type(model)(model.name, model.settings, dataset, model.seed + 1 + group)
        sequences = Sequences.from_trials(own_trials, dataset, device)
        weights = final_fits(own, sequences, selection, [ALL_TRIALS]).weights
        tables.append(weights.assign(group=group + 1))
    return pd.concat(tables, ignore_index=True)
