"""Likely faults stop the run by name, and data that are merely unusual do not."""

import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import assert_trials, read_saved, truth

from evidence_learning import InputError, Study, read_trials
from evidence_learning.analysis.measures.quality import concerns, quality
from evidence_learning.data.scale import robust_rms

TRUE = truth(people=4, samples=3)
THIRD = TRUE["participant"] == "s3"
SAMPLES = ["x1", "x2", "x3"]


def changed(rows, **values):
    return TRUE.assign(**{name: TRUE[name].mask(rows, new) for name, new in values.items()})


def scaled(rows, names, factor):
    return changed(rows, **{name: TRUE[name] * factor for name in names})


ONE = TRUE.index == 130
FAULTS = {
    "sentinel": (changed(ONE, x2=-9999), "extreme_values", "row 132, column 'x2': found '-9999'"),
    "lost decimal point": (changed(ONE, x1=1250), "extreme_values", "row 132.*found '1250'"),
    "many sentinels": (changed(TRUE.index % 5 == 0, x3=99), "extreme_values", "48 in this column"),
    "coded rt": (changed(ONE, rt=9999), "extreme_values", "row 132, column 'rt'"),
    "deadline as rt": (changed(TRUE.index % 50 == 0, rt=30), "extreme_values", r"rt: \[30\]"),
    "coded duration": (
        TRUE.assign(duration=np.where(ONE, 999, 0.5)),
        "extreme_values",
        "row 132, column 'duration'",
    ),
    "larger unit": (scaled(THIRD, SAMPLES, 100), "evidence_scales", "participant 's3' has values"),
    "smaller unit": (scaled(THIRD, SAMPLES, 0.01), "evidence_scales", "participant 's3' has"),
    "milliseconds": (scaled(THIRD, ["rt"], 1000), "time_scales", "'rt': participant 's3' has"),
    "case": (changed(THIRD, participant="S1"), "similar_names", "'S1'.*'s1' too"),
    "separator": (changed(THIRD, participant="s_1"), "similar_names", "'s_1'.*'s1' too"),
    "copy": (
        pd.concat([TRUE, TRUE[THIRD].head(40).assign(participant="s5")], ignore_index=True),
        "copies",
        "'s5'.*repeats 40 trials of participant 's3'",
    ),
    "unanswered": (
        changed(THIRD & (TRUE["trial"] % 4 > 0), choice=np.nan),
        "unanswered",
        "'s3' has no response on 75%",
    ),
    "clock": (changed(THIRD, rt=TRUE["trial"] * 1.5), "rising_rt", "'s3' rises from trial"),
}


@pytest.fixture
def read(tmp_path):
    return partial(read_saved, tmp_path)


