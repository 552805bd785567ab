"""Cues, sessions, regressors, ties and the user's own columns."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from support import everyone, prepare, same_for_all, static_cohort

from evidence_learning import Study, cross_validate, fit
from evidence_learning.errors import InputError
from evidence_learning.fitting.tables import by_participant
from evidence_learning.simulation.cohort import cohort_table
from evidence_learning.simulation.designed import cue_learners

pytestmark = pytest.mark.filterwarnings("ignore:Fits of")

CUES = {"evidence": "cues"}
ONE_PRIOR = {"prior_strengths": [1]}
EVIDENCE = ["x1", "x2", "x3", "x4"]


def learners(participants=5, trials=100, sessions=2, rate=0.1, **options):
    rates = np.full((participants, sessions), rate)
    return cue_learners(np.random.default_rng(0), rates, trials, **options)


def rearranged(table):
    """The same cues in another order, with other signs, units and zeros."""
    changed = table[["x3", "x1", "x4", "x2"]] * [-1, 100, -0.01, 1] + [0, 5, 0, -3]
    return table.assign(**changed.set_axis(EVIDENCE, axis=1))


@pytest.mark.parametrize("model", ["lr", "lr_history", "d_gbml", "drift", "drift_learner"])
def test_the_order_sign_and_unit_of_cues_change_no_score_and_no_rate(model):
    studies = [
        Study(table, design=CUES, models=[model], model_settings={model: ONE_PRIOR})
        for table in (learners(), rearranged(learners()))
    ]
    before, after = (x.table(model, "predictions")["p"] for x in studies)
    np.testing.assert_allclose(after, before, atol=1e-3)
    before, after = (
        x.table(model, "final_parameters").query("parameter == 'learning_rate'")["value"]
        for x in studies
    )
    np.testing.assert_allclose(after, before, rtol=1e-2)


def test_the_order_sign_and_unit_of_cues_change_no_verdict():
    before, after = (
        Study(table, design=CUES, models=[]).verdicts().set_index("claim")
        for table in (learners(20, 200), rearranged(learners(20, 200)))
    )
    pd.testing.assert_series_equal(after["verdict"], before["verdict"])
    np.testing.assert_allclose(after["p"], before["p"], rtol=1e-3)
    assert before.loc["kernel_flat_to_bump", "verdict"] == "not applicable"
    assert before.loc["error_driven_learning", "verdict"] == "supported"


def test_cues_keep_their_names_and_units():
    table = static_cohort([1.5, -0.5], 1, 4000).rename(columns={"x1": "size", "x2": "hue"})
    table["hue"] = table["hue"] * 10 + 180
    found = fit("lr", table, columns={"evidence": ["size", "hue"]}, design=CUES).parameters
    weights = found[found["parameter"] == "weights"].set_index("element")["value"]
    assert weights.to_dict() == pytest.approx({"size": 1.5, "hue": -0.05}, rel=0.15)


def test_models_of_time_within_a_trial_are_left_out_for_cues():
    left_out = Study(learners(), design=CUES).lineup.left_out
    assert set(left_out) == {"dn", "ddm", "gated", "integrator", "n_gbml", "n_gbml_blind"}


def test_undeclared_unequal_cues_get_the_unordered_prior_and_no_claim_about_time():
    weights = np.array([1.2, -0.8, 0.9, 0.0, -1.0, 0.5])
    table = static_cohort(weights, 3, 300)
    table["target"] = (table.filter(regex=r"x\d") @ weights > 0) * 1.0
    assert fit("lr", table).fits["unordered"].all()
    verdicts = Study(table, models=[]).verdicts().set_index("claim")["verdict"]
    assert verdicts["slope_turns_negative"] == "not applicable"
    assert not fit("lr", static_cohort([0.4] * 12, 3, 300)).fits["unordered"].any()


def test_history_restarts_in_each_session():
    table = static_cohort([1.0], 1, 60).assign(session=np.repeat([1, 2, 3], 20), choice=1.0)
    table.loc[59, "choice"] = 0
    model, sequences = prepare(table, "lr_history")
    own = {"weights": [0], "bias": 0, "past_choices": [1] * 5, "past_answers": [0] * 5}
    logits = model.logits(same_for_all(sequences, **own), everyone(sequences))
    assert logits[0].tolist() == [min(trial, 5) for trial in range(20)] * 3


def test_a_break_keeps_the_stated_share_of_what_was_learned():
    table = learners(1, 30)
    model, sequences = prepare(table, "d_gbml")
    start, own = np.full(4, 0.2), {"learning_rate": 0.1, "decay": 0.02, "retention": 0.3, "bias": 0}
    values = same_for_all(sequences, initial_weights=start, **own)
    weights, expected = start, []
    for trial, (x, y) in enumerate(
        zip(sequences.evidence[0].numpy(), table["target"], strict=True)
    ):
        weights = start + 0.3 * (weights - start) if trial == 30 else weights
        expected.append(weights)
        weights = 0.98 * weights + 0.1 * (y - expit(weights @ x)) * x
    found = model.weights(values, everyone(sequences))[0]
    torch.testing.assert_close(found, torch.tensor(np.array(expected)))


@pytest.mark.parametrize("retention", [0.2, 0.9])
def test_retention_is_recovered(retention):
    table = learners(48, 80, 8, retention=retention)
    found = fit("d_gbml", table, design=CUES, settings=ONE_PRIOR).population
    assert found.set_index("parameter").loc["retention", "mean"] == pytest.approx(
        retention, abs=0.15
    )


@pytest.mark.parametrize("model", ["lr", "d_gbml", "drift"])
def test_a_regressor_gets_its_weight_in_any_model(model):
    table = learners(4, 400, 1, prior_weight=0.8).eval("prior = prior * 5")
    design = CUES | {"regressors": ["prior"]}
    found = by_participant(fit(model, table, design=design, settings=ONE_PRIOR).parameters)
    assert found["regressor_weights_prior"].mean() == pytest.approx(0.16, abs=0.04)


def test_a_regressor_is_held_equal_in_the_central_tests():
    """Fixed observers attend to a hint. It is given ever more often, and drowns their evidence."""
    random = np.random.default_rng(0)
    x = random.normal(size=(20, 600, 1))
    hint = random.choice([-1, 1], (20, 600)) * np.linspace(1, 0, 600)
    choice = 1.5 * x[..., 0] + 4 * hint > random.logistic(size=hint.shape)
    table = cohort_table(x, choice * 1.0, hint=hint)
    ignored, held = (
        Study(table, models=[], design=design).verdicts().set_index("claim")["verdict"]
        for design in ({}, {"regressors": ["hint"]})
    )
    assert ignored["sensitivity_rises"] == "supported" != held["sensitivity_rises"]
    assert held["weights_change"] != "supported"


def test_a_rewarded_tie_confirms_the_choice_unless_that_is_held_out():
    table = static_cohort([1, 1], 1, 100, clicks=True)
    tied = table["target"] == 0.5
    _, sequences = prepare(table, "lr", ties="rewarded")
    batch = everyone(sequences)
    assert batch.target[0].tolist() == table["target"].mask(tied, table["choice"]).tolist()
    assert batch.seeing(torch.tensor(0)).target[0].tolist() == table["target"].tolist()


def test_a_users_column_reaches_their_model_and_stands_beside_its_predictions(tmp_path):
    (tmp_path / "by_room.py").write_text(
        """
