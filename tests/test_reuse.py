"""The workflow inside other things: the tutorial, and another Snakefile."""

import sys

import pandas as pd
import pytest
from checkout import ROOT, Lab

from evidence_learning import Study, simulate
from evidence_learning.plots.execute import run_notebook
from evidence_learning.runtime.provenance.audit import audit

pytestmark = pytest.mark.slow

MODULE = """
from evidence_learning.locations import WORKFLOW

module learning:
    snakefile: WORKFLOW / "Snakefile"
    config: {"study": "inner", "simulation": {"participants": 5, "trials": 200}, "models": ["lr"]}

use rule * from learning as learning_*

onstart:
    learning.onstart()

onsuccess:
    learning.onsuccess()

rule mine:
    default_target: True
    input: rules.learning_comparison.output.comparison
    output: "results/inner/mine.csv"
    shell: "cp {input} {output}"
"""


@pytest.mark.longest
def test_the_tutorial_ends_with_the_users_model_in_the_comparison(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_notebook(str(ROOT / "docs/tutorial.ipynb"), "executed.ipynb", {})
    scores = pd.read_csv("results/tutorial/comparison.csv").set_index("model")["nll"]
    assert list(scores.index) == ["lr", "d_gbml", "recency"]
    assert scores["recency"] == pytest.approx(scores["lr"], abs=0.02)
    with Lab(tmp_path).edited("recency.py", "# edited\n"):
        jobs = Lab(tmp_path).planned("compare")
    assert {job.split(":")[0] for job in jobs if ":" in job} == {"recency"}


def test_the_workflow_loads_as_a_module(tmp_path):
    lab = Lab(tmp_path)
    lab.command = (sys.executable, "-m", "snakemake")
    (tmp_path / "Snakefile").write_text(MODULE)
    lab.snakemake()
    # The rules have other names there. Pooling, from five participants on, splits stages unalike.
    expected = Study(simulate(participants=5, trials=200), models=["lr"]).comparison()["nll"].item()
    assert pd.read_csv(tmp_path / "results/inner/mine.csv")["nll"].item() == pytest.approx(expected)
    assert (tmp_path / "results/inner/provenance.json").exists()
    assert audit(tmp_path / "results/inner").problems == ["unrecorded: mine.csv"]
    assert "Nothing to be done" in lab.snakemake()
