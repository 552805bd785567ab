"""Claims about the learner's weights and updates, tested across separately fitted groups."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from evidence_learning.analysis.claims.effects import FALLS, RISES, Claim, Mean
from evidence_learning.analysis.claims.feedback import ERROR_DRIVEN
from evidence_learning.analysis.claims.shapes import (
    TOO_FEW_FOR_BUMP,
    bump_height,
    rise_to_middle,
    well_known,
)
from evidence_learning.analysis.measures.updates import Updates
from evidence_learning.data.columns import weight_columns

SMALLEST_SHARE = 0.1
"""The smallest effect of interest, as a share of the mean size of what is compared."""
NEAR_ZERO = 0.25
"""A mean change is near 0 if it is below this share of the mean size of a change."""

_BUMP = "updates_bump_shaped"
_about = partial(Claim, unit="groups", rests_on=ERROR_DRIVEN)
_built_in = partial(_about, by_construction=True)
_CLAIMS = [
    _built_in(
        "variability_falls",
        "Each person's weights vary less over trials as time goes on.",
        note="A learner with a fixed rate changes most before it settles.",
    ),
    _built_in(
        "mean_update_near_zero",
        "Averaged over all samples, the update is near 0.",
        note="Samples for the two sides pull the weights in opposite directions.",
    ),
    _built_in(
        "updates_follow_outcome",
        "Weight moves to chosen-side evidence after a correct trial, and away after an error.",
        note="Any positive learning rate does this.",
    ),
    _built_in(
        "updates_larger_on_hard_trials",
        "Updates are larger on hard trials.",
        note="The update is proportional to the error, which is larger on hard trials.",
    ),
    _about(_BUMP, "Updates are largest in the middle of the trial."),
    _built_in(
        "update_bump_strongest_on_hard_trials",
        "The bump in the updates is strongest on hard trials.",
        note="Larger updates have a larger bump, if they have one.",
        rests_on=_BUMP,
    ),
    _about(
        "account_describes_updates",
        "Information gain times a gate (Eq. 9) describes the updates.",
    ),
]
_TWO_LEVELS = "This needs feedback at two levels of difficulty."


class Learner(NamedTuple):
    """The model whose weights the figures show."""

    name: str
    rate_profile: str
    """As `Model.rate_profile`."""
    weights: pd.DataFrame
    """On every trial, with the `group` in whose fit each participant took part."""


def without_learner(reason: str) -> list[Claim]:
    """The claims, as not applicable."""
    return [replace(claim, note=reason) for claim in _CLAIMS]


def learner_claims(learner: Learner, updates: Updates, window: int) -> list[Claim]:
    """`updates` are those of the learner's weights."""
    count = learner.weights["participant"].nunique()
    source = f"From {learner.name}, fitted to {count} participants in groups."
    step = float(updates.mean("change size", ["group"])[0].median())
    tests = [
        ([_variability(learner.weights, window)], "There are too few trials."),
        (_near_zero(updates), "The weights do not change."),
        (_sides(updates, step), "This needs errors, and trials with evidence for both sides."),
        (_hard(updates, step), _TWO_LEVELS),
    ]
    if learner.rate_profile == "flat":
        tests += [([], f"{learner.name} has one rate for all sample positions.")] * 3
    else:
        tests += [
            (_bump(updates, step), TOO_FEW_FOR_BUMP),
            (_bump_by_level(updates, step), f"{TOO_FEW_FOR_BUMP} {_TWO_LEVELS}"),
            (_account(updates), "Fitting a gate needs updates at 4 sample positions."),
        ]
    claims = []
    for claim, (measures, otherwise) in zip(_CLAIMS, tests, strict=True):
        if measures and all(measure.rows() for measure in measures):
            note = f"{claim.note} {source}".strip()
            built_in = claim.by_construction or learner.rate_profile == "bump"
            claims.append(replace(claim, measures=measures, note=note, by_construction=built_in))
        else:
            claims.append(replace(claim, note=otherwise))
    return claims


def _by_group(name: str, values: pd.Series, expected: int, size: float) -> Mean:
    return Mean(name, values.index, values, expected, SMALLEST_SHARE * size)


