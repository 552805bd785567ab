"""What every job script does around its work."""

import gc
import logging
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from evidence_learning.errors import FitError, InputError
from evidence_learning.runtime.memory import keep_freed_memory, peak_mb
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
    gc.enable()
    keep_freed_memory()
    logger = logging.getLogger("evidence_learning")
    logger.setLevel(logging.INFO)
    log = logging.FileHandler(snakemake.log[0], mode="w", encoding="utf-8")
    logger.handlers = [logging.StreamHandler(), log]
    try:
        with recorded(snakemake) as work:
            yield work
    except (InputError, FitError, OSError) as error:
        logger.error("\nError: %s\n", error)
        sys.exit(1)
    except Exception:
        logger.exception("The job failed.")
        sys.exit(1)
    finally:
        log.close()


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
    leave_record(folder, record | {"seconds": round(time.time() - began, 1), "peak_mb": peak_mb()})
