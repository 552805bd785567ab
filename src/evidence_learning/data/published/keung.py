"""MATLAB files of Keung, Hagen and Wilson (2019, 2020), in which +1 means left."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evidence_learning.data.columns import sample_names, side_of
from evidence_learning.errors import InputError

KEUNG_FIELDS = ("clicksLR", "choiceLR", "RT")


def keung_rows(path: Path, regs: dict[str, Any]) -> pd.DataFrame:
    """The struct array `regs` as trial rows, with +1 and choice 1 meaning right."""
    rows = pd.concat(
        [_participant(path, number, *fields) for number, fields in enumerate(_people(regs), 1)],
        ignore_index=True,
    )
    rows["choice"] = _chose_right(path, rows["choice"])
    return rows.set_axis(rows.index + 1)


def keung_records(path: Path) -> set[bytes]:
    """Each participant's clicks and choices, by which files are compared. Other files have none."""
    from pymatreader import read_mat  # slow to import, and seldom needed

    with path.open("rb") as file:
        if file.read(6) != b"MATLAB":  # other programs use the same suffix
            return set()
    with warnings.catch_warnings(action="ignore"):  # about objects in fields that are not used
        regs = read_mat(path, variable_names=["regs"]).get("regs")
    if not (isinstance(regs, dict) and regs.keys() >= set(KEUNG_FIELDS)):
        return set()
    return {
        np.append(clicks, np.equal(choices, 1)).astype(float).tobytes()
        for clicks, choices, _ in _people(regs)
    }


def _people(regs: dict[str, Any]) -> Iterator[tuple]:
    several = isinstance(regs["clicksLR"], list)
    return zip(*(regs[field] if several else [regs[field]] for field in KEUNG_FIELDS), strict=True)


def _participant(path: Path, number: int, clicks: Any, choices: Any, rts: Any) -> pd.DataFrame:
    clicks = np.asarray(clicks, dtype=float)
    choices, rts = (np.asarray(values, dtype=float).ravel() for values in (choices, rts))
    if clicks.ndim != 2 or not clicks.shape[1] == len(choices) == len(rts):
        raise InputError(
            f"{path}, regs({number}): clicksLR must be clicks x trials, with a choice and an RT "
            f"for each trial. Found {clicks.shape}, {len(choices)} choices and {len(rts)} RTs."
        )
    if not np.isin(clicks, [-1, 1]).all():
        raise InputError(f"{path}, regs({number}): clicksLR must hold +1 (left) or -1 (right).")
    evidence = pd.DataFrame(-clicks.T, columns=sample_names(len(clicks)))
    # The task gave feedback, for the side with more clicks.
    target = side_of(-clicks.sum(0))
    return evidence.assign(participant=str(number), choice=choices, target=target, rt=rts)


def _chose_right(path: Path, codes: pd.Series) -> pd.Series:
    """Left is 1 in both of the authors' codings. Right is -1 in one and 0 in the other."""
    found = set(codes.dropna())
    if found <= {1, 0}:
        return 1 - codes
    # Beside -1, a few zeros are missed responses. Many would mean that the codings are mixed.
    if found <= {1, 0, -1} and (codes == 0).sum() < (codes == -1).sum() / 4:
        return codes.map({1: 0.0, -1: 1.0})
    raise InputError(
        f"{path}: choiceLR must use 1 for left, and either -1 or 0 for right throughout. "
        f"Found: {', '.join(f'{code:g}' for code in sorted(found)[:10])}"
    )
