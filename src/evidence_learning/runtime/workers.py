"""Python processes that run one job after another.

Loading pandas, torch and the compiled loops takes seconds, and most jobs take less than that.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from threading import Lock

# Sums split over threads would depend on the core count.
_ONE_THREAD = dict.fromkeys(
    [
        *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")),
        "VECLIB_MAXIMUM_THREADS",
    ],
    "1",
)


class Workers:
    """As many processes as there are jobs at once. Threads may share it."""

    def __init__(self) -> None:
        self._idle: dict[tuple[str, bool], list[subprocess.Popen]] = defaultdict(list)
        self._lock = Lock()

    def run(self, script: str, temporary_folder: str, *, gpu: bool = False) -> None:
        """Run a script, and raise an error if it fails.

        A process holds on to a GPU's memory, so the jobs that use one have processes of their own.
        """
        with self._lock:
            idle = self._idle[temporary_folder, gpu]
            worker = idle.pop() if idle else _start(temporary_folder)
        assert worker.stdin
        assert worker.stdout
        with suppress(OSError):  # it was killed while it waited, which its status tells
            print(json.dumps(script), file=worker.stdin, flush=True)
        if worker.stdout.readline():
            idle.append(worker)
        elif status := _end(worker):
            raise subprocess.CalledProcessError(status, script)

    def close(self) -> None:
        """End the processes that have no job."""
        for idle in self._idle.values():
            while idle:
                _end(idle.pop())


def _start(temporary_folder: str) -> subprocess.Popen:
    folders = dict.fromkeys(["TMPDIR", "TMP", "TEMP"], temporary_folder)
    # -P keeps a user's `random.py` in the working folder from replacing Python's.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "evidence_learning.runtime.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, **_ONE_THREAD, **folders, "MPLBACKEND": "agg"},
    )


def _end(worker: subprocess.Popen) -> int:
    worker.communicate()
    return worker.returncode
