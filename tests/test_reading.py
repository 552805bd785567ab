import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from evidence_learning import read_trials, simulate
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.read import read_recording
from evidence_learning.errors import InputError
from evidence_learning.storage import write_csv

HEADER = "participant,trial,choice,x1,x2\n"
CLEAN = HEADER + "007,1,1,0.5,1\n007,2,,-1,\nNA,1,0,1,-1\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8"):
        path = tmp_path / "trials.csv"
        path.write_bytes(text.encode(encoding))
        return read_trials(path)

    return from_text


def test_labels_stay_text_and_the_target_is_the_sign_of_the_sum(read):
    table = read(CLEAN)
    assert table["participant"].tolist() == ["007", "007", "NA"]
    assert table["target"].tolist() == [1, 0, 0.5]
    np.testing.assert_array_equal(table["choice"], [1, np.nan, 0])


def test_labels_that_look_the_same_are_one_participant(read):
    table = read("participant,choice,x1\nZo\u00eb B,1,1\nZoe\u0308\u00a0B ,1,1\n")
    assert table["trial"].tolist() == [1, 2]


def test_samples_that_cancel_but_for_rounding_are_a_tie(read):
    assert read("participant,choice,x1,x2,x3\na,1,0.1,0.2,-0.3\n")["target"].item() == 0.5


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "\n" + CLEAN.replace("\n", "\n,,,,\n"),
        CLEAN.replace(HEADER, " Participant ,TRIAL,Choice,X 1,x_02\n"),
        CLEAN.replace(",,", ",NaN,"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("0.5", '"0,5"'),
        CLEAN.replace("-1", "\N{MINUS SIGN}1"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("NA,", HEADER + "NA,"),
        "Choice task, spring 2024\nchoice,by key\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, saved):
    pd.testing.assert_frame_equal(read(saved), read(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no trials"),
        ("participant,x1\na,1\n", "no column 'choice'"),
        (HEADER + "a,1,2,1,1\n", "row 2, column 'choice': found '2'"),
        (HEADER + "a,1,1,1,1\n\na,2,1,oops,1\n", "row 4, column 'x1': found 'oops'"),
        (HEADER + "a,1,1,inf,1\n", "finite number"),
        (HEADER + "a,1,1,1,1\na,1,0,1,1\n", "row 3, column 'trial'.*twice"),
        (HEADER + "a,,1,1,1\n", "whole trial number"),
        (HEADER + ",1,1,1,1\n", "Give every row its participant"),
        (HEADER + "a,1,1,1\n", "row 2: 4 cells"),
        ("participant,choice,x1,x3\na,1,1,1\n", "without gaps"),
        ("participant,choice,x0,x1\na,1,1,1\n", "without gaps"),
        ("participant,choice,x1,x2,x3\na,1,1,,1\n", "column 'x2'.*last sample"),
        ("participant,choice,x1,X1\na,1,1,2\n", "two columns are named 'x1'"),
        ("participant,choice,target,x1\na,1,-1,1\n", "column 'target'"),
        ("participant,choice,rt,x1\na,1,-1,1\n", "column 'rt'"),
        ("participant,choice,rt,x1\na,1,650,1\n", "milliseconds.*time_unit"),
        ("participant;choice;x1\na;1;1,234\n", "row 2.*decimals or thousands"),
        ("participant;choice;x1\na;1;1.234\na;1;987\n", "row 2.*decimals or thousands"),
        ("participant;choice;x1\na;1;0.5\na;1;0,5\n", "row 3.*both points and commas"),
        (HEADER + "a,1,1,0,5,1\n", "row 2: 6 cells"),
        (HEADER + "a,1,1,,\n", "row 2.*needs a first sample"),
        (HEADER + 'a,1,1,1,"1\na,2,1,1,1\n', "row 2.*never closed"),
        ("participant,choice,x1\na,1,(2)\n", "row 2.*with a minus"),
        ("participant,choice,valid,x1\na,1,bad,1\n", "codes.invalid"),
        ('participant,choice,x\na,1,"[1, 2, ..., 9]"\n', "row 2, column 'x': found '...'"),
        ('participant,choice,x\na,1,"0,5, 0,3"\n', "row 2.*decimals or part"),
        ("participant,session,trial,choice,x1\na,3/1/24,1,1,1\na,2/5/24,1,1,1\n", "came first"),
        ("participant,session,trial,choice,x1\na,pre,1,1,1\na,post,1,1,1\n", "came first"),
    ],
)
def test_bad_input_names_its_place_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"trials.csv.*{message}"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_labels_survive_each_encoding(read, encoding):
    assert read(CLEAN.replace("NA", "Zoë Š"), encoding)["participant"].iloc[-1] == "Zoë Š"


def test_utf16_without_its_mark_is_named(read):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(CLEAN, "utf-16-le")


def test_numbers_that_restart_are_ordered_by_session_first(read):
    table = read("participant,session,trial,choice,x1\na,10,1,1,4\na,2,2,1,2\na,2,1,1,1\n")
    assert table["x1"].tolist() == [1, 2, 4]
    assert table["trial"].tolist() == [1, 2, 3]
    assert table["recorded_trial"].tolist() == [1, 2, 1]


@given(seed=st.integers(0, 1000), people=st.integers(1, 3), samples=st.sampled_from([1, 11]))
def test_a_saved_table_reads_back_whatever_its_row_order(tmp_path, seed, people, samples):
    table = simulate(participants=people, trials=12, samples=samples, seed=seed)
    table.sample(frac=1, random_state=seed).to_csv(tmp_path / "t.csv", index=False)
    pd.testing.assert_frame_equal(read_trials(tmp_path / "t.csv"), table)


def write_regs(path, choices):
    regs = np.empty(len(choices), dtype=[(name, object) for name in ("clicksLR", "choiceLR", "RT")])
    for index, own in enumerate(choices):
        regs[index] = (np.tile([[1], [1], [-1]], len(own)), np.array(own, float), np.ones(len(own)))
    savemat(path, {"regs": regs})
    return path


@pytest.mark.parametrize("people", [1, 2])
@pytest.mark.parametrize("right", [-1, 0])
def test_matlab_files_have_left_as_plus_one_in_both_codings(tmp_path, right, people):
    table = read_trials(write_regs(tmp_path / "regs.mat", [[1, right, np.nan, right]] * people))
    np.testing.assert_array_equal(table["choice"], [0, 1, np.nan, 1] * people)
    assert table[["x1", "x2", "x3", "target"]].drop_duplicates().to_numpy().tolist() == [
        [-1, -1, 1, 0]
    ]


def test_mixed_or_damaged_matlab_files_are_refused(tmp_path):
    path = write_regs(tmp_path / "regs.mat", [[1, -1, -1], [1, 0, 0]])
    with pytest.raises(InputError, match="choiceLR must use"):
        read_trials(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="not a readable MATLAB file"):
        read_trials(path)


def test_the_real_matlab_file_equals_its_trial_table(keung, real_file):
    pd.testing.assert_frame_equal(keung, read_trials(real_file("keung2019/trials.csv")))


def test_labels_are_not_written_as_formulas(tmp_path):
    table = pd.DataFrame({"participant": ["=1+1", "@a", "a-b"], "value": [-1, 0, 1]})
    write_csv(table, tmp_path / "t.csv", simulated=True)
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines[1:] == ["'=1+1,-1,True", "'@a,0,True", "a-b,1,True"]


def test_a_row_of_totals_is_skipped_but_a_missed_trial_of_a_condition_called_mean_is_not():
    table = pd.DataFrame(
        {"participant": "a", "note": "", "x1": [1.0, 2.0, 3.0], "choice": [1, 0, None]}
    )
    found, origin = read_recording(table.assign(note=["", "", "Total:"]), Layout())
    assert (found["x1"].tolist(), origin.skipped_rows) == ([1, 2], 1)
    assert len(read_trials(table.assign(note=["mean", "sum", "mean"]))) == 3
