"""Which jobs' results no longer follow from the study's data, settings and code."""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any

from evidence_learning.runtime.provenance.code import code_digest
from evidence_learning.runtime.provenance.record import Digests, Job, Provenance, digest, is_shard

Test = Callable[[Job], str | None]
"""Gives the reason why a job is stale, if it is."""

INHERITED = "it was made from"
"""How the reason begins for a job that is stale because of its input."""


def stale_jobs(provenance: Provenance, *tests: Test) -> dict[str, str]:
    """The reason for each job that fails a test or builds on one that does, by the job's id."""
    makers = provenance.makers()
    reasons: dict[str, str | None] = {}

    def reason(job: Job) -> str | None:
        if job["id"] not in reasons:
            own = next(filter(None, (test(job) for test in tests)), None)
            behind = (name for name in job["inputs"] if name in makers and reason(makers[name]))
            reasons[job["id"]] = own or next(map(inherited, behind), None)
        return reasons[job["id"]]

    def inherited(name: str) -> str | None:
        # A shard may be gone, so the tables that join it give its reason as their own.
        return reason(makers[name]) if is_shard(makers[name]) else f"{INHERITED} {name}"

    return {job["id"]: found for job in provenance.jobs if (found := reason(job))}


def other_settings(stored: dict[str, Any]) -> Test:
    """Stale if a setting that the job used now has another value. See `stored_settings`.

    A key that the job's record lacks was added by a later version. At its default it is no change.
    """
    settings, at_default = stored.get("settings", {}), set(stored.get("at_default", []))

    def same(used: Any, now: Any, key: str) -> bool:
        if isinstance(used, list) and isinstance(now, list):
            used, now = dict(enumerate(used)), dict(enumerate(now))
        if not (isinstance(used, dict) and isinstance(now, dict)):
            return used == now
        return used.keys() <= now.keys() and all(
            same(used[k], now[k], f"{key}.{k}") if k in used else f"{key}.{k}" in at_default
            for k in now
        )

    def test(job: Job) -> str | None:
        used = job["settings"].items()
        changed = [key for key, value in used if not same(value, settings.get(key, value), key)]
        return f"the setting {changed[0]} has changed" if changed else None

    return test


def other_data(current: Digests) -> Test:
    """Stale if the job read the user's files, and they now have other names or contents."""
    return lambda job: (
        "the data have changed"
        if job["settings"].get("data", {}).get("path") and job["raw_data"] != current
        else None
    )


def other_code(job: Job) -> str | None:
    """Stale if the job's script or a module behind it was edited."""
    same = code_digest(job["code"]["files"]) == job["code"]["sha256"]
    return None if same else "its code has changed"


def other_user_code(ignored: Collection[str] = ()) -> Test:
    """Stale if one of the user's files that the job ran was edited, or is gone."""
    current = cache(lambda name: digest(Path(name)))

    def test(job: Job) -> str | None:
        ran = job["code"].get("user_files", {}).items()
        changed = [name for name, sha in ran if name not in ignored and current(name) != sha]
        return f"{changed[0]} has changed" if changed else None

    return test


def other_inputs(provenance: Provenance) -> Test:
    """Stale if the job read another version of a file than the one on record."""
    recorded = {name: sha for job in provenance.jobs for name, sha in job["outputs"].items()}

    def test(job: Job) -> str | None:
        differ = [name for name, sha in job["inputs"].items() if recorded.get(name) != sha]
        return f"{INHERITED} another version of {differ[0]}" if differ else None

    return test
