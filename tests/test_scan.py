"""The scan against Eq. 3-6 written out literally, with autograd taking the inner gradient too."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import everyone, prepare, same_for_all, static_cohort

from evidence_learning.compute.scan import Schedule, scan
from evidence_learning.compute.stimuli import Stimuli
from evidence_learning.fitting.likelihood import choice_nll, select_rows


def online_gradients(z, y, fast):
    if y.isnan():
        return [torch.zeros_like(x) for x in fast]
    p = torch.sigmoid(z)
    return torch.autograd.grad(-y * p.log() - (1 - y) * (1 - p).log(), fast, create_graph=True)


def literal_d_gbml(v, clicks, targets):
    w = v["initial_weights"]
    for x, y in zip(clicks, targets, strict=True):
        z = w @ x + v["bias"]
        yield z, w
        (gradient,) = online_gradients(z, y, [w])
        w = (1 - v["decay"]) * w - v["learning_rate"] * gradient


def literal_n_gbml(v, clicks, targets):
    w_in, b_in, rate, decay = v["input_weights"].T, v["input_bias"], v["learning_rate"], v["decay"]
    w_out = v["output_weights"] * v["output_scale"]
    for x, y in zip(clicks, targets, strict=True):
        w = torch.relu(w_in @ v["embedding"] + b_in) @ w_out + v["output_bias"]
        z = w @ x + v["bias"]
        yield z, w
        d_w, d_b = online_gradients(z, y, [w_in, b_in])
        w_in = (1 - decay[:-1]) * w_in - rate[:-1] * d_w
        b_in = (1 - decay[-1]) * b_in - rate[-1] * d_b


LITERAL = {"d_gbml": literal_d_gbml, "n_gbml": literal_n_gbml}


def awkward_cohort(participants):
    """Unequal trial counts, unequal trial lengths, ties, and missing feedback and responses."""
    table = static_cohort(np.full(5, 0.5), participants, 70)
    table.loc[::7, "target"] = np.nan
    table.loc[::5, "target"] = 0.5
    table.loc[::9, "choice"] = np.nan
    table.loc[::3, ["x4", "x5"]] = np.nan
    return table[(table["participant"] != "p0") | (table["trial"] <= 55)]


@pytest.mark.parametrize("participants", [1, 3])
@pytest.mark.parametrize("name", LITERAL)
def test_learners_match_the_papers_equations(name, participants):
    model, sequences = prepare(awkward_cohort(participants), name)
    shared, generator = model.shared_names, torch.Generator().manual_seed(1)
    values = {}
    for key, parameter in model.parameters(1.0).items():
        shape = parameter.shape if parameter.shared else (participants, *parameter.shape)
        draw = torch.randn(shape, generator=generator, dtype=torch.float64)
        values[key] = (0.03 * draw.abs() if parameter.lower == 0 else 0.4 * draw).requires_grad_()

    batch = everyone(sequences)
    logits, weights = model.logits(values, batch), model.weights(values, batch)
    loss = choice_nll(logits, batch.seeing(0b01101)).sum()

    expected_loss = 0
    for row, length in enumerate(sequences.lengths):
        own = select_rows(values, shared, row)
        steps = LITERAL[name](own, batch.evidence[row, :length], batch.target[row, :length])
        z, w = map(torch.stack, zip(*steps, strict=True))
        torch.testing.assert_close(logits[row, :length], z)
        torch.testing.assert_close(weights[row, :length], w)
        response = sequences.response[row, :length]
        counted = (response != 0) & torch.isin(
            torch.arange(length) // 10 % 5, torch.tensor([0, 2, 3])
        )
        expected_loss -= (
            torch.where(response > 0, z.sigmoid(), 1 - z.sigmoid()).log()[counted].sum()
        )

    torch.testing.assert_close(loss, expected_loss)
    leaves = list(values.values())
    torch.testing.assert_close(
        torch.autograd.grad(loss, leaves), torch.autograd.grad(expected_loss, leaves)
    )


def random_learners(random, rows, trials, dimensions, units, samples):
    """Start, rate, decay, offset and output layer."""
    return [
        torch.tensor(x, requires_grad=True)
        for x in (
            random.normal(0, 0.3, (rows, dimensions, units)),
            random.uniform(-0.01, 0.03, (rows, dimensions, units)),
            random.uniform(-0.01, 0.2, (rows, dimensions)),
            random.normal(size=(rows, random.choice([1, trials]))),
            random.normal(0, 0.3, (units, samples)),
        )
    ]


@settings(max_examples=40)
@given(
    sizes=st.tuples(st.sampled_from([1, 3, 19]), st.integers(1, 60)),
    # Each shape of state is compiled anew.
    state=st.sampled_from([(1, 1, 0), (1, 20, 0), (2, 33, 23)]),
    learns=st.booleans(),
    scheduled=st.sampled_from([0, 0.03, 0.5, 1]),
    seed=st.integers(0, 1000),
)
def test_compiled_and_torch_forms_agree(sizes, state, learns, scheduled, seed):
    (rows, trials), (_, units, samples) = sizes, state
    random = np.random.default_rng(seed)
    start, rate, decay, offset, output = inputs = random_learners(random, *sizes, *state)
    stimuli = Stimuli(
        torch.tensor(random.normal(size=(4, trials, samples or units))),
        torch.tensor(random.integers(4, size=rows)),
        torch.tensor(random.choice([0, 0.5, 1, np.nan], (rows, trials))),
    )
    probe = torch.tensor(random.normal(size=(rows, trials)))
    columns = random.choice([1, trials])
    factors = torch.tensor(random.uniform(0.01, 1, (rows, columns, 3)), requires_grad=True)
    schedule = Schedule(factors, torch.tensor(random.random((rows, trials)) < scheduled))
    given = {"output": output if samples else None, "schedule": schedule if scheduled else None}

    def run(compiled):
        learner = (start, rate if learns else None, decay, offset, stimuli)
        found = scan(*learner, **given, compiled=compiled)
        logits = found.logits()
        gradients = torch.autograd.grad(logits, [*inputs, factors], probe, materialize_grads=True)
        return logits, found.drive(), gradients

    torch.testing.assert_close(run(True), run(False))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 1e-3)])
@pytest.mark.parametrize("decay", [-1e-4, 0.0, 0.2, 0.9])
def test_the_decays_gradient_stays_accurate_over_many_trials(dtype, tolerance, decay):
    random = np.random.default_rng(0)
    evidence = torch.tensor(random.normal(size=(1, 3000, 20)))
    target, probe = (evidence.sum(2) > 0).double(), torch.tensor(random.normal(size=(1, 3000)))
    start, rate, _, offset, _ = random_learners(random, 1, 1, 1, 20, 0)
    lost = torch.tensor([[decay]], dtype=torch.float64, requires_grad=True)

    def gradient(dtype, compiled):
        stimuli = Stimuli(evidence.to(dtype), torch.arange(1), target)
        logits = scan(start, rate.abs(), lost, offset, stimuli, compiled=compiled).logits()
        return torch.autograd.grad(logits, lost, probe.to(dtype))[0].item()

    assert gradient(dtype, True) == pytest.approx(gradient(torch.float64, False), rel=tolerance)


def test_a_learner_that_may_forget_everything_has_a_gradient_on_its_bound():
    model, sequences = prepare(awkward_cohort(1), "d_gbml", {"max_decay": 1})
    most = model.parameters(1.0)["decay"].upper
    values = same_for_all(
        sequences, initial_weights=[0.2] * 5, learning_rate=0.3, decay=most, bias=0.0
    )
    batch, own = everyone(sequences), select_rows(values, set(), 0)
    expected = sum(z for z, _ in literal_d_gbml(own, batch.evidence[0], batch.target[0]))
    found = model.logits(values, batch).sum()
    torch.testing.assert_close(
        *(torch.autograd.grad(x, values["decay"]) for x in (found, expected))
    )


def test_a_learners_numbers_do_not_depend_on_its_company_in_the_lanes():
    random = np.random.default_rng(0)
    learners = random_learners(random, 21, 50, 1, 20, 0)[:4]
    evidence = torch.tensor(random.normal(size=(21, 50, 20)))
    target = torch.tensor(random.choice([0, 1, np.nan], (21, 50)))

    def run(rows):
        stimuli = Stimuli(evidence, torch.arange(21)[rows], target[rows])
        logits = scan(*(x[rows] for x in learners), stimuli).logits()
        gradients = torch.autograd.grad(logits.square().sum(), learners)
        return stimuli.in_lanes.evidence.shape[-1], [logits, *(x[rows] for x in gradients)]

    lanes, together = run(slice(None))
    for row in (0, 11, 20):
        own_lanes, alone = run([row])
        assert (own_lanes, lanes) == (1, 8)
        assert all(torch.equal(a[0], b[row]) for a, b in zip(alone, together, strict=True))


def test_shapes_that_would_read_out_of_bounds_are_refused():
    start, one, rows = torch.zeros(2, 1, 3), torch.zeros(1, 1), torch.arange(2)
    with pytest.raises(ValueError, match="do not agree"):
        Stimuli(torch.zeros(2, 4, 3), rows, torch.zeros(2, 5))
    with pytest.raises(ValueError, match="one sequence"):
        Stimuli(torch.zeros(1, 5, 3), rows, torch.zeros(2, 5))
    for samples, offset in ((2, one), (3, torch.zeros(2, 4))):
        stimuli = Stimuli(torch.zeros(2, 5, samples), rows, torch.zeros(2, 5))
        with pytest.raises(ValueError, match="do not agree"):
            scan(start, one, one, offset, stimuli)


def test_d_gbml_check_values(keung):
    model, sequences = prepare(keung, "d_gbml", max_trials=600)
    values = same_for_all(
        sequences, initial_weights=[0.2] * 20, learning_rate=0.01, decay=0.002, bias=0.0
    )
    batch = everyone(sequences)
    nll = choice_nll(model.logits(values, batch), batch)
    nll[0].backward()
    assert nll.tolist() == pytest.approx([354.246673, 346.306568], abs=1e-6)
    assert values["learning_rate"].grad[0].item() == pytest.approx(-929.6605, abs=1e-4)
    assert values["decay"].grad[0].item() == pytest.approx(5031.6208, abs=1e-4)
