"""The blind network's shortcut for its search, against the scan."""

import pytest
import torch
from support import everyone, prepare

from evidence_learning import simulate
from evidence_learning.compute.span_weighing import weigh_spans


@pytest.mark.parametrize("rows", [598, 586])  # with fewer, the two have different sessions
@pytest.mark.parametrize("sessions", [1, 7])
def test_the_blind_networks_search_is_exact_in_the_middle_of_each_span(sessions, rows):
    table = simulate(participants=2, trials=299, samples=4).iloc[:rows]
    table["session"] = (table["trial"] - 1) * sessions // 299
    model, sequences = prepare(table, "n_gbml_blind")
    random = torch.Generator().manual_seed(0)
    values = {
        name: torch.rand(p.shape if p.shared else (2, *p.shape), generator=random).double() - 0.3
        for name, p in model.parameters(1.0).items()
    }
    values["decay"] = values["decay"].abs() / 50
    values |= {"retention": torch.tensor(0.6).double()} if sessions > 1 else {}
    exact, found = (f(values, everyone(sequences)) for f in (model.logits, model.search_logits))
    middles = slice(2, 280, 5)
    torch.testing.assert_close(found[:, middles], exact[:, middles])
    assert 0 < (found - exact).abs().mean() < 0.05 * exact.abs().mean()


@pytest.mark.parametrize("samples", [1, 6, 16])
def test_weights_by_span_give_the_sums_and_gradients_of_weights_by_trial(samples):
    random = torch.Generator().manual_seed(0)
    evidence, probe = (torch.randn(n, generator=random) for n in ((3, 23, samples), (2, 3, 23)))
    weights = torch.randn(2, 3, 4, samples, generator=random, requires_grad=True)
    found = torch.vmap(lambda own: weigh_spans(own, evidence, 5))(weights)
    expected = (weights.repeat_interleave(torch.tensor([5, 5, 5, 8]), 2) * evidence).sum(3)
    torch.testing.assert_close(
        *((x, torch.autograd.grad(x, weights, probe)) for x in (found, expected))
    )
