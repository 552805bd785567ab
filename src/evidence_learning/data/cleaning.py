"""Which trials are kept and scored, with a count of every exclusion."""

import pandas as pd

from evidence_learning.data.columns import TIE, is_error
from evidence_learning.data.settings import CleaningSettings, FoldSettings
from evidence_learning.errors import InputError


def clean(
    table: pd.DataFrame, cleaning: CleaningSettings, folds: FoldSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The kept trials with columns `scored` and `fold`, and one row of counts per participant.

    An unscored trial stays in the table, because the participant still learned from it.
    """
    kept = table if cleaning.max_trials is None else table[table["trial"] <= cleaning.max_trials]
    no_response = kept["choice"].isna()
    invalid = ~kept["valid"] if "valid" in kept else pd.Series(False, kept.index)
    slow = _too_slow(kept, cleaning.rt_limit_sd)
    kept = kept.assign(scored=~no_response & ~slow, fold=_fold(kept, folds))

    flags = {
        "invalid": invalid,
        "no_response": no_response & ~invalid,
        "slow": slow,
        "scored": kept["scored"],
        "ties": kept["target"] == TIE,
        "no_feedback": kept["target"].isna(),
    }
    own = pd.DataFrame(flags | {"error": is_error(kept)}).groupby(kept["participant"], sort=False)
    recorded, n_kept = table.groupby("participant", sort=False).size(), own.size()
    exclusions = pd.DataFrame(
        {
            "recorded": recorded,
            "cut": recorded - n_kept,
            **own[[*flags]].sum(),
            "accuracy": 1 - own["error"].mean(),
            "left_out": _why_left_out(kept, n_kept, folds),
        },
        index=recorded.index,
    )
    included = exclusions.index[exclusions["left_out"] == ""]
    if included.empty:
        raise InputError(
            f"No participant can be analysed. Participant '{exclusions.index[0]}', for example: "
            f"{exclusions['left_out'].iloc[0]}."
        )
    exclusions.loc[exclusions["left_out"] != "", "scored"] = 0
    return kept[kept["participant"].isin(included)].reset_index(drop=True), exclusions.reset_index()


def _fold(trials: pd.DataFrame, folds: FoldSettings) -> pd.Series:
    earlier = trials["trial"] - 1
    if folds.scheme == "forward":
        return earlier * folds.folds // trials.groupby("participant")["trial"].transform("max")
    return earlier // folds.block % folds.folds


def _too_slow(trials: pd.DataFrame, limit_sd: float | None) -> pd.Series:
    if limit_sd is None or "rt" not in trials:
        return pd.Series(False, trials.index)
    # Software often logs the deadline as the RT of a missed response, which is no RT.
    rt = trials["rt"].where(trials["choice"].notna())
    own = rt.groupby(trials["participant"])
    spread = own.transform("std")
    return (rt > own.transform("mean") + limit_sd * spread) & (spread > 0)


def _why_left_out(trials: pd.DataFrame, n_kept: pd.Series, folds: FoldSettings) -> pd.Series:
    needed = folds.folds * folds.block
    filled = trials["fold"].where(trials["scored"]).groupby(trials["participant"]).nunique()
    reason = pd.Series("", n_kept.index)
    reason[filled.reindex(n_kept.index, fill_value=0) < folds.folds] = "a fold has no scored trial"
    reason[n_kept < needed] = f"fewer than the {needed} trials that fill the folds"
    return reason
