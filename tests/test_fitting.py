import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear, minimize, rosen, rosen_der
from sklearn.linear_model import LogisticRegression
from support import mean_nll, prepare, static_cohort

from evidence_learning import Model, Parameter, cross_validate, fit, read_trials, simulate
from evidence_learning.analysis.measures.comparison import comparison, participant_scores
from evidence_learning.errors import FitError, InputError
from evidence_learning.fitting import progress
from evidence_learning.fitting.inner import inner_scores
from evidence_learning.fitting.optimisers import bfgs
from evidence_learning.fitting.selection import select
from evidence_learning.fitting.solution import Case, Status
from evidence_learning.fitting.solve import solve
from evidence_learning.models.builtin.d_gbml import DirectLearner

UNPENALISED = {"prior_strengths": [0]}


def minimise_each(function, gradient, starts, lower, upper):
    def objective(x, _):
        return tuple(
            torch.tensor(np.array([f(row) for row in x.numpy()])) for f in (function, gradient)
        )

    starts = torch.tensor(starts)
    curvature = torch.eye(starts.shape[1], dtype=torch.float64).repeat(len(starts), 1, 1)
    return bfgs.minimise(objective, starts, curvature, torch.tensor(lower), torch.tensor(upper))


@given(seed=st.integers(0, 10_000), size=st.integers(1, 8))
def test_bfgs_solves_bounded_least_squares_as_scipy_does(seed, size):
    random = np.random.default_rng(seed)
    a = random.normal(size=(size + 3, size)) * random.lognormal(0, 1, size)
    b, lower, upper = random.normal(0, 3, size + 3), -random.random(size), random.random(size)
    found = minimise_each(
        lambda x: np.sum((a @ x - b) ** 2) / 2,
        lambda x: a.T @ (a @ x - b),
        random.normal(size=(3, size)),
        lower,
        upper,
    )
    assert (found.status == Status.CONVERGED).all()
    np.testing.assert_allclose(
        found.value, lsq_linear(a, b, (lower, upper), "bvls").cost, atol=1e-6
    )


def test_bfgs_follows_a_curved_valley_to_its_bound():
    lower, upper = np.array([-2.0, -2.0]), np.array([0.7, 2.0])
    found = minimise_each(rosen, rosen_der, [[-1.2, 1.0], [0.0, -2.0]], lower, upper)
    np.testing.assert_allclose(found.position, [[0.7, 0.49]] * 2, atol=1e-4)


def test_a_wrong_gradient_is_not_called_converged():
    wide = np.array([9.0])
    found = minimise_each(lambda x: x @ x, lambda x: -2 * x, [[1.0]], -wide, wide)
    assert found.status.tolist() == [Status.STALLED]


def test_unpenalised_regression_equals_scikit_learn_in_the_users_units():
    table = static_cohort([0.2, 0.5, 0.9, 0.4], participants=1, trials=400)
    columns = ["x1", "x2", "x3", "x4"]
    table[columns] *= 7
    expected = LogisticRegression(C=np.inf, tol=1e-10).fit(table[columns], table["choice"])
    found = fit("lr", table, settings=UNPENALISED).parameters["value"][:5]
    np.testing.assert_allclose(found, [*expected.coef_[0], *expected.intercept_], atol=1e-4)


def test_inner_scores_equal_a_plain_nested_loop():
    table = static_cohort([0.2, 0.5, 0.9, 0.4], participants=1, trials=200, clicks=True)
    scores = inner_scores(*prepare(table, "lr", {"prior_strengths": [3, 30]}))
    x, y = table.filter(regex="^x").to_numpy(), 2 * table["choice"].to_numpy() - 1
    fold = np.arange(200) // 10 % 5

    def nll(theta, rows):
        return np.logaddexp(0, -y * (x @ theta[:4] + theta[4]))[rows].sum()

    def objective(theta, rows, k):
        w = theta[:4]
        penalty = k * (60 * np.sum(np.diff(w, 2) ** 2) + np.sum((w - w.mean()) ** 2))
        return nll(theta, rows) + (penalty + (w.mean() / 5) ** 2 + (theta[4] / 2) ** 2) / 2

    assert len(scores) == 5 * 4 * 2
    for row in scores.itertuples():
        train = (fold != row.fold) & (fold != row.inner_fold)
        theta = minimize(objective, np.zeros(5), (train, row.strength)).x
        assert row.nll == pytest.approx(nll(theta, fold == row.inner_fold), abs=0.05)


