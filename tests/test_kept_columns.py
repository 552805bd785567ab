"""Columns that come through into the trial table."""

import numpy as np
import pandas as pd
import pytest

from evidence_learning import InputError, read_trials
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.read import read_recording


def test_kept_columns_follow_their_trials_and_are_typed_over_all_files(tmp_path):
    header = "trial;choice;x1;Age;site;drug;code;file\n"
    (tmp_path / "a.csv").write_text(header + "2;1;2;30,5;1;none;01;u\n1;0;1;NA;1;;01;v\n")
    (tmp_path / "b.csv").write_text(header + "1;1;3;41;north;dopa;10;w\n")
    found = read_trials(tmp_path / "*.csv", keep_columns=["age", "site", "drug", "code", "file"])
    np.testing.assert_array_equal(found["age"], [np.nan, 30.5, 41])
    assert found["site"].tolist() == ["1", "1", "north"]
    assert found["drug"].fillna("?").tolist() == ["?", "none", "dopa"]
    assert found["code"].tolist() == ["01", "01", "10"]
    assert found["file"].tolist() == ["v", "u", "w"]


def test_a_kept_column_can_fill_a_role_too():
    table = pd.DataFrame({"participant": "a", "occ": [1, 2], "choice": 1, "c1": 1, "c2": [0, 1]})
    layout = Layout(columns={"session": "occ", "evidence": "c"}, keep_columns=["occ", "choice"])
    found, origin = read_recording(table, layout)
    assert (found["occ"].tolist(), found["session"].tolist()) == ([1, 2], ["1", "2"])
    assert origin.evidence_names == ["c1", "c2"]


def test_a_long_table_keeps_one_value_for_each_trial():
    table = pd.DataFrame({"participant": "a", "trial": [1, 1, 2, 2], "n": [1, 2, 1, 2], "x": 1})
    options = {"columns": {"sample": "n"}, "keep_columns": "prior"}
    found = read_trials(table.assign(choice=1, prior=[0.2, None, 0.8, 0.8]), **options)
    assert found["prior"].tolist() == [0.2, 0.8]
    with pytest.raises(InputError, match=r"row 4, column 'prior'.*another value"):
        read_trials(table.assign(choice=1, prior=[0.2, 0.2, 0.8, 0.5]), **options)


@pytest.mark.parametrize(
    ("name", "message"),
    [("fold", "cannot be kept"), ("session", "cannot be kept"), ("dya", "Did you mean 'day'")],
)
def test_a_clash_or_a_missing_column_is_named(name, message):
    table = pd.DataFrame([{"participant": 1, "choice": 1, "x": 1, "fold": 1, "session": 1}])
    with pytest.raises(InputError, match=message):
        read_trials(table.assign(day=1), columns={"session": "day"}, keep_columns=[name])
