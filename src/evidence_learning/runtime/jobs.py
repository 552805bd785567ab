"""What every job script does around its work."""

import ctypes
import gc
import logging
import re
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from evidence_learning.errors import FitError, InputError
from evidence_learning.runtime.provenance.code import code_digest
from evidence_learning.runtime.provenance.record import digests, leave_record
from evidence_learning.runtime.provenance.software import software
from evidence_learning.runtime.provenance.user_code import UserCode


@dataclass
class Work:
    """A job's settings by config key, and what only the job can say about its provenance."""

    settings: dict[str, Any]
    device: str = "cpu"
    raw_data: dict[str, str] = field(default_factory=dict)


@contextmanager
def job(snakemake: Any) -> Iterator[Work]:
    """Log the work, record what it produced, and end on a user's error without a traceback."""
    gc.freeze()  # what the imports made never becomes garbage, so it need not be searched
    _keep_freed_memory()
    logger = logging.getLogger("evidence_learning")
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler())
    logger.addHandler(logging.FileHandler(snakemake.log[0], mode="w", encoding="utf-8"))
    try:
        with recorded(snakemake) as work:
            yield work
    except (InputError, FitError, OSError) as error:
        logger.error("\nError: %s\n", error)
        sys.exit(1)
    except Exception:
        logger.exception("The job failed.")
        sys.exit(1)


@contextmanager
def recorded(snakemake: Any) -> Iterator[Work]:
    """Leave a record of the work, if it succeeds."""
    recipe, began = snakemake.params.recipe, time.time()
    folder = Path(*Path(snakemake.log[0]).parts[:2])
    code = {"files": recipe["code"], "sha256": code_digest(recipe["code"])}
    user_code = UserCode(recipe["code"])
    record = {
        "id": uuid.uuid4().hex,
        "rule": snakemake.rule,
        "wildcards": dict(snakemake.wildcards.items()),
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "inputs": digests(snakemake.input, folder),
        "settings": recipe["settings"],
        "code": code,
        "software": software(),
    }
    work = Work(recipe["settings"])
    yield work
    code["user_files"] = user_code.digests()
    record |= {"outputs": digests(snakemake.output, folder), **vars(work)}
    leave_record(folder, record | {"seconds": round(time.time() - began, 1), "peak_mb": _peak_mb()})


def _keep_freed_memory() -> None:
    """glibc would hand each step's tensors back to the system, which costs a tenth of a fit."""
    trim_threshold, mmap_threshold = -1, -3
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(trim_threshold, 2**28)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


def _peak_mb() -> int | None:
    """Linux only. The portable `ru_maxrss` would include the memory of the Snakemake process."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s+(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) // 1024 if peak else None
