"""What the cases share."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evidence_learning.compute.sequences import Sequences
from evidence_learning.data.cleaning import clean
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.design import Design
from evidence_learning.data.settings import CleaningSettings, FoldSettings, Timing
from evidence_learning.models.interface import Model
from evidence_learning.models.registry import build_model

_TURNS = 9


class Match(NamedTuple):
    """One comparison, made after checking that both sides agree."""

    peer: str
    our_seconds: float
    peer_seconds: float
    note: str = ""


def timed(
    work: Callable[[], Any], seconds: float = 1.0, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Any]:
    """The fastest of as many runs as fit in `seconds`, and the result.

    The first run may compile. It is repeated unless it is long, so that compiling does not count.
    """
    times: list[float] = []
    while not times or (sum(times[1:]) < seconds and times[0] < 5):
        began = clock()
        result = work()
        times.append(clock() - began)
    return min(times), result


def in_turns(works: list[Callable[[], Any]], seconds: float) -> list[float]:
    """The seconds of each. They take turns, as a shared machine's speed drifts.

    Each stands to the first as it does in the median round, so one lucky moment decides nothing.
    """
    rounds = np.array([[timed(x, seconds / _TURNS)[0] for x in works] for _ in range(_TURNS)])
    return (np.median(rounds / rounds[:, :1], 0) * np.median(rounds[:, 0])).tolist()


def prepare(
    table: pd.DataFrame, name: str, settings: dict | None = None
) -> tuple[Model, Sequences]:
    """A model and its sequences, as a study would have them."""
    trials, _ = clean(table, CleaningSettings(), FoldSettings())
    dataset = Dataset.describe(
        trials, Timing(), FoldSettings(), "benchmark", design=Design(evidence="samples")
    )
    return build_model(name, settings, dataset, 0), Sequences.from_trials(trials, dataset)
