"""`init` reads a lab's file rightly, or leaves open a choice that has the right answer."""

import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import lab_files
import numpy as np
import pandas as pd
import pytest
from lab_files import experiment, is_correct, keys, with_misses
from scipy.io import savemat

from evidence_learning import read_trials
from evidence_learning.command.main import main
from evidence_learning.config import Config
from evidence_learning.config_files import read_config
from evidence_learning.settings import OPEN, is_open

TRUTH = experiment()
SAMPLES = experiment(samples=4)
ONE = experiment(people=1)
PLAIN = pd.DataFrame(
    {
        "subject": TRUTH["participant"],
        "coherence": TRUTH["x1"],
        "response": keys(TRUTH["choice"], "left", "right"),
        "rt": TRUTH["rt"],
    }
)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Proposal:
    """What `init` writes for a table or a path, when nobody is there to ask."""

    def __init__(self, data, *options):
        if isinstance(data, pd.DataFrame):
            data.to_csv("t.csv", index=False)
        Path("config.yaml").unlink(missing_ok=True)
        path = "t.csv" if isinstance(data, pd.DataFrame) else str(data)
        assert main(["init", path, *options]) == 0
        self.text, self.given = Path("config.yaml").read_text(), read_config("config.yaml")
        self.open = {}
        self._settled(self.given, {})

    def _settled(self, given, answers, key=""):
        if is_open(given):
            self.open[key] = given[OPEN]
            return answers.get(key, next(iter(given[OPEN]), None))
        if isinstance(given, dict):
            return {own: self._settled(value, answers, own) for own, value in given.items()}
        return given

    def config(self, **answers):
        """With these candidates chosen, and otherwise the first ones."""
        assert all(answer in self.open[key] for key, answer in answers.items()), self.open
        return Config.parse(self._settled(self.given, answers))

    def assert_reads(self, truth, *open_keys, **answers):
        assert set(self.open) == {*open_keys, *answers}, self.open
        found = self.config(**answers).data.read().trials
        assert list(found.filter(regex=r"^x\d")) == list(truth.filter(regex=r"^x\d"))
        pd.testing.assert_frame_equal(found[truth.columns], truth, check_dtype=False)
        return found


@pytest.mark.parametrize(
    "table", [TRUTH, SAMPLES, SAMPLES[::-1], SAMPLES.sample(frac=1, random_state=0)]
)
def test_a_standard_table_needs_no_question(table):
    Proposal(table).assert_reads(table.sort_index())


def test_nor_does_one_of_guessers_or_of_few_trials():
    guessers = SAMPLES.assign(choice=SAMPLES["choice"].to_numpy()[::-1])
    Proposal(guessers).assert_reads(guessers)
    Proposal(SAMPLES[:6]).assert_reads(SAMPLES[:6])


def test_psychopy_with_nested_loops_a_file_each_and_one_abandoned():
    truth = with_misses(TRUTH)
    Path("data").mkdir()
    for name, own in truth.groupby("participant"):
        lab_files.psychopy(own).to_csv(f"data/{name}_dots.csv", index=False)
    Path("data/s00_dots.csv").write_text("start.keys,participant\nspace,s00\n")
    proposal = Proposal("data/*.csv")
    proposal.assert_reads(truth)
    assert "s00_dots.csv" in proposal.text


def test_whether_a_practice_loop_counts_is_open():
    proposal = Proposal(lab_files.psychopy(ONE, practice=12))
    proposal.assert_reads(ONE, "practice.thisN", "blocks.thisN")


@pytest.mark.parametrize("program", ["jspsych", "opensesame", "eprime"])
def test_exports_with_missed_trials_need_no_question(program):
    truth = with_misses(TRUTH)
    found = Proposal(getattr(lab_files, program)(truth))
    found.assert_reads(truth.drop(columns=["rt", "target"]))
    trials, answered = found.config().data.read().trials, truth["choice"].notna()
    np.testing.assert_allclose(
        trials[["rt", "target"]][answered], truth[["rt", "target"]][answered]
    )


