"""Checking a results folder against its provenance, and tracing a file back to the raw data."""

from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

from evidence_learning.config import Config
from evidence_learning.data.readers.files import data_files
from evidence_learning.errors import InputError, suggest
from evidence_learning.runtime.provenance.record import FILE_NAME, Job, Provenance, digests
from evidence_learning.runtime.provenance.run import STALE
from evidence_learning.runtime.provenance.staleness import (
    Test,
    other_data,
    other_inputs,
    other_settings,
    stale_jobs,
)


@dataclass
class Audit:
    """What an audit found."""

    checked: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def load_provenance(folder: Path) -> Provenance:
    """The records of a folder that must have some."""
    provenance = Provenance.load(folder)
    if not (provenance.jobs or provenance.run):
        raise InputError(f"{folder} has no {FILE_NAME}. Name a study's folder, results/<study>.")
    return provenance


def audit(folder: Path) -> Audit:
    """Name each file that is altered, missing, stale or without a record."""
    provenance = load_provenance(folder)
    makers = provenance.makers()
    found = Audit(checked=len(makers))
    if provenance.run.get("status", "finished") != "finished":
        ending = "failed" if provenance.run["status"] == "failed" else "is running or was killed"
        found.problems.append(f"unfinished: the last run {ending}")
    tests = [other_settings(provenance.run.get("settings", {})), *_sources(provenance, found.notes)]
    stale = stale_jobs(provenance, *tests, other_inputs(provenance))
    for name, job in sorted(makers.items()):
        if not (folder / name).is_file():
            found.problems.append(f"missing: {name}")
        elif not provenance.is_intact(name):
            found.problems.append(f"altered: {name}")
        elif job["id"] in stale:
            found.problems.append(f"stale: {name} ({stale[job['id']]})")
    for name in provenance.files():
        if name.startswith(f"{STALE}/"):
            found.problems.append(f"stale: {name} (moved aside; make it again, or delete it)")
        elif name not in makers:
            found.problems.append(f"unrecorded: {name}")
    return found


def _sources(provenance: Provenance, notes: list[str]) -> list[Test]:
    """Tests against the raw data and the config files, if they lie where the run had them."""
    run, tests = provenance.run, []
    path = next(
        (j["settings"]["data"]["path"] for j in provenance.jobs if "data" in j["settings"]), None
    )
    with chdir(provenance.folder.absolute().parent.parent):
        try:
            tests += [other_data(digests(data_files(path)))] if path else []
        except InputError:
            notes.append(f"The raw data ({path}) are not here, so they were not compared.")
        try:
            config = Config.from_files(run["config_files"], run["overrides"])
        except (InputError, KeyError):
            config = None
        if config and [config.study, config.variant] == run.get("study"):
            tests.append(other_settings(config.by_key()))
        else:
            notes.append("The study's config files are not here, so they were not compared.")
    return tests


def trace(folder: Path, name: str) -> Iterator[str]:
    """The steps that led to a file, from the last back to the raw data."""
    makers = load_provenance(folder).makers()
    if name not in makers:
        raise InputError(f"{folder} has no record of {name}. {suggest(name, sorted(makers)[:500])}")
    # Each job's longest distance from the file, so that a step is listed after all that use it.
    distance: dict[str, int] = {}
    needed = {name}

    def visit(job: Job, steps: int) -> None:
        if distance.get(job["id"], -1) < steps:
            distance[job["id"]] = steps
            needed.update(job["inputs"])
            for source in filter(makers.__contains__, job["inputs"]):
                visit(makers[source], steps + 1)

    visit(makers[name], 0)
    rules: dict[tuple[str, str], list[Job]] = {}
    for job in {job["id"]: job for job in makers.values() if job["id"] in distance}.values():
        rules.setdefault((job["wildcards"].get("area", ""), job["rule"]), []).append(job)
    for jobs in sorted(rules.values(), key=lambda jobs: max(distance[j["id"]] for j in jobs)):
        yield from _describe(jobs, needed)


def _describe(jobs: list[Job], needed: set[str]) -> Iterator[str]:
    """The jobs of one rule: what they contributed, and how they ran."""
    files = sorted(name for job in jobs for name in job["outputs"] if name in needed)
    yield ", ".join(files[:2]) + f" and {len(files) - 2} more" * (len(files) > 2)
    facts = {
        "model": [job["wildcards"].get("model") for job in jobs],
        "seed": [job["settings"].get("seed") for job in jobs],
        "device": [job["device"] for job in jobs],
        "code": [job["software"]["commit"] or job["software"]["version"] for job in jobs],
        "date": [job["started"][:10] for job in jobs],
    }
    known = {k: sorted({str(x) for x in each if x is not None}) for k, each in facts.items()}
    listed = [f"{fact} {', '.join(values)}" for fact, values in known.items() if values]
    yield "    " + "; ".join([f"rule {jobs[0]['rule']}", *listed])
    for path, sha256 in jobs[0]["raw_data"].items():
        yield f"raw data {path}, SHA-256 {sha256}"
    # A selection has no input either, if its model has nothing to choose between.
    if not (jobs[0]["inputs"] or jobs[0]["raw_data"] or "area" in jobs[0]["wildcards"]):
        yield "    simulated, from no data"
