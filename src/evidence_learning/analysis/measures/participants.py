"""What is measured in each participant without a fitted model."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import pandas as pd
from threadpoolctl import threadpool_limits

from evidence_learning.analysis.measures.feedback_trace import Trace, feedback_traces
from evidence_learning.analysis.measures.observer import Observer
from evidence_learning.analysis.measures.weight_course import WeightCourse
from evidence_learning.data.columns import TASK_EVIDENCE, trial_net
from evidence_learning.data.dataset import Dataset


@dataclass(frozen=True)
class Participants:
    """By label. Someone whose trials allow no such measure is absent."""

    courses: dict[str, WeightCourse] = field(default_factory=dict)
    traces: dict[str, Trace] = field(default_factory=dict)
    strict_traces: dict[str, Trace] = field(default_factory=dict)

    @classmethod
    def measure(cls, trials: pd.DataFrame, dataset: Dataset) -> Self:
        """One at a time, so that no one's measures depend on who else took part."""
        found, trials = cls(), trials.assign(**{TASK_EVIDENCE: trial_net(trials)})  # faster at once
        with threadpool_limits(1):  # on such small matrices, threads only wait for each other
            for label, own in trials.groupby("participant", sort=False):
                if observer := Observer.fit(own, dataset):
                    found.courses[label] = WeightCourse.of(observer)
                    if dataset.feedback and (traces := feedback_traces(observer)):
                        found.traces[label], found.strict_traces[label] = traces
        return found

    def only(self, labels: Iterable[str]) -> Self:
        """The measures of these participants."""
        wanted = set(labels)

        def kept(found: dict) -> dict:
            return {label: each for label, each in found.items() if label in wanted}

        return type(self)(kept(self.courses), kept(self.traces), kept(self.strict_traces))
