"""Running a figure's notebook in this process, which needs no kernel, socket or port."""

import base64
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
import nbformat
from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_output
from traitlets.config import Config

from evidence_learning.errors import InputError

# Papermill's tags, so that it too can run the notebooks.
_DEFAULTS, _INJECTED = "parameters", "injected-parameters"


class _LastValue(DisplayHook):
    """Shows the value of a cell's last line as `display` would, and not as terminal text."""

    def write_output_prompt(self) -> None: ...

    def write_format_data(self, format_dict: dict, md_dict: dict | None = None) -> None:
        _shell().display_pub.publish(format_dict, md_dict)


class _Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """`%matplotlib` has no window to open."""

    def _showtraceback(self, kind: Any, error: Any, lines: Any) -> None:
        """`run_notebook` raises the error instead."""


@cache
def _shell() -> InteractiveShell:
    # IPython would otherwise keep a profile and a history in the user's home folder.
    with tempfile.TemporaryDirectory() as folder:
        # With no cache of outputs, a reset need not collect garbage, which is slow.
        config = Config(HistoryManager={"enabled": False}, InteractiveShell={"cache_size": 0})
        return _Shell.instance(ipython_dir=folder, config=config, displayhook_class=_LastValue)


def run_notebook(source: str, executed: str, parameters: dict[str, str]) -> None:
    """Run a notebook with these values, and store it with its outputs."""
    notebook, shell = nbformat.read(source, as_version=4), _shell()
    notebook.cells = _with_parameters(notebook.cells, parameters)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    with _alone(shell):
        for count, cell in enumerate(code, start=1):
            with capture_output() as shown:
                result = shell.run_cell(cell.source, store_history=True)
            if error := result.error_before_exec or result.error_in_exec:
                if isinstance(error, OSError | MemoryError | KeyboardInterrupt):
                    raise error
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"{source}, in the cell\n\n{cell.source}\n\n{cause}") from error
            cell.execution_count, cell.outputs = count, _outputs(shown)
    nbformat.write(nbformat.v4.upgrade(notebook), executed)


@contextmanager
def _alone(shell: InteractiveShell) -> Iterator[None]:
    """One notebook's names, style and figures must not reach the next."""
    with plt.rc_context():
        plt.rcdefaults()
        try:
            yield
        finally:
            plt.close("all")
            shell.reset()


def _with_parameters(cells: list[NotebookNode], values: dict[str, str]) -> list[NotebookNode]:
    """The cells, with one that sets the values after the one that has their defaults."""
    cells = [cell for cell in cells if _INJECTED not in cell.metadata.get("tags", [])]
    ends = (n + 1 for n, cell in enumerate(cells) if _DEFAULTS in cell.metadata.get("tags", []))
    lines = "\n".join(f"{name} = {value!r}" for name, value in values.items())
    cells.insert(next(ends, 0), new_code_cell(lines, id=_INJECTED, metadata={"tags": [_INJECTED]}))
    return cells


def _outputs(shown: Any) -> list[NotebookNode]:
    streams = {"stdout": shown.stdout, "stderr": shown.stderr}
    outputs = [new_output("stream", name=name, text=text) for name, text in streams.items() if text]
    for output in shown.outputs:
        data = {
            kind: base64.b64encode(content).decode() if isinstance(content, bytes) else content
            for kind, content in output.data.items()
        }
        outputs.append(new_output("display_data", data))
    return outputs
