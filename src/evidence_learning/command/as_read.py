"""Views of the trials in which a wrong mapping of the columns shows, and warnings of one."""

import numpy as np
import pandas as pd

from evidence_learning.command.proposal.association import FEWEST_TRIALS, LIKELY, association
from evidence_learning.command.proposal.sides import runs_against
from evidence_learning.data.columns import (
    TIE,
    evidence_columns,
    evidence_matrix,
    is_error,
    net_evidence,
    trial_net,
)
from evidence_learning.data.dataset import Dataset

_SIDES = {0: "left", 1: "right", TIE: "tie"}
_TRIALS_SHOWN = 5
_SAMPLES_SHOWN = 6
_CUES_SHOWN = 12
_PARTICIPANTS_NAMED = 12


def first_trials(trials: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The start of the trial table, with sides as words, to hold against the file."""
    top, samples = trials.head(_TRIALS_SHOWN), evidence_columns(trials)
    shown = top.filter(["participant", "session", "trial", *samples[:_SAMPLES_SHOWN]])
    if len(samples) > _SAMPLES_SHOWN:
        shown = shown.assign(**{"...": "", "sum": net_evidence(evidence_matrix(top))})
    sides = {role: top[role].map(_SIDES).fillna("none") for role in ("choice", "target")}
    shown = shown.assign(**sides).join(top.filter(["rt", "duration"]))
    return shown.rename(columns=dict(zip(samples, names, strict=True)))


def choices_by_evidence(trials: pd.DataFrame) -> pd.DataFrame:
    """The psychometric function, from the strongest evidence for left to that for right."""
    return _by_level(trials, trial_net(trials), most=12).rename(columns={"level": "evidence"})


def choices_by_cue(trials: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The share of right choices at each level of each cue, under the file's name for it."""
    columns = evidence_columns(trials)
    tables = {
        label: _by_level(trials, trials[column], most=4).drop(columns="accuracy")
        for label, column in zip(names[:_CUES_SHOWN], columns, strict=False)
    }
    return pd.concat(tables, names=["cue"]).reset_index("cue")


def _by_level(trials: pd.DataFrame, values: pd.Series, most: int) -> pd.DataFrame:
    """A row for each value, or if there are more than `most` for ranges on each side of 0."""
    # Sums that differ only by rounding error are one level.
    level = (values / (values.abs().max() or 1)).round(9)
    if level.nunique() > most:
        rank = level.abs().where(level != 0).rank(pct=True)
        level = np.sign(level) * np.ceil(rank.fillna(0) * max(2, most // 3))
    table = pd.DataFrame({"value": values, "right": trials["choice"], "error": is_error(trials)})
    own = table.groupby(level)
    low, high = (own["value"].agg(end).map("{:.3g}".format) for end in ("min", "max"))
    columns = {
        "level": low.where(low == high, low + " to " + high),
        "responses": own["right"].count(),
        "chose_right": own["right"].mean(),
        "accuracy": 1 - own["error"].mean(),
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def mapping_doubts(trials: pd.DataFrame, measured: pd.DataFrame, dataset: Dataset) -> list[str]:
    """What suggests that a column has the wrong role. `measured` is `quality`."""
    evidence, choice = evidence_matrix(trials), trials["choice"].to_numpy()
    net, found = trial_net(trials).to_numpy(), []
    by_sum = association(net, choice).p < LIKELY
    # A participant whose coding is reversed has a warning of their own.
    if not measured["choices_reversed"].any():
        if not (by_sum or association(evidence, choice).p < LIKELY):
            found.append(
                "The evidence does not predict the choices. Check data.columns.evidence and "
                "choice. A strength without a sign needs data.columns.side, and a response that "
                "is coded as correct or wrong belongs in data.columns.correct."
            )
        elif by_sum and runs_against(net, choice):
            found.append(
                "The evidence predicts the choices in reverse. Check data.codes.choice and "
                "data.positive."
            )
    perfect = measured[(measured["accuracy"] == 1) & (measured["responses"] >= FEWEST_TRIALS)]
    if len(perfect):
        who = ", ".join(perfect["participant"].head(_PARTICIPANTS_NAMED))
        found.append(
            f"Every choice is correct for {'everyone' if len(perfect) == len(measured) else who}. "
            "Check that data.columns.choice names the response and not the answer key, and that "
            "the file still has its errors."
        )
    if dataset.may_be_cues:
        found.append(
            "The correct side weighs the columns of evidence unequally, so nothing is said about "
            "time within a trial. Set design.evidence to cues or samples."
        )
    return found