from evidence_learning import Model, Parameter

class ByRoom(Model):
    def parameters(self, strength):
        return {"shift": Parameter(0.0, 0.1)}

    def logits(self, values, batch):
        return values["shift"][:, None] * (2 * batch.column("room", "north") - 1)
"""
    )
    table = static_cohort([1.0], 1, 200)
    table["room"] = np.where((table["choice"] == 1) ^ (table["trial"] % 10 == 0), "north", "south")
    found = cross_validate(tmp_path / "by_room.py", table, keep_columns=["room"])
    np.testing.assert_allclose(found["p"], np.where(found["room"] == "north", 0.9, 0.1), atol=0.05)
    with pytest.raises(InputError, match="keep_columns"):
        cross_validate(tmp_path / "by_room.py", table)


def test_a_shared_rate_stands_in_each_participants_short_row():
    found = by_participant(
        fit("drift_learner", learners(), design=CUES, settings=ONE_PRIOR).parameters
    )
    assert len(found) == 5
    assert found["learning_rate"].nunique() == 1
    assert found.shape[1] < 20
    assert found.notna().all(axis=None)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"between": ["prior"]}, "prior"),
        ({"covariates": ["label"]}, "label"),
        ({"within": ["label"]}, "label"),
        ({"regressors": ["absent"]}, "absent"),
    ],
)
def test_a_design_that_the_data_contradict_is_refused_by_name(design, message):
    table = learners().assign(
        label=lambda x: x["participant"].str[-1].map(dict(zip("12345", "aabbb", strict=True)))
    )
    with pytest.raises(InputError, match=message):
        Study(table, models=[], design=CUES | design)


def test_a_fold_is_predicted_under_the_feedback_that_its_fit_saw():
    """So the choices on a fold's own ties change none of its predictions."""
    table = static_cohort(np.linspace([0, 0], [2, 2], 200), 1, 200, clicks=True)
    options = {"cleaning": {"ties": "rewarded"}, "settings": {"prior_strengths": [1]}}
    before = cross_validate("d_gbml", table, **options).query("fold == 1")
    held_out = table["trial"].isin(before["trial"])
    flipped = table.assign(choice=table["choice"].mask(held_out, 1 - table["choice"]))
    after = cross_validate("d_gbml", flipped, **options).query("fold == 1")
    np.testing.assert_array_equal(after["p"], before["p"])
