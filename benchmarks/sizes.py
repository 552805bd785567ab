"""Time the readers, analyses and models through the Python interface, on inputs of many shapes.

python benchmarks/sizes.py [--shapes NAME ...] [--models NAME ...]
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from evidence_learning import Study, cross_validate, read_trials, simulate
from evidence_learning.config import Config

# Participants, trials, samples, and whether the evidence is ragged and real-valued.
SHAPES = {
    "two": (2, 600, 20, False),
    "twenty": (20, 600, 20, False),
    "long": (1, 100_000, 7, False),
    "wide": (2, 600, 100, False),
    "ragged": (2, 600, 20, True),
    "many": (1860, 600, 20, False),
}


def cohort(participants: int, trials: int, samples: int, ragged: bool) -> pd.DataFrame:
    table = simulate(participants=participants, trials=trials, samples=samples, seed=7)
    if ragged:
        random, names = np.random.default_rng(7), table.filter(regex=r"^x\d").columns
        lengths = random.integers(samples // 2, samples + 1, (len(table), 1))
        sizes = random.uniform(0.2, 2, table[names].shape)
        table[names] = (table[names] * sizes).where(np.arange(samples) < lengths)
    return table


def seconds(work: Callable, *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return round(time.perf_counter() - began, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES)[:-1])
    parser.add_argument("--models", nargs="*", default=Config().models)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    for shape in options.shapes:
        table = cohort(*SHAPES[shape])
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "t.csv"), index=False)
            table.to_parquet(Path(folder, "t.parquet"))
            for path in sorted(Path(folder).iterdir()):
                print(shape, f"read{path.suffix}", seconds(read_trials, path), flush=True)
        study = Study(table, models=[])
        for analysis in (study.verdicts, study.rules):
            print(shape, analysis.__name__, seconds(analysis), flush=True)
        for model in options.models:
            print(shape, model, seconds(cross_validate, model, table), flush=True)


if __name__ == "__main__":
    main()
