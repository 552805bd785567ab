"""Laying participants side by side, and windows over their trials."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

_MOST_POINTS = 600
_SHORTEST_BLOCK, _FEWEST_BLOCKS = 5, 45
_BLOCK_VALUES = 1_000_000
_RUN = 25


def median_length(table: pd.DataFrame) -> int:
    """The number of trials that at least half of the participants reach. Group curves end here."""
    return int(table.groupby("participant")["trial"].max().quantile(0.5, interpolation="higher"))


def by_participant(table: pd.DataFrame, values: ArrayLike, length: int = 0) -> NDArray[np.float64]:
    """One value (or vector) per row of `table`, as [participant, trial, ...], padded with NaN."""
    values = np.asarray(values, dtype=float)
    row, labels = pd.factorize(table["participant"])
    padded = np.full((len(labels), length or table["trial"].max(), *values.shape[1:]), np.nan)
    padded[row, table["trial"].to_numpy() - 1] = values
    return padded


def participant_blocks(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows of a few whole participants at a time, so that work on them needs little memory."""
    who = pd.factorize(table["participant"])[0]
    at_once = max(1, _BLOCK_VALUES // (np.bincount(who).max() * table.shape[1]))
    return (table.iloc[own] for own in table.groupby(who // at_once).indices.values())


def block_starts(trial: NDArray) -> NDArray:
    """The rows that begin each of 45 to 90 blocks of one participant's trials, counted from 0.

    Lengths double in steps, so that people who got the same stimuli share their blocks.
    """
    doublings = max(0, int(np.log2((trial[-1] + 1) / (_SHORTEST_BLOCK * _FEWEST_BLOCKS))))
    block = trial // (_SHORTEST_BLOCK * 2**doublings)
    return np.concatenate([[True], block[1:] != block[:-1]]).nonzero()[0]


def stacked(arrays: list[NDArray]) -> NDArray:
    """Arrays of unequal length side by side, padded with 0."""
    padded = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]))
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return padded


def spaced(count: int, most: int = _MOST_POINTS) -> NDArray[np.int64]:
    """Indices from 0 to `count - 1`, thinned to as many as a figure can show."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def sliding_windows(trials: int, window: int, most: int) -> tuple[NDArray, NDArray]:
    """The starts, from 0, and lengths of up to `most` windows.

    They shrink to a quarter at either end, so that a curve shows the first and the last trials.
    """
    overhang = window - max(1, window // 4)
    starts = spaced(trials - window + 1 + 2 * overhang, most) - overhang
    return starts.clip(0), (starts + window).clip(max=trials) - starts.clip(0)


def window_centres(starts: NDArray[np.int64], length: int | NDArray) -> NDArray:
    """The trial number in the middle of each window. `starts` counts from 0."""
    return starts + (length + 1) / 2


@np.errstate(invalid="ignore")
def window_means(
    values: NDArray, exists: NDArray, starts: NDArray, length: int | NDArray
) -> NDArray:
    """[participant, window, ...] means that skip NaN. A window past a participant's end is NaN."""

    def sums(terms: NDArray) -> NDArray:
        running = np.cumsum(np.insert(terms, 0, 0, axis=1), axis=1, dtype=float)
        return running[:, starts + length] - running[:, starts]

    means = sums(np.nan_to_num(values)) / sums(~np.isnan(values))
    means[~exists[:, starts + length - 1]] = np.nan
    return means


def leaky_past(values: NDArray, retained: float) -> NDArray:
    """For each row, the sum of all earlier rows, each times `retained` for every row between."""
    if not retained:
        return np.concatenate([np.zeros_like(values[:1]), values[:-1]])
    count, fading = len(values), _fading(retained)
    if count <= _RUN:
        return fading[:count, :count] @ values
    # One product gives the sums within every run of rows. What earlier runs left is a sum of the
    # same kind, and joins each run's first row.
    runs = _in_runs(values)
    left = leaky_past(fading[-1] @ runs, retained**_RUN)
    runs[:, 0] += retained * left
    sums = fading[:-1] @ runs
    sums[:, 0] = left
    return sums.reshape(-1, *values.shape[1:])[:count]


def past_products(values: NDArray, earlier: NDArray, retained: tuple[float, ...]) -> NDArray:
    """[row, share]: each row of `values` times its `leaky_past` of `earlier`, for each share.

    The products within a run of rows serve every share, so no such past is ever written out.
    """
    fading, now, before = _fadings(retained), _in_runs(values), _in_runs(earlier)
    within = (now @ before.mT).swapaxes(0, 1) @ fading[:-1]
    ends = fading[-1].T @ before
    left = [leaky_past(ends[:, n], share**_RUN) for n, share in enumerate(retained)]
    since_start = fading[1:, 0]
    products = within.swapaxes(0, 1) + (now @ np.stack(left, 2)) * since_start
    return products.reshape(-1, len(retained))[: len(values)]


def _in_runs(values: NDArray) -> NDArray:
    """A copy as [run, row, column], padded with 0."""
    runs = np.zeros((-(-len(values) // _RUN), _RUN, values[0].size))
    runs.reshape(-1, *values.shape[1:])[: len(values)] = values
    return runs


@lru_cache
def _fadings(retained: tuple[float, ...]) -> NDArray:
    return np.stack([_fading(share) for share in retained], 2)


@lru_cache
def _fading(retained: float) -> NDArray:
    """[row, earlier row]: each row's weight in the sums of one run, and in the sum after it."""
    between = np.subtract.outer(np.arange(_RUN + 1), np.arange(_RUN)) - 1
    return np.where(between >= 0, retained ** between.clip(min=0), 0.0)
