"""Nested cross-validation in one process."""

import pandas as pd

from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.final import final_fits
from evidence_learning.fitting.inner import inner_scores
from evidence_learning.fitting.model_checks import check_model
from evidence_learning.fitting.plan import fold_names
from evidence_learning.fitting.selection import ALL_TRIALS, select
from evidence_learning.fitting.tables import FitTables
from evidence_learning.models.interface import Model


class NestedFit:
    """Checks the model and makes the inner fits at once, and the final fits on request."""

    def __init__(
        self, model: Model, sequences: Sequences, selection: pd.DataFrame | None = None
    ) -> None:
        check_model(model, sequences)
        self._model, self._sequences = model, sequences
        self.selection = select(inner_scores(model, sequences)) if selection is None else selection

    def held_out(self) -> FitTables:
        """The fits that predict the outer folds."""
        folds = [fold for fold in fold_names(self._model.dataset) if fold != ALL_TRIALS]
        return final_fits(self._model, self._sequences, self.selection, folds)

    def all_trials(self) -> FitTables:
        """The fit that holds nothing out."""
        return final_fits(self._model, self._sequences, self.selection, [ALL_TRIALS])
