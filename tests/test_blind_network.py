"""The blind network's shortcut for its search, against the scan."""

import pytest
import torch
from support import everyone, prepare

from evidence_learning import simulate


@pytest.mark.parametrize("sessions", [1, 7])
def test_the_blind_networks_search_is_exact_in_the_middle_of_each_span(sessions):
    table = simulate(participants=2, trials=303, samples=4).iloc[:-20]
    table["session"] = (table["trial"] - 1) * sessions // 303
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
