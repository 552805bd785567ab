"""Torch, imported when it is first used.

Importing torch takes seconds, and reading a config needs only each model's settings. So the models,
and the modules that they import, take `torch` and `Tensor` from here. They import compiled loops
inside the functions that run them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["Tensor", "torch"]


class _DeferredTorch:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # `inspect` probes every member of a module for these
            raise AttributeError(name)
        vars(self)[name] = member = getattr(import_module("torch"), name)
        return member


if TYPE_CHECKING:
    import torch
    from torch import Tensor
else:
    torch = _DeferredTorch()
    Tensor = Any  # for annotations only
