"""The stored form of `provenance.json`.

Jobs may run on many machines at once, so each leaves its record in a file of its own. The end of
the run gathers those. Until then, and after a run that was killed, they are read from there.
"""

import hashlib
import json
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

from evidence_learning.errors import InputError

FILE_NAME = "provenance.json"
FORMAT_VERSION = 1
STALE = "stale"
"""The subfolder that out-of-date results are moved to."""
KEPT = "kept"
"""The subfolder with a copy of each edited file that a run would otherwise have overwritten."""
_PENDING = Path("logs", "records")

Digests = dict[str, str]
"""The SHA-256 of each named file."""

Job = dict[str, Any]
"""One job's record. docs/provenance.md lists its keys."""


def digests(paths: Iterable[str | Path], folder: Path | None = None) -> Digests:
    """The digest of each file, under its path within `folder` if that is given."""
    found = {}
    for path in map(Path, paths):
        with path.open("rb") as file:
            name = path.relative_to(folder) if folder else path
            found[name.as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def digest(path: Path) -> str | None:
    """The digest of a file, if there is one."""
    return digests([path])[path.as_posix()] if path.is_file() else None


def leave_record(folder: Path, job: Job) -> None:
    """Store a finished job's record."""
    _write(folder / _PENDING / f"{_key(job)}.json", job)


def is_shard(job: Job) -> bool:
    """Whether the job did one part of a stage, whose parts a later job joins."""
    return "job" in job["wildcards"]


def _key(job: Job) -> str:
    return hashlib.sha256(min(job["outputs"]).encode()).hexdigest()[:20]


class Provenance:
    """A results folder's last run, and the record of each job whose outputs it holds."""

    def __init__(self, folder: Path, run: dict[str, Any], jobs: list[Job]) -> None:
        self.folder, self.run, self.jobs = folder, run, jobs
        self.moved: Digests = {}
        """What the workflow put in `stale/`. Anything else there is the user's."""
        self._gathered: list[Path] = []

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The stored records, which may be none."""
        path = folder / FILE_NAME
        stored: Any = _read(path) if path.exists() else {"format_version": 1, "run": {}, "jobs": []}
        pending = sorted((folder / _PENDING).glob("*.json"))
        try:
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} is from a later evidence-learning. Upgrade to open it.")
            latest = {_key(job): job for job in [*stored["jobs"], *map(_read, pending)]}
            loaded = cls(folder, stored["run"], list(latest.values()))
            loaded.moved = {**stored.get("moved", {})}
            # A run moves the files that are named here, so they must lie in this folder.
            intact = not any(x.anchor or ".." in x.parts for x in map(Path, loaded.makers()))
        except (LookupError, TypeError):
            intact = False
        if not intact:
            raise InputError(f"{path} is damaged. Restore it, or delete {folder} and run again.")
        loaded._gathered = pending
        return loaded

    def save(self, status: Literal["running", "finished", "failed"] | None = None) -> None:
        """Write the file in one step, so that a fault cannot leave half of it."""
        self.run |= {"status": status} if status else {}
        jobs = sorted(self.jobs, key=lambda job: min(job["outputs"]))
        stored = {"format_version": FORMAT_VERSION, "run": self.run, "jobs": jobs}
        _write(self.folder / FILE_NAME, stored | {"moved": self.moved})
        for path in self._gathered:
            path.unlink(missing_ok=True)

    def makers(self) -> dict[str, Job]:
        """The job that made each file."""
        return {name: job for job in self.jobs for name in job["outputs"]}

    def software_behind(self, paths: Iterable[str]) -> list[dict[str, Any]]:
        """What was recorded by the jobs that made these files, and by those that they drew on."""
        makers, found = self.makers(), {}
        waiting = [Path(path).relative_to(self.folder).as_posix() for path in paths]
        while waiting:
            job = makers.get(waiting.pop())
            if job and job["id"] not in found:
                found[job["id"]] = job["software"]
                waiting += job["inputs"]
        return list(found.values())

    def results(self) -> dict[str, Job]:
        """`makers`, but for shards that are gone, as those of the final fits are once joined."""
        return {
            name: job
            for name, job in self.makers().items()
            if not is_shard(job) or (self.folder / name).exists()
        }

    def files(self) -> list[str]:
        """What the folder holds, but for logs, hidden files and the provenance itself."""
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        names = (path.relative_to(self.folder).as_posix() for path in paths)
        return sorted(
            name
            for name in names
            if name != FILE_NAME and not name.startswith(("logs/", ".")) and "/." not in name
        )

    def is_intact(self, name: str) -> bool:
        """Whether a file is just as a job left it."""
        found = digest(self.folder / name)
        return found is not None and any(job["outputs"].get(name) == found for job in self.jobs)


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it, or start a new study."
        ) from None


def _write(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}")
    draft.write_text(json.dumps(content, indent=1, ensure_ascii=False), encoding="utf-8")
    draft.replace(path)
