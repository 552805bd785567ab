"""Compile the CUDA kernels to PTX. It needs the `cuda` extra, but no GPU.

python tests/compile_cuda.py
"""

from types import SimpleNamespace
from unittest.mock import patch

import numba
import numpy as np
from numba import cuda

from evidence_learning.compute.ddm_density_kernel import propagation_loop
from evidence_learning.compute.lanes_cuda import for_gpu
from evidence_learning.compute.scan_direct import direct_loops
from evidence_learning.compute.scan_form import Form, Layer
from evidence_learning.compute.scan_network import network_loops

# The number of axes of each argument, negative for indices.
BOTH = (-2, 4, -1, 3, 3, 2, 4, "marks", 3, 2)
FORWARD, ADJOINT, OF_NETWORK = (*BOTH, 2, 2, 2), (*BOTH, 2, 3, 3, 2, 2, 3), (4, 4, -2, 3)
PROPAGATION = (5, 4, 6, 3, 1, 4, 1, -1, -1, -2, -2, -1, 2, 3, 3, 2, 2, 3)
CARD = SimpleNamespace(compute_capability=(9, 0))


def argument(axes, real):
    if axes == "marks":
        return numba.types.Array(numba.boolean, 2, "C")
    number = numba.from_dtype(real) if axes > 0 else numba.int64
    return numba.types.Array(number, abs(axes), "C")


def compile_to_ptx(loop, axes, real, size):
    types = tuple(argument(n, real) for n in axes)
    ptx, _ = cuda.compile_ptx(for_gpu(loop, real, 32).py_func, types, cc=(9, 0))
    assert ".entry" in ptx
    print(f"{loop.__name__}, {size}: {ptx.count(';')} PTX statements, {ptx.count('f64')} in double")


with patch("numba.cuda.dispatcher.get_current_device", return_value=CARD):
    for form, layer, real in [
        (Form(100, 32, 1, False), None, np.float64),
        (Form(20, 32, 32, False), None, np.float64),
        (Form(20, 32, 32, True), None, np.float64),
        (Form(20, 32, 1, False), Layer(9, 1, True), np.float32),
        (Form(20, 32, 1, True), Layer(9, 1, True), np.float32),
        (Form(20, 32, 1, True), Layer(9, 1, False), np.float32),
    ]:
        loops = network_loops(form, layer, real) if layer else direct_loops(form, real)
        each = (FORWARD + OF_NETWORK, ADJOINT + OF_NETWORK) if layer else ((*FORWARD, 4), ADJOINT)
        for loop, axes in zip(loops, each, strict=True):
            compile_to_ptx(loop, axes, real, f"{form}, {layer}")
    for nodes, real in [(12, np.float32), (24, np.float64), (512, np.float64)]:
        compile_to_ptx(propagation_loop(nodes, 32, real), PROPAGATION, real, f"{nodes} nodes")
