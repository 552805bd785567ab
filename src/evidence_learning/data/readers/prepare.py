"""Running the user's own `prepare` function, which turns any file into a table."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import pandas as pd

from evidence_learning.data.readers.records import numbered
from evidence_learning.data.readers.refusals import NoTrialsError
from evidence_learning.errors import InputError

_CONTRACT = "must define prepare(path), which returns a pandas DataFrame"


def load_prepare(name: str) -> Callable[[Path], pd.DataFrame]:
    """The function in a file as it is now, so that an edit counts within a notebook session."""
    script = Path(name).expanduser().absolute()
    if script.suffix != ".py" or not script.is_file():
        raise InputError(f"data.prepare: there is no Python file {script}.")
    sys.modules["user_prepare"] = module = ModuleType("user_prepare")
    module.__file__ = str(script)
    with _running(script, ""):
        exec(compile(script.read_bytes(), script, "exec"), vars(module))
    if not callable(getattr(module, "prepare", None)):
        raise InputError(f"{name} {_CONTRACT}.")

    def table_of(path: Path) -> pd.DataFrame:
        if not path.stat().st_size:
            raise NoTrialsError(f"{path} is empty.")
        with _running(script, f", reading {path}"):
            frame = module.prepare(path)
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{name} {_CONTRACT}. For {path} it gave {type(frame).__name__}.")
        return numbered(frame)

    return table_of


@contextmanager
def _running(script: Path, doing: str) -> Iterator[None]:
    """Let the code import its neighbours, and report its errors by file and line."""
    sys.path.insert(0, str(script.parent))
    try:
        yield
    except (Exception, SystemExit) as error:
        own = [
            f"{frame.filename}, line {frame.lineno}"
            for frame in traceback.extract_tb(error.__traceback__)
            if script.parent in Path(frame.filename).parents[:1]
        ]
        if isinstance(error, SyntaxError):
            own.append(f"{error.filename}, line {error.lineno}")
        place = own[-1] if own else script
        raise InputError(f"{place}{doing}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(script.parent))
