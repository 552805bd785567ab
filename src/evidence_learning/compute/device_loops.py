"""Running a loop that is written in lanes on tensors, on a CPU or an NVIDIA GPU."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from evidence_learning.compute.compiling import compiled


def numpy_type(dtype: torch.dtype) -> type:
    """The type of number that a loop is made for."""
    return np.float32 if dtype == torch.float32 else np.float64


def compiled_for(loop: Callable, dtype: torch.dtype, device_type: str, lanes: int) -> Callable:
    """The compiled loop. Its first argument has a row for each group of lanes."""
    if device_type == "cpu":
        return compiled(loop)
    from evidence_learning.compute.lanes_cuda import launcher

    return launcher(loop, numpy_type(dtype), lanes)


def for_numba(*tensors: Any) -> list[Any]:
    """The tensors as a loop's arguments, with no copy."""
    return [x.numpy() if x.is_cpu else x.detach() for x in tensors]  # a GPU's is read as it is


def placed_for_numba(array: NDArray, device: torch.device) -> Any:
    """An array as an argument of a loop on that device."""
    array = np.ascontiguousarray(array)
    return array if device.type == "cpu" else torch.from_numpy(array).to(device)
