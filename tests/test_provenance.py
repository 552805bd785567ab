"""What a run keeps and remakes, and what the audit finds, with stand-ins for the jobs."""

import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from checkout import contents

from evidence_learning.command.main import main
from evidence_learning.config import Config
from evidence_learning.runtime.jobs import recorded
from evidence_learning.runtime.provenance.audit import audit
from evidence_learning.runtime.provenance.run import Run
from evidence_learning.runtime.provenance.stored_settings import stored_settings

RESULTS = Path("results/s")
TABLE = RESULTS / "table.csv"
MODEL = """
from pathlib import Path
from evidence_learning.models.interface import Model, ModelSettings

Path("was-run").touch()

class Own(ModelSettings):
    rate: float = 0.5

class Mine(Model):
    settings_type = Own
    def parameters(self, strength): ...
    def logits(self, values, batch): ...
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def configure(**settings):
    Path("config.yaml").write_text(yaml.safe_dump({"study": "s", "models": ["lr"]} | settings))


def new_run():
    config = Config.from_files(["config.yaml"], {})
    return Run(config, ["config.yaml"], {}, lambda config: None, TABLE.__eq__)


def run(*keys, code=(), work=lambda: None, makes=True, killed=False):
    """A run whose one job writes the seed into a table."""
    this = new_run()
    this.start()
    if makes:
        recipe = {"settings": {key: this.settings[key] for key in ("seed", *keys)}, "code": code}
        params, log = SimpleNamespace(recipe=recipe), [RESULTS / "logs/table.log"]
        job = SimpleNamespace(
            rule="r", wildcards={}, input=[], output=[TABLE], params=params, log=log
        )
        with recorded(job):
            work()
            TABLE.write_text(f"seed {this.config.seed}")
    if not killed:
        this.end(finished=True)


def texts(folder):
    return {path.name: path.read_text() for path in (RESULTS / folder).rglob("*.*")}


def test_the_users_files_stay_where_they_are_after_a_kill():
    configure()
    run(killed=True)
    notes = [RESULTS / "NOTES.txt", RESULTS / "stale/NOTES.txt"]
    for path in notes:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    assert new_run().to_remake() == {}
    configure(seed=1)
    run()
    assert audit(RESULTS).problems == ["unrecorded: NOTES.txt", "unrecorded: stale/NOTES.txt"]
    assert [path.read_text() for path in notes] == ["mine"] * 2


def test_each_edit_is_kept_once_and_no_copy_is_overwritten():
    configure()
    run()
    TABLE.write_text("first")
    before = contents(RESULTS)
    assert new_run().to_remake() == {"table.csv": "it is not as a job left it"}
    assert contents(RESULTS) == before
    run(makes=False)
    assert TABLE.read_text() == "first"
    run()
    TABLE.write_text("second")
    configure(seed=1)
    run()
    assert texts("kept") == {"table.1.csv": "first", "table.2.csv": "second"}
    assert audit(RESULTS).problems == []


def test_a_file_without_a_record_is_kept_before_a_job_writes_there():
    configure()
    RESULTS.mkdir(parents=True)
    TABLE.write_text("mine")
    assert list(new_run().to_remake()) == ["table.csv"]
    run()
    assert texts("kept") == {"table.1.csv": "mine"}


def test_a_deleted_result_is_remade():
    configure()
    run()
    TABLE.unlink()
    assert new_run().to_remake() == {"table.csv": "it is missing"}


def test_a_stale_file_is_deleted_only_if_it_is_unedited():
    for seed in (0, 1):
        configure(seed=seed)
        run()
    assert texts("stale") == {}
    configure(seed=2)
    run(makes=False)
    assert "make it again, or delete it" in audit(RESULTS).problems[0]
    (RESULTS / "stale/table.csv").write_text("edited")
    assert audit(RESULTS).problems == ["unrecorded: stale/table.csv"]
    run()
    assert texts("stale") == {"table.csv": "edited"}
    configure(seed=3)
    run()
    assert texts("kept/stale") == {"table.1.csv": "edited"}


@pytest.mark.parametrize("text", ["study: [", "", "study: s\nsed: 1", "study: s\nmodels: [lrr]"])
def test_the_audit_fails_on_a_config_that_no_longer_parses(text, capsys):
    configure()
    run()
    Path("config.yaml").write_text(text)
    assert main(["audit", str(RESULTS)]) == 1
    assert capsys.readouterr().out.startswith("invalid config: config.yaml")


@pytest.fixture
def helper(tmp_path, monkeypatch):
    """A model of the user's, and a module in another folder for its job to import."""
    Path("mine.py").write_text(MODEL)
    Path("lib").mkdir()
    Path("lib/my_helper.py").write_text("X = 1\n")
    os.utime("lib/my_helper.py", (0, 0))
    monkeypatch.syspath_prepend(tmp_path / "lib")
    configure(models=["mine.py"], recovery={"models": ["mine", "lr"]})
    yield lambda: import_module("my_helper")
    sys.modules.pop("my_helper", None)


