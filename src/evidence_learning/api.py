"""The Python interface: pandas tables in and out, with the same numbers as the workflow."""

import warnings
from typing import Any

import pandas as pd

from evidence_learning.analysis.measures.comparison import distinct_fits
from evidence_learning.errors import FitError
from evidence_learning.fitting.tables import FitTables
from evidence_learning.models.registry import model_name
from evidence_learning.simulation.cohort import simulate_cohort
from evidence_learning.simulation.settings import CohortSettings
from evidence_learning.study import Study


def simulate(*, seed: int = 0, **size: int) -> pd.DataFrame:
    """The simulated click cohort. `participants`, `trials` and `samples` set its size."""
    return simulate_cohort(CohortSettings.parse(size), seed)


def fit(model: str, trials: pd.DataFrame, **options: Any) -> FitTables:
    """Fit a model to all trials, with its prior strength chosen by cross-validation.

    `model` is a built-in model's name, or the path of a `.py` file with your own. The result holds
    the tables `parameters`, `population`, `weights`, `simulations` and `fits`. The options are
    `seed`, `device`, the model's `settings`, `pooling`, `keep_columns`, and the sections
    `cleaning`, `timing`, `design` and `cross_validation`.
    """
    return _nested(model, trials, held_out=False, **options)


def cross_validate(model: str, trials: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Held-out predictions from nested cross-validation. The options are those of `fit`.

    `trial` counts each participant's trials from 1. Where your own numbers differ from that, they
    are in `recorded_trial`.
    """
    return _nested(model, trials, held_out=True, **options).predictions


def _nested(
    entry: str,
    trials: pd.DataFrame,
    *,
    held_out: bool,
    settings: dict[str, Any] | None = None,
    device: str = "cpu",
    **sections: Any,
) -> FitTables:
    name = model_name(str(entry))
    own = {"models": [str(entry)], "model_settings": {name: settings}, "fit": {"device": device}}
    fits = Study(trials, **own, **sections).fits
    tables = fits.held_out(name) if held_out else fits.all_trials(name)
    if (tables.fits["status"] == "failed").all():
        raise FitError(f"Every fit of '{name}' failed: its likelihood is not a finite number.")
    unsettled = distinct_fits(tables.fits).query("not converged")
    if len(unsettled):
        rows = unsettled[["participant", "fold", "status"]].to_string(index=False)
        warnings.warn(f"Fits of '{name}' that did not converge:\n{rows}", stacklevel=3)
    return tables
