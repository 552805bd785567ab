"""What the tables of a fit say about the user's trials and about the fit."""

import numpy as np
import pandas as pd
import pytest
from support import cleaned, prepare, static_cohort

from evidence_learning import cross_validate, fit, read_trials
from evidence_learning.fitting import groups
from evidence_learning.fitting.final import final_fits

ONE_PRIOR = {"prior_strengths": [30]}


@pytest.mark.parametrize("read", [read_trials, lambda frame: frame], ids=["read", "raw"])
@pytest.mark.parametrize("restarting", [False, True])
def test_rows_carry_the_users_own_trial_and_session(read, restarting):
    frame = static_cohort(np.ones(3), 2, 120).drop(range(100, 120))
    from_zero = frame["trial"] - 1
    frame["session"] = np.where(from_zero < 60, "day1", "day2")
    frame["trial"] = from_zero % 60 if restarting else from_zero
    frame.loc[::7, "choice"] = np.nan
    trials = read(frame.sample(frac=1, random_state=0))

    predictions = cross_validate("lr", trials, settings=ONE_PRIOR)
    own = frame.rename(columns={"trial": "recorded_trial"}).assign(trial=from_zero + 1)
    merged = predictions.merge(own, on=["participant", "session", "recorded_trial"])
    assert len(merged) == frame["choice"].notna().sum()
    assert (merged["choice_x"] == merged["choice_y"]).all()

    result = fit("d_gbml", trials, settings=ONE_PRIOR)
    columns = ["participant", "trial", "recorded_trial", "session"]
    for table in (result.weights, result.simulations):
        pd.testing.assert_frame_equal(table[columns], own[columns].reset_index(drop=True))


def test_without_a_prior_there_is_no_data_share():
    table = static_cohort(np.ones(3), 1, 200)
    without, with_prior = (
        fit("lr", table, settings={"prior_strengths": [strength]}).parameters.query(
            "parameter != 'mean_weight'"
        )
        for strength in (0, 1)
    )
    assert without["low"].notna().all()
    assert without["data_share"].isna().all()
    assert with_prior["data_share"].between(0, 1, inclusive="neither").all()


@pytest.mark.parametrize(("stop", "status"), [(2, "stopped early"), (3, "step limit")])
def test_a_group_is_fitted_with_its_own_size_and_the_cohorts_stop(monkeypatch, stop, status):
    table = static_cohort(np.ones(3), 2, 80).iloc[:-20]
    model, _ = prepare(table, "n_gbml")
    selection = pd.DataFrame({"fold": "all", "strength": 30.0, "stop": [2, 3]})
    selection["unordered"] = False
    seen = []

    def watched(own, *rest):
        tables = final_fits(own, *rest)
        ended = tables.fits.loc[0, ["steps", "status"]]
        seen.append((own.dataset.trials, own.dataset.most_trials, *ended))
        return tables

    monkeypatch.setattr(groups, "final_fits", watched)
    groups.group_weights(model, cleaned(table), selection.assign(chosen=selection["stop"] == stop))
    assert seen == [(80, 80, stop, status), (60, 60, stop, status)]
