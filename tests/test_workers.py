"""Jobs and notebooks that take turns in one process."""

import subprocess

import matplotlib.pyplot as plt
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from evidence_learning.errors import InputError
from evidence_learning.plots.execute import run_notebook
from evidence_learning.runtime.workers import Workers

JOB = """
import os, tempfile
from types import SimpleNamespace as Names
snakemake = Names(params=Names(recipe=dict(code={code!r})))
assert "left_over" not in globals()
left_over = print("ready")
with open({answer!r}, "w") as file:
    file.write(f"{{os.getpid()}} {{tempfile.gettempdir()}}")
{ending}
"""


@pytest.fixture
def process_of(tmp_path):
    """Runs a job, and gives the number of its process."""
    workers, script, answer = Workers(), tmp_path / "a job.py", tmp_path / "answer"

    def run(code="workflow:scripts/clean.py", ending="", gpu=False):
        script.write_text(JOB.format(code=[code], answer=str(answer), ending=ending))
        workers.run(str(script), str(tmp_path), gpu=gpu)
        process, folder = answer.read_text().split(" ", 1)
        assert folder == str(tmp_path)
        return process

    yield run
    workers.close()


def test_a_process_serves_until_it_has_run_the_users_code(process_of):
    first = process_of()
    assert process_of() == process_of("mine.py") == first
    assert process_of() != first


def test_a_gpu_has_its_own_process(process_of):
    assert process_of(gpu=True) != process_of()


@pytest.mark.parametrize("ending", ["raise SystemExit(1)", "os._exit(9)", "1 / 0"])
def test_a_failed_job_is_an_error_and_spares_the_next(process_of, ending):
    first = process_of()
    with pytest.raises(subprocess.CalledProcessError):
        process_of(ending=ending)
    assert process_of() != first


def executed(folder, *sources, **parameters):
    cells = list(map(new_code_cell, sources))
    cells[0].metadata["tags"] = ["parameters"]
    nbformat.write(new_notebook(cells=cells), folder / "in.ipynb")
    run_notebook(str(folder / "in.ipynb"), str(folder / "out.ipynb"), parameters)
    return nbformat.read(folder / "out.ipynb", as_version=4).cells


def test_a_notebook_gets_its_parameters_as_text_and_keeps_what_it_shows(tmp_path):
    path = "it's \\ $HOME {x}\n"
    picture = "from IPython.display import Image\nImage(b'\\x89PNG\\r\\n\\x1a\\n')"
    *_, printed, shown, silenced = executed(
        tmp_path, "path = ''", "print(path, end='')", picture, "path;", path=path
    )
    assert [output.text for output in printed.outputs] == [path]
    assert [output.data["image/png"] for output in shown.outputs] == ["iVBORw0KGgo="]
    assert silenced.outputs == []


def test_a_notebook_leaves_nothing_to_the_next(tmp_path):
    size, pyplot = plt.rcParams["font.size"], "import matplotlib.pyplot as plt\n"
    executed(tmp_path, pyplot + "plt.rc('font', size=77)\nleft_over = plt.figure()")
    assert (plt.rcParams["font.size"], plt.get_fignums()) == (size, [])
    with pytest.raises(InputError, match="NameError: name 'left_over'"):
        executed(tmp_path, "left_over")
