"""New participants who follow a fitted rule, on the stimuli and feedback of the real ones."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.compute import rule_filter
from evidence_learning.fitting.rules.entrant import Entrant


def simulate(
    entrant: Entrant,
    position: NDArray,
    real: pd.DataFrame,
    size: tuple[int, float],
    random_share: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A cleaned trial table. `real` is the one that the entrant's cohort was made from.

    `size` is the number of participants, and each one's trials as a multiple of those of a real
    participant, whose stimuli are shown again if they run out. Each choice is drawn given the
    earlier ones, and is what the rule then learns from. The stimuli do not respond to it.
    """
    cohort, (participants, stretch) = entrant.cohort, size
    templates = cohort.spans[np.resize(rng.permutation(len(cohort.spans)), participants)]
    counts = np.maximum(1, (templates[:, 1] * stretch).round().astype(int))
    firsts = np.cumsum(counts) - counts
    trial = np.arange(counts.sum()) - np.repeat(firsts, counts)
    rows = np.repeat(templates[:, 0], counts) + trial % np.repeat(templates[:, 1], counts)
    inputs, kinds, choice, answer, scored = (each[rows] for each in cohort.trials[:5])
    kinds[(kinds == rule_filter.START) & (trial > 0)] = rule_filter.TRIAL
    at_random = (rng.random(len(rows)) < random_share) & ~np.isnan(answer)
    answer[at_random] = rng.integers(2, size=at_random.sum())
    trials = cohort.trials._replace(
        inputs=inputs, kinds=kinds, choice=choice, answer=answer, scored=scored
    )

    learner = entrant.learner(position)
    # Beyond the real experiment's end, the shared course stays where it was.
    course = learner.course[np.arange(counts.max()).clip(max=len(learner.course) - 1)]
    learner = learner._replace(course=course)
    tape, draws = rule_filter.Tape.blank(counts.max(), inputs.shape[1]), rng.random(len(rows))
    for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
        rule_filter.forward(trials, first, count, learner, tape, draws)

    table = real.iloc[rows].reset_index(drop=True)
    return table.assign(
        participant=np.repeat([f"simulated_{n + 1}" for n in range(participants)], counts),
        trial=trial + 1,
        session=np.cumsum(kinds != rule_filter.TRIAL),
        choice=choice,
        target=np.where(at_random, answer, table["target"]),
        simulated=True,
    )
