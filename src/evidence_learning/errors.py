"""Errors whose message is meant for the user."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """A fault in the user's data or settings. The message names the cause and the mend."""


class FitError(RuntimeError):
    """Fits failed so widely that there is no result to report."""


PLAIN_ERRORS = (InputError, FitError, OSError, MemoryError)
"""Errors that are no fault of the code, so that a traceback would not help."""

_NO_MEMORY = (
    "There is not enough memory. Close other programs, use fewer --cores or a larger machine, or "
    "split the study."
)
_SYSTEM_MENDS = {
    errno.EACCES: "Change its permissions, or work in a folder that you can read and write.",
    errno.EROFS: "Work in a folder that you can write to.",
    errno.ENOSPC: "Free some space, and run the same command again.",
    errno.EDQUOT: "Free some space, and run the same command again.",
}


def plain_message(error: BaseException) -> str:
    """The cause of one of the `PLAIN_ERRORS`, and its mend."""
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return _NO_MEMORY
    if isinstance(error, OSError) and error.errno and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}. {_SYSTEM_MENDS.get(error.errno, '')}".strip()
    return str(error)


@contextmanager
def plain_errors(heading: str = "Error: ") -> Iterator[None]:
    """End the program on a user's or the machine's error with its message, and no traceback."""
    try:
        yield
    except PLAIN_ERRORS as error:
        raise SystemExit(f"{heading}{plain_message(error)}") from None


def suggest(word: str, known: Iterable[str]) -> str:
    """Point from a mistyped name to the nearest known one, or list them all."""
    names = {name.lower(): name for name in known}
    if nearest := get_close_matches(word.lower(), names, n=1):
        return f"Did you mean '{names[nearest[0]]}'?"
    return f"Choose from: {', '.join(names.values())}."
