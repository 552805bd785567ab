"""Held-out scores of `drift` and of PsyTrack on the first ten mice by name, on the same folds.

pip install -e ".[peers]"
python benchmarks/mice.py

PsyTrack has the contrast, a bias, the last choice and the last correct side, each with its own
scales within and between sessions. It is favoured twice: its scales are chosen on all trials, and
its fits see held-out choices as history. It takes about two minutes a mouse.
"""

import numpy as np
import pandas as pd
import psytrack
from psytrack.getMAP import getMAP
from walks import for_psytrack, mouse_problem

from evidence_learning import Study
from evidence_learning.config import Config
from evidence_learning.locations import WORKFLOW

_MICE = 10


def psytrack_score(own: pd.DataFrame) -> float:
    """Held-out nats per trial."""
    problem, scored = mouse_problem(own), own["scored"].to_numpy()

    def seeing(trials: np.ndarray) -> tuple[dict, dict, dict]:
        # A trial without inputs says nothing about the weights, and keeps its place in the walk.
        return for_psytrack(problem._replace(inputs=problem.inputs * trials[:, None]))

    scales = psytrack.hyperOpt(*seeing(scored), ["sigma", "sigDay"], hess_calc=None)[0]
    logits = np.zeros(len(own))
    for fold in own["fold"].unique():
        held_out = own["fold"].to_numpy() == fold
        data, _, sizes = seeing(scored & ~held_out)
        weights = getMAP(data, scales, sizes)[0].reshape(-1, len(own)).T
        logits[held_out] = (weights * problem.inputs).sum(1)[held_out]
    return np.logaddexp(0, (1 - 2 * problem.choice) * logits)[scored].mean()


def main() -> None:
    config = Config.from_files([WORKFLOW / "config/psytrax-mice.yaml"], {"models": ["drift"]})
    study = Study.from_config(config)
    for name in sorted(study.dataset.participants)[:_MICE]:
        own = study.trials[study.trials["participant"] == name]
        theirs = psytrack_score(own.assign(x1=study.dataset.scaled_evidence(own)))
        ours = study.scores.loc[name, "drift"]
        print(f"{name}, {len(own)} trials: drift {ours:.4f}, PsyTrack {theirs:.4f}", flush=True)


if __name__ == "__main__":
    main()
