"""Fitting a simulated cohort just as the study's own data are fitted."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from evidence_learning.compute.sequences import Sequences
from evidence_learning.data.cleaning import clean
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.settings import CleaningSettings, FoldSettings, Timing
from evidence_learning.fitting.nested import NestedFit
from evidence_learning.models.registry import build_model


@dataclass(frozen=True)
class Methods:
    """The study's settings that bear on a fit."""

    models: dict[str, dict[str, Any]]
    """Each model's `entry` and `settings`."""
    folds: dict[str, Any]
    seed: int

    @classmethod
    def of(cls, settings: dict[str, Any]) -> Self:
        """From a job's settings by config key."""
        models = {k.removeprefix("model."): v for k, v in settings.items() if k[:6] == "model."}
        return cls(models, settings["cross_validation"], settings["seed"])


class Bench:
    """One cohort, cleaned and ready for any model."""

    def __init__(self, table: pd.DataFrame, methods: Methods) -> None:
        folds = FoldSettings(**methods.folds)
        self.trials, _ = clean(table, CleaningSettings(), folds)
        self.dataset = Dataset.describe(self.trials, Timing(), folds, "simulated")
        self._sequences, self._methods = Sequences.from_trials(self.trials, self.dataset), methods

    def fit(self, name: str, selection: pd.DataFrame | None = None) -> NestedFit:
        """Start a model's nested cross-validation, unless a `selection` is given."""
        methods = self._methods
        model = build_model(**methods.models[name], dataset=self.dataset, seed=methods.seed)
        return NestedFit(model, self._sequences, selection)
