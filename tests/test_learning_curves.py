"""The ODE and its rivals as models of choices."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.integrate import solve_ivp
from scipy.special import exprel, ndtr
from support import cleaned, everyone, mean_nll, prepare, same_for_all, static_cohort

from evidence_learning import cross_validate, fit
from evidence_learning.compute.leaky_sum import leaky_sum
from evidence_learning.data.columns import is_error
from evidence_learning.data.published import psytrax
from evidence_learning.data.source import DataSettings
from evidence_learning.errors import InputError
from evidence_learning.simulation.monkeys import simulate_monkeys
from evidence_learning.theory.fitted import FittedOde
from evidence_learning.theory.identification import identified_parameters

STATE = {
    "initial_gain": 0.1,
    "initial_leak": -3.0,
    "learning_rate": 0.2,
    "bias": 0.1,
    "lapse": 0.04,
}


def literal_margin(signal, gain, leak, duration):
    variance = gain**2 * duration * exprel(2 * leak * duration)
    return signal * gain * duration * exprel(leak * duration) / np.sqrt(variance + 1)


def literal_course(signal, duration):
    """Gradient ascent on the mean accuracy over these trials, by numerical derivatives."""

    def ascent(_, state):
        def accuracy(a_in, a_out, leak):
            return ndtr(literal_margin(signal, a_in * a_out, leak, duration)).mean()

        steps = 1e-5 * np.eye(3)
        return [
            STATE["learning_rate"] * (accuracy(*state + h) - accuracy(*state - h)) / 2e-5
            for h in steps
        ]

    a, trials = STATE["initial_gain"] ** 0.5, np.arange(len(duration))
    path = solve_ivp(
        ascent, trials[[0, -1]], [a, a, STATE["initial_leak"]], t_eval=trials, rtol=1e-8, atol=1e-10
    ).y
    return path[0] * path[1], path[2]


def with_lapses(margin):
    return STATE["lapse"] / 2 + (1 - STATE["lapse"]) * ndtr(margin + STATE["bias"])


def timed_trials():
    random = np.random.default_rng(0)
    strength, duration = (
        random.choice([-2, -1, 0, 1, 2.0], 400),
        random.choice([0.2, 0.5, 1.2], 400),
    )
    return cleaned(
        static_cohort([1], 1, 400).assign(
            x1=strength / np.sqrt(np.mean(strength**2)), duration=duration
        )
    )


def test_the_ode_model_equals_a_literal_transcription():
    table = timed_trials()
    model, sequences = prepare(table, "ode")
    strength, duration = table["x1"].to_numpy(), table["duration"].to_numpy()
    course = literal_course(1.5 * np.abs(strength), duration)
    found = model.logits(same_for_all(sequences, signal=1.5, **STATE), everyone(sequences))[
        0
    ].sigmoid()
    np.testing.assert_allclose(
        found.detach(), with_lapses(literal_margin(1.5 * strength, *course, duration)), atol=1e-4
    )


def test_the_integrator_weights_samples_by_the_same_course():
    table = static_cohort(np.ones(6), 1, 300, clicks=True)
    table.loc[::2, ["x5", "x6"]] = np.nan
    model, sequences = prepare(table, "integrator")
    x = table.filter(regex="^x").to_numpy()
    count, mean = (~np.isnan(x)).sum(1), np.nanmean(x * (2 * table[["target"]].to_numpy() - 1))
    noise = np.sqrt(6 * (1 - mean**2))
    gain, leak = literal_course(6 * mean / noise, count / 6)
    weights = gain[:, None] / noise * np.exp(leak[:, None] * (count[:, None] - np.arange(1, 7)) / 6)
    found = model.logits(same_for_all(sequences, **STATE), everyone(sequences))[0].sigmoid()
    np.testing.assert_allclose(found.detach(), with_lapses(np.nansum(weights * x, 1)), atol=1e-4)


def test_the_ode_models_gradients_equal_finite_differences():
    model, sequences = prepare(timed_trials(), "ode")
    values = same_for_all(sequences, signal=1.5, **STATE)
    assert torch.autograd.gradcheck(
        lambda *x: model.logits(dict(zip(values, x, strict=True)), everyone(sequences))[:, ::20],
        list(values.values()),
        eps=1e-4,
        atol=1e-4,
    )


def test_the_generating_sensitivity_and_leak_are_recovered():
    trials = cleaned(simulate_monkeys([60], 300, seed=4))
    model, parameters = prepare(trials, "ode")[0], fit("ode", trials).parameters
    fitted = FittedOde(model, trials, parameters)
    table = pd.concat([fitted.sensitivity_table(), fitted.integration_table()])
    for panel, tolerance in (("sensitivity", 0.5), ("leak", 0.6)):
        found, truth = (
            table.loc[(table["panel"] == panel) & (table["series"] == s), "value"].to_numpy()
            for s in ("ode", "truth")
        )
        assert np.corrcoef(found, truth)[0, 1] > 0.98
        assert np.sqrt(np.mean((found - truth) ** 2)) < tolerance
    sessions, truth = (
        table[(table["panel"] == "sensitivity") & (table["series"] == s)]
        for s in ("sessions", "truth")
    )
    sessions = sessions.dropna(subset="value")
    assert len(sessions) > 50
    expected = np.interp(sessions["x"], truth["x"], truth["value"])
    assert ((sessions["low"] < expected) & (expected < sessions["high"])).mean() > 0.85
    signal = identified_parameters(parameters, model.dataset).set_index("parameter").loc["signal"]
    assert signal["low"] < trials["true_signal"].iloc[0] < signal["high"]


def test_what_the_data_cannot_show_is_reported_as_not_identified():
    trials = cleaned(static_cohort([1.5], 1, 600))  # already trained, and no durations
    model, parameters = prepare(trials, "ode")[0], fit("ode", trials).parameters
    table = identified_parameters(parameters, model.dataset).set_index("parameter")
    assert (table.loc[["initial_leak", "learning_rate"], "status"] == "not identified").all()
    assert table.loc[table["status"] == "not identified", "value"].isna().all()
    assert table.loc["bias", "status"] == "identified"
    assert (
        FittedOde(model, trials, parameters)
        .integration_table()["note"]
        .str.contains("not identified")
        .all()
    )


def test_intervals_equal_the_textbook_standard_errors():
    table = static_cohort([0.3, 0.8], 1, 500).eval("x1 = 5 * x1")
    found = fit("lr", table, settings={"prior_strengths": [0]}).parameters
    found = found[found["parameter"].isin(["weights", "bias"])]
    design = table[["x1", "x2"]].assign(bias=1).to_numpy()
    p = 1 / (1 + np.exp(-design @ found["value"]))
    error = np.sqrt(np.diag(np.linalg.inv(design.T * (p * (1 - p)) @ design)))
    np.testing.assert_allclose((found["high"] - found["low"]) / 2, 1.959964 * error, rtol=1e-4)


def test_an_answered_trial_without_a_duration_is_refused():
    table = timed_trials()
    table.loc[6, "duration"] = np.nan
    with pytest.raises(InputError, match="row 7, column 'duration'"):
        fit("ode", table)


def test_a_pickle_with_the_wrong_digest_is_never_opened(tmp_path, monkeypatch):
    (tmp_path / "swapped.npy").write_bytes(b"not the pinned file")
    monkeypatch.setattr(np, "load", lambda *_, **__: pytest.fail("opened"))
    with pytest.raises(InputError, match="changed"):
        psytrax.read_mice([tmp_path / "swapped.npy"])


def test_real_mice_learn_and_the_ode_predicts_them_better_than_a_static_function(real_file):
    real_file("psytrax/DAP069_data.npy")
    mice = DataSettings(published="psytrax-mice").read().trials
    assert (mice["participant"].nunique(), len(mice)) == (26, 133_545)
    own = mice.groupby("participant")
    assert [1 - is_error(end).mean() for end in (own.head(300), own.tail(300))] == pytest.approx(
        [0.53, 0.78], abs=0.02
    )
    some = mice[mice["participant"].isin(mice["participant"].unique()[1:5])]
    assert mean_nll(cross_validate("ode", some)) < mean_nll(cross_validate("static", some)) - 0.005


@pytest.mark.parametrize("align", ["start", "end"])
def test_the_leaky_sum_and_its_gradient_on_unequal_trials(align):
    table = static_cohort(np.ones(5), 2, 61).drop(range(55, 61))
    table.loc[::3, ["x4", "x5"]] = np.nan
    batch = everyone(prepare(table, "lr", timing={"align": align})[1])
    retained = torch.linspace(0.5, 1.2, 122, dtype=torch.float64).view(2, 61).requires_grad_()
    later = batch.present.sum(2, keepdim=True) - batch.present.cumsum(2)
    both = leaky_sum(retained, batch), (retained[..., None] ** later * batch.evidence).sum(2)
    torch.testing.assert_close(*((x, torch.autograd.grad(x.sin().sum(), retained)) for x in both))
