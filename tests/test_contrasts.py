"""Contrasts, against SciPy's tests and cohorts whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evidence_learning import Study
from evidence_learning.analysis.contrasts.inference import Regression, effects
from evidence_learning.errors import InputError
from evidence_learning.simulation.designed import cue_learners

pytestmark = pytest.mark.filterwarnings("ignore:Fits of")

LEARNER = {"models": ["d_gbml"], "model_settings": {"d_gbml": {"prior_strengths": [1]}}}


def effect_on(values, effect, *, paired=False):
    held = np.ones((len(effect), 0 if paired else 1))
    return effects(pd.DataFrame(values), pd.DataFrame(), Regression(effect, held), seed=0)


def two_groups(rates, size, trials=200, seed=0):
    rate = np.repeat(rates, size)
    table = cue_learners(np.random.default_rng(seed), rate[:, None], trials)
    return table.assign(group=np.repeat(["control", "patient"], size * trials))


def contrasts(table, design, **options):
    study = Study(table, design={"evidence": "cues"} | design, **({"models": []} | options))
    return study.contrasts().set_index("quantity")


@pytest.mark.parametrize("seed", range(3))
def test_two_groups_agree_with_welchs_test(seed):
    random = np.random.default_rng(seed)
    first, second = random.normal(0, 1, 30), random.normal(0.8, 2, 20)
    found = effect_on(np.append(first, second), np.repeat([0.0, 1.0], [30, 20])).iloc[0]
    welch = stats.ttest_ind(second, first, equal_var=False)
    assert found["estimate"] == pytest.approx(second.mean() - first.mean())
    assert welch.pvalue - 1e-9 <= found["p"] < welch.pvalue + 0.02
    assert [found["low"], found["high"]] == pytest.approx(welch.confidence_interval(), abs=0.05)


def test_paired_differences_agree_with_students_test():
    values = np.random.default_rng(0).normal(0.4, 1, 25)
    found, student = (
        effect_on(values, np.ones(25), paired=True).iloc[0],
        stats.ttest_1samp(values, 0),
    )
    assert student.pvalue - 1e-9 <= found["p"] < student.pvalue + 0.02
    assert [found["low"], found["high"]] == pytest.approx(student.confidence_interval(), abs=0.02)


def test_skewed_null_values_in_unequal_groups_keep_the_error_rate():
    values = np.random.default_rng(0).lognormal(0, 1.2, (25, 300))
    found = effect_on(values, np.repeat([0.0, 1.0], [5, 20]))
    assert (found["p"] < 0.05).mean() < 0.065
    assert found["p_adjusted"].min() > 0.05


def test_a_faster_group_is_found_and_pooling_does_not_shrink_the_difference():
    table = two_groups([0.03, 0.15], 16)
    found, alone = (
        contrasts(table, {"between": ["group"]}, pooling=x, **LEARNER) for x in (True, False)
    )
    pd.testing.assert_frame_equal(found, alone)
    rate = found.loc["d_gbml.learning_rate"]
    assert rate["contrast"] == "patient minus control"
    assert rate["low"] < 0.12 < rate["high"]
    assert found.loc["accuracy", "p_adjusted"] < 0.05 < found.loc["d_gbml.bias", "p_adjusted"]


def test_a_rate_differs_by_level_within_participants():
    drug = np.repeat([[1, 0], [0, 1]], 10, axis=0)
    table = cue_learners(np.random.default_rng(0), 0.03 + 0.12 * drug, 200, retention=0.5)
    found = contrasts(
        table.assign(drug=np.repeat(drug.ravel(), 200)), {"within": ["drug"]}, **LEARNER
    )
    rate = found.loc["d_gbml.learning_rate"]
    assert 0 < rate["low"] < 0.12 < rate["high"]
    assert rate["held_equal"] == "order"


def test_a_group_that_stopped_early_does_not_seem_worse():
    table = two_groups([0.03, 0.03], 30, trials=400).query("group == 'control' or trial <= 80")
    correct = (table["choice"] == table["target"]).groupby(table["group"]).mean()
    assert correct["patient"] < correct["control"] - 0.04
    found = contrasts(table, {"between": ["group"]})
    assert (found["low"] < 0).all()
    assert (found["high"] > 0).all()


def test_a_covariate_has_a_slope_in_its_own_unit():
    table = two_groups([0.01, 0.15], 12)
    table["age"] = np.where(table["group"] == "patient", 70, 50)
    by_age, by_group = (
        contrasts(table, design).loc["accuracy", "estimate"]
        for design in ({"covariates": ["age"]}, {"between": ["group"]})
    )
    assert by_age == pytest.approx(by_group / 20)


def test_without_a_factor_there_is_a_message():
    with pytest.raises(InputError, match="nothing to contrast"):
        contrasts(two_groups([0.1, 0.1], 2), {})
