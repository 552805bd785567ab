"""A config and results in format 1, made by `run compare` at commit 24322c7. Never remake them."""

import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from checkout import ROOT, Lab

from evidence_learning.config import Config
from evidence_learning.data.dataset import Dataset
from evidence_learning.runtime.provenance.audit import audit, trace
from evidence_learning.storage import read_csv
from evidence_learning.study import Study

STORED = ROOT / "tests/stored/format1"
RESULTS = "results/stored-one"


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    return whole == part


def test_the_config_opens_with_every_value_that_it_had():
    config = Config.from_files([str(STORED / "config.yaml")], {})
    then = json.loads((STORED / RESULTS / "provenance.json").read_text())["run"]["settings"]
    # The evidence now chooses what these defaults left to the inner folds. The config sets neither.
    for name in ("drift", "drift_learner"):
        del then[f"model.{name}"]["settings"]["prior_strengths"]
    # Nor does it set this bound, whose default the changelog says was raised.
    then["model.drift_learner"]["settings"]["max_decay"] = 0.9
    assert holds(config.by_key(), then)
    assert yaml.safe_load((STORED / "config.yaml").read_text())["recovery"] == then["recovery"]


def test_the_results_open_and_trace_to_the_raw_data():
    assert list(Dataset.load(STORED / RESULTS / "data/dataset.json").participants) == list("abc")
    for path in (STORED / RESULTS).rglob("*.parquet"):
        pd.read_parquet(path)
    assert read_csv(STORED / RESULTS / "comparison.csv")["model"].tolist() == ["lr"]
    *_, last = trace(STORED / RESULTS, "comparison.csv")
    assert last.startswith("raw data trials.csv")


def test_the_results_audit_as_intact_until_a_setting_changes(tmp_path):
    found = audit(STORED / RESULTS)
    assert (found.checked, found.problems, found.notes) == (25, [], [])
    copy = shutil.copytree(STORED, tmp_path / "copy")
    config = copy / "config.yaml"
    config.write_text(config.read_text().replace("seed: 3", "seed: 4"))
    assert any("seed has changed" in problem for problem in audit(copy / RESULTS).problems)


def test_the_audit_imports_no_torch():
    code = f"""
import sys
from pathlib import Path
from evidence_learning.config import Config
Config.from_files([{str(STORED / "config.yaml")!r}], {{}}).by_key()
from evidence_learning.command.main import main
assert main(["audit", {str(STORED / RESULTS)!r}]) == 0
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_the_study_reruns_and_scores_no_worse(tmp_path):
    lab = Lab(shutil.copytree(STORED, tmp_path / "lab"))
    lab.snakemake("compare")
    found = audit(lab.folder / RESULTS)
    assert (found.problems, found.notes) == ([], [])
    then, now = (read_csv(top / RESULTS / "comparison.csv") for top in (STORED, lab.folder))
    assert now["nll"].item() <= then["nll"].item()


def test_the_upgrade_step_gives_the_stored_scores(monkeypatch):
    monkeypatch.chdir(STORED)
    as_released = {"design": {"evidence": "samples"}, "pooling": False}
    now = Study.from_config(Config.from_files(["config.yaml"], as_released)).comparison()
    then = read_csv(STORED / RESULTS / "comparison.csv")
    assert now["nll"].item() == pytest.approx(then["nll"].item(), abs=1e-5)
