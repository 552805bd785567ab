"""Stretches of trials on which a participant is reliably worse than guessing."""

import numpy as np
import pandas as pd

from evidence_learning.data.columns import is_error

_REVERSED_ACCURACY = 0.3


def below_chance(trials: pd.DataFrame) -> pd.DataFrame:
    """One row per stretch: its participant, first and last trial, and accuracy.

    A stretch counts if an accuracy of 0.3 is more likely than 0.5 by a factor of twice the
    participant's number of trials. Someone who only guesses has one about 1 time in 25.
    """
    stretches = []
    counted = trials[["participant", "trial"]].assign(error=is_error(trials)).dropna(subset="error")
    for participant, own in counted.groupby("participant", sort=False):
        error, trial = own["error"].to_numpy(), own["trial"].to_numpy()
        evidence = np.log(2 * np.where(error == 1, 1 - _REVERSED_ACCURACY, _REVERSED_ACCURACY))
        while True:
            total = np.append(0, evidence.cumsum())
            end = int((total - np.minimum.accumulate(total)).argmax())
            start = int(total[: end + 1].argmin())
            if total[end] - total[start] < np.log(2 * len(own)):
                break
            stretches.append(
                (participant, trial[start], trial[end - 1], 1 - error[start:end].mean())
            )
            evidence[start:end] = -len(own)
    return pd.DataFrame(stretches, columns=["participant", "first_trial", "last_trial", "accuracy"])


def in_stretch(rows: pd.DataFrame, stretches: pd.DataFrame) -> pd.Series:
    """Whether each row's `participant` and `trial` lie in a stretch."""
    inside = [
        (s.participant, t)
        for s in stretches.itertuples()
        for t in range(s.first_trial, s.last_trial + 1)
    ]
    return pd.Series(
        pd.MultiIndex.from_frame(rows[["participant", "trial"]]).isin(inside), rows.index
    )
