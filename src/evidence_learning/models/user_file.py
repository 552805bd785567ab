"""A Python file of the user's own, which holds a model or a learning rule."""

import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from evidence_learning.errors import InputError


def run_file(path: Path) -> ModuleType:
    """Run it as it is now, so that an edit counts within a notebook session."""
    spec = spec_from_file_location(f"user_model_{path.stem}", path)
    assert spec is not None
    sys.modules[spec.name] = module = module_from_spec(spec)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.name == "<module>"
        ]
        place = f"{path}, line {lines[0]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    return module
