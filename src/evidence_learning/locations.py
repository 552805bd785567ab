"""Where the package and its workflow are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# A wheel carries the workflow inside the package. In a checkout it lies around the package.
IN_CHECKOUT = not (PACKAGE / "workflow" / "Snakefile").exists()
WORKFLOW = PACKAGE.parents[1] if IN_CHECKOUT else PACKAGE / "workflow"


def within(folder: Path, path: str | Path) -> Path:
    """The path from the folder if it lies there, and otherwise as it is given."""
    whole, top = Path(path).absolute(), folder.absolute()
    return whole.relative_to(top) if whole.is_relative_to(top) else Path(path)


def packaged(argument: str) -> str:
    """Let `config/quick.yaml` or `profiles/slurm` mean the package's own, if there is none here."""
    option, sign, name = argument.rpartition("=")
    if name.startswith(("config/", "profiles/")) and not Path(name).exists():
        return f"{option}{sign}{WORKFLOW / name}" if (WORKFLOW / name).exists() else argument
    return argument
