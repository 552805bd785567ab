"""The race between learning rules, its answer, and the power that it implies."""

import numpy as np
import pandas as pd
import pytest
from known_rules import learners
from support import everyone, prepare, same_for_all

from evidence_learning import InputError, Study
from evidence_learning.analysis.claims.effects import Effect
from evidence_learning.analysis.rules.answer import rules_answer
from evidence_learning.analysis.rules.verdict import Entry, rule_verdict
from evidence_learning.compute.rule_filter import EVIDENCE
from evidence_learning.fitting.model_checks import check_model
from evidence_learning.fitting.rules.cohort import Cohort
from evidence_learning.fitting.rules.race import Race
from evidence_learning.fitting.rules.search import best
from evidence_learning.fitting.rules.simulate import simulate
from evidence_learning.models.rules import BUILT_IN
from evidence_learning.storage import read_csv, write_csv

THREE = ["delta", "error_only", "hebbian"]
DELTA = Entry("delta", True, Effect("gain", 0.01, 0.005, 0.015, 20, 1e-4, agrees=True), 0.1)


def study_of(table, rules=THREE, **options):
    return Study(table, models=[], rules=rules, **options)


def race_of(table, *names):
    study = study_of(table)
    return Race(Cohort.of(study.trials, study.dataset), [BUILT_IN[name] for name in names])


@pytest.mark.parametrize(
    ("rule", "rate", "memory"), [("delta", 0.5, 2), ("error_only", 0.1, 40), ("hebbian", 0.2, 20)]
)
def test_the_true_rule_wins_with_its_rate_and_memory(rule, rate, memory, tmp_path):
    study = study_of(learners(rule, people=14, trials=500, rate=rate, memory=memory))
    write_csv(study.rules(), tmp_path / "rules.csv", simulated=True)
    table = read_csv(tmp_path / "rules.csv")
    found = table.set_index("rule").loc[rule]
    assert list(table.query("best")["rule"]) == [rule]
    supported = table.query("verdict == 'supported'")
    assert set(supported["uses_feedback"]) == {rule != "hebbian"}
    assert found["rate_low"] < rate < found["rate_high"] < 2 * found["rate_low"]
    assert found["memory_low"] < memory < found["memory_high"]
    assert found["learning_share"] > 0.8
    assert rules_answer(table, study.feedback_verdict)[0].startswith(f"By {rule},")


def test_noise_is_not_counted_as_learning():
    table = learners("delta", people=16, trials=500, rate=0.15, memory=20, noise=0.06)
    # A step of learning has a variance of about 0.15^2 x 0.16, which is that of the noise.
    found = study_of(table, ["delta"]).rules().iloc[1]
    assert 0.2 < found["learning_share_low"] < 0.5 < found["learning_share_high"] < 0.8


def test_people_who_improve_without_feedback_follow_no_rule():
    study = study_of(learners("blind", people=16, trials=400))
    table = study.rules()
    assert (table["gain"] < 0.0005).all()
    assert table.set_index("rule").at["none", "best"]
    assert rules_answer(table, study.feedback_verdict)[0] == "No rule is supported."


def test_rules_that_the_design_cannot_separate_get_no_winner():
    study = study_of(
        learners("delta", people=10, trials=400, rate=0.3, memory=3), ["delta", "bayesian"]
    )
    first = rules_answer(study.rules(), study.feedback_verdict)[0]
    assert first.startswith("No single rule can be named")


@pytest.mark.parametrize("central", ["not supported", "inconclusive", "not applicable"])
def test_a_feedback_rule_needs_the_central_verdict_and_says_so(central):
    verdict, reason = rule_verdict(DELTA, None, central)
    assert verdict != "supported"
    assert "error_driven_learning" in reason
    assert rule_verdict(DELTA, None, "supported")[0] == "supported"
    assert rule_verdict(DELTA._replace(lowest_rate=0.0), None, "supported")[0] == "inconclusive"


@pytest.mark.parametrize(
    ("own", "top", "expected"),
    [
        ({}, {}, "supported"),
        ({}, {"uses_feedback": False}, "not supported"),
        ({"uses_feedback": False}, {}, "not supported"),
        ({}, {"lowest_rate": 0.0}, "not supported"),
        ({"lowest_rate": 0.0}, {}, "not supported"),
    ],
)
def test_a_beaten_rule_stays_supported_only_beside_a_supported_one_of_its_kind(own, top, expected):
    leader = DELTA._replace(name="leader", **top)
    verdict, reason = rule_verdict(DELTA._replace(**own), leader, "supported")
    assert verdict == expected
    assert reason.endswith("reliably worse than leader.")


@pytest.mark.parametrize("people", [2, 5])
def test_no_score_depends_on_the_participants_later_choices(people):
    table = learners("reinforce", people=people, trials=150)
    later = (table["trial"] > 110) & ((table["participant"] == "p0") | (people < 5))
    flipped = table.assign(choice=table["choice"].mask(later, 1 - table["choice"]))
    before, after = (race_of(x, "reinforce").scores["reinforce"] for x in (table, flipped))
    assert np.isfinite(before[40:150]).all()
    np.testing.assert_array_equal(before[:110], after[:110])
    # The choice on trial 111 was flipped, and the prediction of it was not.
    assert np.exp(-before[110]) + np.exp(-after[110]) == pytest.approx(1)


def test_results_do_not_depend_on_units_sides_or_names():
    table = learners("delta", people=8, trials=300, rate=0.3, memory=10)
    other = table.assign(choice=1 - table["choice"], target=1 - table["target"])
    other["participant"] = other["participant"].map(lambda name: f"q{int(name[1]) * 3 % 8}")
    other = other.sort_values(["participant", "trial"])
    other[["x1", "x2", "x3", "x4"]] *= -10
    first, second = (study_of(x, ["delta"]).rules().iloc[1] for x in (table, other))
    assert second["gain"] == pytest.approx(first["gain"], rel=0.005)
    assert 100 * second["rate"] == pytest.approx(first["rate"], rel=0.02)


