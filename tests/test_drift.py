"""The drifting models: a course that the group shares, and each participant's walk around it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from fake_device import fake_device
from known_weights import walkers
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import multivariate_normal
from support import everyone, mean_nll, prepare, static_cohort

from evidence_learning import Study, cross_validate, fit, read_trials
from evidence_learning.compute.sequences import EVERY_FOLD
from evidence_learning.errors import FitError
from evidence_learning.fitting.shared_course import choose_course
from evidence_learning.fitting.solution import Case
from evidence_learning.fitting.solve import solve
from evidence_learning.fitting.walk_scales import Scales
from evidence_learning.models.builtin.drift_learner import DriftLearner


def weights_of(tables, people):
    return tables.weights.filter(regex=r"^w\d").to_numpy().reshape(people, -1, 2)


def test_the_course_is_the_posterior_mean_at_the_scales_with_most_evidence():
    random = np.random.default_rng(0)
    design = random.normal(size=(30, 4))
    seen = design @ [2, -1, 0.3, 0.1] + random.normal(size=30)
    blocks = np.array([np.multiply.outer(x, [[1, 0.5], [0.5, 1]]) for x in np.eye(2)])

    def prior(log_scales):
        return block_diag(*(np.exp(2 * x) * blocks[0, 0] for x in log_scales))

    def loss(log_scales):
        marginal = multivariate_normal(cov=design @ prior(log_scales) @ design.T + np.eye(30))
        return np.log(np.cosh(log_scales)).sum() - marginal.logpdf(seen)

    best = prior(minimize(loss, np.zeros(2)).x)
    expected = np.linalg.solve(np.linalg.inv(best) + design.T @ design, design.T @ seen)
    course = choose_course(Scales(blocks, np.zeros(2)), design.T @ design, design.T @ seen)
    np.testing.assert_allclose(course.coefficients(np.zeros(4)), expected, atol=3e-3)


def test_the_log_odds_follow_the_equation_and_history_restarts_with_each_session():
    table = static_cohort([1, 0.5], 1, 60, clicks=True).assign(session=np.arange(60) // 25)
    model, sequences = prepare(table, "drift", {"components": 2})
    random = np.random.default_rng(0)
    shapes = {name: p.shape for name, p in model.parameters(1).items()}
    shapes |= {"walk": (1, 60, 13), "certainty": (1, 60)}
    values = {name: random.normal(size=shape) for name, shape in shapes.items()}
    share = (np.arange(60) + 0.5) / 60
    basis = np.cos(np.pi * np.outer((share + share**0.5) / 2, range(3))) * [1, 2**0.5, 2**0.5]
    walk = values["walk"][0]
    expected = (table[["x1", "x2"]] * (basis @ values["group_weights"] + walk[:, :2])).sum(axis=1)
    expected += basis @ values["group_bias"] + walk[:, 2]
    for place, (column, name) in enumerate([("choice", "choices"), ("target", "answers")]):
        for lag in range(5):
            side = (2 * table[column] - 1).groupby(table["session"]).shift(lag + 1).fillna(0)
            course = basis @ values[f"group_past_{name}"][:, lag]
            expected += side * (course + walk[:, 3 + 2 * lag + place])
    found = model.logits({x: torch.tensor(v) for x, v in values.items()}, everyone(sequences))
    np.testing.assert_allclose(found[0], values["certainty"][0] * expected, atol=1e-12)


def test_a_shared_change_is_found_beside_one_long_participant_and_no_change_is_invented():
    rise = np.outer(1.5 * (1 - np.exp(-np.arange(3000) / 40)), [1, 0.3])
    long = static_cohort(rise, 1, 3000, seed=1).assign(participant="z")
    found = fit("drift", pd.concat([static_cohort(rise[:150], 40, 150), long])).weights
    mean = found[found["participant"] != "z"].groupby("trial")[["w1", "w2"]].mean()
    assert np.abs(mean - rise[:150]).mean(axis=None) < 0.1
    steady = weights_of(fit("drift", static_cohort([1.5, 0.45], 40, 150)), 40)
    assert np.abs(steady - [1.5, 0.45]).mean() < 0.1


def test_each_participants_own_walk_is_followed():
    table, weights = walkers(0, 8, 600, 2, step=0.06)
    tables = fit("drift", table)
    assert np.abs(weights_of(tables, 8) - weights).mean() < 0.6 * weights.std(1).mean()
    assert set(tables.parameters.loc[tables.parameters["main"], "parameter"]) == {
        "mean_weight",
        "bias",
    }


def test_regressors_get_their_weights_and_a_bias_can_be_turned_off():
    random = np.random.default_rng(1)
    table = static_cohort([1], 3, 1500).assign(prior=random.normal(0, 2, 4500))
    table["choice"] = 1 * (random.random(4500) < expit(table["x1"] + 0.4 * table["prior"] + 0.7))
    for side_bias, bias in [(True, 0.7), (False, 0)]:
        options = {"design": {"regressors": ["prior"]}, "settings": {"side_bias": side_bias}}
        found = fit("drift", table, **options).parameters.groupby("parameter")["value"].mean()
        assert found["regressor_weights"] == pytest.approx(0.4, abs=0.05)
        assert found["bias"] == pytest.approx(bias, rel=0.15)


def test_drift_learner_at_rate_zero_is_drift_and_its_weights_move_only_by_its_rule():
    table = static_cohort([0.5] * 2, 2, 80)
    (drift, sequences), (learner, _) = (prepare(table, x) for x in ("drift", "drift_learner"))
    (solution,) = solve(drift, sequences, [Case(EVERY_FOLD, 1.0)])
    still = {"learning_rate": 0.0, "decay": 0.1, "relative_rate": [1.0, 1.0]}
    values, batch = {x: torch.tensor(v) for x, v in still.items()}, everyone(sequences)
    values |= solution.values
    torch.testing.assert_close(learner.logits(values, batch), drift.logits(values, batch))
    own, blind = learner.weights(values, batch), drift.weights(values, batch)
    torch.testing.assert_close(own.mean(1), blind.mean(1))
    torch.testing.assert_close(*own.diff(dim=1))


def test_drift_learner_recovers_a_rate_and_a_decay():
    table, random = static_cohort([1, 1], 20, 400, clicks=True), np.random.default_rng(1)
    evidence = table[["x1", "x2"]].to_numpy().reshape(20, 400, 2)
    target = 1.0 * (random.random((20, 400)) < expit(evidence.sum(2)))
    learned, p = np.zeros((20, 2)), np.zeros((20, 400))
    for t in range(400):
        p[:, t] = expit(((0.5 + learned) * evidence[:, t]).sum(1))
        learned = 0.9 * learned + 0.4 * (target[:, t] - p[:, t])[:, None] * evidence[:, t]
    table = table.assign(target=target.ravel(), choice=1 * (random.random(8000) < p.ravel()))
    found = fit("drift_learner", table).parameters.groupby("parameter")["value"].mean()
    assert found[["own_learning_rate", "decay"]].tolist() == pytest.approx([0.4, 0.1], rel=0.25)


def test_log_odds_that_are_no_numbers_fail_the_fit(monkeypatch):
    own = DriftLearner._logits_without_walk
    monkeypatch.setattr(DriftLearner, "_logits_without_walk", lambda *given: own(*given) * np.nan)
    with pytest.raises(FitError, match="Every fit of 'drift_learner' failed"):
        fit("drift_learner", static_cohort([1, 1], 2, 60))


def test_a_fit_on_another_device_gives_the_same_values():
    table = static_cohort([1, 0.5], 2, 60).assign(session=lambda x: x["trial"] > 30)
    model, sequences = prepare(table, "drift")
    (expected,) = solve(model, sequences, [Case(0b01111, 1.0)])
    with fake_device() as device:
        (found,) = solve(model, replace(sequences, device=device), [Case(0b01111, 1.0)])
    torch.testing.assert_close(found.values, expected.values, rtol=1e-5, atol=1e-6)


def test_held_out_scores_on_real_data(keung, real_file):
    options = {"cleaning": {"max_trials": 600}, "design": {"evidence": "samples"}}
    assert mean_nll(cross_validate("drift", keung, **options)) <= 0.523
    spitzer = read_trials(real_file("spitzer2017/trials.csv"))
    assert mean_nll(cross_validate("drift", spitzer)) <= 0.5994


def test_only_what_can_differ_between_conditions_is_contrasted():
    table = static_cohort([1, 0.5], 3, 120).assign(drug=lambda x: np.where(x["trial"] > 60, *"ab"))
    table["prior"] = np.random.default_rng(1).normal(size=len(table))
    design = {"within": ["drug"], "regressors": ["prior"]}
    study = Study(table, models=["drift", "drift_learner"], design=design)
    found = {x: set(study.table(x, "level_parameters")["parameter"]) for x in study.lineup.fitted}
    assert found["drift"] == {"regressor_weights"}
    assert found["drift_learner"] - {"own_learning_rate"} == {"regressor_weights", "relative_rate"}
