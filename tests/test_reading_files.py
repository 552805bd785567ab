"""The same trials in each kind of file, alone or among others."""

import gzip
import json
import time

import numpy as np
import pandas as pd
import pytest
import rdata
import xlwt
from recordings import WORDS, assert_trials, truth, words
from scipy.io import savemat

from evidence_learning import InputError, Study, read_trials

TRUE = truth(samples=2).replace({"s1": "Renée O\N{RIGHT SINGLE QUOTATION MARK}Neil", "s2": "Søren"})
TRUE.loc[4, ["choice", "rt"]] = np.nan
TRUE.loc[7, "x2"] = np.nan
SAVED = TRUE.assign(choice=words(TRUE["choice"]), target=words(TRUE["target"]))
RECORDS = SAVED.to_json(orient="records", force_ascii=False)


def text(encoding="utf-8", **options):
    return lambda path: SAVED.to_csv(path, index=False, encoding=encoding, **options)


def written(content):
    return lambda path: path.write_text(content, encoding="utf-8")


def lined_up(path):
    quoted = SAVED.assign(participant=SAVED["participant"].map('"{}"'.format))
    written("Dots, second pilot\n" + quoted.to_string(index=False))(path)


def as_r_writes_a_table(separator):
    def save(path):
        table = SAVED.set_axis([str(n + 1) for n in SAVED.index])
        table.to_csv(path, sep=separator, index_label=False, quoting=2, na_rep="NA")

    return save


def r_frame():
    # rdata writes a factor's NA wrongly, so the choice is text. The weather data have such an NA.
    texts = dict.fromkeys(["participant", "choice"], "string[python]")
    return SAVED.astype(texts | {"trial": "Int32", "target": "category"})


def old_excel(path):
    book = xlwt.Workbook()
    book.add_sheet("notes").write(0, 0, "pilot")
    sheet = book.add_sheet("trials")
    for row, cells in enumerate([list(SAVED), *SAVED.itertuples(index=False)]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, None if pd.isna(cell) else cell)
    book.save(path)


WRITERS = {
    "utf16.txt": text("utf-16", sep="\t"),
    "windows.csv": text("cp1252", sep=";", decimal=","),
    "spaces.dat": text(sep=" ", na_rep="NaN"),
    "lined-up.txt": lined_up,
    "r-tabs.txt": as_r_writes_a_table("\t"),
    "r-spaces.txt": as_r_writes_a_table(" "),
    "packed.csv.gz": text(),
    "records.json": written(RECORDS),
    "keyed.json": written(f'{{"browser": "any", "events": [{{"kind": 1}}], "data": {RECORDS}}}'),
    "packed.json.gz": lambda path: path.write_bytes(gzip.compress(RECORDS.encode())),
    "lines.jsonl": written(SAVED.to_json(orient="records", lines=True)),
    "frame.rds": lambda path: rdata.write_rds(path, r_frame()),
    "workspace.RData": lambda path: rdata.write_rda(path, {"n": np.ones(2), "d": r_frame()}),
    "old.xls": old_excel,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_trials(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_trials(read_trials(tmp_path / name, codes=WORDS), TRUE)


@pytest.mark.parametrize("name", ["packed.csv.gz", "records.json", "frame.rds", "old.xls"])
def test_a_file_that_was_cut_off_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{name} is not a readable"):
        read_trials(path, codes=WORDS)


def test_nested_json_keys_are_joined_and_lists_are_samples(tmp_path):
    records = [{"text": "Welcome"}, {"id": "007", "shown": [1, -2.5], "answer": {"right": True}}]
    (tmp_path / "t.json").write_text(json.dumps(records))
    columns = {"participant": "id", "evidence": "shown", "choice": "answer.right"}
    found = read_trials(tmp_path / "t.json", columns=columns)
    assert_trials(found, pd.DataFrame([{"participant": "007", "choice": 1, "x1": 1, "x2": -2.5}]))


def test_the_table_the_header_and_the_separator_can_be_declared(tmp_path):
    rdata.write_rda(tmp_path / "t.rda", {"pilot": r_frame().head(9), "main": r_frame()})
    with pytest.raises(InputError, match=r"pilot, main all look like trials.*data.table"):
        read_trials(tmp_path / "t.rda", codes=WORDS)
    assert_trials(read_trials(tmp_path / "t.rda", codes=WORDS, table="main"), TRUE)
    legend = "choice,is,the,key,and,trial,its,number,here\n"
    written(legend + SAVED.to_csv(index=False, sep=":"))(tmp_path / "t.txt")
    assert_trials(read_trials(tmp_path / "t.txt", codes=WORDS, header_row=2, separator=":"), TRUE)


def test_matlab_vectors_and_a_struct_array_of_event_times(tmp_path):
    own = truth(people=1)
    savemat(tmp_path / "s1.mat", {"went": own["choice"].array, "level": own["x1"].array})
    columns = {"participant": "file_name", "choice": "went"}
    found = read_trials(tmp_path / "s1.mat", columns=columns | {"evidence": "level"})
    assert_trials(found, own.drop(columns="rt"))
    trials = [(0.01, np.array([0.02, 0.12]), 0.15, 1), (np.zeros(0), 0.07, 0.1, 0)]
    fields = [(name, object) for name in ("l", "r", "duration", "went")]
    savemat(tmp_path / "s1.mat", {"trials": np.array(trials, fields)})
    found = read_trials(
        tmp_path / "s1.mat", columns=columns | {"left": "l", "right": "r"}, bin=0.05
    )
    np.testing.assert_array_equal(found.filter(regex="^x"), [[0, 0, 1], [0, 1, np.nan]])


@pytest.mark.parametrize(
    "content", ["", "\n\n", "participant,trial,choice,x1\n", "participant,consent\ns3,yes\n"]
)
def test_an_empty_or_abandoned_file_in_a_glob_is_left_out_by_name(tmp_path, content):
    truth().to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "b.csv").write_text(content)
    with pytest.warns(UserWarning, match=r"b\.csv is left out"):
        assert_trials(read_trials(tmp_path / "*.csv"), truth())
    with pytest.warns(UserWarning, match=r"b\.csv is left out"):
        assert Study(tmp_path / "*.csv", models=[]).dataset.participants == ["s1", "s2"]
    with pytest.raises(InputError, match=r"b\.csv"):
        read_trials(tmp_path / "b.csv")


@pytest.mark.parametrize("column", ["choice", "target"])
def test_a_full_file_with_other_names_is_never_left_out(tmp_path, column):
    truth()[:60].to_csv(tmp_path / "a.csv", index=False)
    truth()[60:].rename(columns={column: "key"}).to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(InputError, match=rf"b\.csv.*'{column}'.*data.prepare"):
        read_trials(tmp_path / "*.csv")


@pytest.mark.parametrize(("small", "large"), [((30, 50), (30, 500)), ((3000, 2), (30000, 2))])
def test_ten_times_the_samples_or_rows_take_about_ten_times_as_long(tmp_path, small, large):
    def seconds(trials, samples):
        truth(1, trials, samples).to_csv(tmp_path / "t.csv", index=False)
        start = time.process_time()
        read_trials(tmp_path / "t.csv")
        return time.process_time() - start

    assert seconds(*large) < 30 * seconds(*small)
