"""A first guess at a file's layout, for the user to check."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from evidence_learning.data.columns import net_evidence
from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.header import plain_name
from evidence_learning.data.readers.layout import BLANKS, FILE_NAME, Layout
from evidence_learning.data.readers.samples import evidence_names, read_samples
from evidence_learning.data.readers.times import looks_like_milliseconds
from evidence_learning.errors import InputError

USUAL_NAMES = {
    "participant": "participant subject subj sub subject_id participant_id subj_idx pid id animal",
    "session": "session sess day",
    "trial": "trial trial_number trial_num trial_nr trial_index trials.thisN",
    "sample": "sample sample_number sample_index position",
    "choice": "choice response resp key_resp.keys key_press key keys answer",
    "target": "target correct_side correct_response correct_key correct_answer corrAns",
    "rt": "rt reaction_time response_time key_resp.rt rt_ms",
    "duration": "duration stimulus_duration stim_duration",
    "valid": "valid",
    "evidence": "evidence samples clicks pulses coherence contrast strength stimulus stim value",
}
_SIDE_WORDS = {
    "left": {"l", "left", "arrowleft", "leftarrow"},
    "right": {"r", "right", "arrowright", "rightarrow"},
}
_NO_RESPONSE = ["timeout", "miss", "missed", "no response", "no_response"]


def guess_layout(cells: Cells) -> tuple[dict[str, Any], list[str]]:
    """Settings for `data`, and what the user must check about them."""
    columns = {role: _named(cells, names) for role, names in USUAL_NAMES.items()}
    if numbered := _numbered_pattern(cells):
        columns |= {"evidence": numbered, "sample": None}
    columns["participant"] = columns["participant"] or FILE_NAME
    if columns["trial"] and not (columns["session"] or columns["sample"]):
        keys = [name for name in (columns["participant"], columns["trial"]) if name in cells.frame]
        if cells.only(~cells.blank(columns["trial"])).frame.duplicated(keys).any():
            columns["session"] = _named(cells, "block run")
    layout: dict[str, Any] = {"columns": columns, "codes": {}}
    doubts = [
        f"No {role} column was found." for role in ("choice", "evidence") if not columns[role]
    ]
    if columns["participant"] == FILE_NAME:
        doubts.append("No participant column was found, so each file counts as one participant.")

    net = None
    if columns["evidence"]:
        with suppress(InputError):  # `check` says what is wrong
            names = evidence_names(cells, columns["evidence"])
            cells = cells.only(~cells.blank(names[0]))
            net = net_evidence(read_samples(cells, names, Layout())) if len(cells.frame) else None
    for role in ("choice", "target"):
        if name := columns[role]:
            layout["codes"][role], doubt = _sides(cells.codes(name), net)
            doubts += [f"{name}: {doubt}"] * bool(doubt)
    with suppress(InputError):
        times = [cells.numbers(name) for role in ("rt", "duration") if (name := columns[role])]
        if times and looks_like_milliseconds(times[0]):
            layout["time_unit"] = "ms"
    return layout, doubts


def _named(cells: Cells, usual: str) -> str | None:
    """The first column that has one of these names, with or without a unit such as `(ms)`."""
    bare = {plain_name(re.sub(r"[(\[].*[)\]]$", "", name)): name for name in cells.frame}
    found = (cells.find(name) or bare.get(plain_name(name)) for name in usual.split())
    return next(filter(None, found), None)


def _numbered_pattern(cells: Cells) -> str | None:
    """The pattern of the longest run of columns that differ only in a number."""
    patterns = Counter(
        re.sub(r"\d+", "*", name, count=1) for name in cells.frame if re.search(r"\D\d", name)
    )
    pattern, count = next(iter(patterns.most_common(1)), (None, 0))
    return "x*" if cells.find("x1") else pattern if count > 2 else None


def _sides(codes: pd.Series, net: np.ndarray | None) -> tuple[dict[str, Any] | None, str]:
    """The two commonest codes as sides. Unless they say which is which, the evidence does."""
    counts = codes[~codes.isin([*BLANKS, *_NO_RESPONSE])].value_counts()
    pair = sorted(counts.index[:2])
    if len(pair) < 2:
        return None, "it has fewer than two codes."
    missing = {"missing": found} if (found := sorted({*codes} & {*_NO_RESPONSE})) else {}
    others = f" It also has {', '.join(counts.index[2:7])}." * (len(counts) > 2)
    if set(counts.index) <= {"0", "1", "0.5"} and pair == ["0", "1"]:
        return {"left": 0, "right": 1} | ({"tie": 0.5} if others else {}) | missing, ""
    if pair[0] in _SIDE_WORDS["left"] and pair[1] in _SIDE_WORDS["right"]:
        return {"left": pair[0], "right": pair[1]} | missing, others.strip()
    basis = "it comes later in the alphabet"
    if net is not None:
        pair.sort(key=lambda code: net[(codes == code).to_numpy()].mean())
        basis = "it goes with positive evidence"
    left, right = (int(code) if re.fullmatch(r"-?\d+", code) else code for code in pair)
    doubt = f"right was guessed to be {right}, because {basis}.{others}"
    return {"left": left, "right": right} | missing, doubt
