"""What is compared: a few numbers for each participant."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evidence_learning.analysis.claims.feedback import error_driven_learning
from evidence_learning.analysis.measures.feedback_trace import MEMORIES, feedback_traces
from evidence_learning.analysis.measures.observer import Observer
from evidence_learning.analysis.measures.participants import Participants
from evidence_learning.data.columns import is_error
from evidence_learning.data.dataset import Dataset
from evidence_learning.fitting.tables import main_parameters
from evidence_learning.models.interface import REGRESSOR_WEIGHTS

ACCURACY, RISE, RATE = "accuracy", "accuracy_rise", "feedback_learning_rate"

_LEAST_TRIALS = 10


class Measured(NamedTuple):
    """[participant, quantity]"""

    values: pd.DataFrame
    errors: pd.DataFrame
    """Standard errors, for the quantities that have them."""

    def minus(self, other: "Measured") -> "Measured":
        """Each participant's differences."""
        return Measured(self.values - other.values, (self.errors**2 + other.errors**2) ** 0.5)


class Behaviour:
    """The quantities that need no fitted model, on any part of each participant's trials."""

    def __init__(self, trials: pd.DataFrame, dataset: Dataset) -> None:
        self._trials, self._dataset = trials, dataset
        self._correct = (1 - is_error(trials)).where(trials["scored"])
        self._whole = Participants.measure(trials, dataset)
        rates = error_driven_learning(self._whole, dataset).measures
        self.memory = rates[0].effect().memory if rates else np.nan
        """That of the feedback test on everyone, and so chosen without regard to any factor."""

    def measure(self, place: pd.Series, length: int, curve_from: pd.Series) -> Measured:
        """On the trials whose `place`, counted from 1, is at most `length`. NaN leaves one out.

        Accuracy is taken relative to the mean learning curve over the places in `curve_from`, so
        that someone who stopped early does not seem worse, or seem to learn faster.
        """
        found = {**self._accuracy(place, length, curve_from), **self._rate(place <= length)}
        columns = ["value", "error"]
        rows = pd.DataFrame(found.values(), pd.MultiIndex.from_tuples(found, names=[0, 1]), columns)
        names = [x for x in (ACCURACY, RISE, RATE) if x in rows.index.get_level_values(1)]
        values, errors = (
            rows[x].unstack().reindex(index=self._dataset.participants, columns=names)
            for x in columns
        )
        return Measured(values.astype(float), errors.astype(float))

    def _accuracy(self, place: pd.Series, length: int, curve_from: pd.Series) -> dict:
        known = self._correct.notna()
        everyone, counted = (known & (x <= length) for x in (curve_from, place))
        if everyone.sum() < _LEAST_TRIALS or length < _LEAST_TRIALS:
            return {}
        # In the root of the trial number, a cubic follows a fast early rise too.
        curve = np.polynomial.Polynomial.fit(
            curve_from[everyone] ** 0.5, self._correct[everyone], 3
        )
        share = np.linspace(0, 1, length)
        expected = curve(np.arange(1, length + 1) ** 0.5)
        rise, noise = np.polyfit(share, expected, 1)[0], max(self._correct[everyone].std(), 1e-3)
        found = {}
        for label, own in place[counted].astype(int).groupby(self._trials["participant"]):
            if len(own) >= _LEAST_TRIALS:
                beyond = self._correct[own.index].to_numpy() - expected[own - 1]
                time = share[own - 1] - share[own - 1].mean()
                found[label, ACCURACY] = (expected.mean() + beyond.mean(), noise / len(own) ** 0.5)
                spread = time @ time
                found[label, RISE] = (rise + time @ beyond / spread, noise / spread**0.5)
        return found

    def _rate(self, counted: pd.Series) -> dict:
        if np.isnan(self.memory):
            return {}
        column, unit = list(MEMORIES).index(self.memory), self._dataset.evidence_rms**2
        found = {}
        for label, own in self._trials.groupby("participant", sort=False):
            trace, wanted = self._whole.traces.get(label), counted[own.index]
            if not wanted.all():
                observer = Observer.fit(own.assign(scored=own["scored"] & wanted), self._dataset)
                trace, _ = (observer and feedback_traces(observer)) or (None, None)
            if trace and (information := trace.information[column]) > 0:
                rate = trace.terms[:, column].sum() / information
                found[label, RATE] = (rate / unit, information**-0.5 / unit)
        return found


def parameter_values(parameters: pd.DataFrame, dataset: Dataset) -> Measured:
    """Each participant's own main parameters, from the rows of any models' parameter tables."""
    if parameters.empty:
        return Measured(pd.DataFrame(index=dataset.participants), pd.DataFrame())
    rows = main_parameters(parameters)
    # Weights at many moments of a trial are compared through their mean.
    named = dataset.cues or dataset.samples == 1
    whole = named | (rows["element"] == "") | (rows["parameter"] == REGRESSOR_WEIGHTS)
    rows = rows[whole & (rows["participant"] != "")]
    name = rows["model"] + "." + rows["name"].mask(rows["log_scale"], "log_" + rows["name"])
    # Pooled values are drawn toward everyone's mean, and would understate any difference.
    value = rows.get("alone", rows["value"]).fillna(rows["value"])
    value = value.mask(rows["log_scale"], np.log(value.clip(lower=1e-300)))
    values = value.set_axis(pd.MultiIndex.from_arrays([rows["participant"], name])).unstack()
    return Measured(
        values.reindex(index=dataset.participants, columns=name.unique()), pd.DataFrame()
    )