def test_gorilla():
    Proposal(lab_files.gorilla(TRUTH)).assert_reads(TRUTH)


def test_a_contrast_for_each_side_and_a_wheel_that_counts_the_other_way():
    truth = with_misses(TRUTH).drop(columns="rt")
    found = Proposal(lab_files.brain_lab(with_misses(TRUTH))).assert_reads(truth, "choice", "rt")
    assert "rt" not in found


def test_screens_are_found_without_a_telling_name():
    screens = [PLAIN.assign(what="a", response=None, rt=None), PLAIN.assign(what="b")]
    Proposal(pd.concat(screens).sort_index(kind="stable")).assert_reads(TRUTH, what=["b"])


@pytest.mark.parametrize(("column", "main"), [("phase", "test"), ("practice", "no")])
def test_practice_is_open(column, main):
    first = PLAIN[:9].assign(**{column: "practice" if main == "test" else "yes"})
    table = pd.concat([first, PLAIN.assign(**{column: main})])
    Proposal(table).assert_reads(TRUTH, **{column: [main]})


def test_an_answer_key_is_not_taken_for_the_response():
    table = PLAIN.rename(columns={"response": "pressed_key"})
    table["answer"] = keys(TRUTH["target"], "left", "right")
    found = Proposal(table).assert_reads(TRUTH)
    assert "feedback_assumed" not in found


def test_an_answer_key_under_the_name_of_a_response_is_open():
    table = PLAIN.assign(hand=PLAIN["response"], response=keys(TRUTH["target"], "left", "right"))
    proposal = Proposal(table)
    assert proposal.open["choice"] == ["hand", "response"]
    proposal.assert_reads(TRUTH, "choice")


def test_a_lone_response_that_is_always_correct_is_open():
    proposal = Proposal(PLAIN.assign(response=keys(TRUTH["target"], "left", "right")))
    assert proposal.open == {"choice": ["response"]}


def test_a_response_coded_as_correct_or_wrong():
    table = PLAIN.assign(response=is_correct(TRUTH))
    Proposal(table).assert_reads(TRUTH, choice=False, correct="response")


def test_a_response_coded_as_correct_beside_a_side_and_a_strength():
    table = PLAIN.assign(response=is_correct(TRUTH), coherence=TRUTH["x1"].abs())
    table["direction"] = keys(TRUTH["target"], "left", "right")
    Proposal(table).assert_reads(TRUTH, choice=False, correct="response")


def test_codes_that_say_nothing_get_their_sides_from_the_evidence():
    Proposal(PLAIN.assign(response=keys(TRUTH["choice"], "w", "007"))).assert_reads(TRUTH)


def test_evidence_that_runs_against_the_named_sides_is_open():
    Proposal(PLAIN.assign(coherence=-TRUTH["x1"])).assert_reads(TRUTH, positive="left")


def test_responses_that_also_rate_confidence():
    sure = TRUTH["trial"] % 3 == 0
    rating = np.where(TRUTH["choice"] == 1, 3 + sure, 2 - sure)
    proposal = Proposal(PLAIN.assign(response=rating))
    proposal.assert_reads(TRUTH, choice={"left": ["2", "1"], "right": ["3", "4"]})


def test_numbered_columns_that_predict_nothing_are_not_the_evidence():
    noise = np.random.default_rng(0).normal(size=(3, len(PLAIN)))
    Proposal(PLAIN.assign(iti1=noise[0], iti2=noise[1], iti3=noise[2])).assert_reads(TRUTH)


def test_a_named_column_that_predicts_nothing_does_not_win_by_its_name():
    table = PLAIN.assign(q=TRUTH["x1"], coherence=TRUTH["x1"].to_numpy()[::-1])
    proposal = Proposal(table)
    assert proposal.open == {"evidence": ["q", "coherence"]}
    proposal.assert_reads(TRUTH, "evidence")


def test_a_level_against_a_standard():
    table = PLAIN.drop(columns="coherence").assign(pitch=440 + 100 * TRUTH["x1"], reference=440)
    Proposal(table).assert_reads(TRUTH.assign(x1=100 * TRUTH["x1"]), centre=440)


