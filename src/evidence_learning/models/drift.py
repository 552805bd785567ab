"""Slow change over trials, as the drifting models and the tests for change describe it."""

from typing import Any, TypeVar

import numpy as np

from evidence_learning.compute.deferred import Tensor, torch

Array = TypeVar("Array", np.ndarray, Tensor)


def slow_cosines(share: Array, count: int) -> Array:
    """[..., count]: `sqrt(2) cos(pi k (s + sqrt(s)) / 2)` for k = 1 to `count`.

    s is the share of trials done, so they vary faster early on. A NumPy array needs no torch.
    """
    arrays: Any = np if isinstance(share, np.ndarray) else torch
    warped = (share + arrays.sqrt(share)) / 2
    return 2**0.5 * arrays.cos(np.pi * arrays.arange(1, count + 1) * warped[..., None])