def _variability(weights: pd.DataFrame, window: int) -> Mean:
    keys = ["group", "participant"]
    own = weights[keys].join(weight_columns(weights)).groupby(keys)
    first, last = (
        end.groupby(keys).std().mean(axis=1) for end in (own.head(window), own.tail(window))
    )
    change = (last - first).where(own.size() >= 2 * window).groupby("group").mean()
    name = f"change in SD across trials, first to last {window} trials"
    return _by_group(name, change, FALLS, first.mean())


def _after_outcomes(updates: Updates, term: str) -> dict[str, pd.Series]:
    means = updates.mean(term, ["group", "error"]).mean(axis=1).unstack().reindex(columns=[0, 1])
    return {"a correct trial": means[0], "an error": means[1]}


def _near_zero(updates: Updates) -> list[Mean]:
    """Two one-sided tests for each outcome, so that weak data cannot support it."""
    sizes = _after_outcomes(updates, "change size")
    return [
        _by_group(
            f"mean change / mean |change| after {outcome}, less {-sign * NEAR_ZERO:+}",
            change / sizes[outcome] + sign * NEAR_ZERO,
            sign,
            0,
        )
        for outcome, change in _after_outcomes(updates, "change").items()
        for sign in (RISES, FALLS)
    ]


def _sides(updates: Updates, step: float) -> list[Mean]:
    contrasts = _after_outcomes(updates, "contrast").items()
    return [
        _by_group(f"chosen-side less unchosen-side change after {outcome}", values, sign, step)
        for (outcome, values), sign in zip(contrasts, (RISES, FALLS), strict=True)
    ]


def _hardest_less_easiest(name: str, values: pd.Series, step: float) -> list[Mean]:
    levels = values.unstack()
    if levels.shape[1] < 2:
        return []
    gap = levels.iloc[:, 0] - levels.iloc[:, -1]
    return [_by_group(f"{name}, hardest less easiest level", gap, RISES, step)]


def _hard(updates: Updates, step: float) -> list[Mean]:
    size = updates.mean("change size", ["group", "level"])[0]
    return _hardest_less_easiest("mean |weight change|", size, step)


def _known_sizes(updates: Updates, by: list[str]) -> pd.DataFrame:
    size = updates.size(by)
    return size.loc[:, well_known(size.to_numpy())]


def _bump(updates: Updates, step: float) -> list[Mean]:
    size = _known_sizes(updates, ["group"])
    if size.shape[1] < 3:
        return []
    return [
        _by_group(f"update size, middle less {side}", pd.Series(rise, size.index), RISES, step)
        for side, rise in rise_to_middle(size.to_numpy()).items()
    ]


def _bump_by_level(updates: Updates, step: float) -> list[Mean]:
    size = _known_sizes(updates, ["group", "level"])
    if size.shape[1] < 3:
        return []
    height = pd.Series(bump_height(size.to_numpy()), size.index)
    return _hardest_less_easiest("bump in update size", height, step)


def _account(updates: Updates) -> list[Mean]:
    """Whether Eq. 9 explains over half of what flat updates leave, by a jackknife over groups."""
    from evidence_learning.analysis.measures.account import fit_account  # it loads torch

    size, ideal = updates.size(["group", "level"]), updates.ideal_gradient(["level"])
    if size.shape[1] < 4 or not updates.learns:
        return []

    def explained(rows: pd.DataFrame) -> float:
        observed = rows.groupby("level").mean()
        account = fit_account(observed, ideal.loc[observed.index])
        return 1 - (1 - account.r_squared) / max(1 - account.r_squared_flat, 1e-12)

    groups = size.index.unique("group")
    values = np.full(len(groups), explained(size))
    if len(groups) > 1:
        without = np.array([explained(size.drop(group, level="group")) for group in groups])
        values += (len(groups) - 1) * (values - without)
    name = "share of the updates' shape that Eq. 9 explains, less 0.5"
    return [_by_group(name, pd.Series(values - 0.5, groups), RISES, 0)]
