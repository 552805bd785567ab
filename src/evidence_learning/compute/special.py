"""Functions that torch lacks."""

from evidence_learning.compute.deferred import Tensor, torch


def exprel(x: Tensor) -> Tensor:
    """(exp(x) - 1) / x, with its value and gradient accurate through x = 0."""
    small = x.abs() < 1e-3
    safe = x.where(~small, 1.0)
    return torch.where(small, 1 + x * (1 / 2 + x * (1 / 6 + x / 24)), safe.expm1() / safe)
