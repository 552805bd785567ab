"""The same trials, in every format, shape and coding that a lab may have."""

import json
from zipfile import ZipFile

import hdf5storage
import numpy as np
import pandas as pd
import pytest
from checkout import ROOT
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from evidence_learning import InputError, read_trials
from evidence_learning.config import Config
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.limits import LIMITS
from evidence_learning.data.readers.read import read_recording
from evidence_learning.study import Study

LABELS = ["007", "7", "NA", "a, b", '"q"', "=1+1", "Zoë;"]


def make_trials(seed, people=2, samples=4):
    """Ragged, real-valued trials with gaps, in the order that reading must give."""
    random = np.random.default_rng(seed)
    labels = [LABELS[n] for n in sorted(random.choice(len(LABELS), people, replace=False))]
    counts = random.integers(samples + 2, samples + 6, people)
    total = counts.sum()
    evidence = random.normal(size=(total, samples)).round(6)
    lengths = np.append(samples, random.integers(1, samples + 1, total - 1))
    evidence[np.arange(samples) >= lengths[:, None]] = np.nan
    return pd.DataFrame(
        {
            "participant": np.repeat(labels, counts),
            "trial": np.concatenate([np.arange(count) + 1 for count in counts]),
            "choice": random.choice([0, 1, np.nan], total, p=[0.45, 0.45, 0.1]),
            "target": random.choice([0, 1, np.nan], total, p=[0.45, 0.45, 0.1]),
            "rt": random.uniform(0.2, 0.9, total).round(3),
            **{f"x{n + 1}": evidence[:, n] for n in range(samples)},
        }
    )


def assert_same(found, expected):
    found, expected = (
        table.sort_values("participant", kind="stable", ignore_index=True)
        for table in (found, expected)
    )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-12)


def save(table, path, **csv):
    if path.suffix == ".parquet":
        table.to_parquet(path)
    elif path.suffix == ".xlsx":
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"note": ["read me"]}).to_excel(book, sheet_name="about")
            table.to_excel(book, sheet_name="trials", index=False, startrow=2)
            for row in book.sheets["trials"].iter_rows():
                for cell in row:
                    cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    else:
        table.to_csv(path, index=False, **csv)
    return path


def samples_of(table):
    return [row[~np.isnan(row)] for row in table.filter(regex=r"^x\d").to_numpy()]


def without_samples(table):
    return table.drop(columns=table.filter(regex=r"^x\d").columns)


TRIALS = st.builds(make_trials, st.integers(0, 9999), st.integers(1, 3), st.integers(1, 11))
SUFFIXES = st.sampled_from([".csv", ".xlsx", ".parquet"])


@given(TRIALS, SUFFIXES, st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("|", ".")]))
def test_a_wide_table_with_its_own_names_codes_and_units(tmp_path, trials, suffix, marks):
    keys = {0: "f", 1: "J"}
    own = trials.assign(
        choice=trials["choice"].map(keys).fillna("timeout"),
        target=2 * trials["target"] - 1,
        rt=(trials["rt"] * 1000).round(),
        **-trials.filter(regex=r"^x\d"),
    )
    names = {f"x{n}": f"Cue {n - 1} tilt" for n in range(1, 12)}
    own = own.rename(columns=names | {"choice": "key_resp.keys", "participant": "Subject ID"})
    path = save(own.sample(frac=1), tmp_path / f"t{suffix}", sep=marks[0], decimal=marks[1])
    found = read_trials(
        path,
        columns={"participant": "subject id", "choice": "key_resp.keys", "evidence": "cue*_tilt"},
        codes={
            "choice": {"left": "f", "right": ["j", "k"], "missing": "timeout"},
            "target": {"left": -1, "right": 1},
        },
        positive="left",
        time_unit="ms",
    )
    assert_same(found, trials)


@given(TRIALS, SUFFIXES, st.booleans())
def test_a_long_table(tmp_path, trials, suffix, response_once):
    long = without_samples(trials).assign(value=samples_of(trials)).explode("value")
    long = long.assign(n=long.groupby(level=0).cumcount(), value=long["value"].astype(float))
    if response_once:
        long.loc[long.index.duplicated("last"), ["choice", "rt"]] = np.nan
    path = save(long.sample(frac=1), tmp_path / f"t{suffix}")
    assert_same(read_trials(path, columns={"evidence": "value", "sample": "n"}), trials)


