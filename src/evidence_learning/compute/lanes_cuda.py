"""The names of `lanes.py` on a GPU, where each group has a block of threads as its lanes."""

import warnings
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba.cuda

cuda: Any = numba.cuda  # its type hints describe the compiler, and not the compiled code


def _helpers(real: type, lanes: int) -> list[Callable]:
    def own_groups(_count: int) -> range:
        return range(cuda.blockIdx.x, cuda.blockIdx.x + 1)

    def own_group() -> int:
        return cuda.blockIdx.x

    def take(array: Any, index: tuple) -> float:
        return array[index]

    def put(array: Any, index: tuple, value: float) -> None:
        array[index] = value

    def prefetch(_array: Any, _index: tuple) -> None:
        """A GPU hides the wait by running other blocks."""

    def if_positive(condition: float, value: float) -> float:
        return real(value) if condition > 0 else real(0)

    def if_zero(condition: float, value: float) -> float:
        return value if condition == 0 else real(0)

    def sum_over_lanes(value: float) -> float:
        """Every lane adds in the same order, and gets the same sum."""
        shares = cuda.shared.array(lanes, real)
        shares[cuda.threadIdx.x] = value
        cuda.syncthreads()
        total = shares[0]
        for lane in range(1, lanes):
            total += shares[lane]
        cuda.syncthreads()
        return total

    return [own_groups, own_group, take, put, prefetch, if_positive, if_zero, sum_over_lanes]


def _own_lane(array: Any, count: int) -> Any:
    return array[..., cuda.threadIdx.x % count]


def _scratch(size: int, real: type, _lanes: int) -> Any:
    return cuda.local.array(size, real)


def for_gpu(loop: Callable, real: type, lanes: int) -> Any:
    """The loop as a CUDA kernel."""
    helpers = {f.__name__: cuda.jit(f, device=True) for f in _helpers(real, lanes)}
    # An array cannot outlive the function that made it, so these must be inlined.
    for name, helper in (("own_lane", _own_lane), ("scratch", _scratch)):
        helpers[name] = cuda.jit(helper, device=True, inline="always")
    names = loop.__globals__ | helpers
    for name, own in loop.__globals__.items():  # the functions beside the loop use the helpers too
        if isinstance(own, FunctionType) and own.__module__ == loop.__module__:
            names[name] = cuda.jit(FunctionType(own.__code__, names), device=True)
    return cuda.jit(FunctionType(loop.__code__, names, closure=loop.__closure__))


def launcher(loop: Callable, real: type, lanes: int) -> Callable:
    """Runs the loop with a block for each group. Its first argument has a row for each."""
    kernel = for_gpu(loop, real, lanes)

    def launch(*arrays: Any) -> None:
        with warnings.catch_warnings():
            # A search ends with few rows left, which is no fault.
            warnings.filterwarnings("ignore", message=".*Grid size .* under-utilization")
            configured = kernel[len(arrays[0]), lanes]
        configured(*arrays)

    return launch