@pytest.mark.parametrize("samples", [1, 2, 20])
def test_strength_zero_is_no_prior_at_all(samples):
    model, _ = prepare(static_cohort(np.ones(samples), 1, 60), "lr")
    assert not model.kernel_precision(0).any()


@pytest.mark.parametrize(
    ("weights", "low", "high"), [([0.5] * 8, 100, np.inf), ([1.5, -1] * 4, 0, 1)]
)
def test_inner_folds_choose_a_strong_prior_only_for_a_flat_kernel(weights, low, high):
    selection = select(inner_scores(*prepare(static_cohort(weights, 8, 300), "lr")))
    chosen = selection[selection["chosen"]]
    assert sorted(chosen["fold"]) == ["0", "1", "2", "3", "4", "all"]
    assert chosen["strength"].between(low, high).all()


def test_a_perfect_participant_gets_finite_converged_weights():
    table = static_cohort([1, 1, 1], 1, 200)
    result = fit("lr", table.assign(choice=table["target"]))
    assert result.fits["converged"].all()
    assert np.isfinite(result.parameters["value"]).all()


def test_d_gbml_recovers_the_learner_that_made_the_data():
    table = static_cohort(np.zeros(5), 1, 6000, seed=2)
    random, weights, history = np.random.default_rng(0), np.zeros(5), []
    for row, (x, y) in enumerate(
        zip(table.filter(regex="^x").to_numpy(), table["target"], strict=True)
    ):
        p = 1 / (1 + np.exp(-weights @ x))
        table.loc[row, "choice"] = float(random.random() < p)
        history.append(weights)
        weights = 0.98 * weights - 0.15 * (p - y) * x
    result = fit("d_gbml", table, settings={"prior_strengths": [30]})
    value = result.parameters.set_index("parameter")["value"]
    assert value["learning_rate"] == pytest.approx(0.15, rel=0.3)
    assert value["decay"] == pytest.approx(0.02, rel=0.3)
    assert (
        np.corrcoef(result.weights.filter(regex="^w").to_numpy().ravel(), np.ravel(history))[0, 1]
        > 0.95
    )


def test_a_failed_fit_is_named_and_leaves_every_models_mean(monkeypatch):
    table = simulate(participants=3, trials=100, samples=4)
    sound = DirectLearner.logits
    monkeypatch.setattr(
        DirectLearner,
        "logits",
        lambda self, values, batch: (
            sound(self, values, batch) * torch.where(batch.rows == 1, torch.nan, 1.0)[:, None]
        ),
    )
    with pytest.warns(UserWarning, match=r"simulated-002\s+0 failed"):
        broken = cross_validate("d_gbml", table)
    assert broken["p"].notna().all()

    predictions = pd.concat([cross_validate("lr", table), broken])
    fits = pd.DataFrame(
        [(p, m, "0") for m in ("lr", "d_gbml") for p in table["participant"].unique()],
        columns=["participant", "model", "fold"],
    ).assign(converged=[True] * 4 + [False, True], joint=False)
    fits["status"] = np.where(fits["converged"], "converged", "failed")
    result = comparison(participant_scores([predictions], fits), fits).set_index("model")
    others = predictions.query("model == 'lr' and participant != 'simulated-002'")
    assert result.loc["lr", "nll"] == pytest.approx(mean_nll(others))
    assert result["participants"].tolist() == [2, 2]
    assert result["fits_not_converged"].tolist() == [0, 1]
    assert "d_gbml failed: simulated-002" in result.loc["lr", "note"]

    monkeypatch.setattr(DirectLearner, "logits", lambda *given: sound(*given) * torch.nan)
    with pytest.raises(FitError, match="Every fit"):
        cross_validate("d_gbml", table)


