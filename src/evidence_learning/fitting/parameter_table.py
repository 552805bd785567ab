"""Fitted parameters as a long table, in the units of the user's evidence."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy.special import ndtri
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.sequences import Sequences
from evidence_learning.data.dataset import Dataset
from evidence_learning.fitting.optimisers.search_space import (
    from_search,
    on_bound,
    prior_precision,
    search_bounds,
    to_search,
)
from evidence_learning.fitting.solution import Solution
from evidence_learning.models.interface import REGRESSOR_WEIGHTS, Model, Parameter, Values
from evidence_learning.models.wandering import BY_TRIAL_ESTIMATES


def parameter_table(
    model: Model, sequences: Sequences, solution: Solution, usable: Tensor, spread: Values
) -> pd.DataFrame:
    """One row per element, for the `usable` participants.

    Where `spread` has a posterior SD, `low` and `high` give a 95% interval, and `data_share` the
    share of the prior's variance that the data removed, which is NaN without a prior.
    """
    parts = defaultdict(list)
    declared = solution.case.parameters(model)
    everyone = Batch(sequences, torch.arange(len(usable)), solution.case.train)
    for name, fitted in (solution.values | everyone.run(model.derived, solution.values)).items():
        if model.wandering and name in BY_TRIAL_ESTIMATES:
            continue
        value = fitted.cpu().double()
        parameter = declared.get(name) or Parameter(0.0, 1.0, value.shape[1:], main=True)
        sd = spread.get(name, torch.full_like(value, torch.nan))
        position = to_search(parameter, value)
        low, high = (
            from_search(parameter, position + ndtri(tail) * sd).clamp(
                parameter.lower, parameter.upper
            )
            for tail in (0.025, 0.975)
        )
        unit, elements = unit_and_elements(name, parameter, model.dataset, name not in declared)
        prior_variance = _prior_variance(parameter) if name in spread else sd
        data_share = (1 - sd**2 / prior_variance).clamp(min=0)
        columns = {
            "value": value * unit,
            "low": low * unit,
            "high": high * unit,
            "at_bound": on_bound(position, *search_bounds(parameter), parameter.scale),
            "data_share": data_share.where(prior_variance > 0, torch.nan),
        }
        kept = (usable.any()[None] if parameter.shared else usable).numpy()
        owners = np.array([""] if parameter.shared else sequences.participants, object)
        by_owner_and_element: dict[str, ArrayLike] = {
            "participant": owners[:, None],
            "parameter": np.array(name, object),
            "element": np.array(elements, object),
            **{key: x.numpy().reshape(len(kept), -1) for key, x in columns.items()},
            "main": parameter.is_main,
            "log_scale": parameter.log,
        }
        for key, cells in by_owner_and_element.items():
            parts[key].append(np.broadcast_to(cells, (len(kept), len(elements)))[kept].ravel())
    whole = {key: np.concatenate(own) for key, own in parts.items()}
    return pd.DataFrame(
        {key: pd.array(x, "str") if x.dtype == object else x for key, x in whole.items()},
        copy=False,
    )


def unit_and_elements(
    name: str, parameter: Parameter, dataset: Dataset, derived: bool = False
) -> tuple[Tensor | float, list[str]]:
    """What turns a fitted value into the user's units, and the name of each of its elements."""
    axes = [[str(i + 1) for i in range(size)] for size in parameter.shape]
    unit: Tensor | float = dataset.evidence_rms**parameter.evidence_power
    by_position = parameter.shape[-1:] == (dataset.samples,)
    if name == REGRESSOR_WEIGHTS:
        axes[-1] = dataset.regressors
        unit = 1 / torch.tensor([each.sd for each in dataset.regressor_inputs], dtype=torch.float64)
    elif dataset.cues and by_position and (parameter.evidence_power or derived):
        axes[-1] = dataset.evidence_names
        unit = torch.tensor(dataset.evidence_scale) ** parameter.evidence_power
    return unit, [",".join(index) for index in product(*axes)]


def _prior_variance(parameter: Parameter) -> Tensor:
    return prior_precision(parameter).pinverse().diagonal(0, 1, 2).squeeze(0)


def values_from_table(model: Model, table: pd.DataFrame) -> Values:
    """A per-participant model's values from the rows of one fold, in the table's order."""
    return {
        name: torch.tensor(table.loc[table["parameter"] == name, "value"].to_numpy()).reshape(
            -1, *p.shape
        )
        / unit_and_elements(name, p, model.dataset)[0]
        for name, p in model.parameters(0.0).items()
    }
