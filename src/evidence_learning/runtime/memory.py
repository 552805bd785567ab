"""A job's use of memory. Only Linux lets a process tune or measure it like this."""

import ctypes
import gc
import platform
import re
import sys
from contextlib import suppress
from pathlib import Path

_HAS_GLIBC = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"


def keep_freed_memory() -> None:
    """glibc would hand each step's tensors back to the system, which costs a tenth of a fit."""
    trim_threshold, mmap_threshold = -1, -3
    if _HAS_GLIBC:
        ctypes.CDLL(None).mallopt(trim_threshold, 2**28)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


def release_memory() -> None:
    """Give back what a job held, and measure the next one's peak from here."""
    gc.collect()
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if _HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
        with suppress(OSError):  # some containers forbid it
            Path("/proc/self/clear_refs").write_text("5")


def peak_mb() -> int | None:
    """The portable `ru_maxrss` would include earlier jobs, and the Snakemake process."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s+(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) // 1024 if peak else None
