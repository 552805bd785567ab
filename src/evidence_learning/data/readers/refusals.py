"""How reading refuses a file or a trial."""

import pandas as pd

from evidence_learning.errors import InputError

USE_PREPARE = "If no key describes your file, read it with a function of your own: data.prepare."


class UnusableFileError(InputError):
    """A file gives no trials. `reason` says why in a few words, for when a glob leaves it out."""

    def __init__(self, message: str, reason: str = "it has no trials") -> None:
        super().__init__(message)
        self.reason = reason


class NoTrialsError(UnusableFileError):
    """A file holds no trial. A glob leaves it out."""


class MissingColumnError(UnusableFileError):
    """A file lacks a column. A glob leaves it out if it is also very short."""


def refuse_trial(trials: pd.DataFrame, column: str, found: object, problem: str) -> None:
    """Stop at the first of these trials, if there is one, by its `file` and `row`."""
    if len(trials):
        file, row = trials["file"].iloc[0], trials["row"].iloc[0]
        raise InputError(f"{file}, row {row}, column '{column}': found '{found}'. {problem}")


def if_real(oddity: str) -> str:
    """The way on for data that only look faulty."""
    return f"If the data are right as they are, add {oddity} to data.accept."
