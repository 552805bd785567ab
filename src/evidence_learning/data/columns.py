"""Reading the evidence and the outcome off a trial table."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

TIE = 0.5
MARKS = ["simulated", "feedback_assumed", "feedback_withheld"]
"""Columns that say something of the whole table, and so stay with it when it is saved."""
TASK_EVIDENCE = "task_evidence"
"""The cleaned table's column of the cues as the task weighs them. Summed samples have none."""
RESERVED = {
    *("participant", "session", "trial", "recorded_trial", "choice", "target", "rt", "duration"),
    *("valid", "scored", "fold", TASK_EVIDENCE, *MARKS),
}
"""Names that a column of the user's cannot have in the trial table."""
_ROWS_AT_ONCE = 20_000  # the evidence of a whole large table would be copied three times


def evidence_columns(table: pd.DataFrame) -> list[str]:
    """The names `x1`, `x2`, ... that the table has, in sample order."""
    return list(_evidence_places(tuple(table.columns.tolist())))


@lru_cache
def _evidence_places(columns: tuple[str, ...]) -> dict[str, int]:
    """Each participant's table is asked in turn, and all have the same columns."""
    names = [name for name in columns if re.fullmatch(r"x\d+", name)]
    return {name: columns.index(name) for name in sorted(names, key=lambda name: int(name[1:]))}


def carried_columns(table: pd.DataFrame) -> list[str]:
    """The user's own columns, which travel with the trials."""
    standard = {*RESERVED, *evidence_columns(table)}
    return [name for name in table.columns if name not in standard]


def users_labels(table: pd.DataFrame) -> pd.DataFrame:
    """The user's own `recorded_trial` and `session`, where the table has them."""
    labels = table.filter(items=["recorded_trial", "session"])
    if "recorded_trial" in labels and (labels["recorded_trial"] % 1 == 0).all():
        return labels.astype({"recorded_trial": "int64"})  # a second reading makes it a float
    return labels


def weight_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The weights of a result table: `w1`, `w2`, ... for samples, and `w_<name>` for cues."""
    return table.filter(regex=r"(?s)^w(\d+|_.+)$")


def sample_names(samples: int, prefix: str = "x") -> list[str]:
    """Column names for one value per sample position."""
    return [f"{prefix}{position}" for position in range(1, samples + 1)]


def evidence_matrix(table: pd.DataFrame, align: str = "start") -> NDArray[np.float64]:
    """Evidence as [trial, position], NaN where a trial has no sample."""
    places = _evidence_places(tuple(table.columns.tolist()))
    evidence = table.take([*places.values()], axis=1).to_numpy(dtype=float)
    if align == "end":
        absent_first = np.argsort(~np.isnan(evidence), axis=1, kind="stable")
        return np.take_along_axis(evidence, absent_first, axis=1)
    return evidence


def net_evidence(evidence: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each trial's summed evidence, exactly 0 where the samples cancel but for rounding."""
    net = np.nansum(evidence, axis=1)
    return np.where(np.abs(net) <= 1e-12 * np.nansum(np.abs(evidence), axis=1), 0.0, net)


def trial_net(table: pd.DataFrame) -> pd.Series:
    """How strongly each cleaned trial favours the right. Cues count as the task weighs them."""
    if TASK_EVIDENCE in table:
        return table[TASK_EVIDENCE]
    parts = (table.iloc[n : n + _ROWS_AT_ONCE] for n in range(0, len(table) or 1, _ROWS_AT_ONCE))
    return pd.Series(np.concatenate([net_evidence(evidence_matrix(x)) for x in parts]), table.index)


def side_of(net: NDArray[np.float64]) -> NDArray[np.float64]:
    """The side that net evidence favours: 1, 0, or 0.5 for a tie."""
    return (np.sign(net) + 1) / 2


def is_error(table: pd.DataFrame) -> pd.Series:
    """1 for a wrong choice and 0 for a right one. NaN for ties, no feedback and no response."""
    return (table["choice"] - table["target"]).abs().where(table["target"] != TIE)


def trial_durations(table: pd.DataFrame, sample_interval: float) -> pd.Series:
    """Seconds of evidence: the samples times their interval, or for one strength its `duration`.

    Without that column it is 1.
    """
    samples = pd.Series(table[evidence_columns(table)].notna().to_numpy().sum(1), table.index)
    if samples.max() > 1:
        return samples * sample_interval
    if "duration" not in table:
        return samples.astype(float)
    # The reader lets only trials without a response, which are never scored, lack a duration.
    return table["duration"].where(table["duration"] > 0).fillna(table["duration"].median())


def trial_in_session(table: pd.DataFrame) -> pd.Series:
    """How many trials of the same session came before each one."""
    return table.groupby([x for x in ("participant", "session") if x in table]).cumcount()


def session_starts(own: pd.DataFrame) -> NDArray[np.int64]:
    """The rows, from 0, at which one participant's sessions begin."""
    if "session" not in own:
        return np.zeros(1, int)
    return np.flatnonzero(np.diff(pd.factorize(own["session"])[0], prepend=-1))
