"""The Python interface: pandas tables in and out, with the same numbers as the workflow."""

import warnings
from typing import Any

import pandas as pd

from evidence_learning.compute.sequences import Sequences
from evidence_learning.data.cleaning import clean
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.readers.read import read_trials
from evidence_learning.data.settings import CleaningSettings, FoldSettings, Timing
from evidence_learning.errors import FitError, InputError
from evidence_learning.fitting.device import choose_device
from evidence_learning.fitting.nested import NestedFit
from evidence_learning.fitting.settings import FitSettings
from evidence_learning.fitting.tables import FitTables
from evidence_learning.models.registry import build_model
from evidence_learning.simulation.cohort import simulate_cohort
from evidence_learning.simulation.settings import CohortSettings

Section = dict[str, Any] | None


def simulate(*, seed: int = 0, **size: int) -> pd.DataFrame:
    """The simulated click cohort. `participants`, `trials` and `samples` set its size."""
    return simulate_cohort(CohortSettings.parse(size), seed)


def fit(model: str, trials: pd.DataFrame, **options: Any) -> FitTables:
    """Fit a model to all trials, with its prior strength chosen by cross-validation.

    `model` is a built-in model's name, or the path of a `.py` file with your own. The result holds
    the tables `parameters`, `weights`, `simulations` and `fits`. The options are `seed`, `device`,
    the model's `settings`, and the sections `cleaning`, `timing` and `cross_validation`.
    """
    return _nested(model, trials, held_out=False, **options)


def cross_validate(model: str, trials: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Held-out predictions from nested cross-validation. The options are those of `fit`.

    `trial` counts each participant's trials from 1. Where your own numbers differ from that, they
    are in `recorded_trial`.
    """
    return _nested(model, trials, held_out=True, **options).predictions


def _nested(
    name: str,
    trials: pd.DataFrame,
    *,
    held_out: bool,
    settings: Section = None,
    cleaning: Section = None,
    timing: Section = None,
    cross_validation: Section = None,
    seed: int = 0,
    device: str = "cpu",
) -> FitTables:
    place = choose_device(FitSettings.parse({"device": device}).device)
    folds = FoldSettings.parse(cross_validation, "cross_validation")
    table = read_trials(trials)
    cleaned, exclusions = clean(table, CleaningSettings.parse(cleaning, "cleaning"), folds)
    _warn("Left out", exclusions[exclusions["left_out"] != ""], ["participant", "left_out"])
    dataset = Dataset.describe(cleaned, Timing.parse(timing, "timing"), folds, "a table")
    model = build_model(str(name), settings, dataset, seed)
    if reason := model.why_not(dataset):
        raise InputError(f"Model '{model.name}' does not apply to these trials. {reason}")
    sequences = Sequences.from_trials(cleaned, dataset, place)

    nested = NestedFit(model, sequences)
    tables = nested.held_out() if held_out else nested.all_trials()
    if (tables.fits["status"] == "failed").all():
        raise FitError(f"Every fit of '{name}' failed: its likelihood is not a finite number.")
    unsettled = tables.fits[~tables.fits["converged"]]
    _warn(f"Fits of '{name}' that did not converge", unsettled, ["participant", "fold", "status"])
    return tables


def _warn(heading: str, rows: pd.DataFrame, columns: list[str]) -> None:
    if len(rows):
        warnings.warn(f"{heading}:\n{rows[columns].to_string(index=False)}", stacklevel=4)
