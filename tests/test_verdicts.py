"""From values to effects, and from effects to verdicts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import table_of, verdicts

from evidence_learning.analysis.claims.effects import RISES, Claim, Mean
from evidence_learning.analysis.claims.fragility import is_fragile
from evidence_learning.analysis.claims.verdicts import holm, judge
from evidence_learning.analysis.measures.typical import typical


def measure(values, smallest=0.1, errors=None):
    return Mean("m", range(len(values)), values, RISES, smallest, errors)


def around(centre, spread=1.0, count=20):
    return measure(centre + spread * stats.norm.ppf((np.arange(count) + 0.5) / count))


def test_holm_on_a_worked_example():
    np.testing.assert_allclose(
        holm(np.array([0.04, np.nan, 0.01, 0.03, 0.005])), [0.06, np.nan, 0.03, 0.06, 0.02]
    )


def test_only_evidence_against_a_claim_makes_it_not_supported():
    claims = [
        Claim("strong", "", [around(2)]),
        Claim("marginal", "", [around(0.55)]),
        Claim("no power", "", [around(0)]),
        Claim("precisely nothing", "", [around(0, spread=0.05)]),
        Claim("one part reversed", "", [around(2), around(-1)]),
        Claim("few, with no errors", "", [around(50, count=4)]),
        Claim("absent", "", note="No RTs."),
    ]
    table = table_of(claims)
    assert table["verdict"].tolist() == [
        "supported",
        "inconclusive",
        "inconclusive",
        "not supported",
        "not supported",
        "inconclusive",
        "not applicable",
    ]
    assert f"could reach {table.loc['no power', 'high']:+.2g}" in table.loc["no power", "note"]
    assert "other way" in table.loc["one part reversed", "note"]
    assert table.loc["one part reversed", "p"] == pytest.approx(around(1).effect().p)


@pytest.mark.parametrize(
    ("base", "expected"),
    [(around(2), "supported"), (around(0), "inconclusive"), (around(-2), "not supported")],
)
def test_a_claim_is_no_stronger_than_the_one_it_rests_on(base, expected):
    claims = [Claim("base", "", [base]), Claim("top", "", [around(3)], rests_on="base")]
    assert verdicts(claims) == {"base": expected, "top": expected}


def test_a_claim_is_not_denied_while_one_that_implies_it_holds():
    claims = [Claim("a", "", [around(0, 0.01)], implied_by=("b",)), Claim("b", "", [around(3)])]
    assert verdicts(claims)["a"] == "inconclusive"


def test_each_family_is_corrected_by_itself():
    own = [Claim("own", "", [around(0.55)])]
    others = [Claim(f"other {n}", "", [around(0)]) for n in range(9)]
    assert judge({"a": own, "b": others})[0].verdict == "supported"
    assert judge({"a": own + others})[0].verdict == "inconclusive"


def test_few_participants_get_a_verdict_about_themselves_unless_they_disagree():
    agree, differ = (measure(values, errors=[0.1, 0.1]) for values in ([1, 0.8], [2, -0.6]))
    table = table_of([Claim("agree", "", [agree]), Claim("differ", "", [differ])], [0, 1])
    assert table["verdict"].tolist() == ["supported", "inconclusive"]
    assert table.loc["agree", ["scope", "participants_showing"]].tolist() == [
        "these participants",
        2,
    ]
    assert table.loc["agree", "statistic"] == pytest.approx(0.9)


@pytest.mark.parametrize("count", [5, 10, 30])
@pytest.mark.parametrize(("spread", "error"), [(1, 0), (1, 1), (0, 1)])
def test_the_group_interval_covers(count, spread, error):
    random = np.random.default_rng(count)
    errors = error * random.lognormal(0, 0.5, count)
    draws = random.normal(0, np.hypot(spread, errors), (400, count))
    assert np.mean([measure(values, errors=errors).effect().p < 0.05 for values in draws]) < 0.085


@given(st.floats(-1e9, 1e9), st.integers(0, 100))
def test_one_wild_participant_moves_the_group_by_little(wild, seed):
    values = np.random.default_rng(seed).normal(1, 0.3, 12)
    found = measure(np.append(values, wild)).effect()
    assert found.holds
    assert found.statistic == pytest.approx(values.mean(), abs=0.2)


def test_the_typical_value_is_hubers():
    # Huber's proposal 2, solved here by the textbook iteration on winsorised values.
    values = np.array([2.2, 2.4, 2.9, 3.0, 3.4, 3.7, 3.7, 5.3, 29.0])
    centre, scale = np.median(values), 1.0
    for _ in range(500):
        limited = values.clip(centre - 1.5 * scale, centre + 1.5 * scale)
        centre, scale = limited.mean(), limited.std(ddof=1) / 0.7785**0.5
    assert typical(values, 0 * values).value == pytest.approx(centre)


def test_an_effect_that_one_participant_carries_rests_on_them():
    def claim(values):
        return Claim("", "", [measure(pd.Series(values), errors=[0.1] * len(values))])

    assert is_fragile(claim([9.0, 1.0]), [1])
    assert not is_fragile(claim([9.0, 1.0]), [0])
    assert not is_fragile(claim([1.0, 1.1, 0.9, 1.2, 0.8, 1.0]), [1, 2, 3, 4, 5])
    assert not is_fragile(claim([9.0, 1.0]), None)