@given(
    TRIALS,
    st.sampled_from(
        [
            lambda x: str(x.tolist()),
            lambda x: str(list(x)),
            lambda x: json.dumps(x.tolist(), separators=(",", ":")),
            lambda x: str(tuple(x.tolist())),
            lambda x: str([str(value) for value in x]),
            lambda x: ";".join(map(str, x)).replace(".", ","),
            lambda x: " ".join(map(str, x)).replace(".", ","),
            str,
            repr,
            list,
        ]
    ),
)
def test_a_column_of_lists_as_programs_print_them(tmp_path, trials, printed):
    table = without_samples(trials).assign(clicks=list(map(printed, samples_of(trials))))
    path = save(table, tmp_path / ("t.parquet" if printed is list else "t.csv"))
    assert_same(read_trials(path, columns={"evidence": "clicks"}), trials)


def fields(table):
    return {
        "choice": table["choice"].to_numpy(),
        "target": table["target"].to_numpy(),
        "rt": table["rt"].to_numpy(),
        "stim": table.filter(regex=r"^x\d").to_numpy(),
    }


def struct_array(records):
    array = np.empty(len(records), [(name, object) for name in records[0]])
    for index, record in enumerate(records):
        array[index] = tuple(record.values())
    return array


@pytest.mark.parametrize("version", ["5", "7.3"])
@pytest.mark.parametrize("shape", ["variables", "struct", "by participant", "by trial"])
def test_matlab_files(tmp_path, version, shape):
    trials = make_trials(3, people=3)
    flat = fields(trials) | {"participant": trials["participant"].to_numpy(object)}
    people = [fields(own) | {"participant": name} for name, own in trials.groupby("participant")]
    rows = [
        {**row, "choice": np.empty(0) if np.isnan(row["choice"]) else row["choice"], "stim": stim}
        for row, stim in zip(
            without_samples(trials).to_dict("records"), samples_of(trials), strict=True
        )
    ]
    content = {
        "variables": flat | {"screen": np.array([1920.0, 1080])},
        "struct": {"experiment": {"data": flat | {"stim": flat["stim"].T}}},
        "by participant": {"data": struct_array(people)},
        "by trial": {"data": struct_array(rows)},
    }[shape]
    path = tmp_path / "t.mat"
    if version == "5":
        savemat(path, content)
    else:
        hdf5storage.savemat(str(path), content, store_python_metadata=False)
    assert_same(read_trials(path, columns={"evidence": "stim"}), trials)


def test_a_square_matrix_is_not_guessed_at(tmp_path):
    savemat(tmp_path / "t.mat", {"participant": 1, "choice": [0, 1, 1], "x": np.eye(3)})
    with pytest.raises(InputError, match="square matrix"):
        read_trials(tmp_path / "t.mat")


@pytest.mark.parametrize("name", ["{}.csv", "{}/trials.xlsx"])
def test_a_glob_takes_participants_from_the_file_names(tmp_path, name):
    trials = make_trials(0, people=3)
    trials["participant"] = trials["participant"].factorize()[0]
    trials["participant"] = trials["participant"].map({0: "007", 1: "s10", 2: "s2"})
    for label, own in trials.groupby("participant"):
        path = tmp_path / name.format(label)
        path.parent.mkdir(exist_ok=True)
        save(own.drop(columns="participant").dropna(axis=1, how="all"), path)
    found = read_trials(tmp_path / name.format("*"))
    assert list(found["participant"].unique()) == ["007", "s2", "s10"]
    assert_same(found, trials)


def test_files_of_one_participant_must_be_sessions_and_not_copies(tmp_path):
    for day in (10, 2):
        (tmp_path / f"a_day{day}.csv").write_text(f"participant,choice,x1\na,1,{day}\n")
    with pytest.raises(InputError, match=r"a_day10\.csv, row 2.*earlier file"):
        read_trials(tmp_path / "*.csv")
    found = read_trials(tmp_path / "*.csv", columns={"session": "file_name"})
    assert found["x1"].tolist() == [2, 10]


def test_psychopy_rows_that_are_not_trials_are_counted(tmp_path):
    (tmp_path / "t.csv").write_text(
        "clicks,phase,trials.thisN,key.keys,key.corr,welcome.keys,participant,\n"
        ",,,,,space,a,\n"
        "\"['L', 'R', 'R']\",practice,0,left,0,,a,\n"
        "\"['L', 'L', 'R']\",main,0,['left'],1,,a,\n"
        "\"['R', 'R']\",main,1,left,0,,a,\n"
        "\"['R', 'L']\",main,2,right,1,,a,\n"
        "\"['R']\",main,3,None,0,,a,\n"
    )
    names = {"evidence": "clicks", "choice": "key.keys", "correct": "key.corr"}
    found, origin = read_recording(
        tmp_path / "t.csv",
        Layout(
            columns=names | {"trial": "trials.thisN"},
            codes={
                "choice": {"left": "left", "right": "right"},
                "evidence": {"left": "L", "right": "R"},
            },
            keep_rows={"phase": "main"},
        ),
    )
    np.testing.assert_array_equal(found["choice"], [0, 0, 1, np.nan])
    np.testing.assert_array_equal(found["target"], [0, 1, 1, np.nan])
    np.testing.assert_array_equal(found["x2"], [-1, 1, -1, np.nan])
    assert origin.skipped_rows == 2


