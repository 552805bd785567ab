"""The group's mean and spread, against closed forms and cohorts whose truth is known."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import minimize_scalar
from support import mean_nll, static_cohort

from evidence_learning import Parameter, cross_validate, fit, simulate
from evidence_learning.config import Config
from evidence_learning.fitting.optimisers.vector import Vector
from evidence_learning.fitting.pooling.population import Likelihoods, Population
from evidence_learning.fitting.tables import by_participant
from evidence_learning.locations import WORKFLOW
from evidence_learning.simulation.cohort import cohort_table
from evidence_learning.simulation.designed import cue_learners

ONE_PRIOR = {"prior_strengths": [1]}
SAMPLES = {"design": {"evidence": "samples"}}


def choosers(weights, biases, trials, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(len(weights), trials, 1))
    log_odds = x[..., 0] * weights[:, None] + biases[:, None]
    return cohort_table(x, (log_odds > random.logistic(size=log_odds.shape)) * 1.0)


@pytest.mark.parametrize("seed", range(4))
def test_gaussian_estimates_give_the_random_effects_meta_analysis(seed):
    random = np.random.default_rng(seed)
    errors = random.uniform(0.2, 1, 15)
    estimates = random.normal(2, np.hypot(0.6, errors))
    prior_sd = 3.0

    def loss(spread):
        covariance = np.diag(errors**2 + spread**2) + prior_sd**2
        fit = estimates @ np.linalg.solve(covariance, estimates) + np.linalg.slogdet(covariance)[1]
        return fit / 2 - np.log(spread) + spread**2 / (2 * prior_sd**2)

    spread = minimize_scalar(loss, bounds=(0.01, 5)).x
    weights = 1 / (errors**2 + spread**2)
    precision = weights.sum() + prior_sd**-2

    vector = Vector({"x": Parameter(0.0, 1.0, prior_precision=prior_sd**-2)})
    own = [torch.tensor(errors**-2)[:, None, None], torch.tensor(estimates / errors**2)[:, None]]
    population = Population.before_data(vector)
    likelihoods = Likelihoods(*own)
    for _ in range(20):
        population = population.with_best_spreads(likelihoods).with_best_mean(likelihoods)
    assert population.variance.sqrt().item() == pytest.approx(spread, rel=1e-2)
    assert population.mean.item() == pytest.approx(weights @ estimates / precision, rel=1e-3)
    assert population.mean_covariance.item() == pytest.approx(1 / precision, rel=1e-2)


def test_means_and_spreads_come_back_in_the_users_units_and_pooling_brings_values_closer():
    random = np.random.default_rng(1)
    weights = random.normal(1, 0.3, 80)
    table = choosers(weights, np.full(80, 0.2), 150)
    found = fit("lr", table.assign(x1=table["x1"] * 10), settings=ONE_PRIOR)
    weight, bias = found.population.itertuples()
    assert weight.low < weights.mean() / 10 < weight.high < weight.low + 0.02
    assert 0.01 < weight.spread_low < weights.std() / 10 < weight.spread_high < 0.05
    assert bias.low < 0.2 < bias.high
    assert bias.spread_low == 0
    own = by_participant(found.parameters)
    pooled, alone = (np.std(own[x] * 10 - weights) for x in ("weights_1", "weights_1_alone"))
    assert pooled < 0.9 * alone
    assert (own["weights_1_low"] < weights / 10).mean() > 0.93
    assert (own["weights_1_high"] > weights / 10).mean() > 0.93


def test_a_groups_learning_rate_is_not_biased_by_skewed_likelihoods():
    table = simulate(participants=186, samples=20, seed=2)
    found = fit("gated", table, settings={"starts": 2}).population.set_index("parameter")
    for name, median in {"learning_rate": 0.02, "decay": 0.003}.items():
        assert found.loc[name, "low"] < median * np.exp(0.4**2 / 2) < found.loc[name, "high"]


def test_short_sessions_do_not_put_a_groups_rate_and_decay_too_low():
    random = np.random.default_rng(0)
    rates = 0.08 * random.lognormal(0, 0.4, (60, 1)).repeat(4, 1)
    table = cue_learners(random, rates, 100, decay=0.02, retention=0.5)
    found = fit("d_gbml", table, design={"evidence": "cues"}, settings=ONE_PRIOR).population
    means = found.set_index("parameter")["mean"]
    assert [means["learning_rate"], means["decay"]] == pytest.approx([rates.mean(), 0.02], rel=0.3)


def test_a_group_shows_detail_that_one_participants_prior_would_smooth_away():
    weights = 0.5 + np.resize([0.1, -0.1], 8)
    found = fit("lr", static_cohort(weights, 16, 400), settings={"prior_strengths": [3000]})
    own = found.parameters.query("parameter == 'weights'")
    assert (own["low"] < np.tile(weights, 16)).mean() > 0.93
    assert (own["high"] > np.tile(weights, 16)).mean() > 0.93


def test_someone_who_swapped_the_keys_is_not_pulled_onto_the_group():
    weights = np.append(np.full(30, 1.5), -1.5)
    found = by_participant(fit("lr", choosers(weights, 0 * weights, 400)).parameters)
    assert found["weights_1"].iloc[-1] == pytest.approx(-1.5, abs=0.4)


def test_pooling_predicts_short_experiments_better():
    table = static_cohort([1.2, -0.4, 0.6, 0.1], 12, 80)
    scores = [mean_nll(cross_validate("lr", table, pooling=x)) for x in (True, False)]
    assert scores[0] < scores[1] - 0.01


@pytest.mark.parametrize(
    ("participants", "options", "pooled"),
    [
        (5, {"settings": ONE_PRIOR}, True),
        (4, {"settings": ONE_PRIOR}, False),
        (5, {"settings": ONE_PRIOR, "pooling": False}, False),
        (5, {"settings": ONE_PRIOR | {"pooling": False}}, False),
        (5, {"settings": {"prior_strengths": [0]}}, False),
    ],
)
def test_when_it_applies(participants, options, pooled):
    table = static_cohort([1, 0.5], participants, 100)
    found = fit("lr", table, **options, **SAMPLES)
    assert found.population.empty != pooled
    separate = fit("lr", table, settings=options["settings"] | {"pooling": False}, **SAMPLES)
    own = found.parameters["alone" if pooled else "value"]
    pd.testing.assert_series_equal(own, separate.parameters["value"], check_names=False)


def test_a_parameter_that_its_bounds_hold_stays_there():
    table = choosers(np.ones(6), np.full(6, 0.5), 100)
    found = fit("lr", table, settings=ONE_PRIOR | {"side_bias": False})
    assert (found.parameters.query("parameter == 'bias'")["value"] == 0).all()
    assert found.population["parameter"].tolist() == ["weights"]


def test_as_published_pools_no_model():
    files = [str(WORKFLOW / "config" / name) for name in ("config.yaml", "as-published.yaml")]
    settings = Config.from_files(files, {}).by_key()
    assert not any(x["settings"]["pooling"] for key, x in settings.items() if key[:6] == "model.")
