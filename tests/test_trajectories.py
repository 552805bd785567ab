"""Each participant's weights over trials: their values, their bands and their pages."""

import numpy as np
import pandas as pd
import pytest
from known_weights import COHORTS, CUES, covered, walkers
from pypdf import PdfReader
from scipy.special import expit, ndtr
from sklearn.linear_model import LogisticRegression
from support import static_cohort

from evidence_learning import Study
from evidence_learning.analysis.measures.trajectories import trajectories
from evidence_learning.models.walk_prior import WalkPrior
from evidence_learning.plots.trajectories import draw_trajectories, participant_page
from evidence_learning.storage import write_parquet
from evidence_learning.theory.logistic_slope import logistic_slope


def followed(table, **options):
    return Study(table, models=[], **options).trajectories()


def wide(found, column="weight"):
    return found.pivot(index=["participant", "trial"], columns="term", values=column)


@pytest.mark.parametrize("kind", COHORTS)
def test_bands_cover_the_true_weights(kind):
    simulate, options = COHORTS[kind]
    table, weights = simulate(100, 16, 500)
    inside, widths = covered(table, weights, **options)
    assert inside.mean() >= 0.9
    # Narrower than those of a regression on 50 trials, so they do not cover by being vague.
    evidence = table.filter(regex=r"^x\d").to_numpy().reshape(weights.shape)
    p = expit((weights * evidence).sum(2, keepdims=True))
    information = 50 * (p * (1 - p) * evidence**2).mean(1)
    assert np.median(widths) < np.median(2 * 1.96 / information**0.5)


def test_bands_cover_when_each_participant_is_analysed_alone():
    assert np.mean([covered(*walkers(seed, 1, 500, 4))[0] for seed in range(100, 112)]) >= 0.9


