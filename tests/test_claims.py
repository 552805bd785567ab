"""Verdicts on cohorts whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from support import cleaned, prepare, regression_of, static_cohort

from evidence_learning import cross_validate, fit, simulate
from evidence_learning.analysis.claims.behaviour import behaviour_claims
from evidence_learning.analysis.claims.dependence import dependence_claim
from evidence_learning.analysis.claims.kernel import KernelClaims
from evidence_learning.analysis.claims.learner import learner_claims
from evidence_learning.analysis.claims.learning import error_driven_learning, weights_change
from evidence_learning.analysis.claims.prediction import prediction_claims
from evidence_learning.analysis.claims.verdicts import (
    RISES,
    Claim,
    Measure,
    claims_table,
    holm,
    individual_table,
)
from evidence_learning.analysis.measures import windows
from evidence_learning.analysis.measures.history import HistoryEffects
from evidence_learning.analysis.measures.updates import Updates
from evidence_learning.fitting.groups import group_weights

FLAT = np.full(8, 0.4)
BUMP = np.array([0.15, 0.6, 0.85, 0.65, 0.45, 0.3, 0.15, 0.05])


def verdicts(claims):
    return claims_table(claims).set_index("claim")["verdict"].to_dict()


def effect(t, count=20):
    """A measure with exactly this t statistic."""
    return Measure("m", pd.Series(stats.zscore(np.arange(count), ddof=1) + t / count**0.5), RISES)


def test_holm_on_a_worked_example():
    np.testing.assert_allclose(
        holm(np.array([0.04, np.nan, 0.01, 0.03, 0.005])), [0.06, np.nan, 0.03, 0.06, 0.02]
    )


def test_each_kind_of_verdict():
    claims = [
        Claim("strong", "", [effect(5)]),
        Claim("marginal", "", [effect(2.2)]),
        Claim("null", "", [effect(0.5)]),
        Claim("one part reversed", "", [effect(9), effect(-4)]),
        Claim("few", "", [effect(50, count=4)]),
        Claim("absent", "", note="No RTs."),
    ]
    table = claims_table(claims).set_index("claim")
    assert table["verdict"].tolist() == [
        "supported",
        "inconclusive",
        "not supported",
        "not supported",
        "inconclusive",
        "not applicable",
    ]
    assert table.loc["strong", "p_adjusted"] == pytest.approx(
        4 * stats.ttest_1samp(effect(5).values, 0).pvalue
    )
    assert "other way" in table.loc["one part reversed", "note"]
    assert table.loc["one part reversed", "statistic"] < 0
    assert len(individual_table(claims).query("claim == 'few'")) == 4


def test_models_that_were_not_fitted_make_their_claims_not_applicable():
    scores = pd.DataFrame({"lr": 0.6, "d_gbml": 0.6 - effect(8).values / 100, "dn": 0.5})
    found = verdicts(prediction_claims(scores))
    assert found["d_gbml_beats_lr"] == "supported"
    assert found["d_gbml_beats_dn"] == "not supported"
    assert found["d_gbml_beats_ddm"] == found["n_gbml_beats_lr"] == "not applicable"


def test_behaviour_claims_hold_in_a_cohort_that_learns_and_fail_when_time_is_reversed():
    trials = cleaned(simulate(participants=60))
    assert set(verdicts(behaviour_claims(trials)).values()) == {"supported"}
    backward = trials.assign(trial=601 - trials["trial"]).sort_values(["participant", "trial"])
    found = verdicts(behaviour_claims(backward))
    assert found["errors_fall"] == found["rt_falls"] == "not supported"


def test_trials_that_get_easier_are_not_taken_for_practice():
    table = static_cohort(FLAT, 30, 400, clicks=True)
    table = table.assign(ease=table.filter(regex="^x").sum(axis=1).abs()).sort_values(
        ["participant", "ease"]
    )
    table["trial"] = table.groupby("participant").cumcount() + 1
    found = verdicts(behaviour_claims(cleaned(table)))
    assert found["errors_fall"] == "not supported"
    assert found["rt_falls"] == "not applicable"


def test_a_shared_stimulus_sequence_does_not_inflate_the_test_of_practice():
    # With uneven weights, some trials mislead everyone, and they can bunch early or late by chance.
    def differs(seed):
        trials = cleaned(static_cohort(3 * BUMP, 40, 150, seed, clicks=True, shared=True))
        measure = behaviour_claims(trials)[0].measures[0]
        return measure.differs_from_zero(1), stats.ttest_1samp(measure.values, 0).pvalue < 0.05

    ours, plain = np.mean([differs(seed) for seed in range(60)], axis=0)
    assert ours < 0.12
    assert plain > 0.3


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        (FLAT, BUMP, ["supported"] * 3),
        (BUMP, BUMP, ["supported", "not supported", "not supported"]),
        (BUMP / 2, BUMP, ["supported", "not supported", "not supported"]),
        (FLAT, np.linspace(0.7, 0.1, 8), ["not supported", "not supported", "supported"]),
        (-FLAT, BUMP, ["supported", "inconclusive", "inconclusive"]),
    ],
    ids=["grows", "static", "same shape with more gain", "primacy", "reversed start"],
)
def test_kernel_claims(first, last, expected):
    kernel = KernelClaims(
        regression_of(static_cohort(np.repeat([first, last], 100, axis=0), 60, 200))
    )
    assert list(verdicts(kernel.claims()).values()) == expected
    assert kernel.weights_differ() == (first is not last)


def test_update_claims_come_from_separate_fits_and_yield_to_a_doubt():
    table = simulate(participants=100)
    model, _ = prepare(table, "n_gbml", {"prior_strengths": [30], "max_steps": 100})
    selection = pd.DataFrame({"fold": ["all"], "strength": 30.0, "stop": 100, "chosen": True})
    weights = group_weights(model, cleaned(table), selection)
    assert weights.groupby("group")["participant"].nunique().tolist() == [10] * 10
    updates = Updates.of(weights, cleaned(table), "start")
    for doubt, expected in ((None, "supported"), ("No change.", "inconclusive")):
        found = claims_table(learner_claims("n_gbml", weights, updates, 100, doubt))
        assert found["verdict"].tolist()[:3] == [expected] * 3
        assert found["by_construction"].tolist() == [True, True, True, False]
        assert found["n"].tolist() == [10] * 4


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


def test_claims_do_not_depend_on_how_many_participants_are_analysed_at_once(monkeypatch):
    table = simulate(participants=6, trials=200, samples=5)
    table = table[table["trial"] <= 200 - 10 * pd.factorize(table["participant"])[0]]
    trials, dataset = cleaned(table), prepare(table, "lr")[0].dataset
    predictions = cross_validate("lr", table)
    weights = fit("d_gbml", table).weights

    def numbers():
        return [
            Updates.of(weights, trials, "start").size(["level"]),
            error_driven_learning(trials, predictions.assign(model="drift"), dataset, 0),
            weights_change(trials, predictions.assign(model="lr_history"), dataset),
        ]

    size, *claims = numbers()
    monkeypatch.setattr(windows, "_BLOCK_VALUES", 1)
    own_size, *own_claims = numbers()
    pd.testing.assert_frame_equal(own_size, size)
    pd.testing.assert_frame_equal(claims_table(own_claims), claims_table(claims))
