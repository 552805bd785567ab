"""Each way to declare a layout gives the known trial table, or names what is wrong."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import WORDS, assert_trials, in_ms, read_saved, score, truth, words

from evidence_learning import InputError, Study, read_trials
from evidence_learning.data.source import DataSettings

TRUE = truth()
DEGREES = {"side": {"left": 180, "right": 0}}
UNSIGNED = TRUE.drop(columns=["x1", "target"]).assign(
    coherence=TRUE["x1"].abs(), direction=words(TRUE["target"], 180, 0)
)
BY_SIDE = {"columns": {"evidence": "coherence", "side": "direction"}, "codes": DEGREES}
EVENTS = {"columns": {"left": "l", "right": "r"}, "bin": 0.05}


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


def test_a_direction_signs_a_strength_or_stands_alone(read):
    assert_trials(read(UNSIGNED, **BY_SIDE), TRUE)
    found = read(UNSIGNED, columns={"evidence": False, "side": "direction"}, codes=DEGREES)
    assert_trials(found, TRUE.assign(x1=np.sign(TRUE["x1"])))


def test_a_strength_of_zero_needs_no_direction_and_keeps_a_declared_correct_side(read):
    table = pd.DataFrame({"participant": 1, "choice": 1, "coherence": 0, "direction": [180, None]})
    assert read(table, **BY_SIDE)["target"].tolist() == [0.5, 0.5]
    found = read(table, columns=BY_SIDE["columns"] | {"target": "direction"}, codes=DEGREES)
    np.testing.assert_array_equal(found[["x1", "target"]], [[0, 0], [0, np.nan]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"coherence": TRUE["x1"]}, "has a sign already"),
        ({"direction": None}, "Only evidence of 0 can do without a side"),
        ({"direction": 90}, "found '90'.*left is 180, right is 0"),
    ],
)
def test_a_side_that_cannot_sign_the_strength_is_refused(read, change, message):
    with pytest.raises(InputError, match=message):
        read(UNSIGNED.assign(**change), **BY_SIDE)


def test_evidence_without_a_sign_names_the_keys_that_give_it_one():
    with pytest.raises(InputError, match=r"data.columns.side.*data.centre"):
        Study(UNSIGNED, columns={"evidence": "coherence"}, models=[])


@pytest.mark.parametrize("absent", [0, np.nan])
def test_amounts_on_each_side_give_right_minus_left(read, absent):
    x = TRUE["x1"]
    table = TRUE.drop(columns="x1").assign(l=(-x).where(x < 0, absent), r=x.where(x > 0, absent))
    assert_trials(read(table, columns={"left": "l", "right": "r"}), TRUE)


def test_numbered_amounts_on_each_side_give_a_sample_each(read):
    row = {"participant": 1, "choice": 1, "l1": 3, "l2": 1, "r1": 2, "r2": 5}
    found = read(pd.DataFrame([row]), columns={"left": "l", "right": "r"})
    assert found[["x1", "x2", "target"]].iloc[0].tolist() == [-1, 4, 1]


def test_a_centre_is_subtracted_before_the_sign_is_turned(read):
    tones = TRUE.drop(columns="target").assign(x1=1000 - 100 * TRUE["x1"])
    assert_trials(read(tones, centre=1000, positive="left"), TRUE.assign(x1=100 * TRUE["x1"]))
    table = pd.DataFrame({"participant": 1, "choice": 1, "x1": [1, 3], "x2": [5, 7]})
    assert read(table, centre="mean")[["x1", "x2"]].to_numpy().tolist() == [[-3, 1], [-1, 3]]
    assert read(table, centre=[2, 7])[["x1", "x2"]].to_numpy().tolist() == [[-1, -2], [1, 0]]


MILLISECONDS = st.lists(st.integers(0, 399), max_size=6).map(sorted)


@given(st.lists(st.tuples(MILLISECONDS, MILLISECONDS, st.integers(400, 520)), min_size=1))
def test_events_are_counted_in_the_bin_that_starts_at_or_before_them(trials):
    expected = np.full((len(trials), max(-(-end // 50) for *_, end in trials)), np.nan)
    for counts, (left, right, end) in zip(expected, trials, strict=True):
        for place, start in enumerate(range(0, end, 50)):
            inside = range(start, start + 50)
            counts[place] = sum(t in inside for t in right) - sum(t in inside for t in left)
    rows = [([t / 1000 for t in a], [t / 1000 for t in b], end / 1000) for a, b, end in trials]
    stored = pd.DataFrame(rows, columns=["l", "r", "duration"]).assign(participant=1, choice=1)
    for table in (stored, stored.map(str)):
        np.testing.assert_array_equal(read_trials(table, **EVENTS).filter(regex="^x"), expected)


def test_events_in_milliseconds_without_a_duration_run_to_the_latest_one(read):
    table = pd.DataFrame(
        {"participant": 1, "choice": 1, "l": ["[150]", "[]"], "r": ["70 80", "10"]}
    )
    found = read(table, **EVENTS, time_unit={"events": "ms"})
    assert found.filter(regex="^x").to_numpy().tolist() == [[0, 2, 0, -1], [1, 0, 0, 0]]
    with pytest.raises(InputError, match="look like milliseconds"):
        read(table, **EVENTS)
    with pytest.raises(InputError, match=r"'150'.*after the trial's duration"):
        read(table.assign(duration=100), **EVENTS, time_unit="ms")
    with pytest.raises(InputError, match=r"set data\.bin"):
        read(table, columns=EVENTS["columns"])


@pytest.mark.parametrize("has_target", [False, True])
def test_a_choice_is_derived_from_whether_it_was_right(read, has_target):
    expected = TRUE.assign(target=TRUE["target"].sample(frac=1, random_state=0).array)
    expected = expected if has_target else TRUE
    table = expected.assign(response=score(expected)).drop(columns="choice")
    table = table if has_target else table.drop(columns="target")
    assert_trials(read(table, columns={"correct": "response"}), expected)


def test_no_choice_is_derived_for_a_timeout_or_without_a_correct_side(read):
    table = pd.DataFrame({"participant": 1, "x1": 1, "hit": [0, 0], "rt": [0.5, None]})
    np.testing.assert_array_equal(read(table, columns={"correct": "hit"})["choice"], [0, np.nan])
    with pytest.raises(InputError, match="choice cannot be derived"):
        read(table.assign(x1=0), columns={"correct": "hit"})


def test_even_trials_keep_their_feedback_unless_any_response_was_rewarded(read):
    even = TRUE["trial"] % 4 == 0
    expected = TRUE.assign(x1=TRUE["x1"].mask(even, 0))
    table = expected.assign(won=score(TRUE)).drop(columns="target")
    assert_trials(read(table, columns={"correct": "won"}), expected)
    found = read(table.assign(won=table["won"].mask(even, 1)), columns={"correct": "won"})
    assert_trials(found, expected.assign(target=TRUE["target"].mask(even, 0.5)))


def test_a_score_that_disagrees_with_the_correct_side_stops_the_run(read):
    table = TRUE.assign(correct=score(TRUE))
    assert_trials(read(table.drop(columns="target")), TRUE)
    table.loc[9, "correct"] = 1 - table.loc[9, "correct"]
    with pytest.raises(
        InputError, match=r"row 11, column 'correct'.*sign of the summed.* 1 of 120"
    ):
        read(table.drop(columns="target"))
    with pytest.raises(InputError, match=r"row 11, column 'correct'.*target column"):
        read(table, columns={"correct": "correct", "target": "target"})
    assert_trials(read(table.drop(columns="target"), columns={"correct": False}), TRUE)


def test_the_answer_key_in_place_of_the_choice_is_caught_by_the_score(read):
    table = TRUE.assign(answer=TRUE["target"], acc=score(TRUE)).drop(columns=["target", "choice"])
    with pytest.raises(InputError, match=r"column 'acc'.*opposite score"):
        read(table, columns={"choice": "answer"})


def test_declared_columns_win_over_numbered_ones_and_standard_names(read):
    decoys = {"x1": 7, "x2": 8, "participant": TRUE["trial"] % 5, "choice": TRUE["target"]}
    table = TRUE.assign(who=TRUE["participant"], key=TRUE["choice"], level=TRUE["x1"], **decoys)
    found = read(table, columns={"participant": "who", "choice": "key", "evidence": "level"})
    assert_trials(found, TRUE)


@pytest.mark.parametrize(
    ("role", "values", "message"),
    [
        ("valid", TRUE["trial"] % 4 > 0, "valid cue"),
        ("trial", "go", "not the order of the trials"),
        ("rt", "fast", "Write a finite number"),
        ("target", "face", "data.codes.target"),
        ("duration", "long", "Write a finite number"),
    ],
)
def test_a_standard_name_with_another_meaning_can_be_switched_off(read, role, values, message):
    table = TRUE.assign(**{role: values})
    with pytest.raises(InputError, match=message):
        read(table)
    found = read(table, columns={role: False})
    assert_trials(found, TRUE.drop(columns="rt") if role == "rt" else TRUE)


def test_a_coded_rt_marks_a_trial_without_a_response(read):
    missed = TRUE["trial"] % 10 == 3
    table = TRUE.assign(rt=TRUE["rt"].mask(missed, np.where(TRUE["choice"], 999, -999)))
    with pytest.raises(InputError, match=r"found '-999.*data.missing"):
        read(table)
    with pytest.raises(InputError, match=r"found '999'.*\{rt: \[999\]\}"):
        read(table, missing={"rt": -999})
    expected = TRUE.assign(rt=TRUE["rt"].mask(missed), choice=TRUE["choice"].mask(missed))
    assert_trials(read(table, missing={"rt": [999, -999]}), expected)


def test_padding_after_the_last_sample_can_be_declared_missing(read):
    expected = truth(samples=3)
    expected.loc[::3, "x3"] = np.nan
    assert_trials(read(expected.fillna(-99), missing={"evidence": -99}), expected)


def test_rt_and_duration_each_have_their_unit(read):
    expected = TRUE.assign(duration=0.2 + TRUE["trial"] % 3 / 4)
    table = expected.assign(rt=in_ms(TRUE["rt"]))
    assert_trials(read(table, time_unit={"rt": "ms", "duration": "s"}), expected)
    with pytest.raises(InputError, match=r"column 'rt'.*look like milliseconds"):
        read(table)
    with pytest.raises(InputError, match=r"column 'duration'.*look like seconds"):
        read(table, time_unit="ms")


def test_other_screens_stop_the_run_until_rows_are_picked(read):
    shown = TRUE.assign(screen="dots").drop(columns="trial")
    others = [shown.assign(screen=name, choice=None, rt=None) for name in ("cross", "feedback")]
    table = pd.concat([others[0], shown, others[1]]).sort_index(kind="stable")
    with pytest.raises(InputError, match=r"no response on 67%.*keep_rows"):
        read(table)
    assert_trials(read(table, keep_rows={"screen": "dots"}), TRUE)
    assert_trials(read(table, drop_rows={"screen": ["cross", "feedback", "pause"]}), TRUE)


def test_rows_can_be_picked_by_an_empty_cell(read):
    table = pd.concat([TRUE.head(5).assign(warmup=range(5), trial=None), TRUE])
    assert_trials(read(table, keep_rows={"warmup": None}), TRUE)
    assert_trials(read(table, drop_rows={"trial": None}), TRUE)


def test_a_participant_is_dropped_by_role_or_column_and_a_mistyped_filter_is_named(read):
    table = TRUE.rename(columns={"participant": "who"}).assign(phase="practice")
    read = partial(read, table, columns={"participant": "who"})
    for key in ("participant", "who"):
        assert_trials(read(drop_rows={key: "s1"}), TRUE[60:])
    with pytest.raises(InputError, match="no row has 'S2' in column 'who'"):
        read(drop_rows={"participant": ["s1", "S2"]})
    with pytest.raises(InputError, match="no row has 'practise' in column 'phase'"):
        read(drop_rows={"phase": "practise"})


def test_psychopy_brackets_and_repeated_columns(read):
    table = TRUE.drop(columns="target").assign(
        choice=words(TRUE["choice"], "['left']", '["right"]'), rt=TRUE["rt"].map("[{}]".format)
    )
    assert_trials(read(pd.concat([table, TRUE["x1"]], axis=1), codes=WORDS), TRUE)
    with pytest.raises(InputError, match="two columns are named 'x1' and differ"):
        read(pd.concat([table, -TRUE["x1"]], axis=1), codes=WORDS)
    with pytest.raises(InputError, match=r"found '\[0.3, 0.9\]'.*data.prepare"):
        read(table.assign(rt="[0.3, 0.9]"), codes=WORDS)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"columns": {"left": "l"}}, "another for 'right'"),
        ({"bin": 0.1}, "event times"),
        (BY_SIDE | {"centre": 1}, "centre at 0 already"),
        (BY_SIDE | {"positive": "left"}, "remove 'positive'"),
        ({"codes": DEGREES}, "columns.side"),
        ({"columns": {"choice": False}}, "name 'correct'"),
        ({"keep_columns": "task_evidence"}, "cannot be kept"),
        ({"published": "psytrax-mice", "positive": "left"}, "no effect on published data"),
    ],
)
def test_keys_that_contradict_each_other_are_refused(tmp_path, layout, message):
    TRUE.assign(task_evidence=1).to_csv(tmp_path / "t.csv")
    source = {} if "published" in layout else {"path": str(tmp_path / "t.csv")}
    with pytest.raises(InputError, match=message):
        DataSettings.parse(source | layout, "data").read()
