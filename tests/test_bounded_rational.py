import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from scipy.special import entr, expit
from support import cleaned, everyone, prepare, same_for_all, static_cohort

from evidence_learning import simulate
from evidence_learning.analysis.figure_tables.update_figures import account_figure, update_figure
from evidence_learning.analysis.measures.updates import Updates
from evidence_learning.fitting.final import final_fits
from evidence_learning.models.bounded_rational import beta_information_gain, information_gain

SAMPLES = 20
GAIN = information_gain(SAMPLES).numpy()


def test_information_gain_check_values():
    assert beta_information_gain([1, 3], [1, 7]) == pytest.approx([0.193147, 0.046896], abs=1e-6)
    assert GAIN[[0, 1, 2, 19]] == pytest.approx([0.1931, 0.1365, 0.1069, 0.0232], abs=5e-5)


def test_information_gain_equals_its_defining_integral():
    belief = stats.beta(2.5, 9)
    expected = entr([belief.mean(), 1 - belief.mean()]).sum() - belief.expect(
        lambda z: entr(z) + entr(1 - z)
    )
    assert beta_information_gain(2.5, 9) == pytest.approx(expected)


def profile(steepness, onset):
    product = GAIN * expit(steepness * np.arange(1, SAMPLES + 1) - onset)
    return product / product.mean()


def learn(table, rate):
    """The weights before each trial, by a plain loop."""
    rows = []
    for _, own in table.groupby("participant", sort=False):
        w = np.full(SAMPLES, 0.1)
        for x, y in zip(own.filter(regex="^x").to_numpy(), own["target"], strict=True):
            rows.append(w)
            w = 0.997 * w - rate * (expit(w @ x) - y) * x
    columns = pd.DataFrame(rows).set_axis([f"w{i + 1}" for i in range(SAMPLES)], axis=1)
    return pd.concat([table[["participant", "trial"]], columns], axis=1)


@pytest.fixture(scope="module")
def trials():
    return static_cohort(np.full(SAMPLES, 0.2), 12, 400, clicks=True).assign(scored=True)


def test_the_gated_model_is_equation_9(trials):
    model, sequences = prepare(trials, "gated")
    values = same_for_all(
        sequences,
        initial_weight=0.1,
        learning_rate=0.02,
        decay=0.003,
        gate_steepness=0.7,
        gate_onset=5,
        bias=0,
    )
    expected = learn(trials, 0.02 * profile(0.7, 5)).filter(regex="^w").to_numpy()
    torch.testing.assert_close(
        model.weights(values, everyone(sequences)).flatten(0, 1), torch.tensor(expected)
    )


def test_the_account_recovers_the_gate_that_made_the_updates(trials):
    updates = Updates.of(learn(trials, 0.02 * profile(0.7, 5)), trials, "start")
    fit = account_figure("m", updates)[1].iloc[0]
    assert [fit["steepness"], fit["onset"]] == pytest.approx([0.7, 5], rel=0.05)
    assert fit["r_squared"] > 0.95 > 0.7 > fit["r_squared_flat"]


def test_a_learner_with_one_rate_has_flat_updates_that_need_no_gate(trials):
    updates = Updates.of(learn(trials, 0.02), trials, "start")
    size = updates.size(["level"])
    np.testing.assert_allclose(size.div(size.mean(axis=1), axis=0), 1, atol=0.05)
    fit = account_figure("m", updates)[1].iloc[0]
    assert fit["r_squared_flat"] > fit["r_squared"]


def test_decay_alone_gets_no_gate(trials):
    table, fit = account_figure("m", Updates.of(learn(trials, 0), trials, "start"))
    assert "does not learn" in fit["note"].item()
    assert table["value"].isna().all()


def test_a_point_of_figure_4_equals_a_direct_average(trials):
    weights = learn(trials, 0.02)
    table = update_figure("m", *[Updates.of(weights, trials, "start")] * 2)
    change = -weights.groupby("participant")["w7"].diff(-1)
    wrong = (trials["choice"] != trials["target"]) & (
        trials.filter(regex="^x").sum(axis=1).abs() == 2
    )
    chosen = trials["x7"] == 2 * trials["choice"] - 1
    for panel, counted in (("b", wrong), ("d", wrong & chosen), ("f", wrong & ~chosen)):
        point = table[
            (table["panel"] == panel) & (table["series"] == "2") & (table["position"] == 7)
        ]
        assert point["value"].item() == pytest.approx(
            change[counted].groupby(trials["participant"]).mean().mean()
        )


def test_n_gbml_recovers_the_simulated_cohorts_gate():
    table = simulate(seed=3)
    model, sequences = prepare(table, "n_gbml")
    chosen = pd.DataFrame({"fold": ["all"], "strength": 30.0, "stop": 100, "chosen": True})
    chosen["unordered"] = False
    weights = final_fits(model, sequences, chosen, ["all"]).weights
    fit = account_figure("m", Updates.of(weights, cleaned(table), "start"))[1].iloc[0]
    assert [fit["steepness"], fit["onset"]] == pytest.approx([1.2, 4], rel=0.4)
    assert fit["r_squared"] > fit["r_squared_flat"] + 0.2
