"""Simulated cohorts whose weights on every trial are known.

python tests/known_weights.py measures how often the bands of trajectories cover them.
"""

from functools import partial

import numpy as np
from scipy.special import expit

from evidence_learning import Study
from evidence_learning.simulation import subjects as who
from evidence_learning.simulation import tasks as on
from evidence_learning.simulation.cohort import cohort_table, simulate_with_weights
from evidence_learning.simulation.settings import CohortSettings
from evidence_learning.simulation.tasks import Outcome

CUES = {"design": {"evidence": "cues"}}


def walkers(seed, people, trials, samples, *, step=0.03):
    """The table, and weights [participant, trial, position]. Each weight walks by itself."""
    random, shape = np.random.default_rng(seed), (people, trials, samples)
    sd = step * random.lognormal(0, 0.4, (people, 1, 1)) * np.ones(shape)
    sd[:, trials // 2] *= 10
    sd[:, 0] = 1.5
    weights = np.cumsum(random.normal(0, sd), axis=1) / samples**0.5
    evidence = random.normal(size=shape)
    choice = random.random(shape[:2]) < expit((weights * evidence).sum(2))
    session = np.broadcast_to(1 + (np.arange(trials) >= trials // 2), choice.shape)
    return cohort_table(evidence, choice.astype(float), session=session), weights


def gated_learners(seed, people, trials, samples):
    size = CohortSettings(participants=people, trials=trials, samples=samples)
    return simulate_with_weights(size, [seed])


def subjects(subject, task, seed, people, trials):
    shown = task(np.random.default_rng(seed), people, trials)
    cohort, nothing = subject(shown), np.zeros(people)
    last, record = Outcome(np.zeros((people, shown.samples)), nothing, nothing), []
    for trial in range(trials):
        evidence, side = shown.show(trial, last)
        last = Outcome(evidence, side, cohort.choose(trial, evidence, last))
        record.append((*last, cohort.weights.copy()))
        cohort.learn(last)
    evidence, side, choice, weights = (np.stack(x, 1) for x in zip(*record, strict=True))
    return cohort_table(evidence, (choice + 1) / 2, target=(side + 1) / 2), weights


def covered(table, weights, **options):
    """[participant, trial, position]: whether the band holds the true weight. And its widths."""
    found = Study(table, models=[], **options).trajectories()
    found = found[found["term"].str.fullmatch(r"x\d+")]
    low, high = (found[end].to_numpy().reshape(weights.shape) for end in ("low", "high"))
    return (low <= weights) & (weights <= high), high - low


COHORTS = {
    "walks of 4 weights": (partial(walkers, samples=4), {}),
    "walks of 1 weight": (partial(walkers, samples=1), {}),
    "gated learners": (partial(gated_learners, samples=20), {}),
    "delta learners": (partial(subjects, who.DeltaLearner, on.Task), {}),
    "cue learners": (partial(subjects, who.NaiveLearner, on.UnequalCues), CUES),
    "cue learners, undeclared": (partial(subjects, who.NaiveLearner, on.UnequalCues), {}),
}

if __name__ == "__main__":
    for kind, (simulate, options) in COHORTS.items():
        for people, cohorts in [(16, 10), (1, 40)]:
            inside = np.array(
                [covered(*simulate(1000 + n, people, 600), **options)[0] for n in range(cohorts)]
            )
            print(
                f"{kind}, {cohorts} cohorts of {people}: {inside.mean():.1%}. In the worst cohort "
                f"{inside.mean((1, 2, 3)).min():.1%}. On trials 1-30 {inside[:, :, :30].mean():.1%}"
            )