def test_samples_or_cues_is_asked_of_columns_with_names_of_their_own():
    table = SAMPLES.rename(columns={f"x{n}": f"card{n}" for n in range(1, 5)})
    proposal = Proposal(table)
    proposal.assert_reads(SAMPLES, evidence="cues")
    assert proposal.config(evidence="cues").design.evidence == "cues"


def test_standard_columns_are_asked_about_if_the_task_weighs_them_unequally():
    assert Proposal(SAMPLES).config().design.evidence is None
    truth = SAMPLES.assign(target=1.0 * (3 * SAMPLES["x1"] + SAMPLES["x2"] > 0))
    Proposal(truth).assert_reads(truth, evidence="cues")


def test_cues_of_one_sign_need_no_centre_but_do_need_their_feedback():
    random = np.random.default_rng(0)
    cards = random.integers(0, 2, (300, 3))
    target, choice = 1.0 * (random.logistic(size=(2, 300)) < (cards - 0.5) @ [4, -3, -1])
    truth = pd.DataFrame(cards, columns=["x1", "x2", "x3"]).assign(choice=choice, target=target)
    table = truth.set_axis(["card1", "card2", "card3", "response", "weather"], axis=1)
    Proposal(table).assert_reads(truth, "feedback", "target", evidence="cues")


def test_the_mean_of_the_samples_does_not_hide_them():
    table = SAMPLES.rename(columns={f"x{n}": f"frame{n}" for n in range(1, 5)})
    table["coherence"] = SAMPLES.filter(regex=r"^x\d").mean(axis=1)
    offered = Proposal(table).given["data"]["columns"]["evidence"]
    assert offered == {OPEN: ["frame*", "coherence"]}


def test_a_value_for_each_option():
    first = np.random.default_rng(0).uniform(1, 2, len(TRUTH)).round(2)
    table = PLAIN.drop(columns="coherence").assign(value_A=first, value_B=first + TRUTH["x1"])
    proposal = Proposal(table)
    columns = proposal.config().data.columns
    assert proposal.open
    assert (columns.left, columns.right) == ("value_A", "value_B")


@pytest.mark.parametrize("response", [{}, {"response": is_correct(TRUTH)}])
def test_a_strength_without_a_side_is_offered_no_centre(response):
    proposal = Proposal(PLAIN.assign(coherence=TRUTH["x1"].abs(), **response))
    assert proposal.open["evidence"] == []
    assert "coherence has no sign" in proposal.text


def test_features_under_unrelated_names_are_offered_together():
    truth = experiment(samples=2, trials=300)
    proposal = Proposal(truth.rename(columns={"x1": "width", "x2": "height"}))
    offered = proposal.given["data"]["columns"]["evidence"][OPEN]
    assert [sorted(names) for names in offered if isinstance(names, list)] == [["height", "width"]]


@pytest.mark.parametrize("as_sides", [False, True])
def test_lists_are_samples_without_asking(as_sides):
    evidence = SAMPLES.filter(regex=r"^x\d")
    truth = SAMPLES.assign(**np.sign(evidence)) if as_sides else SAMPLES
    cells = np.where(evidence > 0, "R", "L") if as_sides else evidence.to_numpy()
    proposal = Proposal(SAMPLES.drop(columns=evidence.columns).assign(seq=cells.tolist()))
    proposal.assert_reads(truth)
    assert proposal.config().design.evidence == "samples"


def test_a_row_for_each_sample():
    table = SAMPLES.melt(list(SAMPLES.columns[:5]), var_name="frame", value_name="tilt")
    table = table.assign(frame=table["frame"].str[1]).sort_values(["participant", "trial", "frame"])
    Proposal(table).assert_reads(SAMPLES)


