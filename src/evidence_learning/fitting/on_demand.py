"""Several models' fits in one process, each made when it is first needed."""

from functools import cache, partial

import pandas as pd

from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.by_level import level_parameters
from evidence_learning.fitting.device import choose_device
from evidence_learning.fitting.final import final_fits
from evidence_learning.fitting.groups import group_weights
from evidence_learning.fitting.inner import inner_scores
from evidence_learning.fitting.model_checks import check_model
from evidence_learning.fitting.plan import fold_names
from evidence_learning.fitting.selection import ALL_TRIALS, select
from evidence_learning.fitting.tables import FitTables
from evidence_learning.models.interface import Model


class Fits:
    """`selections` may be filled in beforehand, to spare a model its inner fits."""

    def __init__(self, models: dict[str, Model], trials: pd.DataFrame, device: str) -> None:
        self._models, self._trials, self._device = models, trials, device
        self.selections: dict[str, pd.DataFrame] = {}
        self.held_out = cache(partial(self._final_fits, held_out=True))
        self.all_trials = cache(partial(self._final_fits, held_out=False))

    def table(self, name: str, table: str) -> pd.DataFrame:
        """One of the tables that the workflow stores in `fits/<model>/`."""
        model = self._models[name]
        if table == "group_weights":
            device = choose_device(self._device)
            return group_weights(model, self._trials, self._selection(name), device)
        if table == "level_parameters":
            return level_parameters(model, self._trials, self._selection(name))
        if table == "final_parameters":  # those of the fit on all trials, without the other fits
            return self.all_trials(name).parameters
        if table == "predictions":
            return self.held_out(name).predictions
        if table in ("weights", "simulations"):
            return getattr(self.all_trials(name), table)
        both = [self.held_out(name), self.all_trials(name)]
        return getattr(FitTables.join(both, model.dataset.participants), table)

    def check(self, name: str) -> None:
        """Refuse a model that cannot be scored fairly."""
        model = self._models[name]
        check_model(model, Sequences.from_trials(self._trials, model.dataset))

    def _checked_sequences(self, name: str) -> Sequences:
        model = self._models[name]
        sequences = Sequences.from_trials(self._trials, model.dataset, choose_device(self._device))
        check_model(model, sequences)
        return sequences

    def _selection(self, name: str, sequences: Sequences | None = None) -> pd.DataFrame:
        if name not in self.selections:
            scores = inner_scores(self._models[name], sequences or self._checked_sequences(name))
            self.selections[name] = select(scores)
        return self.selections[name]

    def _final_fits(self, name: str, *, held_out: bool) -> FitTables:
        model, sequences = self._models[name], self._checked_sequences(name)
        outer = [fold for fold in fold_names(model.dataset) if fold != ALL_TRIALS]
        folds = outer if held_out else [ALL_TRIALS]
        return final_fits(model, sequences, self._selection(name, sequences), folds)