def test_each_term_is_in_the_users_units_and_history_restarts_with_each_session():
    random, trials = np.random.default_rng(0), 6000
    size, hue = random.normal(50, 20, trials), random.normal(0, 0.01, trials)
    prior, target = random.choice([0.2, 0.8], trials), random.integers(2, size=trials)
    choice = np.zeros(trials)
    for t in range(trials):
        # On a session's first trial the last choice repels. Carried over, it would cancel.
        stay = 0.6 * (2 * choice[t - 1] - 1) * (1 if t % 2 else -1)
        history = stay - 0.4 * (2 * target[t - 1] - 1) * (t % 2)
        log_odds = 0.05 * (size[t] - 50) - 80 * hue[t] + 2 * (prior[t] - 0.5) + 0.5 + history
        choice[t] = random.random() < expit(log_odds)
    table = pd.DataFrame(
        {"size": size, "hue": hue, "prior": prior, "choice": choice, "target": target}
    ).assign(participant="a", session=np.arange(trials) // 2, trial=np.arange(trials) % 2 + 7)
    found = followed(
        table,
        columns={"evidence": ["size", "hue"]},
        design={"evidence": "cues", "regressors": ["prior"]},
    )
    second = np.arange(trials) % 2
    inputs = {
        **{"size": size - size.mean(), "hue": hue - hue.mean(), "bias": np.ones(trials)},
        "previous_choice": np.roll(2 * choice - 1, 1) * second,
        "previous_answer": np.roll(2 * target - 1, 1) * second,
        "prior": prior - prior.mean(),
    }
    regression = LogisticRegression(C=1e9, fit_intercept=False, solver="newton-cholesky")
    expected = dict(zip(inputs, regression.fit(pd.DataFrame(inputs), choice).coef_[0], strict=True))
    assert list(found["term"].unique()) == list(expected)
    assert wide(found).mean().to_dict() == pytest.approx(expected, rel=0.05)
    assert list(found) == [
        *("participant", "trial", "recorded_trial", "session"),
        *("term", "weight", "low", "high", "simulated"),
    ]
    assert found.loc[found["trial"] == 4, "recorded_trial"].unique() == [8]


def test_a_steady_participants_weights_are_those_of_a_regression():
    table = static_cohort([3, -1, 0.2], 1, 3000)
    expected = LogisticRegression(C=1e6).fit(table[["x1", "x2", "x3"]], table["choice"]).coef_[0]
    found = followed(table)
    weight, low, high = (wide(found, x)[["x1", "x2", "x3"]] for x in ("weight", "low", "high"))
    np.testing.assert_allclose(weight.mean(), expected, atol=0.1)
    assert ((low < expected) & (expected < high)).all(axis=None)


def test_the_order_sign_and_unit_of_cues_change_nothing():
    table = walkers(0, 3, 200, 3)[0].rename(columns={"x1": "a", "x2": "b", "x3": "c"})
    before = followed(table, columns={"evidence": ["a", "b", "c"]}, **CUES)
    changed = table.assign(a=-table["a"], b=100 * table["b"] + 7)
    after = followed(changed, columns={"evidence": ["c", "a", "b"]}, **CUES)
    for old, new in [("weight", "weight"), ("low", "low")]:
        restored = wide(after, new).assign(b=lambda x: 100 * x["b"])
        restored["a"] = -wide(after, "high" if new == "low" else new)["a"]
        pd.testing.assert_frame_equal(restored, wide(before, old), atol=1e-5)


def test_a_jump_between_sessions_is_put_at_the_break():
    table = static_cohort(np.repeat([[0.3], [2.0]], 400, axis=0), 8, 800)
    weight = (
        wide(followed(table.assign(session=table["trial"] > 400)))["x1"].groupby("trial").mean()
    )
    assert weight[[400, 401]].to_numpy() == pytest.approx([0.3, 2.0], abs=0.3)


def test_one_restless_participant_is_followed_among_steady_ones():
    swing = np.repeat([[2.0], [-2.0], [2.0]], 200, axis=0)
    restless = static_cohort(swing, 1, 600, seed=1).assign(participant="restless")
    weight = wide(followed(pd.concat([static_cohort([2.0], 20, 600), restless])))["x1"]
    assert weight["restless"][300] < -1.2
    assert weight.drop("restless").min() > 1


def test_unscored_choices_have_no_say_and_unknown_terms_are_left_out():
    table = static_cohort([1, 0.5], 2, 200).drop(columns="target")
    table.loc[table["trial"] > 150, "choice"] = np.nan
    found = followed(table, feedback=False)
    assert set(found["term"]) == {"x1", "x2", "bias", "previous_choice"}
    weight, width = wide(found).loc["p0"], (wide(found, "high") - wide(found, "low")).loc["p0"]
    np.testing.assert_allclose(weight.loc[200], weight.loc[150])
    assert (width.loc[200] > width.loc[150]).all()


@pytest.mark.parametrize(("rough", "shapes"), [(0, 21), (0.15, 100)])
def test_many_samples_walk_in_smooth_shapes_unless_the_choices_follow_finer_ones(rough, shapes):
    weights = np.linspace(0.3, 0.05, 100) + rough * (-1) ** np.arange(100)
    study = Study(static_cohort(weights, 4, 400), models=[])
    people = [
        (study.dataset.scaled_evidence(own), 2 * own["choice"].to_numpy() - 1)
        for _, own in study.trials.groupby("participant")
    ]
    prior = WalkPrior.choose(study.dataset, 1, people)
    assert prior.shapes.shape == (100, shapes)
    if not rough:
        found = wide(study.trajectories())[study.dataset.evidence_names]
        np.testing.assert_allclose(found.mean(), weights, atol=0.06)


def test_a_page_has_no_part_for_which_the_pdf_would_keep_a_picture_in_memory():
    study = Study(walkers(0, 1, 100, 8)[0], models=[])
    page = participant_page(study.trajectories(), study.trials, study.dataset)
    assert any(axes.images for axes in page.axes)
    assert not page.findobj(lambda artist: artist.get_rasterized())


def test_each_participant_has_a_page_on_which_labels_stay_text(tmp_path):
    names = ["../$x_{$", "<b>007"]
    table = walkers(0, 2, 100, 2)[0].rename(columns={"x1": "$bad_{$", "x2": "bias"})
    table["participant"] = np.repeat(names, 100)
    study = Study(table, models=[], columns={"evidence": ["$bad_{$", "bias"]}, **CUES)
    paths = [str(tmp_path / name) for name in ("table.parquet", "pages.pdf", "first.png")]
    write_parquet(trajectories(study.trials, study.dataset), paths[0], simulated=True)
    pd.testing.assert_frame_equal(pd.read_parquet(paths[0]), study.trajectories())
    draw_trajectories(paths[0], study.trials, study.dataset, *paths[1:])
    pages = [page.extract_text() for page in PdfReader(paths[1]).pages]
    for name, text in zip(study.dataset.participants, pages, strict=True):
        for part in (name, "$bad_{$", "bias (built in)", "SIMULATED", "breaks between sessions"):
            assert part in text
    assert len(list(tmp_path.iterdir())) == 3


def test_a_probit_curve_with_lapses_gets_the_slope_of_a_regression_on_it():
    strength = np.linspace(-2, 2, 9)
    right = 0.05 + 0.9 * ndtr(1.5 * strength)
    fitted = LogisticRegression(C=1e9, tol=1e-9).fit(
        np.tile(strength, 2)[:, None], np.repeat([1, 0], 9), np.r_[right, 1 - right]
    )
    found = logistic_slope(1.5 * strength[None], strength[None], 0.1)
    assert found == pytest.approx(fitted.coef_[0], abs=1e-4)