def test_click_times_for_each_side():
    random = np.random.default_rng(0)
    counts = random.poisson(np.where(ONE["x1"].to_numpy()[:, None] > 0, [2, 6], [6, 2]))
    clicks = [[np.sort(random.uniform(0, 0.5, n)).round(4).tolist() for n in x] for x in counts.T]
    proposal = Proposal(ONE.drop(columns="x1").assign(left_t=clicks[0], right_t=clicks[1]))
    config = proposal.config()
    assert (proposal.open, config.data.bin, config.design.evidence) == ({}, 0.02, "samples")
    net = config.data.read().trials.filter(regex=r"^x\d").sum(axis=1)
    np.testing.assert_array_equal(net, counts[:, 1] - counts[:, 0])


def test_a_code_that_pads_short_trials():
    truth = SAMPLES.assign(x4=SAMPLES["x4"].mask(SAMPLES["trial"] % 3 == 0))
    Proposal(truth.fillna(-999)).assert_reads(truth, evidence=["-999"])


def test_feedback_that_is_partly_random_is_kept():
    truth = TRUTH.assign(target=TRUTH["target"].mask(TRUTH["trial"] % 5 == 0, 1 - TRUTH["target"]))
    Proposal(PLAIN.assign(correct=is_correct(truth))).assert_reads(truth)
    table = PLAIN.assign(corrAns=keys(TRUTH["target"], "left", "right"), reward=is_correct(truth))
    proposal = Proposal(table)
    assert proposal.open["correct"] == [None, "reward"]


def test_a_column_called_correct_can_hold_the_side():
    Proposal(PLAIN.assign(correct=TRUTH["target"])).assert_reads(TRUTH)


_IS_LUCKY = (TRUTH["trial"] % 5 == 0) ^ (is_correct(TRUTH) == 1)
_SWAPPED = TRUTH["choice"].where(TRUTH["participant"] == "s01", 1 - TRUTH["choice"])


@pytest.mark.parametrize(
    ("table", "key", "finding"),
    [
        (PLAIN.assign(outcome=keys(1 * _IS_LUCKY, "loss", "win")), "target", "20% of trials"),
        (PLAIN.assign(correct=is_correct(TRUTH), feedback="no"), "feedback", "no on 300 trials"),
        (PLAIN.assign(response=keys(_SWAPPED, "f", "j")), "choice", "counterbalanced"),
        (PLAIN.assign(response=keys(is_correct(TRUTH), "error", "correct")), "choice", "a score"),
        (PLAIN.assign(subject=1, group=TRUTH["participant"]), "participant", "than one group"),
        (PLAIN.assign(timestamp=2.5 * np.arange(300))[::-1], "trial", "does not always rise"),
    ],
)
def test_what_no_key_can_mend_is_open_and_points_to_prepare(table, key, finding, capsys):
    assert key in Proposal(table).open
    printed = capsys.readouterr().out
    assert finding in printed
    assert "data.prepare" in printed


def test_an_item_number_is_not_taken_for_the_order():
    items = np.random.default_rng(0).permutation(150)
    proposal = Proposal(PLAIN.assign(trial=np.tile(items, 2)))
    proposal.assert_reads(TRUTH, trial=False)


def test_a_sorted_file_is_put_back_in_order_or_doubted():
    table = PLAIN.assign(TrialNum=TRUTH["trial"]).sort_values(
        ["subject", "coherence"], kind="stable"
    )
    Proposal(table).assert_reads(TRUTH)
    Proposal(table.rename(columns={"TrialNum": "n"})).assert_reads(TRUTH, trial="n")
    assert "sorted by coherence" in Proposal(table.drop(columns="TrialNum")).text