def test_an_invalid_trial_has_no_response_whatever_was_logged():
    table = pd.DataFrame(
        {
            "participant": "a",
            "choice": [1, "x", 0],
            "x1": [1, 2, None],
            "abort": ["no", "yes", "yes"],
        }
    )
    found = read_trials(table, columns={"valid": "abort"}, codes={"invalid": True})
    np.testing.assert_array_equal(found["choice"], [1, np.nan])
    assert found["valid"].tolist() == [True, False]
    pd.testing.assert_frame_equal(read_trials(found), found)


@pytest.mark.parametrize(("decimal", "value"), [(",", 1.234), (".", 1234)])
def test_a_declared_decimal_mark_settles_what_is_ambiguous(tmp_path, decimal, value):
    (tmp_path / "t.csv").write_text("participant;choice;x1\na;1;1,234\n")
    assert read_trials(tmp_path / "t.csv", decimal=decimal)["x1"].item() == value


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1,1\n1,1,1", "row 3, column 'n'.*twice"),
        ("1,1,1\n1,2,0", "row 3, column 'choice'.*another value"),
        ("1,1,1\n1,2,1\n1,3,1\n2,1,1\n2,3,1", "row 6, column 'n'.*lacks an earlier"),
    ],
)
def test_a_broken_long_table_is_refused(tmp_path, rows, message):
    lines = [f"a,{row},0.5" for row in rows.split("\n")]
    (tmp_path / "t.csv").write_text("\n".join(["participant,trial,n,choice,x1", *lines]))
    with pytest.raises(InputError, match=message):
        read_trials(tmp_path / "t.csv", columns={"sample": "n"})


def test_excel_errors_and_rival_sheets_are_named(tmp_path):
    table = pd.DataFrame({"participant": "a", "choice": [1, 0], "x1": 1, "x2": [1, "#DIV/0!"]})
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        table.to_excel(book, sheet_name="one", index=False)
        table[:1].to_excel(book, sheet_name="two", index=False)
    with pytest.raises(InputError, match=r"one, two.*data\.table"):
        read_trials(path)
    with pytest.raises(InputError, match="row 3, column 'x2': found '#DIV/0!'"):
        read_trials(path, table="one")
    assert len(read_trials(path, table="two")) == 1


@given(st.binary(max_size=300), st.sampled_from([".csv", ".xlsx", ".parquet", ".mat", ".xls"]))
def test_a_damaged_file_gives_a_message(tmp_path, content, suffix):
    (path := tmp_path / f"t{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=path.name):
        read_trials(path)


def test_sizes_beyond_the_limits_are_refused(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(LIMITS["bytes"] + 1)
    with pytest.raises(InputError, match="bytes, and the limit"):
        read_trials(tmp_path / "huge.csv")
    with pytest.raises(InputError, match="1,001 samples in a trial"):
        read_trials(pd.DataFrame({"participant": "a", "choice": [1], "x": [[1.0] * 1001]}))
    monkeypatch.setitem(LIMITS, "bytes", 100_000)
    with ZipFile(tmp_path / "packed.xlsx", "w", compression=8) as archive:
        archive.writestr("sheet.xml", bytes(200_000))
    with pytest.raises(InputError, match="unpacked"):
        read_trials(tmp_path / "packed.xlsx")


def preset(name):
    return Study.from_config(Config.from_files([ROOT / f"config/{name}.yaml"], {}))


def test_hyafil_humans_have_52_invalid_trials_that_are_no_left_choices(real_file):
    raw = pd.read_csv(real_file("hyafil2023/human.csv"))
    study = preset("hyafil2023-humans")
    trials, exclusions, dataset = study.trials, study.exclusions, study.dataset
    assert exclusions["invalid"].sum() == trials["choice"].isna().sum() == 52
    assert (trials["choice"] == 0).sum() == ((raw["resp"] == 0) & (raw["valid"] == 1)).sum()
    np.testing.assert_allclose(trials.filter(regex=r"^x\d"), raw.filter(like="stimulus"))
    assert (len(dataset.participants), dataset.samples, dataset.ragged) == (9, 10, True)


def test_hyafil_monkeys_are_kept_whole(real_file):
    real_file("hyafil2023/monkey.csv")
    exclusions = preset("hyafil2023-monkeys").exclusions
    assert sorted(exclusions["scored"]) == [33_416, 72_137]
    assert exclusions["no_feedback"].sum() == 92
