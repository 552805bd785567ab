"""How people and animals learn to weigh evidence over time."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evidence_learning.api import cross_validate, fit, simulate
    from evidence_learning.data.readers.read import read_trials
    from evidence_learning.errors import InputError
    from evidence_learning.models.interface import Model, ModelSettings, Parameter
    from evidence_learning.study import Study

__version__ = "0.1.0.dev0"
__all__ = [
    "InputError",
    "Model",
    "ModelSettings",
    "Parameter",
    "Study",
    "cross_validate",
    "fit",
    "read_trials",
    "simulate",
]

_HOMES = {
    "InputError": "errors",
    "Model": "models.interface",
    "ModelSettings": "models.interface",
    "Parameter": "models.interface",
    "Study": "study",
    "read_trials": "data.readers.read",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that jobs which only read or draw do not wait for torch.
    if name in __all__:
        return getattr(import_module(f"evidence_learning.{_HOMES.get(name, 'api')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
