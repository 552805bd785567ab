"""What happens to a results folder before and after a run, so that nothing stale looks current."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from evidence_learning.config import Config
from evidence_learning.data.readers.files import data_files
from evidence_learning.errors import InputError
from evidence_learning.locations import within
from evidence_learning.runtime.provenance.record import (
    Digests,
    Job,
    Provenance,
    digests,
    snakemake_knows,
)
from evidence_learning.runtime.provenance.staleness import (
    other_code,
    other_data,
    other_inputs,
    other_settings,
    stale_jobs,
)

STALE = "stale"
"""The subfolder that out-of-date results are moved to."""


@dataclass(frozen=True)
class Run:
    """One call of the workflow."""

    config: Config
    config_files: list[str]
    overrides: dict[str, Any]
    check_input: Callable[[Config], object]
    """Raises an `InputError` if the data cannot be analysed."""

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The config's `by_key`."""
        return self.config.by_key()

    @cached_property
    def raw_data(self) -> Digests:
        """The user's files. Their content decides, as a restored file can be older than results."""
        path, folder = self.config.data.path, self.config.folder
        files = data_files(path) if path else []
        for file in files:
            if file.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{file} is in {folder}, where it could be overwritten. Move it.")
        return digests(files)

    def before_planning(self) -> None:
        """Move aside what Snakemake would take for good, though it is not.

        It overlooks half-written files behind a checkpoint, and its own records stay behind when
        a results folder is copied or restored.
        """
        folder = self.config.folder
        locks = Path(".snakemake", "locks").glob("*.output.lock")
        if any(f"{folder}/" in lock.read_text() for lock in locks):
            return
        provenance = self._load()
        if provenance.run.get("status") == "running":
            for name in provenance.files():
                if not (name.startswith(f"{STALE}/") or provenance.is_intact(name)):
                    _move_aside(folder, name)
        stale = self._stale(provenance)
        if any(not snakemake_knows(folder, job) for job in stale):
            self.check_input(self.config)
            _set_aside(provenance, stale)
            provenance.save()

    def start(self) -> None:
        """Check the data before anything is replaced, and then move stale results aside."""
        provenance = self._load()
        stale = self._stale(provenance)
        cleaning = provenance.makers().get("data/trials.parquet")
        if cleaning is None or cleaning in stale:
            self.check_input(self.config)
        _set_aside(provenance, stale)
        provenance.run = {
            "study": [self.config.study, self.config.variant],
            "settings": self.settings,
        }
        # A workflow that loads this one as a module may have built the config in its own way.
        with suppress(InputError):
            if Config.from_files(self.config_files, self.overrides) == self.config:
                files = [str(within(Path.cwd(), path)) for path in self.config_files]
                provenance.run |= {"config_files": files, "overrides": self.overrides}
        provenance.save("running")

    def end(self, *, finished: bool) -> None:
        """Gather the jobs' records, and drop the stale files that have been made anew."""
        provenance = self._load()
        folder = provenance.folder
        if finished:
            # After a change of shard size, the old shards are no longer read by anything.
            used = {name for job in provenance.jobs for name in job["inputs"]}
            unused = [job for job in provenance.jobs if used.isdisjoint(job["outputs"])]
            outdated = stale_jobs(provenance, other_inputs(provenance))
            _set_aside(provenance, [j for j in unused if _is_shard(j) and j["id"] in outdated])
        for name in provenance.makers():
            _remove(folder / STALE / name, folder)
        provenance.save("finished" if finished else "failed")

    def _load(self) -> Provenance:
        provenance = Provenance.load(self.config.folder)
        own = [self.config.study, self.config.variant]
        if provenance.run.get("study", own) != own and _is_its_folder(provenance):
            raise InputError(
                f"{provenance.folder} holds another study, '{provenance.run['study'][0]}'. Give "
                "this one another name."
            )
        return provenance

    def _stale(self, provenance: Provenance) -> list[Job]:
        tests = (other_settings(self.settings), other_data(self.raw_data), other_code)
        stale = stale_jobs(provenance, *tests)
        return [job for job in provenance.jobs if job["id"] in stale]


def _is_its_folder(provenance: Provenance) -> bool:
    """False for a folder that the user has renamed, along with the study."""
    name = "-".join(filter(None, provenance.run["study"]))
    return name.casefold() == provenance.folder.name.casefold()


def _is_shard(job: Job) -> bool:
    return "job" in job["wildcards"]


def _set_aside(provenance: Provenance, jobs: list[Job]) -> None:
    """Move these jobs' outputs. Shards are only steps on the way, and are deleted."""
    folder, moved = provenance.folder, 0
    for job in jobs:
        for name in job["outputs"]:
            if (folder / name).exists() and not _is_shard(job):
                _move_aside(folder, name)
                moved += 1
            _remove(folder / name, folder)
    gone = {job["id"] for job in jobs}
    provenance.jobs = [job for job in provenance.jobs if job["id"] not in gone]
    if moved:
        print(f"Moved {moved} out-of-date files to {folder / STALE}.", file=sys.stderr)


def _move_aside(folder: Path, name: str) -> None:
    (folder / STALE / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).replace(folder / STALE / name)


def _remove(path: Path, top: Path) -> None:
    """Delete a file, and the folders below `top` that this leaves empty."""
    path.unlink(missing_ok=True)
    for parent in path.parents:
        if parent == top or not parent.is_dir() or any(parent.iterdir()):
            break
        parent.rmdir()
