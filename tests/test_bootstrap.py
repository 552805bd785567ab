"""Which Python `bootstrap.py` installs with. Nothing is downloaded."""

import runpy
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

SCRIPT = Path(__file__).parents[1] / "bootstrap.py"
needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="shell scripts stand in for Pythons")


@pytest.fixture
def bootstrap(tmp_path, monkeypatch):
    """Its functions, in a checkout of its own, with an empty PATH."""
    (tmp_path / "envs").mkdir()
    for name in ("envs/requirements.txt", "envs/requirements-dev.txt", "pyproject.toml"):
        (tmp_path / name).touch()
    (tmp_path / SCRIPT.name).write_bytes(SCRIPT.read_bytes())
    monkeypatch.setenv("PATH", str(tmp_path))
    return runpy.run_path(str(tmp_path / SCRIPT.name))


def python_that_says(path, obstacle):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho {obstacle}")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("python", "system", "release", "build", "suits"),
    [
        ("3.11", "linux", "2.28", "linux-x86_64", True),
        ("3.13", "linux", "2.36", "linux-aarch64", True),
        ("3.10", "linux", "2.36", "linux-x86_64", False),
        ("3.14", "linux", "2.36", "linux-x86_64", False),
        ("3.12", "linux", "2.17", "linux-x86_64", False),
        ("3.12", "linux", "", "linux-x86_64", False),
        ("3.12", "linux", "2.36", "linux-ppc64le", False),
        ("3.12", "darwin", "14.0", "macosx-arm64", True),
        ("3.12", "darwin", "13.7.1", "macosx-arm64", False),
        ("3.12", "darwin", "15.1", "macosx-x86_64", False),
        ("3.12", "win32", "", "win-amd64", True),
        ("3.12", "win32", "", "win-arm64", False),
    ],
)
def test_only_a_python_with_ready_built_packages_suits(
    bootstrap, monkeypatch, python, system, release, build, suits
):
    answers = {
        "platform.python_version_tuple": python.split("."),
        "platform.machine": build.split("-")[1],
        "platform.mac_ver": (release,),
        "platform.libc_ver": ("glibc", release),
        "platform.platform": build,
        "sysconfig.get_platform": build,
        "sysconfig.get_config_var": None,
    }
    with monkeypatch.context() as pretend:
        for name, answer in answers.items():
            pretend.setattr(name, Mock(return_value=answer))
        pretend.setattr(sys, "platform", system)
        obstacle = bootstrap["obstacle"]()
    assert (obstacle == "") == suits


@needs_sh
def test_another_python_is_found_or_the_need_is_stated(bootstrap, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", python_that_says(tmp_path / "python3", "is too new"))
    python_that_says(tmp_path / "python3.13", "lacks venv")
    with pytest.raises(SystemExit, match=r"(?s)3\.12 or 3\.13.*is too new.*python3\.13 lacks venv"):
        bootstrap["install"]()
    assert not (tmp_path / ".venv").exists()
    python_that_says(tmp_path / "python3.11", "")
    assert bootstrap["suitable_python"]() == ["python3.11"]


@needs_sh
def test_an_unsuitable_environment_is_named_and_left_alone(bootstrap, tmp_path):
    python = python_that_says(tmp_path / ".venv/bin/python", "is too new")
    with pytest.raises(SystemExit, match=r"is too new\. Delete"):
        bootstrap["install"]()
    assert Path(python).exists()
