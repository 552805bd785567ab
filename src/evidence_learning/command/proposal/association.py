"""Whether some columns predict the choices. Least squares is enough to tell."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

LIKELY = 0.01
"""The p-value that confirms a column that its name points to."""
SURE = 0.001
"""The p-value for any other column. Many are screened."""
FEWEST_TRIALS = 30
"""With fewer, a column that fails to predict may still be the right one."""

_MOST_ROWS = 20_000
_MOST_COLUMNS = 40


class Association(NamedTuple):
    """The gain in log-likelihood over knowing nothing more, and its p-value."""

    gain: float
    p: float


def association(values: NDArray, outcome: NDArray, beyond: NDArray | None = None) -> Association:
    """How well values [row] or [row, column] predict an outcome, beyond what other values do."""
    rows = np.flatnonzero(~np.isnan(outcome))
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    if len(rows) < 4 or not outcome[rows].std():
        return Association(0, 1)
    known = np.ones((len(rows), 1))
    if beyond is not None:
        known = np.column_stack([known, _tamed(beyond[rows])])
    before, known_rank = _squared_error(known, outcome[rows])
    after, rank = _squared_error(np.column_stack([known, _tamed(values[rows])]), outcome[rows])
    if rank <= known_rank:
        return Association(0, 1)
    gain = max(0, (len(rows) - rank) / 2 * np.log(before / after))
    return Association(float(gain), float(chdtrc(rank - known_rank, 2 * gain)))


def agreement(net: NDArray, side: NDArray) -> float:
    """The share of trials on which the side is the one that the net evidence favours."""
    both = ~np.isnan(side) & (np.nan_to_num(net) != 0)
    return float(((net[both] > 0) == (side[both] == 1)).mean()) if both.any() else 0.5


def is_perfect(net: NDArray, side: NDArray) -> bool:
    """Whether the side always follows the sign, or always opposes it, as no participant does."""
    return len(side[~np.isnan(side)]) >= FEWEST_TRIALS and agreement(net, side) in (0, 1)


def _tamed(values: NDArray) -> NDArray:
    """A few columns of like size, in which no stray value outweighs the rest."""
    columns = np.nan_to_num(values.reshape(len(values), -1))
    if columns.shape[1] > _MOST_COLUMNS:
        starts = np.linspace(0, columns.shape[1], _MOST_COLUMNS, endpoint=False).astype(int)
        columns = np.add.reduceat(columns, starts, axis=1)
    columns = columns.clip(*np.quantile(columns, [0.02, 0.98], axis=0, method="nearest"))
    columns = columns - columns.mean(0)
    return columns / np.where(columns.std(0) > 0, columns.std(0), 1)


def _squared_error(design: NDArray, outcome: NDArray) -> tuple[float, int]:
    weights, _, rank, _ = np.linalg.lstsq(design, outcome, rcond=1e-8)
    return float(((outcome - design @ weights) ** 2).sum()) + 1e-6, int(rank)
