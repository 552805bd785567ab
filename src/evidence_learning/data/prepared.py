"""From trials as they were read to those that every analysis gets."""

from typing import NamedTuple

import pandas as pd

from evidence_learning.data.cleaning import clean
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.recording import Recording
from evidence_learning.data.settings import CleaningSettings, FoldSettings, Timing


class Prepared(NamedTuple):
    """The cleaned trials, each participant's counts of exclusions, and a description."""

    trials: pd.DataFrame
    exclusions: pd.DataFrame
    dataset: Dataset


def prepare(
    recording: Recording, cleaning: CleaningSettings, timing: Timing, folds: FoldSettings
) -> Prepared:
    """Clean the trials and describe them."""
    trials, exclusions = clean(recording.trials, cleaning, folds)
    origin = recording.origin
    dataset = Dataset.describe(trials, timing, folds, origin.source, origin.skipped_rows)
    return Prepared(trials, exclusions, dataset)
