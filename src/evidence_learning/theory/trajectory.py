"""One scalar mode learning the poster's task."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from evidence_learning.compute.scalar_mode import ACCURACY, learn, margins
from evidence_learning.errors import FitError
from evidence_learning.theory.settings import ModeSettings


def one_stimulus(mode: ModeSettings) -> NDArray:
    """The task as a single class of stimuli."""
    return np.array([[1.0, mode.duration, 1.0]])


def trajectory(mode: ModeSettings, times: NDArray, loss: int = ACCURACY) -> pd.DataFrame:
    """a_i, a_o, their product, B and the accuracy, at times in units of tau."""
    start = np.array([[mode.input_gain, mode.output_gain, mode.leak]])
    learner = np.array([[mode.signal, 1.0, 1.0]])
    path = learn(start, learner, times, one_stimulus(mode), mode.noise, loss)[:, 0]
    if np.isnan(path).any():
        raise FitError(f"The learning ODEs could not be solved for {mode}.")
    table = pd.DataFrame(path, pd.Index(times, name="time"), ["input_gain", "output_gain", "leak"])
    gain, leak = path[:, 0] * path[:, 1], path[:, 2].copy()
    margin = margins(gain, leak, np.full(len(times), mode.duration), mode.noise)[0]
    return table.assign(gain=gain, accuracy=ndtr(mode.signal * margin))
