"""Held-out scores, and paired differences between models."""

from collections.abc import Iterable
from itertools import permutations

import numpy as np
import pandas as pd

from evidence_learning.analysis.measures.statistics import MIN_PARTICIPANTS, group_mean
from evidence_learning.errors import FitError
from evidence_learning.fitting.selection import ALL_TRIALS


def participant_scores(predictions: Iterable[pd.DataFrame], fits: pd.DataFrame) -> pd.DataFrame:
    """Held-out nats per trial, with a row per participant and a column per model.

    A participant with a failed fit has no row, so that every model is scored on the same trials.
    """
    failed = _failed(fits)
    participants = fits["participant"][~fits["participant"].isin(failed["participant"])].unique()
    if not len(participants):
        raise FitError(
            f"Every participant has a failed fit of {', '.join(failed['model'].unique())}, so "
            "nothing can be compared. See fits/<model>/fits.parquet in the study's folder."
        )
    return mean_scores(predictions).loc[participants, fits["model"].unique()]


def trial_losses(predictions: pd.DataFrame) -> pd.Series:
    """Each predicted choice's NLL."""
    return -np.log(predictions["p"].where(predictions["choice"] == 1, 1 - predictions["p"]))


def mean_scores(predictions: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The mean NLL by participant and model. A model's predictions must all be in one table."""
    means = []
    for table in filter(len, predictions):
        means.append(trial_losses(table).groupby([table["participant"], table["model"]]).mean())
    return pd.concat(means).unstack()


def comparison(scores: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    """One row per model: its score, its difference from the first model, and how its fits ended."""
    reference = scores.columns[0]
    nll = group_mean(scores)
    table = pd.DataFrame({"model": scores.columns, "nll": nll.value})
    table["nll_low"], table["nll_high"] = nll.interval()
    paired = pd.DataFrame([_paired(scores, model, reference) for model in scores])
    by_model = distinct_fits(fits).groupby("model", sort=False)
    return table.merge(paired, on="model").assign(
        fits=by_model.size().to_numpy(),
        fits_not_converged=(by_model.size() - by_model["converged"].sum()).to_numpy(),
        note=" ".join(_notes(scores, fits)),
    )


def distinct_fits(fits: pd.DataFrame) -> pd.DataFrame:
    """One row for each fit. A joint fit has a stored row for everyone, and here no `participant`.

    It counts as converged only if it did for all of them.
    """
    merged = fits.assign(participant=fits["participant"].mask(fits["joint"], ""))
    worst_first = merged.reset_index(drop=True).sort_values("converged", kind="stable")
    return worst_first.drop_duplicates(["participant", "model", "fold"]).sort_index()


def pairwise(scores: pd.DataFrame) -> pd.DataFrame:
    """The paired difference for every ordered pair of models."""
    pairs = list(permutations(scores, 2)) or [(scores.columns[0],) * 2]
    return pd.DataFrame([_paired(scores, *pair) for pair in pairs])


def _paired(scores: pd.DataFrame, model: str, reference: str) -> dict[str, object]:
    differences = scores[model] - scores[reference]
    estimate = group_mean(differences)
    low, high = estimate.interval()
    return {
        "model": model,
        "reference": reference,
        "difference": float(estimate.value),
        "difference_low": float(low),
        "difference_high": float(high),
        "participants_better": int((differences < 0).sum()),
        "participants": len(differences),
    }


def _failed(fits: pd.DataFrame) -> pd.DataFrame:
    return fits[(fits["status"] == "failed") & (fits["fold"] != ALL_TRIALS)]


def _notes(scores: pd.DataFrame, fits: pd.DataFrame) -> list[str]:
    notes = [
        f"Left out of every model's mean because {model} failed: {', '.join(names.unique())}."
        for model, names in _failed(fits).groupby("model")["participant"]
    ]
    if len(scores) < MIN_PARTICIPANTS:
        notes.append(f"No intervals with fewer than {MIN_PARTICIPANTS} participants.")
    return notes
