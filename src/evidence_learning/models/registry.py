"""Finding models. No list names them, so adding one leaves the others' fits current.

An entry is the name of a built-in model, or the path of a user's file, whose stem is its name.
"""

import inspect
import math
import re
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from evidence_learning.data.dataset import Dataset
from evidence_learning.errors import InputError, suggest
from evidence_learning.models.interface import Model, ModelSettings
from evidence_learning.models.user_file import run_file

_FOLDER = Path(__file__).parent / "builtin"
# Names that columns and series beside the models already have.
_RESERVED = ["participant", "simulated", "observed", "regression"]


def model_names() -> list[str]:
    """The names of the built-in models."""
    return sorted(path.stem for path in _FOLDER.glob("[!_]*.py"))


def model_name(entry: str) -> str:
    """The name that a model has in the results."""
    return Path(entry).stem if entry.endswith(".py") else entry


def model_file(entry: str) -> Path:
    """The source file of a model."""
    if entry.endswith(".py"):
        return Path(entry)
    if entry not in model_names():
        raise InputError(
            f"There is no model '{entry}'. {suggest(entry, model_names())} For a model of your "
            "own, give its .py file."
        )
    return _FOLDER.resolve() / f"{entry}.py"


def model_type(entry: str) -> type[Model]:
    """The one model class that the entry's file defines."""
    path = model_file(entry)
    builtin = f"evidence_learning.models.builtin.{entry}"
    module = _load(path.expanduser()) if entry.endswith(".py") else import_module(builtin)
    found = [
        member
        for _, member in inspect.getmembers(module, inspect.isclass)
        if issubclass(member, Model)
        and member.__module__ == module.__name__
        and not inspect.isabstract(member)
    ]
    if len(found) != 1:
        raise InputError(
            f"{path} must define one subclass of Model with the methods `parameters` and `logits`. "
            f"It has {len(found)}."
        )
    if not (isinstance(effort := found[0].effort, int | float) and 0 < effort < math.inf):
        raise InputError(f"{path}: `effort` must be a number above 0, and is {effort!r}.")
    return found[0]


def _load(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"There is no model file {path.absolute()}.")
    if not re.fullmatch(r"\w+", path.stem) or path.stem.lower() in model_names() + _RESERVED:
        raise InputError(
            f"{path}: the file's name is the model's. Use letters, digits and _, and a name that "
            "no built-in model has."
        )
    return run_file(path)


def model_settings(entry: str, given: dict[str, Any] | None) -> ModelSettings:
    """A model's validated settings."""
    return model_type(entry).settings_type.parse(given, f"model_settings.{model_name(entry)}")


def build_model(entry: str, settings: dict[str, Any] | None, dataset: Dataset, seed: int) -> Model:
    """A model ready to be fitted to a data set."""
    kind = model_type(entry)
    return kind(model_name(entry), model_settings(entry, settings), dataset, seed)