def test_without_feedback_only_blind_rules_race():
    table = study_of(learners("hebbian", people=6, trials=200), feedback=False).rules()
    assert list(table.dropna(subset="gain")["rule"]) == ["none", "hebbian"]
    assert set(table.query("uses_feedback")["note"]) == {"No trial has feedback."}


def test_a_users_rule_races_like_a_built_in_one(tmp_path):
    path = tmp_path / "perceptron.py"
    path.write_text(
        "def teaching_signal(choice, reward):\n"
        "    if reward:\n"
        "        return 0\n"
        "    return 1 - 2 * choice\n"
    )
    table = study_of(
        learners("error_only", people=6, trials=300), ["error_only", str(path)]
    ).rules()
    numbers = table.set_index("rule")[["gain", "rate", "memory"]]
    assert list(numbers.loc["perceptron"]) == pytest.approx(list(numbers.loc["error_only"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "must define a function `teaching_signal`"),
        ("def teaching_signal(outcome): return 1", "asks for 'outcome'"),
        ("def teaching_signal(choice): return 1 / choice", "fails at .*ZeroDivisionError"),
        ("def teaching_signal(choice): pass", "gives no finite number"),
        ("def teaching_signal(:", "SyntaxError"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(InputError, match=message):
        study_of(learners("delta", people=2, trials=100), [str(tmp_path / "mine.py")]).rules()


def test_a_simulated_rule_learns_from_its_own_choices():
    study = study_of(learners("hebbian", people=8, trials=400, rate=0.15, memory=20))
    race = Race(Cohort.of(study.trials, study.dataset), [BUILT_IN["hebbian"]])
    entrant, position = race.entrants["hebbian"], best(race.fit("hebbian")).position
    table = simulate(entrant, position, study.trials, (12, 1.5), 0.2, np.random.default_rng(0))
    assert set(table.groupby("participant").size()) == {600}
    again = Race(Cohort.of(table, study.dataset), [BUILT_IN["hebbian"]])
    rates = again.entrants["hebbian"].rates(best(again.fit("hebbian")).position)[0]
    assert rates[0] == pytest.approx(entrant.rates(position)[0][0], rel=0.25)
    answers = study.trials.drop_duplicates("x1").set_index("x1")["target"]
    assert (table["target"] != table["x1"].map(answers)).mean() == pytest.approx(0.1, abs=0.02)


def test_power_grows_with_the_study_and_is_low_without_learning():
    sizes = {"participants": [5, 12], "trials": [100], "random_feedback": []}
    table = learners("delta", people=8, trials=300, rate=0.4, memory=10)
    study = study_of(table, ["delta"], power=sizes | {"cohorts": 4, "confusion_cohorts": 1})
    power, confusion = study.power()
    found = power.set_index(["rule", "participants", "trials"])["power"]
    assert found["delta", 12, 300] > 0.7 > found["delta", 5, 100]
    assert found["none"].mean() < 0.15
    among = confusion.set_index(["rule", "fitted"])["among_best"]
    assert among["delta", "delta"] == among["none", "none"] == 1
    assert pd.concat([power, confusion])["simulated"].all()


_REINFORCE = """
import torch
from evidence_learning import Model, Parameter

class Reinforce(Model):
    def parameters(self, strength):
        return {{"rate": Parameter(0.05, 0.05, lower=0.0, upper=1.0)}}

    def logits(self, values, batch):
        rewarded = batch.experienced == 2 * batch.target - 1
        steps = (rewarded * batch.experienced)[..., None] * batch.evidence
        return values["rate"][:, None] * (({weights}) * batch.evidence).sum(2)
"""


def test_a_users_model_learns_from_held_out_choices_and_cannot_see_its_own(tmp_path):
    table = learners("reinforce", people=2, trials=100)
    (tmp_path / "fair.py").write_text(_REINFORCE.format(weights="steps.cumsum(1) - steps"))
    model, sequences = prepare(table, str(tmp_path / "fair.py"))
    whole, values = everyone(sequences), same_for_all(sequences, rate=0.1)
    training = whole.seeing(1)
    assert (training.response == 0).float().mean() > 0.1
    assert model.logits(values, training).equal(model.logits(values, whole))
    check_model(model, sequences)

    (tmp_path / "leaky.py").write_text(_REINFORCE.format(weights="steps.cumsum(1)"))
    with pytest.raises(InputError, match="sees choices that it should predict"):
        check_model(*prepare(table, str(tmp_path / "leaky.py")))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("awkward", ["one_long_participant", "no_errors"])
def test_awkward_cohorts_get_finite_results(awkward):
    table = learners("delta", people=6, trials=200, rate=0.3, memory=10)
    if awkward == "no_errors":
        table["choice"] = table["target"]
    else:
        long = learners("delta", people=1, trials=3000).assign(participant="long")
        table = pd.concat([table[table["trial"] < 70], long])
    found = study_of(table, ["error_only", "reinforce"]).rules()[1:]
    assert np.isfinite(found[["gain", "low", "high", "rate", "learning_share"]]).all(axis=None)


def test_the_search_leaves_its_start_with_many_cues():
    table = learners("none", people=5, trials=200, cues=100)
    race = race_of(table)
    entrant, fit = race.entrants["none"], race.fit("none")[0]
    assert fit.converged
    # The true weights along the task's are about 0.6 long, and a search starts them at 0.
    assert abs(entrant.learner(fit.position).course[:, EVIDENCE]).mean() > 0.3
