"""Published data read as their owners describe them, and trip none of the checks for faults."""

import pandas as pd
import pytest
import yaml
from checkout import ROOT
from recordings import assert_trials, score

from evidence_learning import read_trials
from evidence_learning.config import Config


def weather_table(real_file):
    table = pd.read_csv(real_file("speekenbrink2010/trials.csv"))
    return table.sort_values(["participant", "session", "trial"], ignore_index=True)


def by_participant(trials):
    return trials.sort_values("participant", kind="stable", ignore_index=True)


def test_the_weather_preset_reads_the_r_file_as_its_plain_table(real_file):
    real_file("speekenbrink2010/WPT.rda")
    config = Config.parse(yaml.safe_load((ROOT / "config/speekenbrink2010.yaml").read_text()))
    expected = weather_table(real_file)
    expected[["x1", "x2"]] = expected[["x1", "x2"]].abs()
    expected["trial"] += 200 * (expected.pop("session") - 1)
    assert_trials(by_participant(config.reading().read().trials), expected)


def test_weather_trials_whose_cards_cancel_keep_their_feedback(real_file):
    table = weather_table(real_file)
    assert (table.filter(regex="^x").sum(axis=1) == 0).mean() > 0.15
    saved = table.assign(won=score(table)).drop(columns="target")
    found = by_participant(read_trials(saved, columns={"correct": "won"}))
    assert found["target"].tolist() == table["target"].tolist()


@pytest.mark.parametrize(("name", "trials"), [("crossley", 24_000), ("spitzer2017", 14_400)])
def test_real_trial_tables_are_read_whole(real_file, name, trials):
    assert len(read_trials(real_file(f"{name}/trials.csv"))) == trials
