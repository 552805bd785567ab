"""`init`, `check` and quality control."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import cleaned, static_cohort

from evidence_learning import InputError, cross_validate, read_trials, simulate
from evidence_learning.analysis.measures.quality import quality
from evidence_learning.command.main import main
from evidence_learning.config import Config
from evidence_learning.study import Study


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        found = main(list(arguments))
        output = "".join(capsys.readouterr())
        assert found == status, output
        return output

    return run


def cohort():
    return static_cohort([1, 1, 1], 3, 200)


def test_init_reads_a_labs_file_as_the_clean_table(command):
    table = cohort().assign(rt=0.5)
    names = {"participant": "Subject", "choice": "response", "target": "correct_key"}
    own = table.replace({"choice": {0: "m", 1: "c"}, "target": {0: "m", 1: "c"}}).assign(rt=500)
    own = own.rename(columns=names | {f"x{n}": f"dot: #{n} tilt" for n in (1, 2, 3)})
    own.to_csv("my: data.csv", sep=";", decimal=",", index=False)
    assert "samples or cues" in command("init", "my: data.csv")
    assert "design.evidence" in command("check", status=1)
    settled = re.sub(r"evidence: {choose.*", "evidence: samples", Path("config.yaml").read_text())
    Path("config.yaml").write_text(settled)
    config = Config.from_files(["config.yaml"], {})
    assert config.study == "my-data"
    pd.testing.assert_frame_equal(config.data.read().trials, read_trials(table))
    for arguments in ([], ["config.yaml"], ["my: data.csv"]):
        assert "No warnings." in command("check", *arguments)


def test_init_never_overwrites_and_its_bare_config_is_valid(command):
    command("init")
    before = Path("config.yaml").read_text()
    assert Config.from_files(["config.yaml"], {}).data.path == "my-trials.csv"
    assert "exists already" in command("init", status=1)
    assert Path("config.yaml").read_text() == before


@pytest.mark.parametrize(
    ("name", "found"),
    [("hyafil2023/human.csv", "3,836 of 3,888"), ("keung2019/regs_test.mat", "of 1,629")],
)
def test_init_needs_no_edit_on_real_files(command, real_file, name, found):
    command("init", shutil.copy(real_file(name), "."))
    assert found in command("check")


def test_check_shows_the_first_trials_and_the_accuracy_at_each_level(command):
    # Of every 10 responses, 9 are correct at a strength of 3 and 6 at a strength of 1.
    level = np.tile([-3, -1, 1, 3], 30)
    is_right = np.arange(120) // 4 % 10 < np.where(abs(level) == 3, 9, 6)
    table = pd.DataFrame({"participant": "a", "x1": level, "choice": 1 * ((level > 0) == is_right)})
    table.to_csv("t.csv", index=False)
    lines = [" ".join(line.split()) for line in command("check", "t.csv").splitlines()]
    assert {"a 1 -3 left left", "a 4 3 right right"} <= set(lines)
    start = lines.index("evidence responses chose_right accuracy") + 1
    assert lines[start : start + 4] == [
        "-3 30 0.100 0.900",
        "-1 30 0.400 0.600",
        "1 30 0.600 0.600",
        "3 30 0.900 0.900",
    ]


def test_check_warns_of_an_answer_key_of_unrelated_evidence_and_of_undeclared_cues(command):
    table = cohort()
    for changed, warning in [
        ({"choice": table["target"]}, "Every choice is correct for everyone"),
        ({"choice": table["trial"] % 2}, "The evidence does not predict the choices"),
        ({"target": 1 * (table["x1"] > 0)}, "Set design.evidence"),
    ]:
        table.assign(**changed).to_csv("t.csv", index=False)
        assert warning in command("check", "t.csv")


def test_check_writes_any_label_to_a_file_in_a_windows_code_page(tmp_path):
    cohort().replace({"p0": "被験者"}).to_csv(tmp_path / "t.csv", index=False)
    line = [sys.executable, "-m", "evidence_learning", "check", tmp_path / "t.csv"]
    output = subprocess.check_output(line, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "被験者" in output.decode("unicode_escape")


def test_check_finds_the_real_reversed_start(command, real_file):
    report = command("check", str(real_file("keung2019/trials.csv")))
    assert "Participant 1: 27% correct on trials 1 to 106" in report
    assert "Participant 2" not in report


@pytest.mark.parametrize(
    ("flipped", "advice"),
    [
        (["choice"], "data.codes.choice"),
        (["target"], "data.codes.target"),
        (["choice", "target"], "Check data.positive"),
    ],
)
def test_check_says_which_coding_looks_reversed(command, flipped, advice):
    table = cohort()
    table[flipped] = 1 - table[flipped]
    table.to_csv("t.csv", index=False)
    report = command("check", "t.csv")
    assert "All participants: the coding looks reversed" in report
    assert advice in report


def test_check_names_a_biased_participant_a_guesser_and_models_that_do_not_apply(command):
    table = static_cohort([2], 3, 300)
    table.loc[(table["participant"] == "p0") & (table["trial"] % 2 == 0), "choice"] = 0
    table.loc[table["participant"] == "p1", "choice"] = np.arange(300) % 2
    table.to_csv("t.csv", index=False)
    report = command("check", "t.csv")
    assert "Participant p0: a bias of over 15% toward the left" in report
    assert "Participant p1: not reliably above chance" in report
    assert "Model dn is left out" in report
    own = table[table["participant"] == "p2"]
    row = quality(cleaned(table)).iloc[2]
    assert row["accuracy"] == pytest.approx((own["choice"] == own["target"]).mean())
    assert row["side_bias"] == pytest.approx(own["choice"].mean() - own["target"].mean())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("study: a\ndata: {path: t.csv, colums: {}}", "Did you mean 'columns'"),
        ("study: a\ndata: {path: t.csv, columns: {choice: choise}}", "Did you mean 'choice'"),
        ("study: a\ndata: {path: t.csv, codes: {choice: {left: 1, right: '1.0'}}}", "one meaning"),
        ("study: a\ndata: {path: t.csv, codes: {choice: {left: 1, right: 2}}}", "row"),
        ("study: a\n data: [", "not valid YAML"),
        ("study: a\ndata: {path: t.csv}\nmodels: [broken.py]", "broken.py, line 2: NameError"),
        ("study: a\ndata: {path: t.csv}\nmodels: [absent.py]", "no model file"),
    ],
)
def test_a_bad_config_gives_one_message(command, text, message):
    cohort().to_csv("t.csv", index=False)
    Path("broken.py").write_text("import math\nmisspelt\n")
    Path("config.yaml").write_text(text)
    assert message in command("check", status=1)


def test_evidence_without_a_sign_is_refused():
    table = cohort()
    table[["x1", "x2", "x3"]] = table[["x1", "x2", "x3"]] > 0
    with pytest.raises(InputError, match="one sign"):
        cross_validate("lr", table)


def test_learners_do_not_apply_without_feedback(tmp_path):
    cohort().assign(target=np.nan).to_csv(tmp_path / "t.csv")
    config = Config.parse({"study": "a", "data": {"path": str(tmp_path / "t.csv")}})
    assert set(Study.from_config(config).lineup.left_out) == {
        "d_gbml",
        "n_gbml",
        "gated",
        "drift_learner",
    }
    with pytest.raises(InputError, match="no trial has any"):
        cross_validate("d_gbml", read_trials(tmp_path / "t.csv"))


def test_init_reads_units_blocks_and_timeouts_as_a_spreadsheet_has_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = simulate(participants=2, trials=100, samples=4)
    sheet = truth.filter(regex=r"^x\d").assign(
        Subject=truth["participant"],
        Block=(truth["trial"] - 1) // 50,
        Trial=(truth["trial"] - 1) % 50,
        Response=truth["choice"].map({0: "L", 1: "R"}).mask(truth["trial"] == 7, "Timeout"),
    )
    sheet.assign(**{"RT (ms)": 1000 * truth["rt"]})[::-1].to_excel("lab.xlsx", index=False)
    assert main(["init", "lab.xlsx"]) == 0
    found = Config.from_files(["config.yaml"], {}).data.read().trials
    np.testing.assert_array_equal(found["choice"], truth["choice"].mask(truth["trial"] == 7))
    np.testing.assert_allclose(found["rt"], truth["rt"])