def test_a_search_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(bfgs, "MAX_STEPS", 1)
    with pytest.warns(UserWarning, match="step limit"):
        result = fit("lr", static_cohort([1, 0, 1], 1, 100))
    assert not result.fits["converged"].any()


def test_long_fits_report_progress(monkeypatch, caplog):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level("INFO", "evidence_learning"):
        fit("lr", static_cohort([1, 0, 1], 2, 100), settings=UNPENALISED)
    assert "lr: 2 of 2 searches done" in caplog.text


def test_a_mistyped_model_or_setting_gets_a_suggestion():
    table = static_cohort([1], 1, 60)
    with pytest.raises(InputError, match="Did you mean 'd_gbml'"):
        fit("dgbml", table)
    with pytest.raises(InputError, match="Did you mean 'side_bias'"):
        fit("lr", table, settings={"sidebias": False})


def test_scores_on_real_data_are_as_good_as_an_independent_prototypes(keung, real_file):
    first = {"cleaning": {"max_trials": 600}}
    assert mean_nll(cross_validate("d_gbml", keung, **first)) == pytest.approx(0.548, abs=0.007)
    assert mean_nll(cross_validate("lr", keung, **first)) == pytest.approx(0.576, abs=0.006)
    spitzer = read_trials(real_file("spitzer2017/trials.csv"))
    for strength, expected in ((0, 0.613), (30, 0.605)):
        predictions = cross_validate(
            "lr",
            spitzer,
            settings={"prior_strengths": [strength]},
            pooling=False,
            design={"evidence": "samples"},
        )
        assert mean_nll(predictions) == pytest.approx(expected, abs=0.001)


class Hierarchy(Model):
    """A user's pooled model: the group's weights, and each participant's own in two parts."""

    pooled = True

    def parameters(self, strength):
        by_part = torch.tensor([1.0, 4.0])[:, None, None] * (strength * torch.eye(3) + 1)
        return {
            "group": Parameter(0.0, 0.1, (3,), prior_precision=1.0, shared=True),
            "own": Parameter(0.0, 0.1, (2, 3), prior_precision=by_part),
        }

    def logits(self, values, batch):
        return (batch.evidence * (values["group"] + values["own"].sum(1))[:, None]).sum(2)


def test_a_pooled_search_with_a_prior_matrix_for_each_row_finds_the_peak():
    regression, sequences = prepare(static_cohort(np.ones(3), 2, 60), "lr")
    model = Hierarchy("hierarchy", regression.settings, regression.dataset, 0)
    (solution,) = solve(model, sequences, [Case(0b11111, 3.0)])
    evidence, response = sequences.evidence.numpy(), sequences.response.numpy()

    def loss(x):
        group, own = x[:3], x[3:].reshape(2, 2, 3)
        logits = np.einsum("pts,ps->pt", evidence, group + own.sum(1))
        penalty = group @ group + ((3 * (own**2).sum(2) + own.sum(2) ** 2) @ [1, 4]).sum()
        return np.logaddexp(0, -response * logits).sum() + penalty / 2

    found = torch.cat([x.flatten() for x in solution.values.values()])
    np.testing.assert_allclose(found, minimize(loss, np.zeros(15)).x, atol=2e-3)


SCALING_MODEL = """
from evidence_learning import Model
from evidence_learning import Parameter

class Scaling(Model):
    def parameters(self, strength):
        return {"weight": Parameter(0.3, scale=0.1)}

    def logits(self, values, batch):
        evidence = batch.evidence
        evidence *= 2
        return values["weight"][:, None] * evidence.sum(2)
"""


def test_a_model_that_would_overwrite_the_data_is_stopped(tmp_path):
    (tmp_path / "scaling.py").write_text(SCALING_MODEL)
    with pytest.raises(InputError, match=r"changed batch\.evidence in place"):
        cross_validate(tmp_path / "scaling.py", static_cohort(np.ones(3), 1, 60))
