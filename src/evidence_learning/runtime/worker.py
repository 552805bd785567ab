"""One of the `Workers`. It reads a script's path, runs it, and answers if it will take another.

A job that fails ends the process with its status. So does the end of the input, which is how a
worker learns that its workflow was killed.
"""

import atexit
import gc
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from evidence_learning.runtime.memory import release_memory
from evidence_learning.runtime.provenance.user_code import user_files

# After so long a job, starting anew costs little and gives all of its memory back.
_LONG_SECONDS = 60


def serve() -> None:
    """Run jobs until there are no more, or one leaves the process unfit for the next."""
    with os.fdopen(os.dup(0)) as requests, os.fdopen(os.dup(1), "w") as answers:
        # What a job prints or reads must not meet the requests and the answers.
        os.dup2(2, 1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for request in requests:
            if not _run(json.loads(request)):
                break
            release_memory()
            print("ready", file=answers, flush=True)


def _run(script: str) -> bool:
    """Whether the process can go on. The user's code may have changed anything in it."""
    began, search_path = time.monotonic(), list(sys.path)
    gc.disable()  # `job` turns it on again, once the imports are done
    names: dict[str, Any] = {"__name__": "__main__", "__file__": script}
    exec(compile(Path(script).read_bytes(), script, "exec"), names)
    code = names["snakemake"].params.recipe["code"]
    names.clear()  # or a function that the script defined would keep all of its tables alive
    sys.path[:] = search_path
    sys.stdout.flush()
    users = any(name.startswith(("user_model_", "user_prepare")) for name in sys.modules)
    users = users or bool(user_files(code))
    return not users and time.monotonic() - began < _LONG_SECONDS


if __name__ == "__main__":
    atexit.register(gc.freeze)  # or Python would search all of torch for garbage as it ends
    try:
        serve()
    except KeyboardInterrupt:
        sys.exit(130)
