"""The paper's claims, on cohorts whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from support import cleaned, prepare, static_cohort, table_of, verdicts

from evidence_learning import Study, fit, simulate
from evidence_learning.analysis.claims.behaviour import behaviour_claims
from evidence_learning.analysis.claims.dependence import dependence_claim
from evidence_learning.analysis.claims.learner import Learner, learner_claims
from evidence_learning.analysis.claims.prediction import prediction_claims
from evidence_learning.analysis.measures import windows
from evidence_learning.analysis.measures.history import HistoryEffects
from evidence_learning.analysis.measures.updates import Updates
from evidence_learning.fitting.groups import group_weights
from evidence_learning.recovery.default_cohort import truth_of
from evidence_learning.simulation.cohort import simulate_with_weights
from evidence_learning.simulation.settings import CohortSettings

FLAT = np.full(8, 0.4)
BUMP = np.array([0.15, 0.6, 0.85, 0.65, 0.45, 0.3, 0.15, 0.05])
KERNEL = [
    "kernel_ends_in_bump",
    "kernel_flat_to_bump",
    "slope_turns_negative",
    "early_weights_rise_late_fall",
]


def test_prediction_claims_follow_the_held_out_choices_of_the_models_that_were_fitted():
    rows = static_cohort([0], 6, 300)[["participant", "trial"]].assign(choice=1)
    noise = np.random.default_rng(0).normal(0, 0.02, len(rows))
    p = {"lr": 0.55, "d_gbml": 0.6 + noise, "dn": 0.65}
    scores = pd.DataFrame(0, rows["participant"].unique(), list(p))
    found = table_of(prediction_claims(scores, lambda model: rows.assign(p=p[model])))
    assert found.loc["d_gbml_beats_lr", "statistic"] == pytest.approx(np.log(55 / 60), abs=0.003)
    assert found["verdict"].tolist() == ["supported", "not supported"] + ["not applicable"] * 5


def test_behaviour_claims_hold_in_a_cohort_that_learns_and_fail_when_time_is_reversed():
    trials = cleaned(simulate(participants=60))
    assert set(verdicts(behaviour_claims(trials)).values()) == {"supported"}
    backward = trials.assign(trial=601 - trials["trial"]).sort_values(["participant", "trial"])
    found = verdicts(behaviour_claims(backward))
    assert found["errors_fall"] == found["rt_falls"] == "not supported"


def test_one_short_participant_or_one_in_milliseconds_flips_nothing():
    trials = cleaned(simulate(participants=30, seed=1))
    whole = table_of(behaviour_claims(trials))
    for label in trials["participant"].unique()[:6]:
        own = trials["participant"] == label
        cut = table_of(behaviour_claims(trials[~own | (trials["trial"] <= 50)]))
        assert (
            cut.loc["errors_fall", "verdict"] == whole.loc["errors_fall", "verdict"] == "supported"
        )
    in_ms = table_of(
        behaviour_claims(trials.assign(rt=trials["rt"].mask(own, trials["rt"] * 1000)))
    )
    pd.testing.assert_frame_equal(in_ms, whole, rtol=1e-3)


def test_trials_that_get_easier_are_not_taken_for_practice():
    table = static_cohort(FLAT, 30, 400)
    table = table.assign(ease=table.filter(regex="^x").sum(axis=1).abs()).sort_values(
        ["participant", "ease"]
    )
    table["trial"] = table.groupby("participant").cumcount() + 1
    found = verdicts(behaviour_claims(cleaned(table)))
    assert found["errors_fall"] != "supported"
    assert found["rt_falls"] == "not applicable"


def test_a_shared_stimulus_sequence_does_not_inflate_the_test_of_practice():
    # With uneven weights, some trials mislead everyone, and they can bunch early or late by chance.
    def differs(seed):
        trials = cleaned(static_cohort(3 * BUMP, 40, 150, seed, clicks=True, shared=True))
        measure = behaviour_claims(trials)[0].measures[0]
        return measure.effect().p < 0.05, stats.ttest_1samp(measure.values, 0).pvalue < 0.05

    ours, plain = np.mean([differs(seed) for seed in range(100)], axis=0)
    assert ours < 0.12
    assert plain > 0.3


@pytest.mark.parametrize(
    ("first", "last", "supported"),
    [
        (FLAT, BUMP, [0, 1, 2, 3]),
        (BUMP, BUMP, [0]),
        (BUMP / 2, BUMP, [0]),
        (FLAT, np.linspace(0.7, 0.1, 8), [2, 3]),
        (-FLAT, BUMP, [0]),
    ],
    ids=["grows", "static", "same shape with more gain", "primacy", "reversed start"],
)
def test_kernel_claims(first, last, supported):
    study = Study(static_cohort(np.linspace(first, last, 300), 60, 300), models=[])
    found = study.verdicts().set_index("claim").loc[KERNEL, "verdict"]
    assert np.flatnonzero(found == "supported").tolist() == supported


@pytest.mark.parametrize(("early", "expected"), [(True, "supported"), (False, "not supported")])
def test_change_comes_early_only_if_it_does(early, expected):
    left = np.exp(-np.arange(400) / 70)
    course = FLAT / 2 + np.outer(1 - left if early else left[::-1], BUMP)
    found = Study(static_cohort(course, 40, 400), models=[]).verdicts().set_index("claim")
    assert found.loc["change_comes_early", "verdict"] == expected


def test_the_default_cohorts_truth_comes_from_its_weights():
    table, weights = simulate_with_weights(CohortSettings(participants=30), [0])
    study = Study(table, models=[])
    truth = truth_of(study, weights)
    start, end = weights[:, 0].mean(0), weights[:, -1].mean(0)
    assert truth["early_weights_rise_late_fall"] == (end[10:].mean() < start[10:].mean())
    assert truth["updates_bump_shaped"]
    assert truth["account_describes_updates"]
    assert not truth_of(study, weights[:, ::-1])["sensitivity_rises"]


def test_update_claims_come_from_separate_fits():
    table = simulate(participants=100)
    model, _ = prepare(table, "n_gbml", {"prior_strengths": [30], "max_steps": 100})
    selection = pd.DataFrame({"fold": ["all"], "strength": 30.0, "stop": 100, "chosen": True})
    selection["unordered"] = False
    weights = group_weights(model, cleaned(table), selection)
    assert weights.groupby("group")["participant"].nunique().tolist() == [10] * 10
    updates = Updates.of(weights, cleaned(table), "start", weights["group"])
    found = table_of(learner_claims(Learner("any name", "free", weights), updates, 100))
    assert found["verdict"].tolist()[:4] == ["supported"] * 4
    assert found["by_construction"].tolist() == [True] * 4 + [False, True, False]
    assert found["n"].tolist() == [10] * 7
    flat = table_of(learner_claims(Learner("any name", "flat", weights), updates, 100))
    assert flat["verdict"].tolist()[4:] == ["not applicable"] * 3


@pytest.mark.parametrize(
    ("rate", "pull", "expected"),
    [(0.3, 0, "supported"), (0.3, 0.4, "not supported"), (0, 0, "inconclusive")],
    ids=["learning", "learning and a pull to the last answer", "neither"],
)
def test_the_history_claim(rate, pull, expected):
    trials = cleaned(static_cohort(FLAT, 30, 400, clicks=True))
    x, y = (
        trials.filter(regex="^x").to_numpy().reshape(30, 400, 8),
        trials["target"].to_numpy().reshape(30, 400),
    )
    w, logits = np.tile(FLAT, (30, 1)), np.empty_like(y)
    for t in range(400):
        logits[:, t] = (w * x[:, t]).sum(1)
        w = FLAT + 0.7 * (w - FLAT) - rate * (expit(logits[:, t]) - y[:, t])[:, None] * x[:, t]
    felt = logits + pull * np.roll(2 * y - 1, 1, axis=1)
    trials["choice"] = (
        (np.random.default_rng(1).logistic(size=y.shape) < felt).ravel().astype(float)
    )
    simulated = np.random.default_rng(2).logistic(size=(5, logits.size)) < logits.ravel()

    history = HistoryEffects.measure(
        trials, {"m": simulated.astype(float)}, prepare(trials, "lr")[0].dataset
    )
    assert history.effects["observed"]["previous correct side"].mean() == pytest.approx(
        pull, abs=0.07
    )
    assert verdicts([dependence_claim(history, "m")]) == {"learning_explains_history": expected}


def test_updates_do_not_depend_on_how_many_participants_are_analysed_at_once(monkeypatch):
    table = simulate(participants=6, trials=200, samples=5)
    table = table[table["trial"] <= 200 - 10 * pd.factorize(table["participant"])[0]]
    trials, weights = cleaned(table), fit("d_gbml", table).weights
    size = Updates.of(weights, trials, "start").size(["level"])
    monkeypatch.setattr(windows, "_BLOCK_VALUES", 1)
    pd.testing.assert_frame_equal(Updates.of(weights, trials, "start").size(["level"]), size)
