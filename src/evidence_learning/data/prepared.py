"""From trials as they were read to those that every analysis gets."""

from typing import NamedTuple

import pandas as pd

from evidence_learning.data.cleaning import clean
from evidence_learning.data.columns import TASK_EVIDENCE
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.design import Design
from evidence_learning.data.design_checks import check_design
from evidence_learning.data.recording import Recording
from evidence_learning.data.settings import CleaningSettings, FoldSettings, Timing
from evidence_learning.data.task_weights import task_evidence
from evidence_learning.errors import InputError


class Prepared(NamedTuple):
    """The cleaned trials, each participant's counts of exclusions, and a description."""

    trials: pd.DataFrame
    exclusions: pd.DataFrame
    dataset: Dataset


def prepare(
    recording: Recording,
    cleaning: CleaningSettings,
    timing: Timing,
    folds: FoldSettings,
    design: Design,
) -> Prepared:
    """Clean the trials and describe them."""
    table = _without_assumed_side(recording) if design.evidence == "cues" else recording.trials
    trials, exclusions = clean(table, cleaning, folds)
    check_design(trials, design)
    origin = recording.origin
    if origin.sample_interval:
        timing = timing.model_copy(update={"sample_interval": origin.sample_interval})
    dataset = Dataset.describe(
        trials,
        timing,
        folds,
        origin.source,
        origin.skipped_rows,
        design=design,
        names=origin.evidence_names,
        ties_rewarded=cleaning.ties == "rewarded",
    )
    if dataset.cues or dataset.may_be_cues:
        trials[TASK_EVIDENCE] = task_evidence(trials, dataset.scaled_evidence(trials))
    return Prepared(trials, exclusions, dataset)


def _without_assumed_side(recording: Recording) -> pd.DataFrame:
    """Where a file names no correct side, the reader takes the sign of the sum. Cues have none."""
    table, roles = recording.trials, recording.origin.columns
    if "feedback_assumed" not in table and (not roles or {"target", "correct"} & set(roles)):
        return table
    if "feedback_withheld" not in table:
        raise InputError(
            "Cues have no sum that could tell the correct side. Name data.columns.target or "
            "data.columns.correct, or set data.feedback to false if there was none."
        )
    return table.assign(target=float("nan"))
