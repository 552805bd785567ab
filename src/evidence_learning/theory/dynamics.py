"""The scalar mode's learning: one trajectory, the phase portrait, and sweeps."""

from itertools import product

import numpy as np
import pandas as pd

from evidence_learning.analysis.figure_tables.panels import points
from evidence_learning.compute.scalar_mode import ACCURACY, ascent
from evidence_learning.theory.rows import findings
from evidence_learning.theory.settings import ModeSettings
from evidence_learning.theory.task import ideal_accuracy
from evidence_learning.theory.trajectory import one_stimulus, trajectory

_TIMES = np.geomspace(0.1, 1e4, 200)


def dynamics_table(mode: ModeSettings) -> pd.DataFrame:
    """Accuracy (a), a_i and a_o (b), B (c), and the phase portrait (d)."""
    path = trajectory(mode, _TIMES)
    conserved = path["input_gain"] ** 2 - path["output_gain"] ** 2
    drift = (conserved - (mode.input_gain**2 - mode.output_gain**2)).abs().max()
    parts = [
        points("a", "theory", x=_TIMES, value=path["accuracy"]),
        points("a", "ideal", x=_TIMES, value=ideal_accuracy(mode, mode.duration)),
        points("b", "input_gain", x=_TIMES, value=path["input_gain"]),
        points("b", "output_gain", x=_TIMES, value=path["output_gain"]),
        points("c", "theory", x=_TIMES, value=path["leak"]),
        findings({"Scalar mode: largest drift of the conserved a_i² - a_o²": drift}),
    ]
    reach = max(6 / mode.duration, 1.2 * abs(mode.leak))
    leaks = np.linspace(-reach, reach / 2, 31)
    for leak in leaks[3::6]:
        own = trajectory(
            mode.model_copy(update={"input_gain": 0.1, "output_gain": 0.1, "leak": leak}), _TIMES
        )
        parts.append(points("d", f"from B = {leak:.3g}", x=own["input_gain"], value=own["leak"]))
    widest = 1.15 * max(part["x"].max() for part in parts if (part["panel"] == "d").all())
    a, leak = np.array(list(product(np.linspace(0, widest, 31), leaks))).T
    by_gain, by_leak = np.array(
        [
            ascent(x**2, b, mode.signal, mode.noise, one_stimulus(mode), ACCURACY)
            for x, b in zip(a, leak, strict=True)
        ]
    ).T
    return pd.concat([*parts, points("d", "flow", x=a, value=leak, dx=a * by_gain, dy=by_leak)])


def sweep_table(mode: ModeSettings, setting: str, values: list[float]) -> pd.DataFrame:
    """Accuracy over learning for each value of one setting, with the ideal accuracy."""
    parts = []
    for value in values:
        own = mode.model_copy(update={setting: float(value)})
        accuracy, ideal = trajectory(own, _TIMES)["accuracy"], ideal_accuracy(own, own.duration)
        parts.append(points(setting, f"{value:g}", x=_TIMES, value=accuracy, ideal=ideal))
    return pd.concat(parts)
