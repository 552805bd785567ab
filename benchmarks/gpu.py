"""Check that fits on an NVIDIA GPU agree with the CPU's, and time them. The data are simulated.

pip install -e ".[cuda,peers]"
python benchmarks/gpu.py [--quick] [--out FILE] [--models NAME ...]
"""

import argparse
import os
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context

# The libraries read these when they are imported.
os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

import numpy as np
import pandas as pd
import torch

from evidence_learning import InputError, cross_validate, simulate
from evidence_learning.fitting.device import choose_device
from evidence_learning.models.registry import model_names

# Models are told apart by about ten times this much in their mean held-out log-likelihood.
MOST_SCORE_GAP = 1e-4


def gradient_rows(quick: bool) -> Iterator[dict]:
    """One loss and gradient, beside the eager torch loop on the same card, which must agree."""
    from gradients import _Problem

    for name in ("d_gbml", "n_gbml"):
        for match in _Problem(name, quick, "cuda").matches(["torch"], 1):
            yield {
                "case": f"{name} gradient",
                "against": "eager torch on the GPU",
                "gpu_seconds": match.our_seconds,
                "other_seconds": match.peer_seconds,
            }


def held_out(name: str, participants: int, device: str) -> tuple[float, np.ndarray]:
    """The seconds of a nested cross-validation after compiling, and the chance of each choice."""
    trials = simulate(participants=participants)
    short = {"max_steps": 2} if name.startswith("n_gbml") else None
    with warnings.catch_warnings(action="ignore"):
        cross_validate(name, simulate(participants=2, trials=100), device=device, settings=short)
        began = time.perf_counter()
        found = cross_validate(name, trials, device=device).dropna(subset=["choice", "p"])
    return time.perf_counter() - began, np.where(found["choice"], found["p"], 1 - found["p"])


def fit_rows(names: list[str], participants: int) -> Iterator[dict]:
    """Whole fits. Meanwhile the CPU makes the same fits, each on a spare core."""
    spare = max(1, (os.cpu_count() or 1) - 2)
    with ProcessPoolExecutor(spare, get_context("spawn")) as cores:
        on_cpu = [cores.submit(held_out, name, participants, "cpu") for name in names]
        on_gpu = []
        for name in names:
            torch.cuda.reset_peak_memory_stats()
            seconds, chances = held_out(name, participants, "cuda")
            on_gpu.append((seconds, chances, torch.cuda.max_memory_allocated()))
            print(f"{name} took {seconds:.1f} s on the GPU.", flush=True)
        for name, (seconds, chances, memory), job in zip(names, on_gpu, on_cpu, strict=True):
            cpu_seconds, expected = job.result()
            yield {
                "case": f"{name} cross-validation",
                "against": "one CPU core",
                "gpu_seconds": seconds,
                "other_seconds": cpu_seconds,
                "gpu_gigabytes": memory / 1e9,
                "score_gap": abs(np.log(chances / expected).mean()),
                "largest_p_gap": abs(chances - expected).max(),
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="48 participants in place of 186")
    parser.add_argument("--out", default="gpu.csv", help="the CSV file to write")
    parser.add_argument("--models", nargs="+", choices=model_names(), default=model_names())
    options = parser.parse_args()
    try:
        choose_device("cuda")
    except InputError as error:
        sys.exit(str(error))
    participants = 48 if options.quick else 186
    table = pd.DataFrame([*gradient_rows(options.quick), *fit_rows(options.models, participants)])
    table.insert(2, "ratio", table["other_seconds"] / table["gpu_seconds"])
    print(table.to_string(index=False, na_rep="", float_format="{:.3g}".format))
    table.assign(
        simulated_participants=participants,
        card=torch.cuda.get_device_name(),
        **{name: version(name) for name in ("torch", "numba", "numba-cuda")},
    ).to_csv(options.out, index=False)
    fits = table[table["against"] == "one CPU core"]
    if apart := fits["case"][~(fits["score_gap"] <= MOST_SCORE_GAP)].tolist():
        sys.exit(f"The GPU and the CPU disagree on: {', '.join(apart)}")


if __name__ == "__main__":
    main()
