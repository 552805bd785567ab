"""What happened on each trial: the response, its time, and whether it was right."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.data.columns import TIE
from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.layout import Layout, Sides
from evidence_learning.data.readers.refusals import USE_PREPARE
from evidence_learning.data.readers.roles import Roles
from evidence_learning.data.readers.times import seconds

YES_OR_NO = {"0": 0.0, "1": 1.0}
_TIMED_OUT = "timed_out"
# In a cueing task `valid` says whether the cue was right, and a tenth or more of trials have 0.
_MOST_UNDECLARED_INVALID = 0.05


def read_responses(cells: Cells, roles: Roles, layout: Layout) -> dict[str, NDArray]:
    """Those of `valid`, `choice`, `target`, `side`, `correct` and `rt` that the file has."""
    names = roles.single
    columns: dict[str, NDArray] = {}
    # Whatever stands as the response to an invalid or a timed-out trial is not one.
    void = np.zeros(len(cells.frame), bool)
    if "valid" in names:
        columns["valid"] = _valid(cells, roles, layout)
        void |= ~columns["valid"]
    if "rt" in names:
        timed_out = cells.is_missing(names["rt"])
        columns[_TIMED_OUT] = np.where(timed_out, 1.0, np.nan)
        void |= timed_out
    if void.any():
        response = [names[role] for role in ("choice", "rt", "correct") if role in names]
        hidden = {name: cells.frame[name].mask(void) for name in response}
        cells = replace(cells, frame=cells.frame.assign(**hidden))

    for role, sides in _codes(roles, layout).items():
        if role in names:
            known = ", ".join(f"{side} is {' or '.join(map(str, w))}" for side, w in sides if w)
            mend = (
                f"Here {known}. Mend the cell, or declare your codes in data.codes.{role}, as in "
                "{left: f, right: j, missing: timeout}. " + USE_PREPARE
            )
            columns[role] = cells.coded(names[role], sides.meanings(0, 1), mend)
    if "correct" in names:
        mend = "Write 1 or 0, or list what marks a missed trial in data.missing."
        columns["correct"] = cells.coded(names["correct"], YES_OR_NO, mend)
    if "rt" in names:
        columns["rt"] = seconds(cells, names["rt"], "rt", layout, is_answered(columns))
    return columns


def without_timeouts(trials: pd.DataFrame) -> pd.DataFrame:
    """No response where the RT says so. In a long table the two can stand in different rows."""
    if "rt" not in trials:
        return trials
    timed_out = trials[_TIMED_OUT].notna()
    # A timeout is usually scored as wrong, from which a choice of the other side would be derived.
    if "choice" not in trials and trials["rt"].notna().any():
        timed_out |= trials["rt"].isna()
    response = trials.columns.intersection(["choice", "correct", "rt"])
    return trials.assign(**{role: trials[role].mask(timed_out) for role in response})


def is_answered(columns: dict[str, NDArray]) -> NDArray[np.bool_]:
    """Whether each of the trials from `read_responses` has a response."""
    return ~np.isnan(columns["choice" if "choice" in columns else "correct"])


def _codes(roles: Roles, layout: Layout) -> dict[str, Sides]:
    codes = layout.codes
    usual = codes.choice or Sides(left=[0], right=[1], tie=[TIE])
    is_side = roles.columns_of("target") == roles.columns_of("side")
    return {
        "choice": codes.choice or Sides(left=[0], right=[1]),
        "target": codes.target or (codes.side if is_side else None) or usual,
        "side": codes.side or usual,
    }


def _valid(cells: Cells, roles: Roles, layout: Layout) -> NDArray[np.bool_]:
    name, invalid = roles.single["valid"], is_marked_invalid(cells, roles, layout)
    if layout.codes.invalid is None:
        mend = (
            "Write 1 or 0, or list what marks an invalid trial in data.codes.invalid. If this "
            "column means something else, set data.columns.valid to false."
        )
        cells.coded(name, YES_OR_NO, mend)
        lost = invalid & ~cells.blank(roles.response)
        if not layout.columns.valid and lost.sum() > max(4, _MOST_UNDECLARED_INVALID * len(lost)):
            cells.refuse(
                lost,
                name,
                "These trials have a response, which would not be used. If that is meant, set "
                f"data.columns.valid to {name}. If the column means something else, such as a "
                "valid cue, set it to false.",
            )
    return ~invalid


def is_marked_invalid(cells: Cells, roles: Roles, layout: Layout) -> NDArray[np.bool_]:
    """Whether the `valid` column, if there is one, marks each row as invalid."""
    if "valid" not in roles.single:
        return np.zeros(len(cells.frame), bool)
    marks = layout.codes.invalid
    return cells.holds(roles.single["valid"], [0] if marks is None else marks)


def unnamed_accuracy(cells: Cells, roles: Roles, layout: Layout) -> str | None:
    """A column that says by its name and its 1s and 0s whether responses were right.

    It fills no role. It only tests the assumption that the summed evidence gives the correct side.
    """
    if layout.columns.correct is not None or "target" in roles.single:
        return None
    component = roles.response.rpartition(".")[0]  # as in PsychoPy's key_resp.keys
    usual = ["correct", "is_correct", "accuracy", "acc", "corr"]
    for name in filter(None, map(cells.find, [*usual, f"{component}.corr", f"{component}.acc"])):
        if name not in roles.single.values() and cells.holds(name, [0, 1, None]).all():
            return name
    return None
