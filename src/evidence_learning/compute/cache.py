"""Keeping what is costly to work out again."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Cache:
    """Results by key. They last as long as whatever holds the cache."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """The result under this key, computed on the first request."""
        if key not in self._results:
            self._results[key] = compute()
        return self._results[key]
