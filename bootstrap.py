"""Set up the environment if need be, then run the study or the tests. Needs only Python 3.11+.

python3 bootstrap.py study [Snakemake arguments]
python3 bootstrap.py test [pytest arguments; -m "" adds the slow tests]
python3 bootstrap.py install
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / "bin" / "python")
REQUIREMENTS = [ROOT / "envs" / "requirements.txt", ROOT / "envs" / "requirements-dev.txt"]
COMMANDS = {
    "study": ["snakemake", "--snakefile", str(ROOT / "Snakefile"), "--cores", "all"],
    "test": ["pytest", "-m", "not slow"],
    "install": [],
}


def install() -> None:
    """Build `.venv`, unless it already matches this checkout's place and pins."""
    pins = b"".join(path.read_bytes() for path in [*REQUIREMENTS, ROOT / "pyproject.toml"])
    wanted = hashlib.sha256(pins + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed"
    if stamp.exists() and stamp.read_text() == wanted and Path(PYTHON).exists():
        return
    print(f"Installing the pinned packages into {ENVIRONMENT}. This takes minutes.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=True)
    requirements = [f"--requirement={path}" for path in REQUIREMENTS]
    pip = [PYTHON, "-m", "pip", "install", "--quiet", *requirements, "--editable", str(ROOT)]
    if subprocess.call(pip):
        sys.exit("The installation failed. Run the same command again to resume it.")
    stamp.write_text(wanted)


def main(command: str = "", *arguments: str) -> None:
    """Install, then become the command."""
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may be asked to run this file)
        sys.exit("Python 3.11 or later is needed.")
    if command not in COMMANDS:
        sys.exit(__doc__)
    install()
    if command == "test":
        os.chdir(ROOT)
    if COMMANDS[command]:
        os.environ["PATH"] = f"{ENVIRONMENT / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}"
        os.execv(PYTHON, [PYTHON, "-m", *COMMANDS[command], *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
