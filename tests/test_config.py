import re
from pathlib import Path

import pytest
import yaml

from evidence_learning.config import Config
from evidence_learning.errors import InputError
from evidence_learning.models.registry import model_names, model_type
from evidence_learning.settings import Settings

ROOT = Path(__file__).parents[1]


def keys(settings_type, prefix=""):
    for name, field in settings_type.model_fields.items():
        if isinstance(field.default, Settings):
            yield from keys(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_every_preset_is_valid(path):
    config = Config.from_files([path], {})
    assert config.folder.parent == Path("results")
    assert config == Config.parse(yaml.safe_load(path.read_text()))


def test_a_study_and_a_path_are_a_complete_config_that_keeps_all_trials():
    config = Config.parse({"study": 2024, "data": {"path": "t.csv"}})
    assert config.folder == Path("results/2024")
    assert config.cleaning.max_trials is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"fit": {"shardsize": 1}}, "fit: unknown setting 'shardsize'. Did you mean 'shard_size'"),
        ({"fit": {"shard_size": 0}}, "fit.shard_size: .*greater than 0"),
        ({"models": ["ngbml"]}, "Did you mean 'n_gbml'"),
        ({"models": ["lr", "lr"]}, "each model once"),
        ({"model_settings": {"lr": {"hidden": 3}}}, "model_settings.lr: unknown setting 'hidden'"),
        ({"study": "../elsewhere"}, "names a folder"),
        ({"data": {"path": "t.csv"}}, "name the study"),
        ({"study": "mine", "data": {"path": None}}, "name the data"),
        ({"version": 2}, "version"),
    ],
)
def test_a_bad_config_names_the_key(given, message):
    with pytest.raises(InputError, match=message):
        Config.parse(given)


def test_the_reference_lists_exactly_the_settings_that_exist():
    documented = set(
        re.findall(
            r"^\| `([\w.]+)` \|",
            (ROOT / "config/README.md").read_text().split("## Settings")[1],
            re.M,
        )
    )
    existing = set(keys(Config))
    for name in model_names():
        existing |= set(keys(model_type(name).settings_type))
    assert documented == existing


def test_the_conda_environment_has_the_pinned_requirements():
    conda = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"][-1]["pip"]
    assert conda == (ROOT / "envs/requirements.txt").read_text().splitlines()[1:]
