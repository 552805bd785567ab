"""Where likelihoods are computed."""

from __future__ import annotations

from importlib.util import find_spec

from evidence_learning.compute.deferred import torch
from evidence_learning.errors import InputError


def choose_device(wanted: str) -> torch.device:
    """The device that `cpu`, `cuda` or `auto` means on this machine."""
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        cause = "finds no GPU" if torch.backends.cuda.is_built() else "was built without CUDA"
        raise InputError(
            f"fit.device is cuda, but PyTorch {cause} on this machine. Set it to cpu or auto, or "
            "run where there is an NVIDIA GPU."
        )
    if not find_spec("numba_cuda"):
        raise InputError('Fitting on a GPU needs numba-cuda. Install it: pip install ".[cuda]"')
    return torch.device("cuda")
