"""DN and the DDM against published check values, literal transcriptions and simulation."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import everyone, prepare, same_for_all, static_cohort

from evidence_learning import fit
from evidence_learning.compute.ddm_density import Accumulator, upper_probability
from evidence_learning.fitting.likelihood import choice_nll

DT = 0.05
DN_CHECK = {"tau_r": 1.423, "tau_g": 25.530, "omega": 99.045}
DDM_CHECK = {
    "initial_variance": 0.5,
    "bound": 6,
    "leak": -0.5,
    "accumulator_variance": 4,
    "sensory_variance": 0.6,
    "adaptation": 0.8,
    "adaptation_time": 0.15,
    "bias": 0.3,
    "lapse": 0.05,
}


def literal_dn_weights(evidence, tau_r, tau_g, omega, sigma, mu):
    r, g, weights = np.zeros(2), 0.0, []
    for s, x in enumerate(evidence, 1):
        drive = np.array([max(-x, 0), max(x, 0)])
        r, g = (
            np.maximum(r + DT / tau_r * (-r + drive / (1 + g)), 0),
            max(g + DT / tau_g * (-g + omega * r.sum()), 0),
        )
        weights.append(
            sigma / tau_r * (np.exp(-(len(evidence) - s + 1) * DT / tau_r) / (1 + g) + mu)
        )
    return np.array(weights)


def ragged_trials(seed=0, samples=8, trials=50):
    table = static_cohort(np.full(samples, 0.4), 1, trials, seed)
    columns = [f"x{i + 1}" for i in range(samples)]
    lengths = np.resize(np.arange(samples, 0, -1), trials)
    table[columns] = 3 * table[columns].where(np.arange(samples) < lengths[:, None])
    return table, [row[~np.isnan(row)] for row in table[columns].to_numpy()]


def test_dn_check_values(keung):
    weights = literal_dn_weights(np.ones(20), **DN_CHECK, sigma=10.919, mu=-0.490)
    assert weights[[0, 6, 19]] == pytest.approx([0.040102, 0.380834, 0.099592], abs=1e-6)
    model, sequences = prepare(keung, "dn", rt_limit_sd=None)
    values = same_for_all(
        sequences, **DN_CHECK, mean_weight=weights.mean(), weight_sd=weights.std(), bias=0.059
    )
    batch = everyone(sequences)
    derived = model.derived(values, batch)
    assert [derived["sigma"][0].item(), derived["mu"][0].item()] == pytest.approx([10.919, -0.490])
    logits = model.logits(values, batch)
    np.testing.assert_allclose(
        logits[0].detach(), batch.evidence[0].numpy() @ weights + 0.059, atol=1e-6
    )
    assert choice_nll(logits, batch)[0].item() == pytest.approx(446.2490, abs=1e-4)


@pytest.mark.parametrize("align", ["start", "end"])
def test_dn_parameters_in_the_users_units_reproduce_the_fit_on_ragged_real_evidence(align):
    table, evidence = ragged_trials(trials=200)
    result = fit("dn", table, timing={"align": align}, settings={"prior_strengths": [0.1]})
    value = result.parameters.set_index("parameter")["value"]
    assert value["weight_sd"] > 0
    own = value[["tau_r", "tau_g", "omega", "sigma", "mu"]]
    logits = np.array([literal_dn_weights(x, **own) @ x + value["bias"] for x in evidence])
    nll = np.logaddexp(0, -(2 * table["choice"] - 1) * logits).sum()
    assert result.fits["training_nll"].item() == pytest.approx(nll, abs=1e-4)


def test_ddm_check_values(keung):
    model, sequences = prepare(keung, "ddm", max_trials=600, rt_limit_sd=None)
    values, batch = same_for_all(sequences, **DDM_CHECK), everyone(sequences)
    for logits in (model.logits(values, batch), model.search_logits(values, batch)):
        assert logits[0, :3].sigmoid().tolist() == pytest.approx(
            [0.86922, 0.95780, 0.30536], abs=0.002
        )
        nll = choice_nll(logits, batch)
        assert nll[0].item() == pytest.approx(378.94, abs=0.5)


def simulated_ddm(evidence, v, paths=200_000):
    random = np.random.default_rng(0)
    a, gain = random.normal(0, np.sqrt(v["initial_variance"]), paths), 1.0
    twice = 2 * v["leak"]
    internal = v["accumulator_variance"] * (np.expm1(twice * DT) / twice if twice else DT)
    for x in evidence:
        noise = np.sqrt(internal + v["sensory_variance"] * (gain * x) ** 2)
        moved = np.exp(v["leak"] * DT) * a + gain * x + noise * random.standard_normal(paths)
        a = np.where(np.abs(a) >= v["bound"], a, moved)
        gain = 1 - (1 - v["adaptation"] * gain) * np.exp(-DT / v["adaptation_time"])
    return (1 - v["lapse"]) * np.mean(a > v["bias"]) + v["lapse"] / 2


def assert_agrees_with_simulation(table, values, align="start"):
    model, sequences = prepare(table, "ddm", timing={"align": align})
    found = model.logits(same_for_all(sequences, **values), everyone(sequences))[0].sigmoid()
    # The most uncertain trials are where an error would show.
    for trial in (found - 0.5).abs().argsort()[:3]:
        evidence = sequences.evidence[0, trial][sequences.present[0, trial]].numpy()
        assert found[trial].item() == pytest.approx(simulated_ddm(evidence, values), abs=0.006)


QUIET = {"initial_variance": 0.001, "accumulator_variance": 0.02, "sensory_variance": 0.001}


@pytest.mark.parametrize(
    "change",
    [
        QUIET,
        QUIET | {"leak": 0, "adaptation": 1, "bound": 3.05, "bias": 0},
        QUIET | {"initial_variance": 9, "bound": 4},
        QUIET | {"initial_variance": 9, "bound": 4, "leak": 0, "adaptation": 1},
        {"bound": 0.25, "bias": 0.1},
        {"bound": 200},
        {"leak": -20, "bound": 2},
        {"leak": 10},
        {"accumulator_variance": 2000, "sensory_variance": 100},
        {"adaptation": 1.5, "adaptation_time": 1},
        {"adaptation": 0.05, "adaptation_time": 10, "accumulator_variance": 0.02},
    ],
    ids=str,
)
def test_ddm_agrees_with_simulation_at_the_edges_of_its_range(change):
    assert_agrees_with_simulation(
        static_cohort(np.ones(20), 1, 50, clicks=True), DDM_CHECK | change
    )


@given(seed=st.integers(0, 10_000), align=st.sampled_from(["start", "end"]))
def test_ddm_agrees_with_simulation_across_its_range_on_ragged_real_evidence(seed, align):
    random, table = np.random.default_rng(seed), ragged_trials(seed)[0]
    values = {}
    for name, p in prepare(table, "ddm")[0].parameters(1.0).items():
        if name != "bias":
            ends = np.log([p.lower, p.upper]) if p.log else (p.lower, p.upper)
            values[name] = np.exp(random.uniform(*ends)) if p.log else random.uniform(*ends)
    assert_agrees_with_simulation(table, values | {"bias": random.uniform(-0.2, 0.2)}, align)


@pytest.mark.parametrize("leak", [0.0, -2.0])
def test_ddm_gradients_equal_finite_differences(leak):
    model, sequences = prepare(ragged_trials(trials=70)[0], "ddm")
    values = same_for_all(sequences, **DDM_CHECK | {"bound": 2.5, "leak": leak})
    assert torch.autograd.gradcheck(
        lambda *x: model.search_logits(dict(zip(values, x, strict=True)), everyone(sequences)),
        list(values.values()),
    )


@pytest.mark.parametrize("nodes", [None, 24])
def test_a_ddm_row_is_the_same_beside_rows_with_other_grids_or_nothing_to_compute(nodes):
    random = torch.Generator().manual_seed(0)
    mean = torch.randn(3, 6, 21, generator=random, dtype=torch.float64).cumsum(1)
    noise = torch.tensor([1, 0.002, 1], dtype=torch.float64)[:, None, None]
    variance = 1 + noise * torch.arange(6)[:, None]
    constants = torch.tensor([[3, 0.1, 1.0]] * 3, dtype=torch.float64)
    course = [mean, variance, constants, torch.randint(1, 6, (3, 21), generator=random)]
    wanted = torch.rand(3, 21, generator=random) < torch.tensor([0.5, 1, 0])[:, None]
    together = upper_probability(Accumulator(*course), nodes, wanted)
    for row, own in enumerate(wanted):
        alone = upper_probability(Accumulator(*(x[row : row + 1] for x in course)), nodes, None)
        assert together[row, own].equal(alone[0, own])


@pytest.mark.parametrize("name", ["dn", "ddm"])
def test_ten_times_the_starts_gain_little_on_the_real_sample(keung, name):
    def training_nll(**settings):
        settings["prior_strengths"] = [1]
        return fit(name, keung, settings=settings, cleaning={"max_trials": 600}).fits[
            "training_nll"
        ]

    default = prepare(keung, name)[0].settings.starts
    assert (training_nll() - training_nll(starts=10 * default)).max() < 0.5


@pytest.mark.parametrize("align", ["start", "end"])
def test_dn_gradients_equal_finite_differences(align):
    model, sequences = prepare(ragged_trials(trials=70)[0], "dn", timing={"align": align})
    values = same_for_all(
        sequences, tau_r=0.2, tau_g=0.5, omega=20, mean_weight=0.3, weight_sd=0.2, bias=0.1
    )
    assert torch.autograd.gradcheck(
        lambda *x: model.logits(dict(zip(values, x, strict=True)), everyone(sequences)),
        list(values.values()),
    )
