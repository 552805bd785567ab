"""How much work goes into choosing settings, and that the savings leak no held-out choice."""

import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import prepare, static_cohort
from threadpoolctl import threadpool_info

from evidence_learning import cross_validate, simulate
from evidence_learning.data.settings import FoldSettings
from evidence_learning.fitting import plan
from evidence_learning.fitting.inner import inner_scores
from evidence_learning.fitting.selection import select
from evidence_learning.models.builtin.lr import LogisticRegression

DATASET = prepare(static_cohort([1, 1], 1, 60), "lr")[0].dataset


def uses(trials, folds=5):
    size = {"trials": trials, "folds": FoldSettings(folds=folds)}
    return plan.inner_uses(DATASET.model_copy(update=size))


@given(trials=st.integers(100, 10**5), folds=st.integers(3, 20))
def test_each_outer_fold_is_scored_on_enough_trials_that_its_inner_fits_never_saw(trials, folds):
    scored = {outer: [] for outer in range(folds)}
    for train, pairs in uses(trials, folds).items():
        for outer, inner in pairs:
            assert {n for n in range(folds) if not train >> n & 1} == {outer, inner} != {outer}
            scored[outer].append(inner)
    for own in scored.values():
        assert len(set(own)) == len(own)
        assert len(own) * trials / folds >= 3000 or len(own) == folds - 1


def test_larger_studies_make_fewer_inner_fits():
    assert [len(uses(trials)) for trials in (7_499, 7_500, 14_999, 15_000)] == [10, 5, 5, 3]


def test_a_run_that_overfits_ends_early_and_a_folds_own_choices_do_not_say_when(monkeypatch):
    monkeypatch.setattr(plan, "_TRIALS_TO_CHOOSE_ON", 1)
    table = simulate(participants=3, trials=150, samples=6, seed=3)
    in_fold = (table["trial"] - 1) // 10 % 5 == 2
    flipped = table.assign(choice=table["choice"].where(~in_fold, 1 - table["choice"]))
    settings = {"prior_strengths": [1], "max_steps": 100}
    before, after = (
        select(inner_scores(*prepare(x, "n_gbml", settings))).set_index("fold")
        for x in (table, flipped)
    )
    pd.testing.assert_frame_equal(before.loc["2"], after.loc["2"])
    assert len(before.loc["3"]) != len(after.loc["3"])  # it is scored on fold 2, in the same run
    assert before.loc["all", "inner_fits"].eq(5 * 3).all()
    for _, own in before.drop("all").groupby("fold"):
        best, last = own["stop"].iloc[own["inner_nll"].argmin()], own["stop"].max()
        assert last == 100 or 15 <= last - best < 25
    assert before.loc["all", "stop"].max() < 100


def test_a_folds_runs_of_one_prior_end_together_and_lose_no_candidate(monkeypatch):
    monkeypatch.setattr(plan, "_TRIALS_TO_CHOOSE_ON", 150)  # two inner folds
    table = simulate(participants=3, trials=150, samples=6, seed=3)
    given = prepare(table, "n_gbml", {"prior_strengths": [1], "max_steps": 100})
    together = inner_scores(*given)
    apart = pd.concat([inner_scores(*given, slice(n, n + 1)) for n in range(5)])
    last, own_last = (x.groupby(["fold", "inner_fold"])["stop"].max() for x in (together, apart))
    assert last.equals(own_last.groupby("fold").transform("min"))
    assert last.sum() < own_last.sum()
    pd.testing.assert_frame_equal(select(together), select(apart), rtol=1e-3)


@pytest.mark.filterwarnings("ignore:Fits of")
def test_a_fit_uses_one_thread_and_gives_the_callers_back(monkeypatch):
    seen, logits = set(), LogisticRegression.logits

    def watched(*given):
        seen.add(torch.get_num_threads())
        if len(seen) == 1:
            seen.update(-pool["num_threads"] for pool in threadpool_info())
        return logits(*given)

    monkeypatch.setattr(LogisticRegression, "logits", watched)
    torch.set_num_threads(2)
    try:
        cross_validate("lr", static_cohort([1, 1], 1, 60))
        assert (seen, torch.get_num_threads()) == ({1, -1}, 2)
    finally:
        torch.set_num_threads(1)
