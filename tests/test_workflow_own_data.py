"""Snakemake on a user's file."""

import numpy as np
import pandas as pd
import pytest
import torch
from checkout import Lab
from support import static_cohort

from evidence_learning.simulation.kinds import KINDS
from evidence_learning.simulation.settings import CohortSettings

LABEL = "=<script>alert('$x^')</script>"
FILE = "my {data} $HOME.csv"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    checkout = Lab(tmp_path_factory.mktemp("my own"))
    # Too long for the name of a socket in it.
    checkout.environment["TMPDIR"] = str(tmp_path_factory.mktemp("a long name " * 8))
    table = static_cohort([1.5], 3, 120).query("participant != 'p2' or trial < 30")
    table.replace({"p0": LABEL}).to_csv(checkout.folder / FILE, index=False)
    config = checkout.write_config(
        "own.yaml", study="my study", data={"path": FILE}, models=["lr", "dn"]
    )
    checkout.own = ("--configfile", config)
    checkout.snakemake(*checkout.own)
    return checkout


pytestmark = pytest.mark.slow


def test_one_sample_no_rt_and_no_learner_still_give_a_summary(checkout):
    results = checkout.folder / "results/my study"
    page = (results / "summary.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "Participant p2 is left out" in page
    assert "Model dn is left out" in page
    assert "Simulated data." not in page
    assert "These learning curves are simulated" not in page
    assert not any(pd.read_csv(x)["simulated"].any() for x in results.rglob("*.csv"))
    assert "Durations do not vary, so B is held at 0" in page
    assert "No intervals with fewer than 5" in page
    assert pd.read_csv(results / "participant_scores.csv")["participant"].tolist() == [
        f"'{LABEL}",
        "p1",
    ]
    weight = pd.read_csv(results / "fits/lr/parameters.csv").query("parameter == 'weights'")
    assert weight["value"].mean() == pytest.approx(1.5, abs=0.4)


def test_a_missing_file_a_bad_key_and_an_absent_gpu_stop_with_a_message(checkout):
    cases = [
        ({"data": {"path": "absent.csv"}}, "There is no file"),
        ({"modles": ["lr"]}, "Did you mean 'models'"),
        *[({"fit": {"device": "cuda"}}, "fit.device is cuda")] * (not torch.cuda.is_available()),
    ]
    for config, message in cases:
        name = checkout.write_config("bad.yaml", study="bad", **config)
        output = checkout.snakemake("--configfile", name, succeeds=False)
        assert message in output
        assert "Traceback" not in output


def test_the_full_data_preset_takes_a_file_that_the_user_downloaded(checkout, real_file):
    path = str(real_file("keung2019/regs_test.mat"))
    layer = checkout.write_config("downloaded.yaml", data={"path": path}, models=["lr"])
    checkout.snakemake("compare", "--configfile", "config/keung2019.yaml", layer)
    results = checkout.folder / "results/keung2019"
    assert pd.read_csv(results / "exclusions.csv")["scored"].tolist() == [598, 599]
    assert pd.read_csv(results / "comparison.csv")["nll"].item() < 0.582


def test_with_no_models_a_run_gives_the_verdicts_on_learners(tmp_path):
    size = CohortSettings(participants=20, trials=600)
    table = KINDS["delta_on_unequal_cues"].simulate(np.random.default_rng(0), size)
    table.to_csv(tmp_path / "trials.csv", index=False)
    lab = Lab(tmp_path)
    lab.write_config("config.yaml", study="mine", data={"path": "trials.csv"}, models=[])
    assert "verdicts/summary.html" in lab.snakemake().split("Done. Open")[1]
    claims = pd.read_csv(tmp_path / "results/mine/claims.csv")
    assert claims.query("family == 'central'")["verdict"].tolist() == ["supported"] * 3
    assert not (tmp_path / "results/mine/fits").exists()
