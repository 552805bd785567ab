"""The compiled likelihood against SciPy's Bernoulli log-odds."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_expit
from support import prepare, static_cohort

from evidence_learning.compute.batch import Batch
from evidence_learning.fitting.likelihood import choice_nll


def cohort(trials):
    table = static_cohort([0.5], 3, trials)
    table.loc[::9, "choice"] = np.nan
    return prepare(table[(table["participant"] != "p0") | (table["trial"] <= 55)], "lr")[1]


COHORTS = [cohort(trials) for trials in (64, 77, 2101)]


@given(
    sequences=st.sampled_from(COHORTS),
    dtype=st.sampled_from([torch.float32, torch.float64]),
    size=st.sampled_from([0, 1, 30, 1e4]),
    seed=st.integers(0, 1000),
)
def test_the_loss_and_its_gradient(sequences, dtype, size, seed):
    random = np.random.default_rng(seed)
    rows, visible = random.integers(3, size=5), random.integers(32, size=5)
    counted = visible[:, None] >> sequences.fold.numpy()[rows] & sequences.scored.numpy()[rows]
    logits = torch.tensor(size * random.normal(size=counted.shape), dtype=dtype, requires_grad=True)
    loss = choice_nll(logits, Batch(sequences, torch.tensor(rows), torch.tensor(visible)))
    weight = random.normal(size=5)
    loss.backward(torch.tensor(weight, dtype=dtype))

    z, side = logits.detach().double().numpy(), sequences.response.numpy()[rows]
    close = dict.fromkeys(["rtol", "atol"], 1e-12 if dtype == torch.float64 else 1e-5)
    np.testing.assert_allclose(loss.detach(), -(counted * log_expit(side * z)).sum(1), **close)
    slopes = counted * (expit(z) - (side > 0))
    np.testing.assert_allclose(logits.grad, weight[:, None] * slopes, **close)


@pytest.mark.parametrize("broken", [torch.nan, torch.inf])
def test_log_odds_that_are_no_number_spoil_their_own_row_alone(broken):
    sequences = COHORTS[0]
    logits = torch.zeros(3, 64, dtype=torch.float64)
    logits[1, 5] = -sequences.response[1, 5] * broken
    assert choice_nll(logits, Batch(sequences, torch.arange(3))).isfinite().tolist() == [1, 0, 1]


def test_log_odds_of_another_shape_are_refused():
    with pytest.raises(RuntimeError, match="size"):
        choice_nll(torch.zeros(3, 65), Batch(COHORTS[0], torch.arange(3)))


def test_a_plain_sum_gives_the_same_gradient_each_time_that_it_is_asked_for():
    logits = torch.zeros(3, 64, dtype=torch.float64, requires_grad=True)
    total = choice_nll(logits, Batch(COHORTS[0], torch.arange(3))).sum()
    for times in (1, 2, 3):
        total.backward(retain_graph=True)
        expected = -times * COHORTS[0].response * COHORTS[0].scored / 2
        np.testing.assert_allclose(logits.grad, expected)
