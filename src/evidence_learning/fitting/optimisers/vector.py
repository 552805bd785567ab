"""A per-participant model's parameters laid end to end in one vector, on their search scale."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from evidence_learning.fitting.optimisers.search_space import (
    from_search,
    prior_centre,
    prior_precision,
    search_bounds,
    to_search,
)
from evidence_learning.models.interface import Parameter, Values


class Prior(NamedTuple):
    """A Gaussian over the whole vector."""

    centre: Tensor
    precision: Tensor


class Vector:
    """A position is [row, element]."""

    def __init__(self, parameters: dict[str, Parameter]) -> None:
        self.parameters = parameters
        each = parameters.values()
        self.sizes = [math.prod(parameter.shape) for parameter in each]
        self.lower, self.upper = map(_join, zip(*map(search_bounds, each), strict=True))
        self.scale = _join(torch.full(p.shape, p.scale, dtype=torch.float64) for p in each)
        self.blocks = [
            block
            for p in each
            for block in prior_precision(p).expand(math.prod(p.shape[:-1]), -1, -1)
        ]
        """The diagonal blocks of the prior's precision."""
        self.prior = Prior(_join(map(prior_centre, each)), torch.block_diag(*self.blocks))
        """The model's own."""

    def start(self, changes: dict[str, float]) -> Tensor:
        """The declared start, with one of the model's changes to it."""
        return _join(
            to_search(p, changes.get(name, p.start)) for name, p in self.parameters.items()
        )

    def split(self, vectors: Tensor) -> Values:
        """Each parameter's elements, in its shape."""
        pieces = zip(self.parameters.items(), vectors.split(self.sizes, dim=1), strict=True)
        return {name: piece.reshape(-1, *p.shape) for (name, p), piece in pieces}

    def values(self, position: Tensor) -> Values:
        """What the model is given."""
        return {
            name: from_search(self.parameters[name], x) for name, x in self.split(position).items()
        }

    def position(self, values: Values) -> Tensor:
        """The inverse of `values`."""
        parts = [to_search(p, values[name]) for name, p in self.parameters.items()]
        return torch.cat([part.reshape(len(part), -1) for part in parts], 1)


def _join(pieces: Iterable[Tensor]) -> Tensor:
    return torch.cat([piece.flatten() for piece in pieces])
