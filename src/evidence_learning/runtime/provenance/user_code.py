"""The user's own files behind a job: models, `prepare`, notebooks, and the modules they import.

Imports are taken from `sys.modules`. Reading the source would miss those that go through
`importlib`, or through a folder that the code adds to `sys.path`.
"""

import sys
import sysconfig
import time
from collections.abc import Iterable
from pathlib import Path

from evidence_learning.locations import PACKAGE, within
from evidence_learning.runtime.provenance.code import located
from evidence_learning.runtime.provenance.record import Digests, digest

_PROJECT = ("package:", "workflow:scripts/", "workflow:notebooks/", "workflow:workflow/")
_INSTALLED = {"site-packages", "dist-packages"}


def user_files(code: Iterable[str]) -> list[Path]:
    """Those of a job's source files that are not part of this project."""
    return [within(Path.cwd(), located(name)) for name in code if not name.startswith(_PROJECT)]


class UserCode:
    """Made as a job starts, to find the user's files that it goes on to run."""

    def __init__(self, code: Iterable[str]) -> None:
        self._began, self._modules = time.time(), set(sys.modules)
        self._named = {path.as_posix(): digest(path) or "" for path in user_files(code)}

    def digests(self) -> Digests:
        """The digest of each file so far. One that was edited during the job has an empty one."""
        scripts = [Path(name).resolve() for name in self._named if name.endswith(".py")]
        homes = [Path.cwd(), *(script.parent for script in scripts)]
        found = {}
        for path in self._imported() if scripts else []:
            name = within(Path.cwd(), path).as_posix()
            if not self._began < path.stat().st_mtime <= time.time():
                found[name] = digest(path) or ""
            # Elsewhere, so new a module is one that a library generated, as torch does.
            elif any(map(path.is_relative_to, homes)):
                found[name] = ""
        return found | self._named

    def _imported(self) -> list[Path]:
        others = [PACKAGE, Path(sysconfig.get_path("stdlib")).resolve()]
        new = (module for name, module in list(sys.modules.items()) if name not in self._modules)
        # `getattr` would make a lazy module load itself.
        files = (getattr(module, "__dict__", {}).get("__file__") for module in new)
        paths = (Path(file).absolute() for file in files if isinstance(file, str))
        return sorted(
            path
            for path in paths
            if _INSTALLED.isdisjoint(path.parts)
            and path.is_file()
            and not any(map(path.resolve().is_relative_to, others))
        )