def test_numbers_that_restart_in_days_and_blocks():
    n = TRUTH["trial"] - 1
    table = PLAIN.assign(block=n % 75 // 25, day=n // 75, trial=n % 25)
    proposal = Proposal(table)
    proposal.assert_reads(TRUTH)
    assert proposal.config().data.columns.session == ["day", "block"]


@pytest.mark.parametrize("labels", [["pre", "mid", "post"], ["300125", "060225", "130225"]])
def test_sessions_whose_labels_do_not_give_their_order(labels):
    n = TRUTH["trial"] - 1
    table = PLAIN.assign(session=np.array(labels)[n // 50], trial=n % 50)
    Proposal(table).assert_reads(TRUTH, session_order="rows")


def test_a_stimulus_id_is_not_taken_for_the_participant():
    table = PLAIN[:150].drop(columns="subject").assign(id=TRUTH["x1"].rank(method="dense"))
    Proposal(table).assert_reads(TRUTH[:150].assign(participant="t"), participant="file_name")


def test_people_under_an_unknown_name_are_not_taken_for_one():
    Proposal(PLAIN.rename(columns={"subject": "who"})).assert_reads(TRUTH, participant="who")


def test_a_blocked_condition_is_not_taken_for_the_participant():
    table = PLAIN.rename(columns={"subject": "condition_name"})
    assert set(Proposal(table).open["participant"]) == {"condition_name", "file_name"}


@pytest.mark.parametrize(
    ("names", "is_asked"),
    [
        (["sub-01_dots", "sub-02_dots"], False),
        (["anna", "ben"], False),
        (["s01_day1", "s01_day2"], True),
        (["rat7_20250301", "rat7_20250302"], True),
        (["a_pre", "a_post", "b_pre", "b_post"], True),
    ],
)
def test_files_are_participants_unless_their_names_suggest_sessions(names, is_asked):
    for place, name in enumerate(names):
        PLAIN[place :: len(names)].drop(columns="subject").to_csv(f"{name}.csv", index=False)
    assert Proposal("*.csv").open == ({"participant": ["file_name"]} if is_asked else {})


def test_an_ambiguous_decimal_mark_is_open():
    table = PLAIN.assign(coherence=[f"{10 * x:.3f}".replace(".", ",") for x in 4 * TRUTH["x1"]])
    Proposal(table.drop(columns="rt")).assert_reads(
        TRUTH.drop(columns="rt").assign(x1=40 * TRUTH["x1"]), decimal=","
    )


def test_in_a_terminal_it_asks_and_what_is_left_open_stops_the_check(capsys):
    items = np.tile(np.random.default_rng(0).permutation(150), 2)
    PLAIN.assign(trial=items, valid=1 * (TRUTH["trial"] % 4 > 0)).to_csv("t.csv", index=False)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"7\n2\n\n")  # no such answer, the second one, and none
    command = [sys.executable, "-m", "evidence_learning", "init", "t.csv"]
    subprocess.run(command, stdin=terminal, stdout=terminal, check=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    columns = read_config("config.yaml")["data"]["columns"]
    assert (columns["trial"], columns["valid"]) == (False, {OPEN: [False, "valid"]})
    assert main(["check"]) == 1
    assert 'data.columns.valid: false or "valid"' in capsys.readouterr().err


def test_files_that_share_a_default_id_are_open():
    for name, own in PLAIN.groupby("subject"):
        own.assign(subject="test").to_csv(f"{name}.csv", index=False)
    assert Proposal("s*.csv").open["participant"] == ["subject", "file_name"]


def test_the_validity_of_a_cue_can_be_switched_off():
    table = PLAIN.assign(valid=1 * (TRUTH["trial"] % 4 > 0))
    Proposal(table).assert_reads(TRUTH, valid=False)


@pytest.mark.parametrize("code", ["-1", "3", "9999"])
def test_an_rt_that_marks_a_missed_trial(code):
    truth = with_misses(TRUTH)
    table = PLAIN.assign(rt=truth["rt"].fillna(float(code)))
    Proposal(table).assert_reads(truth, rt=[code])


def test_each_time_has_its_own_unit():
    duration = 0.2 * (1 + TRUTH["trial"] % 3)
    table = PLAIN.assign(stim_duration=(1000 * duration).round())
    Proposal(table).assert_reads(TRUTH.assign(duration=duration))


def test_factors_are_offered_as_comments_that_can_be_switched_on():
    truth = experiment(people=6, trials=60)
    person = truth["participant"].str[1:].astype(int)
    drug = np.where((truth["trial"] > 30) ^ (person > 3), "on", "off")
    proposal = Proposal(truth.assign(group=person % 2, age=20 + 3 * person, drug=drug))
    proposal.assert_reads(truth)
    assert proposal.config().design.columns == []
    text = proposal.text
    for kind in ("between", "within", "covariates"):
        text = text.replace(f"# {kind}:", f"{kind}:")
    Path("config.yaml").write_text(text)
    design = Config.from_files(["config.yaml"], {}).design
    assert (design.between, design.within, design.covariates) == (["group"], ["drug"], ["age"])


def test_names_and_values_stay_text():
    table = PLAIN.rename(columns={"coherence": "coh: #1 {a}\nb"}).assign(phase="010")
    rest = table[:20].assign(phase="null: x", response=None)
    Proposal(pd.concat([rest, table])).assert_reads(TRUTH)


@pytest.mark.parametrize("name", ["t.json", "t.parquet", "t.xlsx", "t.csv.gz", "t.txt", "t.mat"])
def test_other_formats_with_names_of_their_own(name):
    table = PLAIN.drop(columns="response").assign(choseLeft=1 - TRUTH["choice"])
    writers = {
        "t.json": lambda: table.to_json(name, orient="records"),
        "t.parquet": lambda: table.to_parquet(name),
        "t.xlsx": lambda: table.to_excel(name, index=False),
        "t.csv.gz": lambda: table.to_csv(name, index=False),
        "t.txt": lambda: table.to_csv(name, sep="\t", index=False, encoding="utf-16"),
        "t.mat": lambda: savemat(
            name, {"n": 3, "s": {"t": {x: table[x].to_numpy() for x in table}}}
        ),
    }
    writers[name]()
    Proposal(name).assert_reads(TRUTH)


def test_a_bare_matrix_gets_a_config_that_points_to_prepare():
    savemat("s01.mat", {"m": ONE[["x1", "choice"]].to_numpy()})
    assert "prepare" in Proposal("s01.mat").text.split("version")[0]
    assert main(["check"]) == 1
    Path("mine.py").write_text(
        "import pandas, scipy.io\ndef prepare(path):\n"
        "    return pandas.DataFrame(scipy.io.loadmat(path)['m'], columns=['tilt', 'resp'])"
    )
    Proposal("s01.mat", "--prepare", "mine.py").assert_reads(ONE.drop(columns="rt"))


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n", b"a,b\n1,2\n", b"choice\n0\n1\n", bytes(range(256))]
)
def test_a_config_is_written_whatever_the_file_holds(content):
    Path("t.csv").write_bytes(content)
    assert "NOTE" in Proposal("t.csv").text
    assert main(["check"]) == 1


@pytest.mark.parametrize("name", ["spitzer2017", "crossley", "keung2019"])
def test_real_standard_tables_need_no_question(real_file, name):
    path = real_file(f"{name}/trials.csv")
    Proposal(path).assert_reads(read_trials(path))


def test_the_weather_tasks_own_file_is_read_by_the_first_answers(real_file):
    config = Proposal(real_file("speekenbrink2010/WPT.rda")).config()
    found, known = config.data.read().trials, pd.read_csv(real_file("speekenbrink2010/trials.csv"))
    assert config.design.evidence == "cues"
    # There, fine weather is the right side and the first two cards are negated.
    found = found.assign(
        **(1 - found[["choice", "target"]]), x1=-found["x1"], x2=-found["x2"]
    ).set_index("participant")
    columns = ["choice", "target", "x1", "x2", "x3", "x4"]
    known = known.sort_values(["participant", "session", "trial"])
    np.testing.assert_array_equal(found.loc[known["participant"].unique(), columns], known[columns])


def test_real_files_as_their_labs_saved_them(real_file):
    path = shutil.copy(real_file("hyafil2023/human.csv"), ".")
    layout = {"participant": "subject", "choice": "resp", "evidence": "stimulus_*"}
    Proposal(path).assert_reads(read_trials(path, columns=layout))
    path = real_file("keung2019/regs_test.mat")
    Proposal(path).assert_reads(read_trials(path))
