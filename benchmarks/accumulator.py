"""The DDM's probabilities for one participant's 600 trials."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pyddm
import torch
from timing import Match, in_turns, prepare, timed

from evidence_learning import simulate
from evidence_learning.compute.batch import Batch

_DT, _VARIANCE, _BOUND = 0.05, 0.8, 9.0
# Without leak, adaptation or a lapse, PyDDM's compiled solver takes the model.
_VALUES = {
    "initial_variance": 0.001,
    "bound": _BOUND,
    "leak": 0.0,
    "accumulator_variance": _VARIANCE / 2 / _DT,
    "sensory_variance": _VARIANCE / 2,
    "adaptation": 1.0,
    "adaptation_time": 0.15,
    "bias": 0.0,
    "lapse": 0.0,
}
# PyDDM watches its bound all the time, and this model only after each click. Moving the bound out
# by 0.58 SD of a step (Siegmund's correction) makes them agree. PyDDM gets the looser tolerance.
_PEER_TOLERANCE, _OUR_TOLERANCE = 0.01, 0.002


class _Clicks(pyddm.Drift):
    name, required_parameters, required_conditions = "clicks", [], ["clicks"]

    def get_drift(self, t: float, conditions: dict, **_: object) -> float:
        return conditions["clicks"][min(int(t / _DT + 1e-9), 19)] / _DT

    def _uses_x(self) -> bool:
        return False


def _peer(trials: np.ndarray, dx: float, dt: float) -> np.ndarray:
    model = pyddm.Model(
        drift=_Clicks(),
        noise=pyddm.NoiseConstant(noise=(_VARIANCE / _DT) ** 0.5),
        bound=pyddm.BoundConstant(B=_BOUND + 0.5826 * _VARIANCE**0.5),
        overlay=pyddm.OverlayNone(),
        dx=dx,
        dt=dt,
        T_dur=1.0,
    )
    chances = []
    for clicks in trials:
        solution = model.solve_numerical_c({"clicks": tuple(clicks)})
        undecided = solution.undec
        right = undecided @ (np.sign(np.arange(len(undecided)) - (len(undecided) - 1) / 2) + 1) / 2
        chances.append(solution.choice_upper.sum() + right)
    return np.array(chances)


@torch.no_grad()
def ddm_likelihood(quick: bool) -> Iterator[Match]:
    pyddm.set_log_level("ERROR")
    table = simulate(participants=1).fillna({"choice": 1})
    model, sequences = prepare(table, "ddm")
    values = {key: torch.tensor([x], dtype=torch.float64) for key, x in _VALUES.items()}
    rows, trials = torch.arange(1), sequences.evidence[0].numpy()
    exact = model.logits(values, Batch(sequences, rows))[0].sigmoid().numpy()

    def ours() -> torch.Tensor:
        return model.search_logits(values, Batch(sequences, rows))

    assert np.abs(ours()[0].sigmoid().numpy() - exact).max() < _OUR_TOLERANCE

    grids = product([0.4, 0.2, 0.1], [0.01, 0.005, 0.0025, 0.001])
    tried = [(timed(lambda grid=grid: _peer(trials[:20], *grid), 0), grid) for grid in grids]
    for (_, first), grid in sorted(tried, key=lambda each: each[0][0]):
        if np.abs(first - exact[:20]).max() < _PEER_TOLERANCE:
            peer = partial(_peer, trials, *grid)
            if (gap := np.abs(peer() - exact).max()) < _PEER_TOLERANCE:
                seconds = in_turns([ours, peer], 0 if quick else 2)
                yield Match("pyddm", *seconds, f"dx, dt = {grid}; largest gap {gap:.4f}")
                return
    raise AssertionError("PyDDM agrees on none of the grids.")
