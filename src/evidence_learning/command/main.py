"""Reading the command line. Each subcommand loads only what it needs."""

import argparse
import atexit
import gc
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from evidence_learning import __version__
from evidence_learning.config_files import read_layers
from evidence_learning.errors import PLAIN_ERRORS, plain_errors, plain_message
from evidence_learning.locations import WORKFLOW, packaged, within

CONFIG_FILE = Path("config.yaml")


def main(arguments: list[str] | None = None) -> int:
    """Run a subcommand, and return its exit status."""
    given = sys.argv[1:] if arguments is None else arguments
    if arguments is None:
        _collect_garbage_rarely()
        # Windows writes to a file or a pipe in a code page that lacks most of the world's letters.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if given[:1] == ["run"]:
        _run(given[1:])
    options = _parser().parse_args(given)
    try:
        if options.command == "init":
            from evidence_learning.command.init import init

            return init(options.file, options.prepare, options.output)
        if options.command == "check":
            from evidence_learning.command.check import check

            return check(options.file, options.configfile, CONFIG_FILE)
        return _audit(options.folder, options.trace)
    except PLAIN_ERRORS as error:
        print(f"Error: {plain_message(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _collect_garbage_rarely() -> None:
    """Searching the libraries' objects, as they load and at exit, takes a third of a check."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "evidence-learning", description="How people and animals learn to weigh evidence over time."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="start a config, from a data file if you give one")
    init.add_argument("file", nargs="*", help="a data file, or a glob in quotes")
    init.add_argument("--prepare", metavar="FILE.py", help="your own function that reads a file")
    init.add_argument("-o", "--output", type=Path, default=CONFIG_FILE, help="default: %(default)s")
    check = commands.add_parser("check", help="read the data and report on their quality")
    check.add_argument(
        "file", nargs="?", help=f"a data file, a glob in quotes or a config; default: {CONFIG_FILE}"
    )
    check.add_argument(
        "--configfile", nargs="+", default=[], help="configs that say how to read it"
    )
    commands.add_parser("run", help="run the study; further arguments go to Snakemake")
    audit = commands.add_parser("audit", help="check a results folder against its provenance")
    audit.add_argument("folder", type=Path, help="results/<study>, or a copy of it")
    audit.add_argument("--trace", metavar="FILE", help="follow a file back to the raw data")
    return parser


def _run(arguments: list[str]) -> NoReturn:
    # Snakemake takes the last of a repeated option, so the user's own come after these.
    defaults = ["--cores", "all", "--snakefile", str(WORKFLOW / "Snakefile")]
    if CONFIG_FILE.exists():
        defaults = ["--configfile", str(CONFIG_FILE), *defaults]
    arguments = [*defaults, *map(packaged, arguments)]
    # Snakemake's own messages for an absent or malformed config do not say where the fault is.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", default=[])
    parser.add_argument("-d", "--directory", type=Path, default=Path())
    options = parser.parse_known_args(arguments)[0]
    with plain_errors():
        read_layers(options.configfile, {})
        _try_writing(options.directory / ".snakemake")
    from snakemake.cli import main as snakemake

    sys.exit(snakemake(arguments))


def _try_writing(folder: Path) -> None:
    """Snakemake starts by writing its log here, and ends in a traceback if it cannot."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"a full disk still takes an empty file")


def _audit(folder: Path, traced: str | None) -> int:
    from evidence_learning.runtime.provenance.audit import audit, trace

    if traced:
        print(*trace(folder, within(folder, traced).as_posix()), "", sep="\n")
    found = audit(folder)
    count = len(found.problems)
    verdict = f"{count} problem{'s' * (count > 1)}" if count else "all intact and current"
    print(*found.problems, *found.notes, f"{found.checked} files checked: {verdict}.", sep="\n")
    return int(count > 0)
