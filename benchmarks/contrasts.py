"""How often the contrasts are wrong, how often they find a doubled rate, and what intervals cover.

python benchmarks/contrasts.py null|power|coverage [cohorts]
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from evidence_learning import Study, fit
from evidence_learning.simulation.cohort import cohort_table
from evidence_learning.simulation.designed import cue_learners

RATE = 0.05
MODELS = {
    "models": ["lr", "d_gbml"],
    "pooling": False,  # contrasts use each participant's own fit, so this only saves time
    "model_settings": {name: {"prior_strengths": [1]} for name in ("lr", "d_gbml")},
}
Cohort = tuple[pd.DataFrame, dict]


def groups(
    random: np.random.Generator,
    sizes: tuple[int, int],
    lengths: tuple[tuple[int, int], ...] = ((300, 300), (300, 300)),
    spreads: tuple[float, float] = (0.3, 0.3),
    ratio: float = 1.0,
) -> Cohort:
    """Two groups, each with a range of trial counts and a spread of log rates around one mean."""
    group = np.repeat([0, 1], sizes)
    spread = np.take(spreads, group)
    rates = RATE * ratio**group * random.lognormal(-(spread**2) / 2, spread)
    last = random.integers(*np.take(lengths, group, axis=0).T, endpoint=True)
    table = cue_learners(random, rates[:, None], last.max())
    who = pd.factorize(table["participant"])[0]
    table = table.assign(group=group[who], age=random.normal(50, 10, len(group))[who])
    return table[table["trial"] <= last[who]], {"between": "group"}


def with_age(random: np.random.Generator) -> Cohort:
    return groups(random, (8, 16), ((100, 400),) * 2)[0], {"covariates": "age"}


def crossover(random: np.random.Generator, orders: tuple[int, int], ratio: float = 1.0) -> Cohort:
    """Two sessions of 200 trials. `orders` count those who had the drug first, and second."""
    drug = np.repeat([[1, 0], [0, 1]], orders, axis=0)
    rates = RATE * ratio**drug * random.lognormal(0, 0.3, (len(drug), 1))
    table = cue_learners(random, rates, 200, retention=0.5)
    return table.assign(drug=np.repeat(drug.ravel(), 200)), {"within": "drug"}


NULL: dict[str, Callable[[np.random.Generator], Cohort]] = {
    "12 and 12": partial(groups, sizes=(12, 12)),
    "5 and 20": partial(groups, sizes=(5, 20)),
    "8 and 16, 100 to 400 trials": partial(groups, sizes=(8, 16), lengths=((100, 400),) * 2),
    "8 with 150 trials, 16 with 400": partial(
        groups, sizes=(8, 16), lengths=((150, 150), (400, 400))
    ),
    "8 with 80 to 250 trials, 16 with 200 to 400": partial(
        groups, sizes=(8, 16), lengths=((80, 250), (200, 400))
    ),
    "covariate, 100 to 400 trials": with_age,
    "crossover, orders 4 and 10": partial(crossover, orders=(4, 10)),
}
DOUBLED: dict[str, Callable[[np.random.Generator], Cohort]] = {
    **{f"{n} and {n}": partial(groups, sizes=(n, n), ratio=2) for n in (12, 24, 48)},
    **{f"crossover of {2 * n}": partial(crossover, orders=(n, n), ratio=2) for n in (12, 24)},
}


def reliable(kinds: dict[str, Callable], cohorts: int) -> None:
    for number, (kind, simulate) in enumerate(kinds.items()):
        found = []
        for seed in range(cohorts):
            table, design = simulate(np.random.default_rng([number, seed]))
            rows = Study(table, design=design | {"evidence": "cues"}, **MODELS).contrasts()
            rows = rows.set_index("quantity")
            rates = rows["p_adjusted"][["feedback_learning_rate", "d_gbml.learning_rate"]] < 0.05
            single = (rows["p"].dropna() < 0.05).mean()
            found.append({"any": rows["p_adjusted"].min() < 0.05, **rates, "uncorrected": single})
        print(kind, f"of {cohorts}:", pd.DataFrame(found).mean().round(3).to_dict(), flush=True)


def coverage(cohorts: int) -> None:
    place = np.linspace(0, 1, 20)
    kernels = {
        "flat, 20 samples": np.full(20, 0.3),
        "bump, 20 samples": 0.15 + 0.3 * np.exp(-(((place - 0.35) / 0.25) ** 2)),
        "recency, 8 samples": np.geomspace(0.2, 0.9, 8),
        "4 unequal cues": np.array([1.2, 0.3, 0.9, 0.1]),
        "10 cues of either sign": np.resize([1, -0.5, 0.1, 0.8, 0], 10),
        "8 slightly unequal cues": 0.5 + np.resize([0.1, -0.1], 8),
    }
    for name, kernel in kernels.items():
        covered: dict[str | None, list[float]] = {None: [], "samples": [], "cues": []}
        for seed in range(cohorts):
            random = np.random.default_rng(seed)
            weights = kernel * random.lognormal(0, 0.25, (16, 1))
            x = random.normal(size=(16, 400, len(kernel)))
            choice = np.vecdot(x, weights[:, None]) > random.logistic(size=(16, 400))
            table = cohort_table(x, choice * 1.0, target=(x @ kernel > 0) * 1.0)
            for evidence, shares in covered.items():
                found = fit("lr", table, design={"evidence": evidence}).parameters
                low, high = found.loc[found["parameter"] == "weights", ["low", "high"]].T.values
                shares.append(np.mean((low < weights.ravel()) & (weights.ravel() < high)))
        print(name, {key: f"{np.mean(x):.1%}" for key, x in covered.items()}, flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # a few fits among thousands stall
    runs = {"null": partial(reliable, NULL), "power": partial(reliable, DOUBLED)}
    (runs | {"coverage": coverage})[sys.argv[1]](int(sys.argv[2]) if sys.argv[2:] else 100)
