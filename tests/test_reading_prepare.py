"""The user's own `prepare` function, and the manual's examples of one."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from checkout import ROOT, Lab
from recordings import assert_trials, in_ms, truth, words
from scipy.io import loadmat, savemat

from evidence_learning import InputError, read_trials
from evidence_learning.config import Config
from evidence_learning.runtime.provenance.audit import audit

TRUE = truth()
TRUE.loc[3, ["choice", "rt"]] = np.nan
MANUAL = (ROOT / "docs/data.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_the_manual_says(study):
    for name, code in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", MANUAL, re.DOTALL):
        Path(name).write_text(code)
    config = re.search(rf"```yaml\n(study: {study}\n.*?)```", MANUAL, re.DOTALL)[1]
    return Config.parse(yaml.safe_load(config)).reading().read().trials


def test_an_eprime_log():
    def frame(fields):
        lines = ["Level: 2", "*** LogFrame Start ***", *(f"{k}: {v}" for k, v in fields.items())]
        return "".join(f"\t{line}\r\n" for line in [*lines, "*** LogFrame End ***"])

    Path("logs").mkdir()
    for name, own in TRUE.groupby("participant"):
        keys, times = words(own["choice"], "f", "j").fillna(""), in_ms(own["rt"]).fillna(0)
        trials = {"Coherence": own["x1"], "Dots.RESP": keys, "Dots.RT": times.astype(int)}
        rows = pd.DataFrame(trials).assign(Procedure="TrialProc").to_dict("records")
        rows = [rows[0] | {"Procedure": "PracticeProc"}, *rows, {"Experiment": "Dots"}]
        log = f"*** Header Start ***\r\nSubject: {name}\r\n*** Header End ***\r\n"
        Path(f"logs/Dots-{name}.txt").write_bytes(
            (log + "".join(map(frame, rows))).encode("utf-16")
        )
    assert_trials(as_the_manual_says("eprime"), TRUE)


def test_a_bpod_struct():
    Path("sessions").mkdir()
    day = np.where(TRUE["trial"] > 25, "2024-04-02", "2024-03-28")
    for (name, date), own in TRUE.groupby(["participant", day]):
        custom = {"Level": np.append(own["x1"], 0.5), "ChoiceLeft": 1 - own["choice"].to_numpy()}
        session = {"nTrials": len(own), "Custom": custom}
        savemat(f"sessions/{name}_{date}.mat", {"SessionData": session})
    with pytest.raises(InputError, match=r"'Level' is of size 26, but there are 25.*data.prepare"):
        read_trials("sessions/*.mat", columns={"choice": "ChoiceLeft", "evidence": "Level"})
    assert_trials(as_the_manual_says("bpod"), TRUE.drop(columns="rt").assign(session=day))


def test_a_bare_matrix():
    Path("subjects").mkdir()
    for name, own in TRUE.assign(choice=(TRUE["choice"] + 1).fillna(0)).groupby("participant"):
        savemat(
            f"subjects/{name}.mat", {"results": own[["trial", "x1", "choice", "rt"]].to_numpy()}
        )
    for layout in ({}, {"columns": {"choice": "results"}}):
        with pytest.raises(InputError, match=r"data\.prepare"):
            read_trials("subjects/*.mat", **layout)
    assert_trials(as_the_manual_says("matrix"), TRUE)


def test_the_real_rat_needs_no_function(real_file):
    Path("T103_304258.mat").symlink_to(real_file("brody/T103_304258.mat"))
    found, raw = as_the_manual_says("rat"), loadmat("T103_304258.mat", squeeze_me=True)["rawdata"]
    assert found["choice"].tolist() == raw["pokedR"].tolist()
    assert found["target"].tolist() == raw["correct_dir"].tolist()
    for samples, trial in zip(found.filter(regex="^x").to_numpy(), raw, strict=True):
        edges = np.arange(0, trial["T"] + 0.05, 0.05) - 1e-11
        left, right = (np.histogram(trial[side], edges)[0] for side in ("leftbups", "rightbups"))
        np.testing.assert_array_equal(samples[~np.isnan(samples)], right - left)


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("t.sav", "anything", {}),
        ("t.json", '{"choice": {"0": 1}}', {}),
        ("t.csv", "1,0.5,1\n2,-0.5,0\n", {}),
        ("t.csv", "participant,choice,x1\na,1,1\nnotes\n", {}),
        ("t.csv", "participant,choice,x1\na,1,face_20.png\n", {}),
        ("t.csv", "participant,choice,x1\na,sure left,1\n", {}),
        ("t.csv", "participant,choice,x1,x3\na,1,1,1\n", {}),
        ("t.csv", 'participant,choice,x1\na,1,"[[1, 2], [3, 4]]"\n', {}),
        ("t.csv", "participant,trial,choice,x1\na,1,1,1\na,1,1,2\n", {}),
        ("t.csv", "participant,n,choice,x1\na,1,1,1\n", {"sample": "n"}),
    ],
)
def test_a_refused_layout_points_to_prepare(name, content, columns):
    Path(name).write_text(content)
    with pytest.raises(InputError, match=r"data\.prepare"):
        read_trials(name, columns=columns)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def prepare(path):\n    return {}['key']", r"mine.py, line 2, reading t.log: KeyError"),
        ("def prepare(path)", r"mine.py, line 1: SyntaxError"),
        ("def prepare(path):\n    pass", "it gave NoneType"),
        ("def read(path):\n    pass", r"must define prepare\(path\)"),
        (
            "import pandas\nprepare = lambda path: pandas.DataFrame({'choice': [1]})",
            "t.log as mine.py returns it: there is no column",
        ),
    ],
)
def test_a_fault_in_the_function_is_placed(code, message):
    Path("t.log").write_text("anything")
    Path("mine.py").write_text(code)
    with pytest.raises(InputError, match=message):
        read_trials("t.log", prepare="mine.py")


@pytest.mark.slow
def test_an_edit_to_the_function_or_to_its_import_reads_the_data_again(tmp_path):
    code = "import pandas as pd\nfrom units import GAIN\n\n\ndef prepare(path):\n"
    code += "    return pd.read_csv(path).eval(f'x1 = x1 * {GAIN}')\n"
    Path("mine.py").write_text(code)
    Path("units.py").write_text("GAIN = 1\n")
    TRUE.to_csv("a.log", index=False)
    Path("b.log").touch()
    lab, results = Lab(tmp_path), Path("results/s")
    lab.write_config("config.yaml", study="s", data={"path": "*.log", "prepare": "mine.py"})
    lab.snakemake("results/s/warnings.csv")
    assert "b.log is left out" in (results / "warnings.csv").read_text()
    jobs = json.loads((results / "provenance.json").read_text())["jobs"]
    (load,) = (job for job in jobs if job["rule"] == "load")
    assert set(load["code"]["user_files"]) == {"mine.py", "units.py"}
    assert lab.planned("results/s/warnings.csv") == []

    for name, edit, gain in (("units.py", "GAIN = 10\n", 10), ("mine.py", code + "GAIN = 3\n", 3)):
        Path(name).write_text(edit)
        assert f"{name} has changed" in " ".join(audit(results).problems)
        lab.snakemake("results/s/data/recorded.parquet")
        found = pd.read_parquet(results / "data/recorded.parquet")
        assert_trials(found, TRUE.assign(x1=gain * TRUE["x1"]))
