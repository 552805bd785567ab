"""Test the fits on an NVIDIA GPU against the CPU's, and time them. The data are simulated.

pip install -e ".[cuda,dev,peers]"
python benchmarks/gpu.py [--quick] [--out FILE] [--models NAME ...]
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path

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
TESTS = Path(__file__).parents[1] / "tests" / "test_devices.py"


def test_rows() -> Iterator[dict]:
    status = subprocess.call([sys.executable, "-m", "pytest", "--quiet", "--dist=load", TESTS])
    yield {"case": TESTS.name, "passed": status == 0}


def gradient_rows() -> Iterator[dict]:
    """One loss and gradient, beside the eager torch loop on the same card, which must agree."""
    from gradients import _Problem

    for name in ("d_gbml", "n_gbml"):
        for match in _Problem(name, False, "cuda").matches(["torch"], 1):
            yield {
                "case": f"{name} gradient",
                "passed": True,  # `matches` raises an error if the gradients differ
                "against": "eager torch on the GPU",
                "gpu_seconds": match.our_seconds,
                "other_seconds": match.peer_seconds,
                "ratio": match.peer_seconds / match.our_seconds,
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


def fit_rows(on_cpu: dict[str, Future], participants: int) -> Iterator[dict]:
    """Whole fits, beside the same fits on the CPU."""
    for name, other in on_cpu.items():
        torch.cuda.reset_peak_memory_stats()
        seconds, chances = held_out(name, participants, "cuda")
        print(f"{name} took {seconds:.1f} s on the GPU.", flush=True)
        cpu_seconds, expected = other.result()
        gap = abs(np.log(chances / expected).mean())
        yield {
            "case": f"{name} cross-validation",
            "passed": gap <= MOST_SCORE_GAP,
            "against": "one CPU core",
            "gpu_seconds": seconds,
            "other_seconds": cpu_seconds,
            "ratio": cpu_seconds / seconds,
            "simulated_participants": participants,
            "gpu_gigabytes": torch.cuda.max_memory_allocated() / 1e9,
            "score_gap": gap,
            "largest_p_gap": abs(chances - expected).max(),
        }


def all_rows(names: list[str], participants: int) -> Iterator[dict]:
    """The CPU's fits take longest, so they run meanwhile, each on a spare core."""
    spare = max(1, (os.cpu_count() or 1) - 2)
    with ProcessPoolExecutor(spare, get_context("spawn")) as cores:
        on_cpu = {name: cores.submit(held_out, name, participants, "cpu") for name in names}
        yield from test_rows()
        yield from gradient_rows()
        yield from fit_rows(on_cpu, participants)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="fit 48 participants, not 186")
    parser.add_argument("--out", default="gpu.csv", help="the CSV file to write")
    parser.add_argument("--models", nargs="+", choices=model_names(), default=model_names())
    options = parser.parse_args()
    try:
        choose_device("cuda")
    except InputError as error:
        sys.exit(str(error))
    setup = {name: version(name) for name in ("torch", "numba", "numba-cuda")}
    rows = []
    for row in all_rows(options.models, 48 if options.quick else 186):
        rows.append(row)
        table = pd.DataFrame(rows)
        table.assign(card=torch.cuda.get_device_name(), **setup).to_csv(options.out, index=False)
    print(table.to_string(index=False, na_rep="", float_format="{:.3g}".format))
    if failed := [row["case"] for row in rows if not row["passed"]]:
        sys.exit(f"These failed on the GPU: {', '.join(failed)}")


if __name__ == "__main__":
    main()
