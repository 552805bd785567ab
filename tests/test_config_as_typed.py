"""A config means what was typed, by every way in, and its faults are told in plain words."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from checkout import ROOT, Lab
from support import static_cohort

from evidence_learning.command.main import main
from evidence_learning.config import Config
from evidence_learning.config_files import read_config, read_overrides
from evidence_learning.errors import InputError, plain_errors
from evidence_learning.runtime.provenance.audit import audit

LABELS = "001 010 0x1F 0b11 1:30 1.10 1. .5 1_000 1e3 1.0e+3 .inf no On y None 2024-03-28 =".split()  # noqa: SIM905


@pytest.fixture
def config_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(*texts):
        for number, text in enumerate(texts):
            Path(f"{number}.yaml").write_text(text)
        return Config.from_files([f"{number}.yaml" for number in range(len(texts))], {})

    return read


@pytest.mark.parametrize("label", LABELS)
def test_a_label_stays_as_it_was_typed(config_of, label):
    data = config_of(
        f"study: a\ndata:\n  path: t.csv\n  columns:\n    choice: {label}\n"
        f"  keep_rows:\n    {label}:\n      - {label}"
    ).data
    assert (data.columns.choice, data.keep_rows) == (label, {label: [label]})


def test_keys_are_names_whatever_they_look_like(config_of):
    config = config_of("study: a\ndata: {path: t.csv, keep_rows: {null: 1, true: 2, 3: 3}}")
    assert list(config.data.keep_rows) == ["null", "true", "3"]


def test_numbers_and_switches_are_still_read_where_a_setting_wants_them(config_of):
    config = config_of(
        "study: 007\nseed: 010\ndata: {path: t.csv, feedback: no}\n"
        "timing: {sample_interval: 5e-2}\ncleaning: {max_trials: 1e3, rt_limit_sd: NULL}\n"
        "model_settings: {lr: {prior_strengths: [0.10, 1_000, .5], side_bias: off}}"
    )
    assert (config.study, config.seed, config.data.feedback) == ("007", 10, False)
    assert config.timing.sample_interval == 0.05
    assert (config.cleaning.max_trials, config.cleaning.rt_limit_sd) == (1000, None)
    own = config.by_key()["model.lr"]["settings"]
    assert (own["prior_strengths"], own["side_bias"]) == ([0.1, 1000, 0.5], False)


def test_anchors_can_still_be_merged_and_overridden(config_of):
    config = config_of("model_settings:\n  dn: &few {starts: 2}\n  ddm: {<<: *few, starts: 3}")
    assert config.model_settings == {"dn": {"starts": 2}, "ddm": {"starts": 3}}


def test_the_command_lines_settings_are_read_as_typed_too():
    found = read_overrides(["study=010", "data={feedback: false}", "data={table: 1.10}"])
    assert found == {"study": "010", "data": {"feedback": False, "table": "1.10"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cleaning: {}\nseed: 1\ncleaning: {}", "'cleaning' is given twice, in lines 1 and 3"),
        ("fit:\n  device: cpu\n  'device': auto", "'device' is given twice, in lines 2 and 3"),
        ("seed: 1\nfit:\n\tdevice: cpu", "line 3 is not valid YAML. Indent with spaces"),
        ("data:\n  path: *.csv", "line 2 is not valid YAML. Put quotes around"),
        ('data:\n  path: "C:\\data\\t.csv"', "line 2 is not valid YAML. Write a path with /"),
        ("models: [lr\nseed: 1\nstudy: a", "line 1 is not valid YAML. Close the bracket"),
        ("study: 'a\nseed: 1\n", "line 1 is not valid YAML. Close the quotation mark"),
        ("seed: 1\nstudy: a: b", "line 2 is not valid YAML. Write `key: value`"),
        ("seed: 1:30", 'seed: write a whole number, not "1:30".'),
        ("seed: -1", "seed: write a number of at least 0, not -1."),
        ("timing: {align: middle}", "timing.align: write 'start' or 'end', not \"middle\"."),
        ("timing: 0.1", "timing: write settings as `key: value`, not 0.1."),
        ("models: lr", 'models: write a list in [ ], not "lr".'),
        ("design: {within: [drug, null]}", "design.within: write text, not null. If that is a"),
        ("data: {codes: {choice: {left: f}}}", "data.codes.choice.right: this setting is needed"),
        ("data: {columns: {evidence: [a, {b: 1}]}}", "data.columns.evidence: write text, not {"),
        ("data: {codes: {invalid: {a: 1}}}", "data.codes.invalid: write true or false or a whole"),
    ],
)
def test_a_fault_gets_one_plain_line(config_of, text, message):
    with pytest.raises(InputError) as caught:
        config_of(text)
    (line,) = str(caught.value).splitlines()
    assert message in line


def test_every_fault_is_named(config_of):
    with pytest.raises(InputError) as caught:
        config_of("seed: x\nfit: {devise: cpu, shardsize: 2}")
    assert [line[:28] for line in str(caught.value).splitlines()] == [
        "seed: write a whole number, ",
        "fit: unknown setting 'devise",
        "fit: unknown setting 'shards",
    ]


def test_a_config_in_another_encoding_is_named(tmp_path):
    (tmp_path / "c.yaml").write_text("study: é", encoding="cp1252")
    with pytest.raises(InputError, match="not plain UTF-8"):
        read_config(tmp_path / "c.yaml")


def test_an_open_choice_stops_until_it_or_a_later_layer_settles_it(config_of):
    first = "study: a\ndata: {path: t.csv, codes: {choice: {choose_one_of: [1, 2]}}}"
    with pytest.raises(InputError, match=r"data\.codes\.choice: 1 or 2"):
        config_of(first)
    config = config_of(first, "data: {codes: {choice: {left: f, right: j}}}")
    assert config.data.codes.choice.right == ["j"]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "not enough memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "device. Free some space"),
        (OSError(errno.EROFS, "Read-only file system", "results"), "results: Read-only"),
    ],
)
def test_a_fault_of_the_machine_gets_a_message(error, message, monkeypatch, capsys):
    def fail(*_):
        raise error

    with pytest.raises(SystemExit, match=message), plain_errors():
        fail()
    monkeypatch.setattr("evidence_learning.command.check.check", fail)
    assert main(["check"]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="file modes do not bind")
@pytest.mark.parametrize("command", ["init", "run"])
def test_a_read_only_folder_gets_a_message(tmp_path, command):
    arguments = [sys.executable, "-m", "evidence_learning", command]
    tmp_path.chmod(0o500)
    output = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True).stderr
    tmp_path.chmod(0o700)
    (line,) = output.splitlines()
    assert "Permission denied. Change its permissions" in line


@pytest.mark.slow
def test_plain_snakemake_and_the_audit_read_layers_as_typed(tmp_path, monkeypatch):
    table = static_cohort([1, 1], 3, 60)
    table["participant"] = table["participant"].map({"p0": "001", "p1": "008", "p2": "010"})
    table.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "a.yaml").write_text("study: 2024-03-28\ndata: {path: t.csv}")
    (tmp_path / "b.yaml").write_text("data: {keep_rows: {participant: [001, 010]}}")
    lab = Lab(tmp_path)
    lab.command = (sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"))
    folder = Path("results/2024-03-28-010")
    target = str(folder / "exclusions.csv")
    lab.snakemake(target, "--configfile", "a.yaml", "b.yaml", "--config", "variant=010")
    monkeypatch.chdir(tmp_path)
    assert set(pd.read_parquet(folder / "data/trials.parquet")["participant"]) == {"001", "010"}
    run = json.loads((folder / "provenance.json").read_text())["run"]
    assert run["config_files"] == ["a.yaml", "b.yaml"]
    assert (audit(folder).problems, audit(folder).notes) == ([], [])

    for text, message in [("seed: 1\nseed: 2", "twice"), ("seed: {choose_one_of: [1]}", "seed: 1")]:
        (tmp_path / "b.yaml").write_text(text)
        output = lab.snakemake("--dry-run", "--configfile", "b.yaml", succeeds=False)
        assert message in output
        assert "Traceback" not in output
