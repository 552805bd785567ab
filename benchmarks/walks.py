"""PsyTrack's own model, from the trials to the weights at the scales with the most evidence."""

from collections.abc import Iterator
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd
import psytrack
from psytrack.getMAP import getMAP
from timing import Match, timed

from evidence_learning.compute.kalman import SESSION, START, TRIAL, Posterior, Walk
from evidence_learning.config import Config
from evidence_learning.data.columns import evidence_matrix, session_starts
from evidence_learning.errors import InputError
from evidence_learning.fitting.walk_scales import Scales, choose_scales
from evidence_learning.locations import WORKFLOW

# Both searches start from these SDs. That of the first trial's weights stays as it is.
_FIRST_SD, _TRIAL_SD, _SESSION_SD = 2.0**4, 2.0**-5, 2.0**-3
_MOUSE_TRIALS = 5000


class Problem(NamedTuple):
    inputs: np.ndarray
    choice: np.ndarray
    starts: np.ndarray
    own_scales: bool
    """A scale for each weight within sessions and one between them, or else one scale for all."""


def _ours(problem: Problem) -> tuple[float, np.ndarray, np.ndarray]:
    """The log evidence, the weights and the scales."""
    size = problem.inputs.shape[1]
    kind, identity = np.eye(3), np.eye(size)
    if problem.own_scales:
        blocks = [
            np.multiply.outer(kind[k], np.diag(x)) for k in (TRIAL, SESSION) for x in identity
        ]
        guess = np.repeat([_TRIAL_SD, _SESSION_SD], size)
    else:
        blocks, guess = [np.multiply.outer(1 - kind[START], identity)], [_TRIAL_SD]
    first = np.multiply.outer(kind[START], _FIRST_SD**2 * identity)
    scales = Scales(np.array(blocks), np.log(guess), tightness=0, fixed=first)
    walk = Walk(problem.inputs, 2 * problem.choice - 1, problem.starts)
    # Without a prior, a scale that belongs at 0 creeps there, so the search must go on for longer.
    log_scales = choose_scales([walk], scales, flat=1e-4).position
    posterior = Posterior(walk, scales.steps(log_scales))
    return posterior.log_evidence, posterior.weights(), np.exp(log_scales)


def for_psytrack(problem: Problem, scales: np.ndarray | None = None) -> tuple[dict, dict, dict]:
    size = problem.inputs.shape[1]
    data = {
        "y": problem.choice.astype(int) + 1,
        "inputs": {"all": problem.inputs},
        "dayLength": np.diff([*problem.starts, len(problem.choice)]),
    }
    if problem.own_scales:
        scales = np.repeat([_TRIAL_SD, _SESSION_SD], size) if scales is None else scales
        sds = {"sigma": scales[:size], "sigDay": scales[size:]}
    else:
        sds = {"sigma": _TRIAL_SD if scales is None else scales.item(), "sigDay": None}
    return data, {"sigInit": _FIRST_SD, **sds}, {"all": size}


def _race(name: str, problem: Problem) -> Match:
    _ours(problem)  # it may compile
    ours, (evidence, weights, scales) = timed(lambda: _ours(problem), clock=process_time)
    searched = ["sigma", "sigDay"] if problem.own_scales else ["sigma"]
    took, found = timed(
        lambda: psytrack.hyperOpt(*for_psytrack(problem), searched, hess_calc=None),
        0,
        process_time,
    )
    # At our scales PsyTrack must find our weights and our evidence, or the models differ.
    their_weights, _, their_evidence, _ = getMAP(*for_psytrack(problem, scales))
    np.testing.assert_allclose(weights, their_weights.reshape(-1, len(weights)).T, atol=1e-3)
    np.testing.assert_allclose(evidence, their_evidence, atol=1e-3)
    assert evidence >= found[1] - 1e-3
    trials, size = problem.inputs.shape
    note = f"{name}, {trials} x {size}: log evidence {evidence:.3f}, and PsyTrack's {found[1]:.3f}"
    return Match("psytrack", ours, took, note)


def _read(preset: str) -> pd.DataFrame:
    return Config.from_files([WORKFLOW / "config" / f"{preset}.yaml"], {}).data.read().trials


def _person() -> Problem:
    own = _read("keung2019-sample").query("participant == '1' and trial <= 600")
    inputs = np.column_stack([evidence_matrix(own), np.ones(len(own))])
    return Problem(inputs, own["choice"].to_numpy(), np.array([0]), own_scales=False)


def _mouse(trials: int) -> tuple[str, Problem]:
    """The first mouse that has enough trials."""
    mice = _read("psytrax-mice").groupby("participant")
    name, own = next((name, own[:trials]) for name, own in mice if len(own) >= _MOUSE_TRIALS)
    return name, mouse_problem(own)


def mouse_problem(own: pd.DataFrame) -> Problem:
    """The inputs are the contrast, a bias, the last choice and the last correct side."""
    starts = session_starts(own)
    history = np.roll(np.nan_to_num(2 * own[["choice", "target"]].to_numpy() - 1), 1, axis=0)
    history[starts] = 0
    inputs = np.column_stack([own["x1"], np.ones(len(own)), history])
    return Problem(inputs, own["choice"].fillna(0).to_numpy(), starts, own_scales=True)


def trajectory_fit(quick: bool) -> Iterator[Match]:
    try:
        problems = [("Keung's participant 1", _person()), _mouse(600 if quick else _MOUSE_TRIALS)]
    except InputError as error:
        print(f"trajectory_fit is skipped. {error}")
        return
    for name, problem in problems:
        yield _race(name, problem)
