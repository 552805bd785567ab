import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import cleaned, prepare, regression_of, static_cohort

from evidence_learning import simulate
from evidence_learning.analysis.figure_tables.learning_curves import learning_curves
from evidence_learning.analysis.figure_tables.weight_figures import emergence_figure
from evidence_learning.analysis.measures.difficulty import difficulty_levels, ease
from evidence_learning.analysis.measures.firth import firth_regression
from evidence_learning.analysis.measures.kernels import Kernels, normalised_slope
from evidence_learning.analysis.measures.statistics import group_mean
from evidence_learning.analysis.settings import AnalysisSettings


@given(seed=st.integers(0, 1000), count=st.integers(5, 40))
def test_intervals_are_students(seed, count):
    values = np.random.default_rng(seed).normal(size=count)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert group_mean([*values, np.nan]).interval() == pytest.approx(expected)


def test_four_participants_get_no_interval():
    assert np.isnan(group_mean([1, 2, 3, 4]).interval()).all()


def test_the_normalised_slope_has_the_bootstraps_standard_error():
    random = np.random.default_rng(0)
    weights = random.normal([3, 2, 1], 1, (200, 3))
    means = weights[random.integers(200, size=(4000, 200))].mean(1)
    estimate = group_mean(normalised_slope(weights))
    assert estimate.value == pytest.approx(
        np.polyfit([1, 2, 3], weights.mean(0), 1)[0] / weights.mean()
    )
    assert estimate.error == pytest.approx(
        np.std((means[:, 2] - means[:, 0]) / 2 / means.mean(1)), rel=0.06
    )


@given(seed=st.integers(0, 1000), samples=st.integers(1, 9), clicks=st.booleans())
def test_difficulty_levels_are_ordered_and_cover_every_trial(seed, samples, clicks):
    table = static_cohort(np.ones(samples), 1, 80, seed, clicks=clicks)
    levels = difficulty_levels(table)
    ranges = ease(table).groupby(levels).agg(["min", "max"])
    assert levels.notna().all()
    assert (ranges["min"].to_numpy()[1:] > ranges["max"].to_numpy()[:-1]).all()


def test_a_point_of_figure_1_equals_a_direct_average():
    trials = cleaned(simulate(participants=6, trials=450))
    table = (
        learning_curves(trials, AnalysisSettings(curve_window=200))
        .set_index(["panel", "series", "trial"])
        .sort_index()
    )
    centre = table.loc["b", "2"].index[50]
    near = (trials["trial"] - centre).abs() < 100
    window = trials[near & trials["scored"] & (ease(trials) == 2)]
    window = window.assign(error=window["choice"] != window["target"])
    for panel, column in (("b", "error"), ("c", "rt")):
        expected = window.groupby("participant")[column].mean().mean()
        assert table.loc[(panel, "2", centre), "value"].item() == pytest.approx(expected)
    assert "0" not in table.loc["b"].index.get_level_values("series")


def test_without_rts_their_panel_is_left_out_with_the_reason():
    table = learning_curves(cleaned(static_cohort([1, 1], 2, 100)), AnalysisSettings())
    assert table.loc[table["panel"] == "c", "note"].tolist() == ["The data have no reaction times."]


def test_windowed_regression_follows_a_kernel_that_reverses():
    early, late = np.array([0.9, 0.5, 0.1]), np.array([0.1, 0.5, 0.9])
    table = static_cohort(np.repeat([early, late], 200, axis=0), 60, 400)
    table = table[(table["participant"] != "p0") | (table["trial"] <= 150)]
    kernels = regression_of(table, kernel_window=100)
    assert kernels.first.shape == (59, 3)
    assert kernels.trial[[0, -1]].tolist() == [50.5, 350.5]
    np.testing.assert_allclose(kernels.first.mean(0), early, atol=0.1)
    np.testing.assert_allclose(kernels.last.mean(0), late, atol=0.1)
    np.testing.assert_allclose(np.nanmean(kernels.course[:, -1], 0), late, atol=0.1)


def test_a_learners_band_is_as_wide_as_its_separate_groups_make_it():
    apart = static_cohort([1], 20, 60).rename(columns={"x1": "w1"})
    apart["group"] = apart["participant"].str[-1]
    kernels = Kernels.from_learner("m", apart.assign(w1=0.5), 10, apart)
    low, high = kernels.mean(lambda each: each.course[:, 0, 0]).interval()
    groups = apart.query("trial == 1").groupby("group")["w1"].mean()
    expected = stats.ttest_1samp(groups - groups.mean() + 0.5, 0).confidence_interval()
    assert [low, high] == pytest.approx(expected)


def test_figure_3s_variability_equals_pandas_rolling_sd():
    regression = regression_of(static_cohort([1, 1, 1], 2, 240))
    columns = ["w1", "w2", "w3"]
    weights = static_cohort([1, 1, 1], 2, 240).rename(columns=lambda name: name.replace("x", "w"))
    dataset = prepare(static_cohort([1, 1, 1], 2, 240), "lr")[0].dataset
    table = emergence_figure(regression, Kernels.from_learner("m", weights, 100), dataset)
    rolling = weights.groupby("participant")[columns].rolling(100).std().mean(axis=1).to_numpy()
    expected = {
        "d trials": rolling.reshape(2, -1).mean(0)[99:],
        "d positions": weights[columns].std(axis=1).groupby(weights["trial"]).mean(),
    }
    for panel, values in expected.items():
        np.testing.assert_allclose(table.loc[table["panel"] == panel, "value"], values)
    last = weights[weights["trial"] > 140][columns].mean()
    pd.testing.assert_series_equal(
        table.query("panel == 'c' and series == 'm'")["value"],
        last,
        check_index=False,
        check_names=False,
    )


def test_firth_on_a_two_by_two_table_adds_half_a_count_to_each_cell():
    group = np.repeat([0.0, 1.0], [10, 8])
    choice = np.repeat([1.0, 0.0, 1.0], [3, 7, 8])  # the second group is separable
    coefficients, converged = firth_regression(np.stack([1 - group, group], 1)[None], choice[None])
    assert converged.all()
    np.testing.assert_allclose(coefficients[0], np.log([3.5 / 7.5, 8.5 / 0.5]), atol=0.01)


def test_twenty_weights_from_a_hundred_trials_are_not_inflated():
    kernels = regression_of(static_cohort(np.full(20, 0.3), 150, 200, clicks=True))
    assert np.mean([kernels.first, kernels.last]) == pytest.approx(0.3, rel=0.08)  # plain ML: 0.39
