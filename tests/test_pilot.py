"""Outer folds that start from a pilot, against those that fit everyone separately first."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from support import prepare, static_cohort

from evidence_learning import cross_validate
from evidence_learning.compute.sequences import EVERY_FOLD
from evidence_learning.fitting.optimisers.separate import fit_separately
from evidence_learning.fitting.pooling import pilot
from evidence_learning.fitting.pooling.estimation import Pooling
from evidence_learning.fitting.solution import Aim, Case

OPTIONS = {"settings": {"prior_strengths": [1], "starts": 4}, "design": {"evidence": "samples"}}


@pytest.fixture(scope="module")
def cohort():
    """A pilot of 5 takes participants 0, 4, 7, 10 and 14. Participant 1 is unlike all of them."""
    table = static_cohort([0.3, 0.8, 0.5], 15, 200)
    odd = static_cohort([2.5, 0.2, 0.0], 1, 200, seed=1).assign(participant="p1")
    return pd.concat([table[:200], odd, table[400:]], ignore_index=True)


def scores(predictions):
    chance = predictions["p"].where(predictions["choice"] == 1, 1 - predictions["p"])
    return -np.log(chance).groupby(predictions["participant"]).mean()


def test_a_pilot_predicts_as_well_even_for_someone_unlike_it(cohort, monkeypatch):
    whole = scores(cross_validate("dn", cohort, **OPTIONS))
    monkeypatch.setattr(pilot, "PILOT", 5)
    short = scores(cross_validate("dn", cohort, **OPTIONS))
    assert not short.equals(whole)
    assert short.mean() < whole.mean() + 0.001
    assert short["p1"] < whole["p1"] + 0.01


def test_no_held_out_choice_reaches_the_pilot(cohort, monkeypatch):
    monkeypatch.setattr(pilot, "PILOT", 5)
    before = cross_validate("dn", cohort, **OPTIONS).query("fold == 2")
    held_out = cohort.set_index(["participant", "trial"]).index.isin(
        before.set_index(["participant", "trial"]).index
    )
    flipped = cohort.assign(choice=cohort["choice"].mask(held_out, 1 - cohort["choice"]))
    after = cross_validate("dn", flipped, **OPTIONS).query("fold == 2")
    assert (after["choice"] != before["choice"]).all()
    np.testing.assert_array_equal(after["p"], before["p"])


def test_some_participants_keep_their_own_trials_and_labels():
    table = static_cohort([1, 1], 4, 120)
    table = table[(table["participant"] != "p1") | (table["trial"] <= 100)]
    everyone = prepare(table, "lr")[1]
    everyone.labels["row"] = range(len(table))
    some = everyone.only(torch.tensor([1, 3]))
    assert some.participants == ["p1", "p3"]
    assert some.evidence.equal(everyone.evidence[[1, 3]])
    assert list(some.labels["row"]) == [*range(120, 220), *range(340, 460)]


def test_someone_whose_likelihood_fails_does_not_hold_the_group_at_its_first_guess(cohort):
    model, data = prepare(cohort, "lr", {"prior_strengths": [1]})
    case = Case(EVERY_FOLD, 1.0, aim=Aim.START)
    alone = fit_separately(model, data, [case])[0]
    right = Pooling(model, data, alone).population
    data = replace(data, evidence=data.evidence.index_fill(0, torch.tensor([3]), torch.nan))
    found = Pooling(model, data, alone, replace(right, mean=right.mean + 1)).population
    np.testing.assert_allclose(found.mean, right.mean, atol=0.1)
