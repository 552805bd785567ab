"""Set up the environment if need be, then run the study or the tests.

python3 bootstrap.py study [Snakemake arguments]
python3 bootstrap.py test [pytest arguments; -m "" adds the slow tests]
python3 bootstrap.py install
"""

# An old Python must get far enough to find a newer one, so this file keeps to Python 3.6.
import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
WINDOWS = sys.platform == "win32"
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if WINDOWS else "bin/python")
REQUIREMENTS = [ROOT / "envs" / "requirements.txt", ROOT / "envs" / "requirements-dev.txt"]
COMMANDS = {
    "study": ["snakemake", "--snakefile", str(ROOT / "Snakefile"), "--cores", "all"],
    "test": ["pytest", "-m", "not slow"],
    "install": [],
}
# The pinned packages are published ready-built for these only.
VERSIONS = ["3.13", "3.12", "3.11"]
NEEDED = """This needs Python 3.11, 3.12 or 3.13, on one of:
  Linux with glibc 2.28 or later, on x86-64 or ARM
  macOS 14 or later, on Apple silicon
  Windows on x86-64"""
GPU_LIBRARIES = """On Linux, PyPI's PyTorch is built for GPUs: 2.7 GB to download, 4.7 GB on disk.
Its CPU build is 0.2 GB. To get that, stop now and see docs/installing.md."""


def numbers(version: str) -> list:
    return [int(part) for part in version.split(".") if part.isdigit()]


def has_packages() -> bool:
    """Whether the pinned packages exist for this system, as this Python sees it."""
    if sys.platform == "darwin":
        return platform.machine() == "arm64" and numbers(platform.mac_ver()[0]) >= [14]
    if sys.platform == "linux" and platform.machine() in ("x86_64", "aarch64"):
        return sys.maxsize > 2**32 and numbers(platform.libc_ver()[1]) >= [2, 28]
    return sysconfig.get_platform() == "win-amd64"


def obstacle() -> str:
    """Why this Python cannot install the pinned packages, or nothing if it can."""
    version = ".".join(platform.python_version_tuple()[:2])
    if version not in VERSIONS or platform.python_implementation() != "CPython":
        return f"is {platform.python_implementation()} {version}"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "is a free-threaded build"
    if not has_packages():
        return f"runs on {platform.platform()}"
    if not find_spec("ensurepip"):
        return f"cannot make environments (on Debian and Ubuntu, install python{version}-venv)"
    return ""


def obstacle_of(python: list) -> str:
    """The same for the Python that this command starts."""
    ask = "import runpy, sys; print(runpy.run_path(sys.argv[1])['obstacle']())"
    try:
        answer = subprocess.check_output([*python, "-c", ask, __file__], stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return "does not start"
    return answer.decode(errors="replace").strip()


def suitable_python() -> list:
    """The command for this Python if it will do, or else for another that is installed."""
    others = [["py", f"-{version}"] if WINDOWS else [f"python{version}"] for version in VERSIONS]
    refused = []
    for python in [[sys.executable], *others]:
        if shutil.which(python[0]):
            reason = obstacle_of(python)
            if not reason:
                return python
            refused.append(f"{' '.join(python)} {reason}.")
    sys.exit("\n".join([NEEDED, *refused, "Nothing was downloaded."]))


def install() -> None:
    """Build `.venv`, unless it already matches this checkout's place and pins."""
    pins = b"".join(path.read_bytes() for path in [*REQUIREMENTS, ROOT / "pyproject.toml"])
    wanted = hashlib.sha256(pins + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed"
    if stamp.exists() and stamp.read_text() == wanted and PYTHON.exists():
        return
    if not os.path.lexists(PYTHON):
        subprocess.check_call([*suitable_python(), "-m", "venv", "--without-pip", str(ENVIRONMENT)])
    reason = obstacle_of([str(PYTHON)])
    if reason:
        sys.exit(f"{NEEDED}\n{PYTHON} {reason}. Delete {ENVIRONMENT} and run this again.")
    print(f"Installing the pinned packages into {ENVIRONMENT}. This takes minutes.", flush=True)
    if sys.platform == "linux":
        print(GPU_LIBRARIES, flush=True)
    subprocess.check_call([str(PYTHON), "-m", "ensurepip", "--default-pip"], stdout=subprocess.PIPE)
    requirements = [f"--requirement={path}" for path in REQUIREMENTS]
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", *requirements, "--editable", str(ROOT)]
    if subprocess.call(pip):
        sys.exit("The installation failed. Mend what pip reports above, and run this again.")
    stamp.write_text(wanted)


def main(command: str = "", *arguments: str) -> None:
    """Install, then become the command."""
    if command not in COMMANDS:
        sys.exit(__doc__)
    install()
    if not COMMANDS[command]:
        return
    if command == "test":
        os.chdir(ROOT)
    os.environ["PATH"] = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    line = [str(PYTHON), "-m", *COMMANDS[command], *arguments]
    if WINDOWS:  # there, execv returns to the prompt at once, and splits arguments at spaces
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command to handle
        sys.exit(subprocess.call(line))
    os.execv(PYTHON, line)


if __name__ == "__main__":
    main(*sys.argv[1:])
