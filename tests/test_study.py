"""`Study`, and what it takes from a config."""

import pandas as pd
import pytest
from support import mean_nll

from evidence_learning import InputError, Study, cross_validate, simulate


@pytest.fixture(scope="module")
def table():
    return simulate(participants=6, trials=200, samples=6)


def test_no_verdict_on_behaviour_changes_with_the_list_of_models(table):
    alone, study = Study(table, models=[]).verdicts(), Study(table, models=["lr", "d_gbml"])
    pd.testing.assert_frame_equal(study.verdicts()[: len(alone)], alone, check_dtype=False)
    assert set(alone["family"]) == {"central", "behaviour"}
    assert study.verdicts().set_index("claim").loc["updates_bump_shaped", "verdict"] == (
        "not applicable"
    )
    assert study.comparison()["nll"][1] == pytest.approx(mean_nll(cross_validate("d_gbml", table)))
    assert not study.participant_verdicts().duplicated(["participant", "claim"]).any()


@pytest.mark.parametrize(
    ("models", "learner"),
    [
        (["d_gbml", "gated", "n_gbml"], "n_gbml"),
        (["drift", "n_gbml_blind", "drift_learner", "gated"], "drift_learner"),
        (["lr", "drift"], None),
    ],
)
def test_the_learner_is_chosen_by_what_it_declares(table, models, learner):
    assert Study(table, models=models).lineup.learner == learner


def test_it_takes_the_options_of_reading_and_the_keys_of_a_config(table):
    renamed, columns = table.rename(columns={"choice": "key"}), {"choice": "key"}
    for reading in ({"columns": columns}, {"data": {"columns": columns}}):
        assert Study(renamed, cleaning={"max_trials": 100}, **reading).dataset.trials == 600
    with pytest.raises(InputError, match="Did you mean 'models'"):
        Study(table, model=[])
    with pytest.raises(InputError, match="nothing to compare"):
        Study(table, models=[]).comparison()
    with pytest.warns(UserWarning, match="simulated-006"):
        Study(table[:1020])
