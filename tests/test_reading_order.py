"""Trials come out in the order of time, or reading stops and says why it cannot tell."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import assert_trials, read_saved, score, truth

from evidence_learning import InputError, read_trials

TRUE = truth(samples=2)
THIRD = (TRUE["trial"] - 1) // 20
CERTAIN = [
    ["1", "2", "10"],
    ["day9", "day10", "day11"],
    ["2023-12-30", "2024-01-02", "2024-01-10"],
    ["20231230", "20240102", "20240110"],
]
DOUBTFUL = [
    ["280324", "020424", "090424"],
    ["280324", "20424", "90424"],
    ["123023", "010224", "011024"],
    ["1.8", "1.9", "1.10"],
    ["28/03/2024", "02/04/2024", "09/04/2024"],
    ["30Jan", "02Feb", "01Mar"],
    ["pre", "mid", "post"],
]


def in_sessions(labels):
    return TRUE.assign(session=np.array(labels)[THIRD], trial=TRUE["trial"] - 20 * THIRD)


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


@pytest.mark.parametrize("labels", CERTAIN)
def test_labels_with_one_meaning_order_the_sessions(read, labels):
    assert_trials(read(in_sessions(labels)), TRUE)
    assert_trials(read(in_sessions(labels).sample(frac=1, random_state=0)), TRUE)


@pytest.mark.parametrize("labels", DOUBTFUL)
def test_other_labels_need_a_declared_order(read, labels):
    table = in_sessions(labels)
    with pytest.raises(InputError, match=f"session came first.*rows for {', '.join(labels)}"):
        read(table)
    assert_trials(read(table, session_order="rows"), TRUE)
    assert_trials(read(table[::-1], session_order=labels), TRUE)


@pytest.mark.parametrize("labels", DOUBTFUL)
def test_running_trial_numbers_or_unnumbered_rows_need_no_order_of_sessions(read, labels):
    table = in_sessions(labels)
    assert_trials(read(table.assign(trial=TRUE["trial"])[::-1]), TRUE)
    assert_trials(read(table.drop(columns="trial")), TRUE)


@pytest.mark.parametrize("numbered", [True, False])
def test_labels_that_disagree_with_the_rows_stop_the_run(read, numbered):
    table = in_sessions([1, 2, 3]).loc[THIRD.sort_values(ascending=False, kind="stable").index]
    table = table if numbered else table.drop(columns="trial")
    with pytest.raises(InputError, match=r"disagree with the rows.*3, 2, 1.*labels for 1, 2, 3"):
        read(table)
    assert_trials(read(table, session_order="labels"), TRUE)


def test_a_declared_order_must_be_whole_and_agree_with_running_trial_numbers(read):
    table = in_sessions(["pre", "mid", "post"])
    with pytest.raises(InputError, match="lacks 'mid'"):
        read(table, session_order=["pre", "post"])
    with pytest.raises(InputError, match="in another order"):
        read(table.assign(trial=TRUE["trial"]), session_order=["post", "mid", "pre"])
    with pytest.raises(InputError, match=r"data\.columns\.session"):
        read(TRUE, session_order=["pre", "post"])


def test_blocks_that_restart_in_each_session(read):
    before = TRUE["trial"] - 1
    phase = np.where(before < 30, "pre", "post")
    table = TRUE.assign(session=phase, block=before % 30 // 10, trial=before % 10)
    with pytest.raises(InputError, match=r"that trial twice.*\[day, block\]"):
        read(table, session_order="rows")
    for order in (["pre", "post"], {"session": ["pre", "post"]}):
        shuffled = table.sample(frac=1, random_state=0)
        found = read(shuffled, columns={"session": ["session", "block"]}, session_order=order)
        assert_trials(found, TRUE)
        assert found["session"].unique().tolist()[2:4] == ["pre/2", "post/0"]


def test_the_names_of_files_are_no_order_of_sessions(tmp_path):
    for label, own in in_sessions(["pre", "mid", "post"]).groupby("session"):
        own.drop(columns=["session", "trial"]).to_csv(tmp_path / f"{label}.csv", index=False)
    read = partial(read_trials, tmp_path / "*.csv", columns={"session": "file_name"})
    with pytest.raises(InputError, match="session came first"):
        read()
    assert_trials(read(session_order=["pre", "mid", "post"]), TRUE)


@given(
    st.lists(
        st.dates(pd.Timestamp("2023-01-01").date(), pd.Timestamp("2024-12-31").date()),
        min_size=3,
        max_size=3,
        unique=True,
    ),
    st.sampled_from(["%d%m%y", "%m%d%y", "%y%m%d", "%d%m%Y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%d"]),
    st.booleans(),
)
def test_dates_in_any_form_give_the_right_order_or_a_stop(days, form, shuffled):
    table = in_sessions([day.strftime(form) for day in sorted(days)])
    try:
        found = read_trials(table.sample(frac=1, random_state=0) if shuffled else table)
    except InputError as error:
        found = str(error)
    if isinstance(found, str):
        assert "session came first" in found
        assert form != "%Y-%m-%d"
    else:
        assert_trials(found, TRUE)


def test_an_item_number_called_trial_is_not_taken_for_the_order(read):
    table = TRUE.assign(shown=TRUE["trial"], trial=TRUE["trial"] * 7 % 60)
    with pytest.raises(InputError, match="falls here, while 'shown' rises"):
        read(table)
    for order in ("shown", False):
        assert_trials(read(table, columns={"trial": order}), TRUE)


@pytest.mark.parametrize("by", ["accuracy", "choice"])
def test_sorted_rows_are_not_taken_for_learning(read, by):
    true = truth(trials=150)
    table = true.assign(accuracy=score(true)).rename(columns={"trial": "number"})
    table = table.sort_values(["participant", by])
    with pytest.raises(InputError, match=f"sorted by {by}"):
        read(table)
    assert_trials(read(table, columns={"trial": "number"}), true)
