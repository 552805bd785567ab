"""How loops are compiled."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock

from evidence_learning.compute import lanes

# Sums may be reordered for SIMD, but NaN keeps its meaning: it marks a trial without feedback.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def compiled(function: Callable) -> Any:
    """Compile on first use, and keep the result on disk if any cache folder can be written."""
    digest = f"{_outside_digest(function):x}"
    function.__qualname__ += f"_{digest}"
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)
    # Jobs that write numba's cache at the same moment can leave its index pointing at wrong code.
    # Each name has its own index, so jobs that need different loops do not wait for each other.
    name = f"{function.__name__}_{digest}.lock"
    lock = FileLock(Path(dispatcher.stats.cache_path, name), is_singleton=True)
    unlocked = dispatcher.compile

    def compile_alone(signature: Any) -> Any:
        with lock:
            return unlocked(signature)

    dispatcher.compile = compile_alone
    return dispatcher


def _outside_digest(function: Callable) -> int:
    """A checksum of what compiled code takes from elsewhere, for the name of its cache.

    Numba notices edits to a function's own file only. But the code also holds `lanes.py`, and the
    numbers around it, such as an imported lane count or the sizes that it is compiled for.
    """
    around = inspect.getclosurevars(function)
    used = sorted({**around.globals, **around.nonlocals}.items())
    numbers = [(name, value) for name, value in used if isinstance(value, int | float)]
    return zlib.crc32(Path(lanes.__file__).read_bytes() + repr(numbers).encode())
