"""Moving and deleting results. Only a file that is just as a job wrote it is ever lost."""

import filecmp
import shutil
import sys
from itertools import count
from pathlib import Path

from evidence_learning.runtime.provenance.record import (
    KEPT,
    STALE,
    Job,
    Provenance,
    digest,
    is_shard,
)


def keep(folder: Path, name: str) -> None:
    """Copy a file into `kept/` under the next free number, unless that content is there already."""
    source = folder / name
    for number in count(1):
        copy = (folder / KEPT / name).with_stem(f"{source.stem}.{number}")
        if not copy.exists():
            break
        if filecmp.cmp(source, copy, shallow=False):
            return
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, copy)
    print(f"{source} is not as a job left it. It is kept as {copy}.", file=sys.stderr)


def set_aside(provenance: Provenance, jobs: list[Job]) -> None:
    """Move these jobs' outputs to `stale/`. Shards are only steps on the way, and are deleted."""
    folder, moved = provenance.folder, 0
    for job in jobs:
        for name, written in job["outputs"].items():
            found = digest(folder / name)
            if found and found != written:
                keep(folder, name)
            elif found and not is_shard(job):
                _move_to_stale(provenance, name, written)
                moved += 1
            _remove(folder / name, folder)
    gone = {job["id"] for job in jobs}
    provenance.jobs = [job for job in provenance.jobs if job["id"] not in gone]
    if moved:
        print(f"Moved {moved} out-of-date files to {folder / STALE}.", file=sys.stderr)


def drop_replaced(provenance: Provenance) -> None:
    """Delete the files in `stale/` that have been made anew, unless the user has edited them."""
    for name in provenance.makers().keys() & provenance.moved.keys():
        path = provenance.folder / STALE / name
        if digest(path) == provenance.moved.pop(name):
            _remove(path, provenance.folder)


def _move_to_stale(provenance: Provenance, name: str, sha256: str) -> None:
    target = provenance.folder / STALE / name
    if digest(target) not in (None, sha256, provenance.moved.get(name)):
        keep(provenance.folder, f"{STALE}/{name}")
    target.parent.mkdir(parents=True, exist_ok=True)
    (provenance.folder / name).replace(target)
    provenance.moved[name] = sha256


def _remove(path: Path, top: Path) -> None:
    """Delete a file, and the folders below `top` that this leaves empty."""
    if path.is_file():
        path.unlink()
    for parent in path.parents:
        if parent == top or not parent.is_dir() or any(parent.iterdir()):
            break
        parent.rmdir()