@pytest.mark.parametrize("name", ["mine.py", "lib/my_helper.py"])
def test_an_edit_to_a_model_or_its_import_is_found_without_running_it(helper, name):
    run("models", "recovery", "model.mine", code=["mine.py"], work=helper)
    Path("was-run").unlink()
    assert audit(RESULTS).problems == []
    Path(name).write_text(Path(name).read_text() + "# edited\n")
    assert audit(RESULTS).problems == [f"stale: table.csv ({name} has changed)"]
    assert not Path("was-run").exists()
    assert new_run().to_remake() == {"table.csv": f"{name} has changed"}


def test_an_edit_during_the_job_is_found(helper):
    def work():
        helper()
        Path("lib/my_helper.py").write_text("X = 2\n")
        os.utime("lib/my_helper.py", (time.time(),) * 2)

    run(code=["mine.py"], work=work)
    assert list(new_run().to_remake()) == ["table.csv"]


def test_an_absent_model_is_a_problem_beside_its_config_but_not_in_a_copy(helper):
    run(code=["mine.py"])
    Path("mine.py").unlink()
    assert audit(RESULTS).problems == ["stale: table.csv (mine.py has changed)"]
    Path("config.yaml").unlink()
    found = audit(RESULTS)
    assert found.problems == []
    assert "mine.py is not here, so it was not compared." in found.notes


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ({"rate": "1e-3"}, {"rate": "1e-3"}, False),
        ({}, {"rate": 0.5}, False),
        ({"rate": 0.5}, {}, False),
        ({}, {"rate": 0.1}, True),
        ({"rate": 0.1}, {}, True),
    ],
)
def test_the_audit_compares_the_settings_of_a_users_model(helper, before, after, changed):
    configure(models=["mine.py"], model_settings={"mine": before})
    run("model.mine", code=["mine.py"])
    configure(models=["mine.py"], model_settings={"mine": after})
    assert bool(audit(RESULTS).problems) == changed


@pytest.mark.parametrize(
    ("path", "other"),
    [
        (["recovery", "trials"], {"recovery": {"trials": 200}}),
        (["theory", "mode", "leak"], {"theory": {"mode": {"leak": -1}}}),
        (["model.lr", "settings", "side_bias"], {"model_settings": {"lr": {"side_bias": False}}}),
    ],
)
def test_a_key_that_a_record_lacks_is_a_change_only_away_from_its_default(path, other):
    configure()
    run(path[0])
    record = json.loads((RESULTS / "provenance.json").read_text())
    section = record["jobs"][0]["settings"]
    for key in path[:-1]:
        section = section[key]
    del section[path[-1]]
    (RESULTS / "provenance.json").write_text(json.dumps(record))
    assert (audit(RESULTS).problems, new_run().to_remake()) == ([], {})
    configure(**other)
    reason = f"the setting {path[0]} has changed"
    assert audit(RESULTS).problems == [f"stale: table.csv ({reason})"]
    assert new_run().to_remake() == {"table.csv": reason}


def test_an_entry_in_a_free_mapping_is_never_a_default():
    data = {
        "path": "t.csv",
        "keep_rows": {"phase": "main"},
        "codes": {"choice": {"left": "f", "right": "j"}},
    }
    at_default = stored_settings(Config.parse({"study": "s", "data": data}))["at_default"]
    assert "data.codes.choice.missing" in at_default
    assert not [key for key in at_default if key.startswith("data.keep_rows")]
