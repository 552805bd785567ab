"""Facts about a whole data set, which a job that sees only some participants still needs."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from evidence_learning.data.columns import (
    carried_columns,
    evidence_columns,
    evidence_matrix,
    sample_names,
    trial_durations,
    trial_in_session,
)
from evidence_learning.data.design import Design
from evidence_learning.data.inputs import Input, regressor_inputs
from evidence_learning.data.scale import robust_rms
from evidence_learning.data.settings import FoldSettings, Timing
from evidence_learning.data.task_weights import is_unlike_a_sum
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
    """1 for cues, which each have their own SD."""
    timing: Timing
    folds: FoldSettings
    design: Design = Design()
    cue_inputs: list[Input] = []
    may_be_cues: bool = False
    """Whether the design is silent, and the correct side weighs the columns unequally."""
    regressor_inputs: list[Input] = []
    carried: list[str] = []
    """The user's own columns in the trial table."""
    ties_rewarded: bool = False
    has_breaks: bool = False
    """Whether anyone has more than one session."""
    common_breaks: list[int] = []
    """The trials on which more than half of the participants begin a new session."""

    @classmethod
    def describe(
        cls,
        trials: pd.DataFrame,
        timing: Timing,
        folds: FoldSettings,
        source: str,
        skipped_rows: int = 0,
        *,
        design: Design = Design(),  # noqa: B008 (it is frozen)
        names: list[str] | None = None,
        ties_rewarded: bool = False,
    ) -> Self:
        """Describe cleaned trials, whose evidence had these `names` in the user's file.

        Nothing here depends on a choice.
        """
        columns, cues = evidence_columns(trials), []
        if design.evidence == "cues":
            named = zip(names or columns, columns, strict=True)
            cues = [Input.measure(trials, name, column, None) for name, column in named]
        evidence = evidence_matrix(trials)
        values = evidence[~np.isnan(evidence)]
        if not values.any():
            raise InputError("All the evidence is 0, so there is nothing to weigh.")
        if not cues and ((values >= 0).all() or (values <= 0).all()):
            raise InputError(
                "All the evidence has one sign, so it never favours the other side. Name the "
                "column that gives its side in data.columns.side, or its neutral level in "
                "data.centre. Declare samples that are written as sides in data.codes.evidence, "
                "and cues as design.evidence: cues."
            )
        durations = trial_durations(trials, timing.sample_interval)
        own = durations.groupby(trials["participant"])
        breaks = trials["trial"][(trial_in_session(trials) == 0) & (trials["trial"] > 1)]
        shared = breaks.value_counts().sort_index() > own.ngroups / 2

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
            clicks=not cues and bool((np.abs(values) == 1).all()),
            feedback=bool(trials["target"].notna().any()) and not marked("feedback_withheld"),
            feedback_assumed=marked("feedback_assumed"),
            ragged=values.size < evidence.size,
            duration=durations.median(),
            varied_durations=bool((own.std() / own.mean()).median() >= _LEAST_VARIATION),
            evidence_rms=1.0 if cues else robust_rms(values),
            timing=timing,
            folds=folds,
            design=design,
            cue_inputs=cues,
            may_be_cues=design.evidence is None
            and is_unlike_a_sum(evidence, trials["target"].to_numpy(float)),
            regressor_inputs=regressor_inputs(trials, design.regressors),
            carried=carried_columns(trials),
            ties_rewarded=ties_rewarded,
            has_breaks=len(breaks) > 0,
            common_breaks=list(shared.index[shared]),
        )

    @property
    def cues(self) -> bool:
        """Whether the evidence is cues in no order, and not samples in time."""
        return self.design.evidence == "cues"

    @property
    def ordered(self) -> bool | None:
        """Whether neighbouring columns of evidence are alike. None if the data must tell."""
        if self.design.evidence is None and self.samples > 1:
            return None
        return not self.cues

    @property
    def evidence_names(self) -> list[str]:
        """The cues' own names, or `x1`, `x2`, ... for samples."""
        return [cue.name for cue in self.cue_inputs] or sample_names(self.samples)

    @property
    def weight_names(self) -> list[str]:
        """The columns that hold weights in a result table."""
        return [f"w_{cue.name}" for cue in self.cue_inputs] or sample_names(self.samples, "w")

    @property
    def evidence_scale(self) -> NDArray[np.float64]:
        """[position]: what `scaled_evidence` divides by, in the user's units."""
        return np.array([cue.sd for cue in self.cue_inputs] or [self.evidence_rms] * self.samples)

    @property
    def regressors(self) -> list[str]:
        """The names of the columns of `regressor_matrix`."""
        return [each.name for each in self.regressor_inputs]

    def scaled_evidence(self, trials: pd.DataFrame) -> NDArray[np.float64]:
        """[trial, position] at unit RMS, and NaN where there is none. Cues are also centred."""
        if self.cues:
            return np.column_stack([cue.standardised(trials) for cue in self.cue_inputs])
        return evidence_matrix(trials, self.timing.align) / self.evidence_rms

    def regressor_matrix(self, trials: pd.DataFrame) -> NDArray[np.float64]:
        """[trial, regressor], centred and at unit SD. It is 0 where an unscored trial has none."""
        columns = [each.standardised(trials) for each in self.regressor_inputs]
        return np.nan_to_num(np.reshape(columns, (len(columns), len(trials))).T)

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
