"""Training the linear network both ways, beside the scalar mode under the same loss and rates."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from evidence_learning.analysis.figure_tables.panels import points
from evidence_learning.compute.scalar_mode import SQUARED_ERROR, output_moments
from evidence_learning.errors import FitError
from evidence_learning.theory.linear import (
    Weights,
    expected_descent,
    impulse_response,
    sampled_descent,
    task_correlations,
)
from evidence_learning.theory.rows import findings
from evidence_learning.theory.settings import ModeSettings, NetworkSettings
from evidence_learning.theory.task import draw_trials
from evidence_learning.theory.trajectory import trajectory

_SAMPLES = 50
_BATCH = 256
_START_SD = 0.003


def overlay_table(mode: ModeSettings, settings: NetworkSettings, seed: int) -> pd.DataFrame:
    """Squared error (a), gain (b), leak (c) and the singular values of W_r (d) over training."""
    random = np.random.default_rng(seed)
    units, dt = settings.linear_units, mode.duration / _SAMPLES
    start = Weights(
        random.normal(0, _START_SD, (units, 1)),
        np.eye(units) + dt * (mode.leak * np.eye(units) + random.normal(0, 0.02, (units, units))),
        random.normal(0, _START_SD, (1, units)),
    )
    # Well inside the range where a step is stable, which the task's signal and noise set.
    rate = 0.2 / np.sqrt((mode.signal * mode.duration) ** 2 + mode.noise**2 * mode.duration)
    steps = np.unique(np.geomspace(1, settings.linear_steps, 200).round().astype(int))
    correlations = task_correlations(mode, _SAMPLES)

    def on_samples(weights: Weights) -> Weights:
        evidence, label = draw_trials(random, mode, _BATCH, _SAMPLES)
        return sampled_descent(weights, evidence[..., None], label[:, None])

    def train(descent: Callable[[Weights], Weights]) -> pd.DataFrame:
        # W_r = 1 + B dt, so the same rate on B is dt^2 times that rate on W_r.
        weights, rates, rows = start, (rate, rate * dt**2, rate), []
        for step in range(1, steps[-1] + 1):
            weights = Weights(
                *(w + r * d for w, r, d in zip(weights, rates, descent(weights), strict=True))
            )
            if not np.isfinite(weights.recurrent).all():
                raise FitError("The linear network diverged. Start it with a leak nearer to 0.")
            if step in steps:
                kernel = (weights.output @ impulse_response(weights, _SAMPLES)[0]).ravel()
                error = 1 - 2 * kernel @ correlations.target_input.ravel()
                error += kernel @ correlations.input_input.squeeze() @ kernel
                singular = np.linalg.svd(weights.recurrent, compute_uv=False)
                rows.append([error, kernel[-1], (singular[0] - 1) / dt, *singular])
        return pd.DataFrame(rows, rate * steps, [*"abc", *range(units)])

    exact = train(lambda weights: expected_descent(weights, correlations))
    runs = {
        "theory": _theory(mode, start, rate * steps),
        "exact gradient": exact,
        "samples": train(on_samples),
    }
    gaps = {
        f"Linear network ({name}) against theory: largest gap in {quantity}": (
            runs[name][panel] - runs["theory"][panel]
        )
        .abs()
        .max()
        for name in ("exact gradient", "samples")
        for panel, quantity in zip("abc", ("squared error", "gain", "B (per s)"), strict=True)
    }
    return pd.concat(
        [
            *(
                points(panel, name, x=run.index, value=run[panel])
                for name, run in runs.items()
                for panel in "abc"
            ),
            *(
                points("d", f"mode {unit + 1}", x=exact.index, value=exact[unit])
                for unit in range(units)
            ),
            findings(gaps),
        ]
    )


def _theory(mode: ModeSettings, start: Weights, times: np.ndarray) -> pd.DataFrame:
    """The scalar mode that starts as the network does. Nothing is fitted to the network."""
    # From small weights, W_i + W_o^T grows and W_i - W_o^T dies away. Match the sizes of both.
    growing, dying = (np.linalg.norm(start.input + sign * start.output.T) / 2 for sign in (1, -1))
    matched = mode.model_copy(
        update={"input_gain": growing + dying, "output_gain": growing - dying}
    )
    path = trajectory(matched, times, SQUARED_ERROR)
    mean, variance = np.array(
        [output_moments(k, b, mode.duration) for k, b in path[["gain", "leak"]].to_numpy()]
    ).T
    error = (1 - mode.signal * mean) ** 2 + mode.noise**2 * variance
    return pd.DataFrame({"a": error, "b": path["gain"], "c": path["leak"]})
