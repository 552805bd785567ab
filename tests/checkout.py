"""Folders in which tests run the workflow."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
COMPILED = "src/evidence_learning/compute/__pycache__"

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes and file modes")


class Lab:
    """A user's folder, with the installed command."""

    command = (sys.executable, "-m", "evidence_learning", "run")

    def __init__(self, folder):
        self.folder = folder
        self.environment = dict(os.environ)

    def write_config(self, name, **config):
        (self.folder / name).write_text(yaml.safe_dump(config))
        return name

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [*self.command, "--cores=2", *arguments],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def snakemake(self, *arguments, succeeds=True, **options):
        run = self.start(*arguments, **options)
        output = run.communicate()[0]
        assert (run.returncode == 0) == succeeds, output
        return output

    def started(self, *arguments):
        """The messages of the jobs that a run starts."""
        return re.findall(r"^Job \d+: (.*)$", self.snakemake(*arguments), re.M)

    def planned(self, *arguments):
        """The messages of the jobs that a run would start."""
        return self.started("--dry-run", *arguments)

    @contextmanager
    def edited(self, name, addition):
        path = self.folder / name
        original, times = path.read_text(), path.stat()
        path.write_text(original + addition)
        try:
            yield
        finally:
            path.write_text(original)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


class Checkout(Lab):
    """A private copy of the project, whose code tests can edit."""

    command = (sys.executable, "-m", "snakemake")

    def __init__(self, folder):
        super().__init__(folder)
        for part in ("config", "envs", "notebooks", "profiles", "scripts", "src", "workflow"):
            shutil.copytree(ROOT / part, folder / part)
        shutil.copy(ROOT / "Snakefile", folder)
        # Sharing the compiled loops saves a minute. Windows lets only some users make links.
        with suppress(OSError):
            (ROOT / COMPILED).mkdir(exist_ok=True)
            shutil.rmtree(folder / COMPILED, ignore_errors=True)
            (folder / COMPILED).symlink_to(ROOT / COMPILED)
        self.environment["PYTHONPATH"] = str(folder / "src")


def contents(folder):
    """The bytes and the date of every file in a folder."""
    files = filter(Path.is_file, folder.rglob("*"))
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def refitted(jobs):
    return {job.split(":")[0] for job in jobs if re.search("(inner|final) fits", job)}
