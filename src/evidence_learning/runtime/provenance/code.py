"""The source behind a job. Its digest makes an edit rerun just what it affects."""

import ast
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from evidence_learning.locations import PACKAGE, WORKFLOW, within

_PLACES = {"package:": PACKAGE, "workflow:": WORKFLOW}
# Editing the bookkeeping changes no result.
_BOOKKEEPING = (f"{PACKAGE.name}.runtime.jobs", f"{PACKAGE.name}.runtime.provenance")
_IMPORT = re.compile(rf"^ *((?:from|import) {PACKAGE.name}\b(?:[^(\n]*\([^)]*\)|.*))", re.MULTILINE)


def portable_name(path: str | Path) -> str:
    """A file's name that stays the same wherever the project is installed."""
    for place, folder in _PLACES.items():
        if Path(path).is_absolute() and Path(path).is_relative_to(folder):
            return place + Path(path).relative_to(folder).as_posix()
    return str(within(Path.cwd(), path))


def code_digest(names: Iterable[str]) -> str:
    """The SHA-256 of the named files, and of each module of this package that they import."""
    return _digest_with_imports(tuple(map(located, names)))


@cache
def _digest_with_imports(paths: tuple[Path, ...]) -> str:
    found: set[Path] = set()
    waiting = list(paths)
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            waiting.extend(_imported_files(path))
    return hashlib.sha256(b"".join(sorted(map(_digest, found)))).hexdigest()


def located(name: str) -> Path:
    """The file behind a `portable_name`."""
    for place, folder in _PLACES.items():
        if name.startswith(place):
            return folder / name.removeprefix(place)
    return Path(name).expanduser()


@cache
def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


@cache
def _digest(path: Path) -> bytes:
    return hashlib.sha256(_content(path)).digest()


@cache
def _imported_files(path: Path) -> list[Path]:
    text = _content(path).decode(errors="replace")
    if path.suffix == ".ipynb" and text:
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        text = "\n".join("".join(cell["source"]) for cell in cells)
    # Only the import statements are parsed: that is quick, and a notebook's magics are not Python.
    return [
        file
        for statement in _IMPORT.findall(text)
        for module in _imported_names(statement)
        if not module.startswith(_BOOKKEEPING) and (file := _package_files().get(module))
    ]


@cache
def _package_files() -> dict[str, Path]:
    """Each file of this package, by its name as a module."""
    files = PACKAGE.rglob("*.py")
    return {".".join(x.relative_to(PACKAGE.parent).with_suffix("").parts): x for x in files}


def _imported_names(statement: str) -> Iterator[str]:
    try:
        node = ast.parse(statement).body[0]
    except SyntaxError:  # a line of prose
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield node.module
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
