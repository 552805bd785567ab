"""The control models, stretches below chance, and the predictive checks."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from support import cleaned, everyone, prepare, same_for_all, static_cohort

from evidence_learning import fit
from evidence_learning.analysis.figure_tables.checks import predictive_checks
from evidence_learning.analysis.measures.below_chance import below_chance
from evidence_learning.analysis.measures.gains import gains
from evidence_learning.analysis.measures.history import HistoryEffects, simulated_choices
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.compute.sequences import EVERY_FOLD
from evidence_learning.fitting.simulate import simulate_choices
from evidence_learning.fitting.solution import Case, Solution
from evidence_learning.fitting.solve import solve
from evidence_learning.simulation.kinds import KINDS
from evidence_learning.simulation.settings import CohortSettings

HISTORY = {
    "weights": [0.5],
    "bias": 0.1,
    "past_choices": [-0.9, 0, 0.4, 0, 0.2],
    "past_answers": [0.3, 0.6, 0, 0, -0.5],
}


def test_history_terms_equal_shifted_columns():
    table = static_cohort([1], 1, 60, clicks=True)
    table.loc[::7, "choice"], table.loc[::5, "target"] = np.nan, 0.5
    model, sequences = prepare(table, "lr_history")
    expected = 0.5 * table["x1"] + 0.1
    for column, name in (("choice", "past_choices"), ("target", "past_answers")):
        for lag, weight in enumerate(HISTORY[name], 1):
            expected += weight * (2 * table[column] - 1).shift(lag).fillna(0)
    found = model.logits(same_for_all(sequences, **HISTORY), everyone(sequences))
    np.testing.assert_allclose(found[0].detach(), expected, atol=1e-12)


def test_a_simulation_follows_its_own_choices_and_not_the_real_ones():
    model, sequences = prepare(static_cohort([1], 1, 4000, clicks=True), "lr_history")
    values = same_for_all(
        sequences,
        **HISTORY
        | {"weights": [0], "bias": 0, "past_choices": [1.5, 0, 0, 0, 0], "past_answers": [0] * 5},
    )
    solution = Solution(Case(EVERY_FOLD, 1), values, torch.zeros(1, dtype=int), torch.zeros(1))
    runs = simulate_choices(
        model, solution, sequences, model.logits(values, everyone(sequences)).detach()
    )[:, 0]
    assert (runs[:, 1:] == runs[:, :-1]).double().mean().item() == pytest.approx(
        expit(1.5), abs=0.01
    )


@pytest.mark.parametrize("name", ["drift", "n_gbml_blind"])
def test_blind_weights_ignore_the_feedback(name):
    table = static_cohort([0.5] * 3, 2, 100)
    model, sequences = prepare(table, name, {"max_steps": 20} if "gbml" in name else None)
    *_, solution = solve(model, sequences, [Case(EVERY_FOLD, 3.0, tuple(model.stops()))])
    other = prepare(table.assign(target=1 - table["target"]), name)[1]
    weights = model.weights(solution.values, everyone(sequences))
    torch.testing.assert_close(weights, model.weights(solution.values, everyone(other)))
    assert weights.std(1).max() > 1e-3


def test_the_real_samples_reversed_start_is_found(keung):
    (stretch,) = below_chance(cleaned(keung)).itertuples()
    assert stretch.participant == "1"
    assert stretch.first_trial < 20
    assert 70 < stretch.last_trial < 130
    assert stretch.accuracy < 0.3


def test_guessing_is_seldom_called_below_chance():
    assert below_chance(static_cohort([0], 300, 600))["participant"].nunique() < 0.07 * 300


def test_a_gain_inside_a_stretch_is_not_counted_outside_it():
    rows = pd.DataFrame({"participant": "a", "trial": [1, 2], "choice": 1})
    predictions = pd.concat(
        [rows.assign(model="lr", p=0.5), rows.assign(model="lr_history", p=[1, 0.5])],
        ignore_index=True,
    )
    scores = pd.DataFrame({"lr": np.log(2), "lr_history": np.log(2) / 2}, ["a"])
    stretch = pd.DataFrame({"participant": ["a"], "first_trial": 1, "last_trial": 1})
    row = gains(scores, [predictions], stretch).iloc[0]
    assert [row["gain"], row["gain_outside_stretches"]] == pytest.approx([np.log(2) / 2, 0])


def test_predictive_checks_show_what_a_model_lacks():
    trials = cleaned(
        KINDS["history"].simulate(
            np.random.default_rng([0]), CohortSettings(participants=15, samples=6)
        )
    )
    dataset = prepare(trials, "lr")[0].dataset
    simulated = {
        name: simulated_choices(trials, fit(name, trials).simulations)
        for name in ("lr", "lr_history")
    }
    history = HistoryEffects.measure(trials, simulated, dataset)
    table = predictive_checks(trials, simulated, history, dataset, AnalysisSettings())
    value = table.pivot_table("value", ["panel", "x"], "series")
    pull = value.loc["history", 0]
    assert pull["lr"] == pytest.approx(0, abs=0.05)
    assert pull["lr_history"] == pytest.approx(pull["observed"], rel=0.3)
    np.testing.assert_allclose(
        value.loc["psychometric", "lr"], value.loc["psychometric", "observed"], atol=0.06
    )
