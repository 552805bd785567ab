"""Each trial's signed evidence, choice and correct side, from whichever of them the files give."""

import numpy as np
import pandas as pd

from evidence_learning.data.columns import (
    TIE,
    evidence_columns,
    evidence_matrix,
    net_evidence,
    side_of,
)
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.refusals import refuse_trial
from evidence_learning.data.recording import Origin, Recording
from evidence_learning.errors import InputError

UNNAMED_ACCURACY = "accuracy:"
"""Stands before the name of a column that seems to score the responses, but fills no role."""

# Were one side correct on so many even trials, some responses would be right and some wrong.
_ENOUGH_EVEN_TRIALS = 10


def signed_for_right(recording: Recording, layout: Layout) -> Recording:
    """The evidence centred, and positive where it favours the right."""
    table, origin = recording
    names, evidence = evidence_columns(table), evidence_matrix(table)
    if layout.bin and "duration" not in table:
        evidence = np.nan_to_num(evidence)  # nothing says that any trial ended before another
    if isinstance(layout.centre, list) and len(layout.centre) != len(names):
        raise InputError(f"data.centre: give one number, or one for each of {len(names)} columns.")
    if layout.centre is not None:
        centre = np.nanmean(evidence) if layout.centre == "mean" else np.array(layout.centre)
        # A level that equals the centre but for rounding favours neither side.
        evidence = np.where(np.isclose(evidence, centre, rtol=1e-12, atol=0), 0, evidence - centre)
    if layout.positive == "left" and not layout.codes.evidence:
        evidence = 0.0 - evidence
    signed = pd.DataFrame(evidence, table.index, names)
    return Recording(pd.concat([table.drop(columns=names), signed], axis=1), origin)


def with_targets(recording: Recording, layout: Layout) -> Recording:
    """Trials that have both `choice` and `target`, and say what is known of their feedback."""
    table, origin = recording.trials.copy(), recording.origin
    favoured = pd.Series(side_of(net_evidence(evidence_matrix(table))), table.index)
    if "choice" not in table:
        if "target" not in table:
            side = table.get("side", favoured)
            table["target"] = side.fillna(favoured)
        table["choice"] = _derived_choice(table, origin)
    elif "correct" in table and "target" in table:
        mend = "Check data.codes, or name only the one that gives the feedback."
        _refuse_disagreement(table, "correct", origin.columns["correct"], "target column", mend)
    elif "correct" in table:
        table["target"] = _rewarded_side(table, favoured == TIE)
    elif "target" not in table:
        table["target"], table["feedback_assumed"] = favoured, True
        for score in [name for name in table if name.startswith(UNNAMED_ACCURACY)]:
            column = score.removeprefix(UNNAMED_ACCURACY)
            mend = (
                f"If '{column}' says whether a response was right, name it in "
                "data.columns.correct, and check data.codes.choice and data.positive. If it is "
                "the correct side, name it in data.columns.target. To ignore it, set "
                "data.columns.correct to false."
            )
            _refuse_disagreement(table, score, column, "sign of the summed evidence", mend)
    if layout.feedback is not None:
        table = table.drop(columns=["feedback_assumed", "feedback_withheld"], errors="ignore")
        table = table if layout.feedback else table.assign(feedback_withheld=True)
    return Recording(table, origin)


def _other_unless(side: pd.Series, correct: pd.Series) -> pd.Series:
    """A right response is on the correct side and a wrong one on the other, and the reverse."""
    return 1 - (side - correct).abs()


def _derived_choice(table: pd.DataFrame, origin: Origin) -> pd.Series:
    unknown = table[table["correct"].notna() & ~table["target"].isin([0, 1])]
    refuse_trial(
        unknown,
        origin.columns["correct"],
        f"{unknown['correct'].head(1).sum():g}",
        "No side is correct on this trial, so the choice cannot be derived. Name the correct "
        "side in data.columns.target, or leave such trials out with data.drop_rows.",
    )
    return _other_unless(table["target"], table["correct"])


def _rewarded_side(table: pd.DataFrame, is_even: pd.Series) -> pd.Series:
    rewarded = _other_unless(table["choice"], table["correct"])
    even = is_even & rewarded.notna()
    # If even trials were always rewarded, or never, their "correct side" only repeats the choice,
    # and would leak held-out choices into a learner.
    if even.sum() >= _ENOUGH_EVEN_TRIALS and table["correct"][even].nunique() == 1:
        return rewarded.mask(even, TIE)
    return rewarded


def _refuse_disagreement(
    table: pd.DataFrame, score: str, column: str, basis: str, mend: str
) -> None:
    rewarded = _other_unless(table["choice"], table[score])
    judged = rewarded.notna() & table["target"].isin([0, 1])
    differ = table[judged & (rewarded != table["target"])]
    refuse_trial(
        differ,
        column,
        f"{differ[score].head(1).sum():g}",
        f"By the {basis}, the response has the opposite score, here and on {len(differ):,} of "
        f"{judged.sum():,} trials in all. {mend}",
    )
