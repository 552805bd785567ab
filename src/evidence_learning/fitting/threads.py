"""Keeping a fit on one thread."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import torch
from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _pools(_modules_loaded: int) -> ThreadpoolController:
    """Finding the libraries' threads is slow, and only an import can add to them."""
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """For torch and NumPy. The caller's own numbers of threads are put back afterwards.

    A fit is thousands of small operations. Threads would wait for each other at every one, which on
    a busy machine takes far longer than the work. Their sums would also depend on the core count.
    """
    before = torch.get_num_threads()
    try:
        with _pools(len(sys.modules)).limit(limits=1):
            torch.set_num_threads(1)
            yield
    finally:
        torch.set_num_threads(before)
