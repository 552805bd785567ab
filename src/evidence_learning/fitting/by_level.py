"""Fits in which a participant's parameters differ between the levels of a `within` factor.

They are made beside the usual fit on all trials, with its prior, and change no held-out score.
Each level's value has the parameter's own prior and bounds, so no level is favoured and no
difference is shrunk toward 0.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.sequences import Sequences
from evidence_learning.data.inputs import labels, levels
from evidence_learning.fitting.final import chosen_case
from evidence_learning.fitting.optimisers.separate import parameter_spread
from evidence_learning.fitting.parameter_table import parameter_table
from evidence_learning.fitting.selection import ALL_TRIALS
from evidence_learning.fitting.solution import Status
from evidence_learning.fitting.solve import solve
from evidence_learning.fitting.threads import one_thread
from evidence_learning.models.interface import REGRESSOR_WEIGHTS, Model, Parameter, Values

_COLUMNS = ["factor", "level", "participant", "model", "fold", "parameter", "element"]


@one_thread()
def level_parameters(model: Model, trials: pd.DataFrame, selection: pd.DataFrame) -> pd.DataFrame:
    """Rows of a parameter table for each factor and level, for those who had that level."""
    varying = _varying(model)
    tables = [
        table
        for factor in model.dataset.design.within * bool(varying)
        for table in _fit(model, trials, selection, factor, varying)
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)


def _varying(model: Model) -> list[str]:
    """A model that learns carries each level's effects into the next, so it must say which can."""
    parameters = model.all_parameters(0.0)
    if _is_static(model):
        return [name for name, parameter in parameters.items() if not parameter.shared]
    return [name for name in parameters if name in (*model.by_trial, REGRESSOR_WEIGHTS)]


def _is_static(model: Model) -> bool:
    return not (model.by_trial or model.needs_feedback or model.has_weights())


def _fit(
    model: Model, trials: pd.DataFrame, selection: pd.DataFrame, factor: str, varying: list[str]
) -> list[pd.DataFrame]:
    if not model.pooled:
        trials = trials[trials.groupby("participant")[factor].transform("nunique") > 1]
    if trials.empty:
        return []
    names, sequences = levels(trials[factor]), Sequences.from_trials(trials, model.dataset)
    # Trials without a level get values of their own, which are not reported.
    code = labels(trials[factor]).map({name: n for n, name in enumerate(names)}).fillna(len(names))
    level = torch.zeros_like(sequences.fold, dtype=torch.int64)
    level[sequences.exists] = torch.tensor(code.to_numpy(np.int64))

    split = _ByLevel(model, level, varying)
    *_, solution = solve(split, sequences, [chosen_case(model, selection, ALL_TRIALS)])
    spread = {} if model.pooled else parameter_spread(split, sequences, solution)
    tables = []
    for n, name in enumerate(names):
        usable = (solution.status != Status.FAILED) & ((level == n) & sequences.scored).any(1)
        own = replace(solution, values=split.at(solution.values, n))
        table = parameter_table(model, sequences, own, usable, split.at(spread, n))
        table = table.assign(factor=factor, level=name, model=model.name, fold=ALL_TRIALS)
        tables.append(table[list(dict.fromkeys([*_COLUMNS, *table]))])
    # A derived value that rests on no varying parameter would pass for a difference of exactly 0.
    values = pd.concat(tables).groupby(["parameter", "participant", "element"])["value"]
    reported = [*varying, *values.nunique().loc[lambda count: count > 1].index.unique("parameter")]
    return [table[table["parameter"].isin(reported)] for table in tables]


class _ByLevel(Model):
    """A model whose `varying` parameters have a first axis of levels.

    `level` is [participant, trial].
    """

    def __init__(self, model: Model, level: Tensor, varying: list[str]) -> None:
        super().__init__(model.name, model.settings, model.dataset, model.seed)
        self._model, self._level, self._varying = model, level, varying
        self._count = int(level.max()) + 1
        self.wandering = model.wandering
        vars(self).update(pooled=model.pooled, holds_samples=model.holds_samples)
        vars(self).update(starts=model.starts, stops=model.stops, overrides=model.overrides)

    def parameters(self, strength: float) -> dict[str, Parameter]:
        return self.all_parameters(strength)

    def all_parameters(self, strength: float, *, unordered: bool = False) -> dict[str, Parameter]:
        return {
            name: replace(p, shape=(self._count, *p.shape)) if name in self._varying else p
            for name, p in self._model.all_parameters(strength, unordered=unordered).items()
        }

    def at(self, values: Values, level: int) -> Values:
        """The values that hold at one level."""
        return {name: x[:, level] if name in self._varying else x for name, x in values.items()}

    def logits(self, values: Values, batch: Batch) -> Tensor:
        return self.log_odds()(values, batch)

    def log_odds(self, method: str = "logits") -> Callable[[Values, Batch], Tensor]:
        own = self._model.log_odds(method)

        def by_level(values: Values, batch: Batch) -> Tensor:
            level = self._level[batch.rows]
            if _is_static(self._model):
                each = [own(self.at(values, n), batch) for n in range(self._count)]
                return torch.stack(each, 2).gather(2, level[..., None])[..., 0]
            rows = torch.arange(len(level))[:, None]
            return own(values | {name: values[name][rows, level] for name in self._varying}, batch)

        return by_level
