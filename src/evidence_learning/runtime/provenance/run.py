"""What happens to a results folder before and after a run, so that nothing stale looks current."""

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
from evidence_learning.runtime.provenance.keeping import drop_replaced, keep, set_aside
from evidence_learning.runtime.provenance.record import Digests, Provenance, digests, is_shard
from evidence_learning.runtime.provenance.staleness import (
    other_code,
    other_data,
    other_inputs,
    other_settings,
    other_user_code,
    stale_jobs,
)
from evidence_learning.runtime.provenance.stored_settings import Stored, stored_settings


@dataclass(frozen=True)
class Run:
    """One call of the workflow. Only `start` and `end` change files."""

    config: Config
    config_files: list[str]
    overrides: dict[str, Any]
    check_input: Callable[[Config], object]
    """Raises an `InputError` if the data cannot be analysed."""
    is_output: Callable[[Path], bool] = lambda path: False
    """Whether a rule of the workflow can write to this path."""

    @property
    def settings(self) -> dict[str, Any]:
        """The config's `by_key`."""
        return self._stored["settings"]

    @cached_property
    def _stored(self) -> Stored:
        return stored_settings(self.config)

    @cached_property
    def raw_data(self) -> Digests:
        """The user's files. Their content decides, as a restored file can be older than results."""
        path, folder = self.config.data.path, self.config.folder
        files = data_files(path) if path else []
        for file in files:
            if file.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{file} is in {folder}, where it could be overwritten. Move it.")
        return digests(files)

    def to_remake(self) -> dict[str, str]:
        """The reason for each file that Snakemake must not take for good, by its name.

        Snakemake looks at no output's content, overlooks half-written files behind a checkpoint,
        and leaves its own records behind when a results folder is copied or restored.
        """
        provenance = self._load()
        stale, found = self._stale(provenance), {}
        for name, job in provenance.results().items():
            if job["id"] in stale:
                found[name] = stale[job["id"]]
            elif not (provenance.folder / name).exists():
                found[name] = "it is missing"
        return found | dict.fromkeys(self._edited(provenance), "it is not as a job left it")

    def start(self) -> None:
        """Check the data before anything is replaced, keep edits, and move stale results aside."""
        provenance = self._load()
        reasons = self._stale(provenance)
        stale = [job for job in provenance.jobs if job["id"] in reasons]
        cleaning = provenance.makers().get("data/trials.parquet")
        if cleaning is None or cleaning in stale or any("model" in j["wildcards"] for j in stale):
            self.check_input(self.config)
        # Which jobs will run is not known before the checkpoints, so every edit is copied now.
        for name in self._edited(provenance):
            keep(provenance.folder, name)
        set_aside(provenance, stale)
        provenance.run = {"study": [self.config.study, self.config.variant], **self._stored}
        # A workflow that loads this one as a module may have built the config in its own way.
        with suppress(InputError):
            if Config.from_files(self.config_files, self.overrides) == self.config:
                files = [str(within(Path.cwd(), path)) for path in self.config_files]
                provenance.run |= {"config_files": files, "overrides": self.overrides}
        provenance.save("running")

    def end(self, *, finished: bool) -> None:
        """Gather the jobs' records, and drop the stale files that have been made anew."""
        provenance = self._load()
        if finished:
            # After a change of shard size, the old shards are no longer read by anything.
            used = {name for job in provenance.jobs for name in job["inputs"]}
            unused = [job for job in provenance.jobs if used.isdisjoint(job["outputs"])]
            outdated = stale_jobs(provenance, other_inputs(provenance))
            shards, present = filter(is_shard, unused), set(provenance.files())
            idle = [j for j in shards if j["id"] in outdated or present.isdisjoint(j["outputs"])]
            set_aside(provenance, idle)
        drop_replaced(provenance)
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

    def _stale(self, provenance: Provenance) -> dict[str, str]:
        settings, data = other_settings(self._stored), other_data(self.raw_data)
        return stale_jobs(provenance, settings, data, other_user_code(), other_code)

    def _edited(self, provenance: Provenance) -> list[str]:
        """The files that a job could overwrite, and that no finished job left as they are."""
        makers = provenance.makers()
        return [
            name
            for name in provenance.files()
            if (name in makers or self.is_output(provenance.folder / name))
            and not provenance.is_intact(name)
        ]


def _is_its_folder(provenance: Provenance) -> bool:
    """False for a folder that the user has renamed, along with the study."""
    name = "-".join(filter(None, provenance.run["study"]))
    return name.casefold() == provenance.folder.name.casefold()
