"""The three central claims, on real learners and on subjects made to fool them."""

import numpy as np
import pandas as pd
import pytest
from checkout import ROOT
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from support import static_cohort

from evidence_learning import Study, read_trials
from evidence_learning.analysis.measures.adaptive import correction_trials, staircase_memory
from evidence_learning.analysis.measures.logistic import logistic, logistic_with_lapses
from evidence_learning.analysis.measures.observer import Observer
from evidence_learning.analysis.measures.windows import leaky_past, past_products
from evidence_learning.config import Config
from evidence_learning.data.columns import evidence_matrix, is_error
from evidence_learning.recovery.calibration import judge_cohort
from evidence_learning.simulation.kinds import KINDS
from evidence_learning.simulation.settings import CohortSettings

FEEDBACK, CHANGE, RISE = CENTRAL = ["error_driven_learning", "weights_change", "sensitivity_rises"]
NO_MODELS = Config(models=[])


def cohort(kind, participants=30, trials=600, seed=0):
    size = CohortSettings(participants=participants, trials=trials)
    return KINDS[kind].simulate(np.random.default_rng(seed), size)


def claims(table, **options):
    return Study(table, models=[], **options).verdicts().set_index("claim")


def test_the_regressions_agree_with_independent_answers():
    random = np.random.default_rng(0)
    x = random.normal(size=(20_000, 3))
    side = random.random(20_000) < 0.1 + 0.8 * expit(x @ [3, -1, 0.5])
    reference = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10).fit(x, side).coef_[0]
    np.testing.assert_allclose(logistic(x, side, 2.0)[0], reference, atol=1e-5)
    assert logistic_with_lapses(x, side, np.ones(3))[1] == pytest.approx(0.2, abs=0.02)
    for kept in (0, 0.9):
        np.testing.assert_allclose(leaky_past(x, kept), lfilter([0, 1], [1, -kept], x, axis=0))


@pytest.mark.parametrize("trials", [1, 25, 26, 700, 16_000])
def test_products_with_the_fading_past_agree_with_a_filter(trials):
    now, before = np.random.default_rng(trials).normal(size=(2, trials, 3))
    shares = (0.0, 0.5, 0.998)
    expected = [(now * lfilter([0, 1], [1, -kept], before, axis=0)).sum(1) for kept in shares]
    np.testing.assert_allclose(past_products(now, before, shares).T, expected, atol=1e-10)


@pytest.mark.parametrize(
    ("kind", "corrects", "steps"),
    [
        ("correction_trials", True, False),
        ("one_strength_staircase", False, True),
        ("difficulty_blocks", False, False),
        ("bias_learning_on_cards", False, False),
    ],
)
def test_adaptive_designs_are_recognised_and_chance_repeats_are_kept(kind, corrects, steps):
    table = cohort(kind, participants=1)
    evidence, errors = evidence_matrix(table), is_error(table).to_numpy()
    assert correction_trials(evidence, errors).any() == corrects
    assert (staircase_memory(evidence.sum(1), errors) > 0) == steps


@pytest.mark.slow
def test_false_claims_are_seldom_supported_and_true_ones_mostly():
    size = CohortSettings(participants=30, trials=600)
    found = pd.concat(judge_cohort(kind, size, n, NO_MODELS) for kind in KINDS for n in (1, 2))
    found = found[found["claim"].isin(CENTRAL)].assign(passed=lambda x: x["verdict"] == "supported")
    true, false = found[found["claim_is_true"]], found[~found["claim_is_true"]]
    assert (false.groupby("claim")["passed"].mean() <= 0.05).all()
    assert not false.groupby(["kind", "claim"])["passed"].all().any()
    assert (true.groupby("claim")["passed"].mean() >= 0.8).all()
    assert not (true.query("kind != 'instructed_switches'")["verdict"] == "not supported").any()


@pytest.mark.slow
@pytest.mark.parametrize(("participants", "trials"), [(300, 600), (1, 50_000)])
@pytest.mark.parametrize(
    "kind", ["lapses_on_curriculum", "averaging_on_growing_trials", "slow_staircase"]
)
@pytest.mark.longest
def test_a_small_bias_does_not_show_in_large_data(kind, participants, trials):
    assert "supported" not in set(
        claims(cohort(kind, participants, trials)).loc[CENTRAL, "verdict"]
    )


def test_the_fixed_observer_converges_for_sharp_subjects_who_often_guess():
    study = Study(cohort("hebbian_with_lapses", participants=3, trials=40_000), models=[])
    for _, own in study.trials.groupby("participant"):
        observer = Observer.fit(own, study.dataset)
        assert 0.02 < observer.p.min() < observer.p.max() < 0.98
        # At the peak, the evidence says nothing more about the choices.
        assert np.abs(observer.surprise @ observer.evidence).max() < 5


def test_the_rate_and_the_memory_are_recovered_in_any_unit():
    table = cohort("delta", participants=60)
    found = claims(table).loc[FEEDBACK]
    assert found["memory"] in (10, 50)
    assert found["low"] < 0.04 * 1.3
    assert found["high"] > 0.04 * 0.8
    scaled = claims(table.assign(**(table.filter(regex="^x") * 100))).loc[FEEDBACK]
    assert scaled["statistic"] == pytest.approx(found["statistic"] / 100**2)
    assert scaled["p"] == pytest.approx(found["p"], rel=1e-3)


