"""The versions of the code and packages that this process runs."""

import json
import platform
import re
import subprocess
from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import Any

from evidence_learning import __version__
from evidence_learning.locations import IN_CHECKOUT, WORKFLOW

_PACKAGES = [
    "ipython",
    "matplotlib",
    "numba",
    "numpy",
    "openpyxl",
    "pandas",
    "pyarrow",
    "pymatreader",
    "rdata",
    "scipy",
    "seaborn",
    "snakemake",
    "torch",
    "xlrd",
]


@cache
def software() -> dict[str, Any]:
    """This project's version and commit, and what it runs on."""
    return {
        "version": __version__,
        "commit": _commit(),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "packages": {name: _version(name) for name in _PACKAGES},
    }


def _version(name: str) -> str | None:
    # The header alone is read: parsing each package's whole description would delay every job.
    for found in metadata.distributions(name=name):
        version = re.search(r"^Version: (.*)", found.read_text("METADATA") or "", re.MULTILINE)
        return version[1] if version else found.version
    return None


def _commit() -> str | None:
    """The checkout's commit, with `-dirty` after an edit, or the one that pip installed."""
    with suppress(OSError, LookupError, metadata.PackageNotFoundError):
        if not IN_CHECKOUT:
            origin = metadata.distribution("evidence-learning").read_text("direct_url.json")
            return json.loads(origin or "{}")["vcs_info"]["commit_id"]
        if (WORKFLOW / ".git").exists():
            # `git describe --dirty` would take a lock, which a killed job would leave behind.
            status = ["git", "--no-optional-locks", "status", "--porcelain=2", "--branch", "-uno"]
            found = subprocess.run(status, cwd=WORKFLOW, capture_output=True, text=True).stdout
            lines = found.splitlines()
            return lines[0].split()[-1] + "-dirty" * any(line[0] != "#" for line in lines)
    return None
