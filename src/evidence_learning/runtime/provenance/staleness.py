"""Which jobs' results no longer follow from the study's data, settings and code."""

from collections.abc import Callable
from typing import Any

from evidence_learning.runtime.provenance.code import code_digest
from evidence_learning.runtime.provenance.record import Digests, Job, Provenance

Test = Callable[[Job], str | None]
"""Gives the reason why a job is stale, if it is."""


def stale_jobs(provenance: Provenance, *tests: Test) -> dict[str, str]:
    """The reason for each job that fails a test or builds on one that does, by the job's id."""
    makers = provenance.makers()
    reasons: dict[str, str | None] = {}

    def reason(job: Job) -> str | None:
        if job["id"] not in reasons:
            own = next(filter(None, (test(job) for test in tests)), None)
            behind = (name for name in job["inputs"] if name in makers and reason(makers[name]))
            reasons[job["id"]] = own or next((f"it was made from {name}" for name in behind), None)
        return reasons[job["id"]]

    return {job["id"]: found for job in provenance.jobs if (found := reason(job))}


def other_settings(settings: dict[str, Any]) -> Test:
    """Stale if a setting that the job used now has another value."""

    def test(job: Job) -> str | None:
        used = job["settings"].items()
        changed = [key for key, value in used if settings.get(key, value) != value]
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


def other_inputs(provenance: Provenance) -> Test:
    """Stale if the job read another version of a file than the one on record."""
    recorded = {name: sha for job in provenance.jobs for name, sha in job["outputs"].items()}

    def test(job: Job) -> str | None:
        differ = [name for name, sha in job["inputs"].items() if recorded.get(name) != sha]
        return f"it was made from another version of {differ[0]}" if differ else None

    return test
