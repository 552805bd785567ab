"""Compile the scan's CUDA kernels to PTX. It needs the `cuda` extra, but no GPU.

python tests/compile_cuda.py
"""

from types import SimpleNamespace
from unittest.mock import patch

import numba
import numpy as np
from numba import cuda

from evidence_learning.compute.lanes_cuda import for_gpu
from evidence_learning.compute.scan_kernels import Form, scan_loops

# The number of axes of each argument, negative for indices. 0 is a flag.
FORWARD = (-2, -2, 4, -1, "marks", 3, 3, 2, 3, 2, 3, 2, 2, 2, 4, 4, 4, 0)
ADJOINT = (-2, -2, 4, -1, "marks", 3, 3, 2, 3, 2, 4, 4, 4, 2, 3, 3, 2, 3, 2, 3)
CARD = SimpleNamespace(compute_capability=(9, 0))


def argument(axes, real):
    if axes == "marks":
        return numba.types.Array(numba.boolean, 2, "C")
    number = numba.from_dtype(real) if axes > 0 else numba.int64
    return numba.types.Array(number, abs(axes), "C") if axes else numba.boolean


with patch("numba.cuda.dispatcher.get_current_device", return_value=CARD):
    for form, real in [
        (Form(1, 100, 100, 32, False, True, 1), np.float64),
        (Form(1, 20, 20, 32, False, True, 32), np.float64),
        (Form(9, 1, 20, 32, True, True, 1), np.float32),
        (Form(1, 20, 20, 32, False, True, 32, scheduled=True), np.float64),
        (Form(9, 1, 20, 32, True, True, 1, scheduled=True), np.float32),
        (Form(9, 1, 20, 32, True, False, 1), np.float32),
    ]:
        for loop, axes in zip(scan_loops(form, real), (FORWARD, ADJOINT), strict=True):
            types = tuple(argument(n, real) for n in axes)
            ptx, _ = cuda.compile_ptx(for_gpu(loop, real, 32).py_func, types, cc=(9, 0))
            assert ".entry" in ptx
            print(f"{loop.__name__}, {form}: {ptx.count(';')} PTX statements")