@pytest.mark.parametrize(("table", "name", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_and_is_read_as_it_stands_once_accepted(read, table, name, message):
    with pytest.raises(InputError, match=f"{message}.*add {name} to data.accept"):
        read(table)
    found = read(table, accept=name)
    assert_trials(
        *(x.sort_values(["participant", "trial"], ignore_index=True) for x in (found, table))
    )


def test_one_person_who_stopped_answering_gets_a_warning_and_everyone_a_stop(read):
    late = TRUE["trial"] > 28
    study = Study(
        read(changed(THIRD & late, choice=np.nan)), models=[], cross_validation={"block": 2}
    )
    found = concerns(study.trials, quality(study.trials), study.exclusions)
    assert "Participant s3: no valid response on half or more of the trials." in found
    with pytest.raises(InputError, match="no response on 53%"):
        read(changed(late, choice=np.nan))


def test_one_session_in_another_unit_is_named(read):
    last = TRUE["trial"] > 40
    table = scaled(THIRD & last, ["rt"], 1000).assign(session=1 + last)
    with pytest.raises(InputError, match="participant 's3'"):
        read(table)


def test_a_code_in_a_kept_column_is_named_until_it_is_declared_missing(read):
    table = TRUE.assign(age=TRUE["participant"].map({"s1": 21, "s2": 64, "s3": -999, "s4": 99}))
    with pytest.raises(InputError, match=r"row 122, column 'age'.*\{age: \[-999\]\}"):
        read(table, keep_columns="age")
    found = read(table, keep_columns="age", missing={"age": -999})
    np.testing.assert_array_equal(found["age"][::60], [21, 64, np.nan, 99])


def test_a_code_for_the_empty_side_is_not_subtracted_from_the_other(read):
    true = truth()
    x, sides = true["x1"], {"left": "l", "right": "r"}
    table = true.drop(columns="x1").assign(l=(-x).where(x < 0, -999), r=x.where(x > 0, -999))
    with pytest.raises(InputError, match=r"column 'l': found '-999.*data.missing"):
        read(table, columns=sides)
    assert_trials(read(table, columns=sides, missing={"left": -999, "right": -999}), true)


def test_a_copied_file_is_named(tmp_path):
    for name, own in TRUE.groupby("participant"):
        own.drop(columns="participant").to_csv(tmp_path / f"{name}.csv", index=False)
    shutil.copy(tmp_path / "s2.csv", tmp_path / "s2 (1).csv")
    with pytest.raises(InputError, match=r"s2.*csv is a copy of .*s2"):
        read_trials(tmp_path / "*.csv")
    with pytest.warns(UserWarning, match=r"s2 \(1\).csv is left out"):
        assert_trials(read_trials(tmp_path / "*.csv", drop_rows={"file_name": "s2 (1)"}), TRUE)


def test_people_who_see_the_same_stimuli_and_are_always_right_are_no_copies(read):
    one = TRUE[THIRD].drop(columns="rt").assign(choice=TRUE["target"])
    table = pd.concat([one, one.assign(participant="s4")])
    assert_trials(read(table), table)


STIMULI = {
    "gaussian": lambda random, size: random.normal(size=size),
    "heavy tails": lambda random, size: random.laplace(size=size),
    "clicks": lambda random, size: random.choice([-1, 1], size),
    "percent": lambda random, size: random.choice([-99, -50, -6, 0, 6, 50, 99], size),
    "rare cues": lambda random, size: 1 * (random.random(size) < 0.1),
    "tones": lambda random, size: random.normal(1000, 20, size).round(),
    "few easy ones": lambda random, size: random.choice(
        [-1, -0.02, 0.02, 1], size, p=[0.05, 0.45, 0.45, 0.05]
    ),
}


@given(st.sampled_from(list(STIMULI)), st.integers(0, 999), st.integers(1, 6))
def test_ordinary_designs_do_not_stop_the_run(kind, seed, people):
    random, table = np.random.default_rng(seed), truth(people, 120, 3, seed)
    table[SAMPLES] = STIMULI[kind](random, (len(table), 3))
    table["rt"] = random.lognormal(0, 1, len(table)) / table["trial"] ** 0.3
    assert_trials(read_trials(table), table)


@given(st.integers(0, 239), st.sampled_from(SAMPLES), st.floats(0, 12), st.sampled_from([-1, 1]))
def test_no_one_cell_moves_the_scale_of_the_others(row, name, power, sign):
    evidence = truth(people=4, trials=600, samples=3)[SAMPLES]
    usual = np.sqrt((evidence**2).mean(axis=None))
    assert robust_rms(evidence) == pytest.approx(usual, rel=1e-12)
    evidence.loc[row, name] = sign * 10**power
    assert robust_rms(evidence) == pytest.approx(usual, rel=0.02)


@pytest.mark.parametrize("evidence", ["samples", "cues"])
def test_an_accepted_wild_value_leaves_the_scores_of_the_others(evidence):
    # With a choice of priors, everyone's held-out trials would have a say in it.
    options = {"models": ["lr"], "model_settings": {"lr": {"prior_strengths": [1]}}}
    options |= {"accept": "extreme_values", "design": {"evidence": evidence}}
    clean, wild = (
        Study(table, **options).scores["lr"].drop("s3") for table in (TRUE, changed(ONE, x2=-9999))
    )
    np.testing.assert_allclose(wild, clean, atol=0.001)
