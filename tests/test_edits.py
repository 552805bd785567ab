"""The workflow after the user has edited its results, or the files behind a model."""

import shutil

import pytest
from checkout import Lab, contents, refitted
from support import static_cohort

from evidence_learning.runtime.provenance.audit import audit

pytestmark = pytest.mark.slow

CONFIG = {"study": "s", "data": {"path": "t.csv"}, "models": ["lr", "mine.py"]}
MODEL = """
import sys

from evidence_learning import Model, Parameter

sys.path.append("lib")
from my_helper import total


class Mine(Model):
    def parameters(self, strength):
        return {"gain": Parameter(start=0.3, scale=0.05, evidence_power=-1)}

    def logits(self, values, batch):
        return values["gain"][:, None] * total(batch.evidence)
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("finished"))
    static_cohort([1, 0.5, 1], 2, 100).to_csv(lab.folder / "t.csv", index=False)
    (lab.folder / "mine.py").write_text(MODEL)
    (lab.folder / "lib").mkdir()
    (lab.folder / "lib/my_helper.py").write_text("def total(x):\n    return x.sum(2)\n")
    lab.write_config("config.yaml", **CONFIG)
    lab.snakemake("compare")
    return lab.folder


@pytest.fixture
def lab(finished, tmp_path):
    return Lab(shutil.copytree(finished, tmp_path / "lab"))


def test_a_command_that_runs_no_job_changes_no_file(lab):
    results = lab.folder / "results"
    shutil.rmtree(lab.folder / ".snakemake")
    lab.write_config("config.yaml", **CONFIG, seed=1)
    (results / "s/comparison.csv").write_text("edited")
    before = contents(results)
    for option in ("--list-rules", "--summary", "--dag", "--dry-run"):
        lab.snakemake("compare", option)
        assert contents(results) == before, option
    lab.snakemake("no_such_target", succeeds=False)
    assert contents(results) == before


def test_an_edited_result_is_kept_and_remade(lab):
    results = lab.folder / "results/s"
    table, own = results / "comparison.csv", results / "figures/mine.pdf"
    original = table.read_bytes()
    own.parent.mkdir()
    own.write_text("mine")
    for text, options in (("first", []), ("second", ["--forcerun", "comparison"])):
        table.write_text(text)
        assert "It is kept as" in lab.snakemake("compare", *options)
        assert table.read_bytes() == original
    kept = {path.name: path.read_text() for path in (results / "kept").iterdir()}
    assert kept == {"comparison.1.csv": "first", "comparison.2.csv": "second"}
    assert audit(results).problems == ["unrecorded: figures/mine.pdf"]


def test_final_fits_are_stored_once_and_a_deleted_table_is_fitted_again(lab):
    results = lab.folder / "results/s"
    table = results / "fits/mine/predictions.parquet"
    original = table.read_bytes()
    table.unlink()
    assert audit(results).problems == ["missing: fits/mine/predictions.parquet"]
    assert refitted(lab.started("compare")) == {"mine"}
    assert table.read_bytes() == original
    assert not list(results.glob("fits/*/refit"))
    assert audit(results).problems == []


def test_an_edit_to_a_file_that_a_model_imports_refits_that_model_alone(lab):
    results = lab.folder / "results/s"
    assert audit(results).problems == []
    (lab.folder / "lib/my_helper.py").write_text("def total(x):\n    return x[:, :, 0]\n")
    assert "(lib/my_helper.py has changed)" in " ".join(audit(results).problems)
    before = (results / "comparison.csv").read_bytes()
    assert refitted(lab.started("compare")) == {"mine"}
    assert (results / "comparison.csv").read_bytes() != before
    assert audit(results).problems == []
