"""Properties that every registered model must have."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from support import cleaned, mean_nll, prepare

from evidence_learning import cross_validate, simulate
from evidence_learning.compute.sequences import Sequences
from evidence_learning.fitting.final import final_fits
from evidence_learning.fitting.inner import inner_scores
from evidence_learning.fitting.plan import fold_names, job_ranges, job_slices
from evidence_learning.fitting.selection import select
from evidence_learning.fitting.settings import FitSettings
from evidence_learning.fitting.tables import FitTables
from evidence_learning.models.registry import model_names, model_type

pytestmark = [
    pytest.mark.parametrize("name", model_names()),
    pytest.mark.filterwarnings("ignore:Fits of"),
]
SAMPLES = {"evidence": "samples"}
EVIDENCE = [f"x{i}" for i in range(1, 7)]


def short_search(name):
    wanted = {"prior_strengths": [1, 300], "max_steps": 20, "starts": 2}
    fields = model_type(name).settings_type.model_fields
    return {key: value for key, value in wanted.items() if key in fields}


def participants(name):
    """Pooling needs five. Its code is the same for every model, so the quick ones test it."""
    return 5 if name in ("lr", "lr_history", "dn", "gated") else 3


def cohort(name):
    """Real-valued, ragged evidence in a unit other than 1, with unequal trial counts."""
    table = simulate(participants=participants(name), trials=150, samples=6, seed=3)
    table[EVIDENCE] *= np.random.default_rng(0).uniform(1, 3, (len(table), 6))
    table.loc[::4, EVIDENCE[-2:]] = np.nan
    table.loc[::11, "target"] = np.nan
    return table.iloc[:-30]


def as_jobs(name, table, size):
    """Nested cross-validation, split into jobs as the workflow splits it."""
    model, sequences = prepare(table, name, short_search(name))
    trials = cleaned(table)

    def jobs(stage):
        settings = FitSettings(shard_size=size, pooled_fits_per_job=size)
        for job in reversed(job_ranges(model, stage, settings)):
            participants, fits = job_slices(model, stage, job)
            own = trials[trials["participant"].isin(sequences.participants[participants])]
            yield Sequences.from_trials(own, model.dataset), fits

    selection = select(pd.concat(inner_scores(model, *job) for job in jobs("inner")))
    parts = [
        final_fits(model, own, selection, fold_names(model.dataset)[fits])
        for own, fits in jobs("refit")
    ]
    return FitTables.join(parts, sequences.participants), selection


@cache
def in_one_job(name):
    return as_jobs(name, cohort(name), size=1000)


def test_held_out_choices_enter_no_fit_and_no_selection(name):
    table = cohort(name)
    in_fold = (table["trial"] - 1) // 10 % 5 == 2
    flipped = table.assign(choice=table["choice"].where(~in_fold, 1 - table["choice"]))
    (before, chosen_before), (after, chosen_after) = in_one_job(name), as_jobs(name, flipped, 1000)

    def of_fold(table, column, fold):
        return table.loc[table["fold"] == fold, column].to_numpy()

    for old, new, column in [
        (before.parameters, after.parameters, "value"),
        (chosen_before, chosen_after, "inner_nll"),
    ]:
        assert len(of_fold(old, column, "2"))
        np.testing.assert_allclose(of_fold(new, column, "2"), of_fold(old, column, "2"), 1e-5, 1e-6)
        assert np.nanmax(np.abs(of_fold(new, column, "1") - of_fold(old, column, "1"))) > 1e-3


def test_neither_the_size_of_the_jobs_nor_the_unit_of_the_evidence_changes_a_prediction(name):
    table = cohort(name)
    table[EVIDENCE] *= 1000
    together, apart = in_one_job(name)[0], as_jobs(name, table, size=1)[0]
    pd.testing.assert_frame_equal(apart.simulations, together.simulations)
    pd.testing.assert_frame_equal(apart.predictions, together.predictions, atol=1e-4, rtol=0)


def test_every_scored_trial_gets_one_usable_prediction(name):
    tables = in_one_job(name)[0]
    trials = cleaned(cohort(name))
    columns = ["participant", "trial", "fold", "choice"]
    expected = trials.loc[trials["scored"], columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(tables.predictions[columns], expected, check_dtype=False)
    assert tables.simulations["run1"].notna().equals(trials["choice"].notna())
    assert tables.predictions["p"].between(0, 1, inclusive="neither").all()
    assert len(tables.fits) == participants(name) * 6
    assert (tables.fits["status"] != "failed").all()
    training = tables.fits["training_nll"] / tables.fits["training_trials"]
    assert training.mean() < np.log(2)
    assert 0.55 < mean_nll(tables.predictions) < 0.685  # guessing scores 0.693


def test_forward_predictions_do_not_depend_on_later_choices(name):
    table = cohort(name)
    forward = {"cross_validation": {"scheme": "forward"}}
    options = {"settings": short_search(name), "design": SAMPLES} | forward
    share = table["trial"] / table.groupby("participant")["trial"].transform("max")
    flipped = table.assign(choice=table["choice"].where(share <= 0.7, 1 - table["choice"]))
    before, after = (cross_validate(name, each, **options) for each in (table, flipped))
    own_share = before.merge(table.assign(share=share), on=["participant", "trial"])["share"]
    assert own_share.min() > 0.4
    change = (before["p"] - after["p"]).abs()
    assert change[own_share <= 0.7].max() < 1e-4 < change[own_share > 0.8].max()
