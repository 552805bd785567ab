"""Facts about a whole data set, which a job that sees only some participants still needs."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from evidence_learning.data.columns import evidence_matrix, trial_durations
from evidence_learning.data.settings import FoldSettings, Timing
from evidence_learning.errors import InputError

# A coefficient of variation below this is timing jitter, and says nothing about integration.
_LEAST_VARIATION = 0.1


class Dataset(BaseModel, frozen=True):
    """Stored as `data/dataset.json`. Its `format_version` covers the whole results folder."""

    format_version: Literal[1] = 1
    source: str
    simulated: bool
    participants: list[str]
    trials: int
    most_trials: int
    """Of any one participant."""
    skipped_rows: int
    """Rows of the files that were not trials."""
    samples: int
    clicks: bool
    feedback: bool
    feedback_assumed: bool = False
    """Whether the data neither name a correct side nor declare that there was feedback."""
    ragged: bool
    duration: float
    """The median trial's, in seconds."""
    varied_durations: bool
    evidence_rms: float
    timing: Timing
    folds: FoldSettings

    @classmethod
    def describe(
        cls,
        trials: pd.DataFrame,
        timing: Timing,
        folds: FoldSettings,
        source: str,
        skipped_rows: int = 0,
    ) -> Self:
        """Describe cleaned trials. Nothing here depends on a choice."""
        evidence = evidence_matrix(trials)
        values = evidence[~np.isnan(evidence)]
        if not values.any():
            raise InputError("All the evidence is 0, so there is nothing to weigh.")
        if (values >= 0).all() or (values <= 0).all():
            raise InputError(
                "All the evidence has one sign, so it never favours the other side. Give it a "
                "sign, or declare samples that are written as sides in data.codes.evidence."
            )
        durations = trial_durations(trials, timing.sample_interval)
        own = durations.groupby(trials["participant"])

        def marked(column: str) -> bool:
            return column in trials and bool(trials[column].any())

        return cls(
            source=source,
            simulated=marked("simulated"),
            participants=list(trials["participant"].unique()),
            trials=len(trials),
            most_trials=own.size().max(),
            skipped_rows=skipped_rows,
            samples=evidence.shape[1],
            clicks=bool((np.abs(values) == 1).all()),
            feedback=bool(trials["target"].notna().any()) and not marked("feedback_withheld"),
            feedback_assumed=marked("feedback_assumed"),
            ragged=values.size < evidence.size,
            duration=durations.median(),
            varied_durations=bool((own.std() / own.mean()).median() >= _LEAST_VARIATION),
            evidence_rms=float(np.sqrt(np.mean(values**2))),
            timing=timing,
            folds=folds,
        )

    @property
    def mean_trials(self) -> float:
        """Trials per participant."""
        return self.trials / len(self.participants)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a stored description."""
        return cls.model_validate_json(Path(path).read_bytes())

    def save(self, path: str | Path) -> None:
        """Store the description as JSON."""
        Path(path).write_text(self.model_dump_json(indent=1), encoding="utf-8")
