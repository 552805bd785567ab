"""Fitted parameters as a long table, in the units of the user's evidence."""

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtri
from torch import Tensor

from evidence_learning.compute.batch import Batch
from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.optimisers.search_space import (
    from_search,
    on_bound,
    prior_precision,
    search_bounds,
    to_search,
)
from evidence_learning.fitting.solution import Solution
from evidence_learning.models.interface import Model, Parameter, Values

_DERIVED = Parameter(start=0.0, scale=1.0)


def parameter_table(
    model: Model, sequences: Sequences, solution: Solution, usable: Tensor, spread: Values
) -> pd.DataFrame:
    """One row per element, for the `usable` participants.

    Where `spread` has a posterior SD, `low` and `high` give a 95% interval, and `data_share` the
    share of the prior's variance that the data removed, which is NaN without a prior.
    """
    tables = []
    declared = model.parameters(solution.case.strength)
    everyone = Batch(sequences, torch.arange(len(usable)), solution.case.train)
    for name, fitted in (solution.values | everyone.run(model.derived, solution.values)).items():
        parameter, value = declared.get(name, _DERIVED), fitted.cpu().double()
        sd = spread.get(name, torch.full_like(value, torch.nan))
        position = to_search(parameter, value)
        low, high = (
            from_search(parameter, position + ndtri(tail) * sd).clamp(
                parameter.lower, parameter.upper
            )
            for tail in (0.025, 0.975)
        )
        unit = model.dataset.evidence_rms**parameter.evidence_power
        prior_variance = _prior_variance(parameter) if name in spread else sd
        data_share = (1 - sd**2 / prior_variance).clamp(min=0)
        columns = {
            "value": value * unit,
            "low": low * unit,
            "high": high * unit,
            "at_bound": on_bound(position, *search_bounds(parameter), parameter.scale),
            "data_share": data_share.where(prior_variance > 0, torch.nan),
        }
        kept = usable.any()[None] if parameter.shared else usable
        owners = np.array([""] if parameter.shared else sequences.participants)[kept.numpy()]
        elements = [",".join(str(i + 1) for i in index) for index in np.ndindex(parameter.shape)]
        table = {
            "participant": np.repeat(owners, len(elements)),
            "parameter": name,
            "element": np.tile(elements, len(owners)),
            **{key: x.reshape(len(kept), -1)[kept].flatten().numpy() for key, x in columns.items()},
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def _prior_variance(parameter: Parameter) -> Tensor:
    return prior_precision(parameter).pinverse().diagonal(0, 1, 2).squeeze(0)


def values_from_table(model: Model, table: pd.DataFrame) -> Values:
    """A per-participant model's values from the rows of one fold, in the table's order."""
    return {
        name: torch.tensor(table.loc[table["parameter"] == name, "value"].to_numpy()).reshape(
            -1, *p.shape
        )
        / model.dataset.evidence_rms**p.evidence_power
        for name, p in model.parameters(0.0).items()
    }
