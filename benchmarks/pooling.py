"""How often the intervals for a group's means and spreads hold the truth.

python benchmarks/pooling.py [cohorts]
"""

import sys
import warnings

import numpy as np
import pandas as pd

from evidence_learning import fit, simulate
from evidence_learning.simulation.designed import cue_learners


def log_normal(median: float, sd: float) -> tuple[float, float]:
    mean = median * np.exp(sd**2 / 2)
    return mean, mean * np.expm1(sd**2) ** 0.5


def gated(seed: int) -> tuple[pd.DataFrame, dict]:
    truth = {
        "initial_weight": log_normal(0.1, 0.3),
        "learning_rate": log_normal(0.02, 0.4),
        "decay": log_normal(0.003, 0.4),
        "gate_steepness": (1.2, 0.15),
        "gate_onset": log_normal(4, 0.15),
        "bias": (0, 0.15),
    }
    return fit("gated", simulate(participants=24, seed=seed)).population, truth


def d_gbml(seed: int) -> tuple[pd.DataFrame, dict]:
    random = np.random.default_rng(seed)
    table = cue_learners(
        random, 0.08 * random.lognormal(0, 0.4, (24, 1)).repeat(4, 1), 100, retention=0.5
    )
    truth = {
        "initial_weights": (0, 0),
        "learning_rate": log_normal(0.08, 0.4),
        "decay": (0.02, 0),
        "retention": (0.5, 0),
        "bias": (0, 0.2),
    }
    options = {"design": {"evidence": "cues"}, "settings": {"prior_strengths": [1]}}
    return fit("d_gbml", table, **options).population, truth


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # a few fits among thousands stall
    for cohort in (gated, d_gbml):
        rows = []
        for seed in range(int(sys.argv[1]) if sys.argv[1:] else 40):
            found, truth = cohort(seed)
            found[["true_mean", "true_spread"]] = [truth[name] for name in found["parameter"]]
            rows.append(found)
        table = pd.concat(rows, ignore_index=True)
        table["mean_covered"] = table["true_mean"].between(table["low"], table["high"])
        covered = table["true_spread"].between(table["spread_low"], table["spread_high"])
        table["spread_covered"] = covered.astype(float).where(table["spread"].notna())
        shown = ["true_mean", "mean", "mean_covered", "true_spread", "spread", "spread_covered"]
        summary = table.groupby("parameter", sort=False)[shown].mean()
        print(cohort.__name__, summary.round(4).to_string(), sep="\n", flush=True)
