"""A made-up experiment whose trial table is known, for the tests of reading."""

import numpy as np
import pandas as pd

from evidence_learning import read_trials

WORDS = {"choice": {"left": "left", "right": "right"}}


def truth(people=2, trials=60, samples=1, seed=0):
    """One sample is a signed coherence, and several are Gaussian."""
    random = np.random.default_rng(seed)
    shape = (people * trials, samples)
    if samples == 1:
        evidence = random.choice([-0.5, -0.25, -0.06, 0.06, 0.25, 0.5], shape)
    else:
        evidence = random.normal(size=shape).round(4)
    net = evidence.sum(1)
    return pd.DataFrame(
        {
            "participant": np.repeat([f"s{n + 1}" for n in range(people)], trials),
            "trial": np.tile(np.arange(1, trials + 1), people),
            "choice": 1.0 * (random.normal(0, net.std(), len(net)) < net),
            "target": 1.0 * (net > 0),
            "rt": random.integers(300, 1600, len(net)) / 1000,
            **{f"x{n + 1}": evidence[:, n] for n in range(samples)},
        }
    )


def words(sides, left="left", right="right"):
    return sides.map({0: left, 1: right})


def score(trials):
    return 1 * (trials["choice"] == trials["target"])


def in_ms(seconds):
    return (seconds * 1000).round()


def read_saved(folder, table, **layout):
    table.to_csv(folder / "saved.csv", index=False)
    return read_trials(folder / "saved.csv", **layout)


def assert_trials(found, expected):
    assert list(found.filter(regex=r"^x\d+$")) == list(expected.filter(regex=r"^x\d+$"))
    expected = expected.reset_index(drop=True)
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, rtol=1e-12)
