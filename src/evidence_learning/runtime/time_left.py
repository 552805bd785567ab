"""How long a run has yet to go, judged from the jobs that it has finished."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

# Before so many have ended, the jobs' times are mostly those of loading libraries.
_FEWEST_JOBS = 5


class Kind(NamedTuple):
    """What is known of a job before it runs."""

    rule: str
    model: str | None
    light: bool
    """Whether it only joins, draws or the like, and would never go to a cluster."""
    work: float = 1.0
    """For a fit, the model's `effort` over the number of jobs that share it."""

    def likenesses(self) -> list[tuple]:
        """What it may share with other jobs, from the most telling to the least."""
        of_model = [(self.light, self.model)] if self.model else []
        return [self[:3], *of_model, (self.rule,), (self.light, bool(self.model)), ()]


class TimeLeft:
    """Takes each job to work as fast as the finished jobs that are most like it."""

    def __init__(self) -> None:
        self._seconds: dict[tuple, list[float]] = defaultdict(list)

    def add(self, kind: Kind, seconds: float) -> None:
        """Learn from a finished job."""
        for likeness in kind.likenesses():
            self._seconds[likeness].append(seconds / kind.work)

    def seconds(self, unfinished: Iterable[tuple[Kind, float]], cores: int) -> float | None:
        """For these jobs, each with the time that it has run. None if it is too early to say."""
        if len(self._seconds[()]) < _FEWEST_JOBS:
            return None
        means = {likeness: fmean(seconds) for likeness, seconds in self._seconds.items()}
        left = []
        for kind, so_far in unfinished:
            # Fits take most of a run, and on large data no other job is any guide to them.
            if kind.model and not kind.light and (False, True) not in means:
                return None
            usual = kind.work * next(means[x] for x in kind.likenesses() if x in means)
            # A job that has outlasted its kind is likely to go on for a good while.
            left.append(max(usual - so_far, so_far / 2))
        return max([sum(left) / cores, *left])


def in_words(seconds: float) -> str:
    """A duration, with no more digits than an estimate has."""
    if seconds < 57.5:
        return f"{5 * max(1, round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
