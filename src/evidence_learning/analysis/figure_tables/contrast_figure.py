"""The figure of the contrasts: learning curves and weights by level, beside the effects."""

from string import ascii_lowercase

import numpy as np
import pandas as pd

from evidence_learning.analysis.claims.families import BEHAVIOUR
from evidence_learning.analysis.contrasts.questions import place_in_level
from evidence_learning.analysis.figure_tables.learning_curves import ABSENT, behaviour, curve
from evidence_learning.analysis.figure_tables.panels import figure_table, left_out, points
from evidence_learning.analysis.measures.firth import firth_regression
from evidence_learning.analysis.measures.statistics import Estimate, group_mean
from evidence_learning.analysis.measures.windows import median_length
from evidence_learning.data.dataset import Dataset
from evidence_learning.data.inputs import labels, levels

_WINDOWS, _SHORTEST_WINDOW = 8, 20
_TRIALS_PER_WEIGHT = 5


def contrast_figure(
    trials: pd.DataFrame, dataset: Dataset, contrasts: pd.DataFrame
) -> pd.DataFrame:
    """Three panels for each factor. A covariate is drawn as the halves around its median."""
    design, parts = dataset.design, []
    for number, factor in enumerate(design.factors[: len(ascii_lowercase) // 3]):
        curves, weights, effects = list(ascii_lowercase[3 * number : 3 * number + 3])
        level, names = _levels(trials, factor, halved=factor in design.covariates)
        place = place_in_level(trials, factor) if factor in design.within else trials["trial"]
        own = [trials.assign(trial=place)[level == name].astype({"trial": int}) for name in names]
        window = max(_SHORTEST_WINDOW, min(map(median_length, own)) // _WINDOWS)
        rows = []
        for name, each in zip(names, own, strict=True):
            position = np.arange(dataset.samples) + 1
            rows += [
                curve(curves, name, each, 1 - behaviour(each)["error"], window),
                points(weights, name, _weights(each, dataset), position=position),
            ]
        if behaviour(trials)["error"].isna().all():
            rows = [left_out(curves, ABSENT["error"]), *rows[1::2]]
        rows.append(_effects(effects, contrasts[contrasts["factor"] == factor]))
        parts.append(pd.concat(rows).assign(factor=factor))
    return figure_table(parts)


def _levels(trials: pd.DataFrame, factor: str, *, halved: bool) -> tuple[pd.Series, list[str]]:
    if not halved:
        level = trials[factor]
        if trials[factor].groupby(trials["participant"]).nunique().max() < 2:
            level = level.groupby(trials["participant"]).transform("first")
        return labels(level), levels(level)
    own = trials[factor].groupby(trials["participant"]).first()
    middle = own[own < own.max()].max() if own.median() == own.max() else own.median()
    names = [f"up to {middle:.4g}", f"above {middle:.4g}"]
    half = (own.dropna() > middle).map(dict(zip((False, True), names, strict=True)))
    return trials["participant"].map(half), names


def _weights(trials: pd.DataFrame, dataset: Dataset) -> Estimate:
    """Each participant's regression on all of these trials."""
    found = [np.full(dataset.samples, np.nan)]
    for _, own in trials[trials["scored"]].groupby("participant", sort=False):
        inputs = [dataset.scaled_evidence(own), dataset.regressor_matrix(own), np.ones(len(own))]
        design = np.nan_to_num(np.column_stack(inputs))
        if len(own) >= _TRIALS_PER_WEIGHT * design.shape[1]:
            (weights,), (converged,) = firth_regression(
                design[None], own["choice"].to_numpy()[None]
            )
            known = converged & (design.std(0) > 0)
            found.append(np.where(known, weights, np.nan)[: dataset.samples])
    return group_mean(found / dataset.evidence_scale)


def _effects(panel: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Behaviour and the learning rates, in SDs between participants so that they share an axis."""
    shown = (rows["family"] == BEHAVIOUR) | rows["quantity"].str.endswith("learning_rate")
    rows = rows[shown & rows["low"].notna()]
    if rows.empty:
        return left_out(panel, "No contrast could be tested.")
    scaled = rows[["estimate", "low", "high"]].div(rows["sd"], axis=0)
    return scaled.rename(columns={"estimate": "value"}).assign(
        panel=panel,
        series=rows["quantity"],
        contrast=rows["contrast"],
        participants=rows["n"],
        p_adjusted=rows["p_adjusted"],
    )