def test_the_rise_in_sensitivity_has_the_size_that_was_put_in():
    clock = np.log1p(4 * np.linspace(0, 1, 800)) / np.log(5)
    table = static_cohort(np.outer(0.4 + 0.4 * clock, np.ones(4)), 40, 800)
    # The sum of four samples has an SD of 2.
    assert claims(table).loc[RISE, "statistic"] == pytest.approx(0.8, abs=0.15)


def test_swapping_the_sides_changes_no_result():
    table = cohort("delta", participants=6, trials=300)
    mirrored = table.assign(**-table.filter(regex="^x"), **(1 - table[["choice", "target"]]))
    pd.testing.assert_frame_equal(claims(mirrored), claims(table), rtol=1e-3)


def test_a_participants_central_verdicts_do_not_depend_on_the_others():
    table = cohort("delta", participants=3)
    table = table.assign(**np.sign(table.filter(regex="^x")))

    def first(rows):
        own = Study(rows, models=[]).participant_verdicts()
        own = own[(own["participant"] == "simulated-001") & own["claim"].isin(CENTRAL)]
        return own[["verdict", "value", "p"]].reset_index(drop=True)

    pd.testing.assert_frame_equal(first(table), first(table[:600]))


def test_one_animal_gets_a_verdict_about_itself():
    found = claims(cohort("delta", participants=1, trials=20_000)).loc[FEEDBACK]
    assert [found["verdict"], found["scope"]] == ["supported", "these participants"]
    assert "this one participant" in found["note"]


def test_one_learner_does_not_speak_for_a_group():
    learner = cohort("delta_on_unequal_cues", 1, 20_000).assign(participant="learner")
    found = claims(pd.concat([cohort("unequal_cues", 15), learner])).loc[CENTRAL]
    assert "supported" not in set(found["verdict"])
    assert (found["participants_showing"][[CHANGE, RISE]] >= 1).all()


def test_a_slow_learner_is_inconclusive_and_much_data_on_no_learning_is_evidence_against():
    slow = claims(cohort("slow_delta", participants=4)).loc[FEEDBACK]
    assert slow["verdict"] == "inconclusive"
    assert "are excluded" in slow["note"]
    fixed = claims(cohort("unequal_cues", participants=8, trials=25_000))
    assert fixed.loc[CENTRAL, "verdict"].tolist() == ["not supported"] * 3


def test_feedback_is_declared_or_said_to_be_assumed():
    table = cohort("delta", participants=5, trials=200)
    bare = table.drop(columns="target")
    for trials in (bare, read_trials(bare)):
        assert "assumed" in claims(trials).loc[FEEDBACK, "note"]
    assert "assumed" not in claims(table).loc[FEEDBACK, "note"]
    assert "assumed" not in claims(bare, feedback=True).loc[FEEDBACK, "note"]
    withheld = claims(read_trials(table, feedback=False))
    assert withheld.loc[FEEDBACK, "verdict"] == "not applicable"
    assert withheld.loc["errors_rise_with_difficulty", "verdict"] == "supported"


@pytest.mark.parametrize(
    "damage",
    [
        lambda t: t.assign(choice=1.0),
        lambda t: t.assign(choice=t["target"]),
        lambda t: t.assign(target=np.nan),
        lambda t: t.assign(target=1.0),
        lambda t: t.assign(x2=t["x1"], x3=0.0),
        lambda t: t[t["trial"] <= 50],
        lambda t: t.assign(choice=t["choice"].where(t["trial"] % 3 == 0), rt=1.0),
    ],
    ids=["one side", "no error", "no feedback", "one answer", "idle samples", "short", "sparse"],
)
def test_degenerate_data_give_verdicts_and_no_false_ones(damage):
    table = damage(cohort("serial_repulsion", participants=8, trials=200))
    found = claims(table, accept=["unanswered"])
    assert "supported" not in set(found.loc[CENTRAL, "verdict"])


def test_real_learners_and_a_feedback_that_was_never_shown(real_file):
    weather = claims(real_file("speekenbrink2010/trials.csv")).loc[FEEDBACK]
    assert weather["verdict"] == "supported"
    assert "also rules out self-teaching, agrees" in weather["note"]
    phases = dict(list(pd.read_csv(real_file("crossley/trials.csv")).groupby("phase")))
    for phase in ("learn", "intervention"):
        assert claims(phases[phase]).loc[FEEDBACK, "verdict"] == "supported"
    unseen = claims(phases["intervention"], columns={"target": "category"})
    assert unseen.loc[FEEDBACK, "verdict"] in ("not supported", "inconclusive")


@pytest.mark.parametrize(
    ("preset", "file", "count", "changing"),
    [
        ("keung2019-sample", "keung2019/regs_test.mat", 2, 2),
        ("hyafil2023-monkeys", "hyafil2023/monkey.csv", 2, 1),
        ("psytrax-mice", "psytrax/DAP007_data.npy", 26, 22),
    ],
)
def test_real_subjects_get_verdicts_of_their_own(real_file, preset, file, count, changing):
    real_file(file)
    study = Study.from_config(Config.from_files([ROOT / f"config/{preset}.yaml"], {"models": []}))
    own = study.participant_verdicts().query("claim == @CHANGE")
    assert own["p"].notna().sum() == count
    assert (own["verdict"] == "supported").sum() >= changing
    feedback = study.verdicts().set_index("claim").loc[FEEDBACK]
    assert (feedback["verdict"] == "not applicable") == (study.dataset.samples == 1)
