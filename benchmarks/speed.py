"""Time the product beside its peers, on the same inputs and precision, on one core.

pip install -e ".[peers]"
python benchmarks/speed.py [--quick] [--out FILE] [--only CASE ...]
"""

import argparse
import os
from importlib import import_module

# The libraries read these when they are imported.
os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
os.environ["JAX_PLATFORMS"] = "cpu"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

import pandas as pd

# Each case's module, which is imported only if it runs, so that one case needs only its own peer.
CASES = {
    "d_gbml_gradient": "gradients",
    "n_gbml_gradient": "gradients",
    "ddm_likelihood": "accumulator",
    "lr_cross_validation": "fits",
    "trajectory_fit": "walks",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="smaller inputs, in under two minutes")
    parser.add_argument("--out", help="write the table to this CSV file")
    parser.add_argument("--only", nargs="+", choices=CASES)
    options = parser.parse_args()
    rows = []
    for case in options.only or CASES:
        for match in getattr(import_module(CASES[case]), case)(options.quick):
            ratio = match.peer_seconds / match.our_seconds
            rows.append({"case": case, "ratio": ratio, **match._asdict()})
            print(f"{case} against {match.peer}: {ratio:.1f}x. {match.note}", flush=True)
    columns = ["case", "peer", "ratio", "our_seconds", "peer_seconds", "note"]
    table = pd.DataFrame(rows, columns=columns)
    print(table.drop(columns="note").to_string(index=False, float_format="{:.4g}".format))
    if options.out:
        table.to_csv(options.out, index=False)


if __name__ == "__main__":
    main()
