"""Checking a results folder against its provenance, and tracing a file back to the raw data."""

from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

from evidence_learning.config_files import read_layers
from evidence_learning.data.readers.files import data_files
from evidence_learning.errors import InputError, suggest
from evidence_learning.runtime.provenance.code import code_digest
from evidence_learning.runtime.provenance.record import (
    FILE_NAME,
    KEPT,
    STALE,
    Job,
    Provenance,
    digest,
    digests,
)
from evidence_learning.runtime.provenance.staleness import (
    Test,
    other_data,
    other_inputs,
    other_settings,
    other_user_code,
    stale_jobs,
)
from evidence_learning.runtime.provenance.stored_settings import settings_without_running
from evidence_learning.runtime.provenance.user_code import user_files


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
    makers = provenance.results()
    found = Audit(checked=len(makers))
    if provenance.run.get("status", "finished") != "finished":
        ending = "failed" if provenance.run["status"] == "failed" else "is running or was killed"
        found.problems.append(f"unfinished: the last run {ending}")
    # The records name the user's files from the folder that the run was started in.
    with chdir(folder.absolute().parent.parent):
        config = _config_tests(provenance, found)
        tests = [*_data_tests(provenance, found), *config]
        tests.append(_user_code_test(provenance, found, in_place=bool(config)))
        last_run = other_settings(provenance.run)
        stale = stale_jobs(provenance, last_run, *tests, other_inputs(provenance))
    for name, job in sorted(makers.items()):
        if not (folder / name).is_file():
            found.problems.append(f"missing: {name}")
        elif not provenance.is_intact(name):
            found.problems.append(f"altered: {name}")
        elif job["id"] in stale:
            found.problems.append(f"stale: {name} ({stale[job['id']]})")
    for name in provenance.files():
        moved = provenance.moved.get(name.removeprefix(f"{STALE}/"))
        if name.startswith(f"{KEPT}/"):
            found.notes.append(f"kept: {name} (a copy of a file that was not as its job left it)")
        elif name.startswith(f"{STALE}/") and moved == digest(folder / name):
            found.problems.append(f"stale: {name} (moved aside; make it again, or delete it)")
        elif name not in makers:
            found.problems.append(f"unrecorded: {name}")
    return found


def _data_tests(provenance: Provenance, found: Audit) -> list[Test]:
    """A test against the raw data, if they lie where the run had them."""
    path = next(
        (j["settings"]["data"]["path"] for j in provenance.jobs if "data" in j["settings"]), None
    )
    try:
        return [other_data(digests(data_files(path)))] if path else []
    except InputError:
        found.notes.append(f"The raw data ({path}) are not here, so they were not compared.")
        return []


def _config_tests(provenance: Provenance, found: Audit) -> list[Test]:
    """A test against the config files, if they lie where the run had them and are this study's."""
    run = provenance.run
    if "config_files" in run and all(Path(name).is_file() for name in run["config_files"]):
        try:
            given = read_layers(run["config_files"], run["overrides"])
            stored = settings_without_running(given, run)
        except InputError as error:
            found.problems.append(f"invalid config: {', '.join(run['config_files'])} ({error})")
            return []
        if [stored["settings"]["study"], stored["settings"]["variant"]] == run.get("study"):
            return [other_settings(stored)]
    found.notes.append("The study's config files are not here, so they were not compared.")
    return []


def _user_code_test(provenance: Provenance, found: Audit, *, in_place: bool) -> Test:
    """A test against the user's models and notebooks. Beside the config, none may be absent."""
    recorded, unknown = set(), set()
    for code in (job["code"] for job in provenance.jobs):
        recorded.update(code.get("user_files", {}))
        # An early record has only one digest, of the user's files together with the package's.
        named = [] if "user_files" in code else user_files(code["files"])
        if named and code_digest(code["files"]) != code["sha256"]:
            unknown.update(named)
    absent = [] if in_place else sorted(name for name in recorded if not Path(name).is_file())
    found.notes += [f"{name} is not here, so it was not compared." for name in absent]
    found.notes += [
        f"Either {path} or the package has changed. The record is too old to say which."
        for path in sorted(unknown)
    ]
    return other_user_code(ignored=absent)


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
