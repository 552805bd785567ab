"""From the cells of one file to its trials, each value checked."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.data.columns import MARKS, TIE, net_evidence, sample_names, side_of
from evidence_learning.data.readers.cells import Cells, as_text
from evidence_learning.data.readers.kept import kept_columns, kept_text
from evidence_learning.data.readers.layout import FILE_NAME, Layout, Sides, plain_code
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.samples import evidence_names, from_long, read_samples
from evidence_learning.data.recording import Origin, Recording

_STANDARD_SIDES = Sides(left=[0], right=[1])
_ONLY_IF_NAMED = ["sample", "correct", "side", "left", "right"]
_OUR_OWN = [*MARKS, "recorded_trial"]
_TOTALS = ["total", "totals", "grand total", "sum", "mean", "average"]
_LONGEST_MEDIAN_SECONDS = 60


def file_trials(cells: Cells, layout: Layout, *, one_of_many: bool = False) -> Recording:
    """The trials in file order, each with its `row`."""
    within_limit(cells.source, "rows", len(cells.frame))
    names = _column_names(cells, layout, one_of_many)
    samples = evidence_names(cells, layout.columns.evidence or None)
    kept = kept_columns(cells, layout.keep_columns, names, samples)
    within_limit(cells.source, "values", len(cells.frame) * len(samples))
    cells, skipped = _trial_rows(cells, names, samples, layout)

    evidence = read_samples(cells, samples, layout)
    table = pd.DataFrame(_identity(cells, names) | _outcome(cells, names, layout, evidence))
    table = table.assign(row=cells.frame.index, **{k: kept_text(cells, c) for k, c in kept.items()})
    if "sample" in names:
        table, evidence = from_long(cells, table, evidence, names | kept)
    net = net_evidence(evidence)
    if "correct" in table:
        # Where nothing was correct, the reward says nothing but what was chosen.
        rewarded = 1 - (table["choice"] - table.pop("correct")).abs()
        table["target"] = rewarded.where((net != 0) | rewarded.isna(), TIE)
    elif "target" not in table:
        table["target"] = side_of(net)
        table["feedback_assumed"] = True
    if layout.feedback is not None:
        table = table.drop(columns=["feedback_assumed", "feedback_withheld"], errors="ignore")
        table = table if layout.feedback else table.assign(feedback_withheld=True)
    columns = pd.DataFrame(evidence, table.index, sample_names(evidence.shape[1]))
    table = pd.concat([table, columns], axis=1).reset_index(drop=True)
    used = {*names.values(), *samples, *kept.values(), "", FILE_NAME}
    origin = Origin(
        source=cells.source,
        columns=names | {"evidence": " to ".join(dict.fromkeys([samples[0], samples[-1]]))},
        evidence_names=samples if len(samples) == evidence.shape[1] else [],
        unused=[c for c in cells.frame if c not in used],
        skipped_rows=skipped,
    )
    return Recording(table, origin)


def _column_names(cells: Cells, layout: Layout, one_of_many: bool) -> dict[str, str]:
    """The file's column for each role that it fills."""
    declared = layout.columns.model_dump(exclude={"evidence"}) | dict.fromkeys(_OUR_OWN)
    names = {role: cells.require(own, f"columns.{role}") for role, own in declared.items() if own}
    for role in declared:
        if declared[role] is None and role not in _ONLY_IF_NAMED and (found := cells.find(role)):
            names |= {} if found in names.values() else {role: found}
    if "correct" in names:
        names.pop("target", None)
    if one_of_many:
        names.setdefault("participant", FILE_NAME)
    for role in ("choice", "participant"):
        names[role] = names.get(role) or cells.require(role, f"columns.{role}")
    if layout.codes.invalid is not None:
        names["valid"] = names.get("valid") or cells.require("valid", "columns.valid")
    return names


def _trial_rows(
    cells: Cells, names: dict[str, str], samples: list[str], layout: Layout
) -> tuple[Cells, int]:
    """The rows that are trials, and how many others have any content."""
    no_evidence = np.ones(len(cells.frame), bool)
    for name in samples:
        no_evidence[no_evidence] = cells.only(no_evidence).blank(name)
    # Instructions and aborted trials have no stimulus. Joined files repeat their header.
    bare, other = cells.only(no_evidence), np.zeros_like(no_evidence)
    unanswered = [bare.blank(names[role]) for role in ("choice", "target") if role in names]
    other[no_evidence] = np.all(unanswered, axis=0) | _is_marked_invalid(bare, names, layout)
    other |= (as_text(cells.frame[names["choice"]]) == names["choice"]).to_numpy()
    other |= _is_total(cells, names["choice"])
    for column, values in layout.keep_rows.items():
        codes = cells.codes(cells.require(column, "keep_rows"))
        other |= ~codes.isin(list(map(plain_code, values))).to_numpy()
    if other.all():
        kept = " that data.keep_rows keeps" if layout.keep_rows else ""
        cells.stop(f"there are no trials below the header{kept}.")
    others = cells.frame[other].drop(columns=FILE_NAME, errors="ignore")
    filled = np.any([as_text(column) != "" for _, column in others.items()], axis=0)
    return cells.only(~other), int(filled.sum())


def _is_total(cells: Cells, choice: str) -> NDArray[np.bool_]:
    """A spreadsheet's last row of totals has evidence and no response, like a missed trial."""
    last = np.arange(len(cells.frame)) == len(cells.frame) - 1
    if not cells.only(last).blank(choice).any():
        return np.zeros_like(last)
    columns = (as_text(column).str.lower() for _, column in cells.frame.items())
    return last & any(
        x.iloc[-1].rstrip(":") in _TOTALS and x.eq(x.iloc[-1]).sum() == 1 for x in columns
    )


def _is_marked_invalid(cells: Cells, names: dict[str, str], layout: Layout) -> NDArray[np.bool_]:
    if "valid" not in names:
        return np.zeros(len(cells.frame), bool)
    marks = [0] if layout.codes.invalid is None else layout.codes.invalid
    return cells.codes(names["valid"]).isin(list(map(plain_code, marks))).to_numpy()


def _identity(cells: Cells, names: dict[str, str]) -> dict[str, pd.Series | NDArray]:
    columns: dict[str, pd.Series | NDArray] = {
        role: cells.labels(
            names[role], f"Give every row its {role}, or set data.columns.{role} to {FILE_NAME}."
        )
        for role in ("participant", "session")
        if role in names
    }
    if "trial" in names:
        columns["trial"] = number = cells.numbers(names["trial"])
        cells.refuse(number % 1 != 0, names["trial"], "Give every row a whole trial number.")
    if "recorded_trial" in names:
        columns["recorded_trial"] = cells.numbers(names["recorded_trial"])
    for mark in filter(names.__contains__, MARKS):
        columns[mark] = cells.codes(names[mark]) == "1"
    return columns


def _outcome(
    cells: Cells, names: dict[str, str], layout: Layout, evidence: NDArray
) -> dict[str, NDArray]:
    columns: dict[str, NDArray] = {}
    codes, yes_or_no = layout.codes, _STANDARD_SIDES.meanings(0, 1)
    if "valid" in names:
        if codes.invalid is None:
            mend = "Write 1 or 0, or list what marks an invalid trial in data.codes.invalid."
            cells.coded(names["valid"], yes_or_no, mend)
        columns["valid"] = valid = ~_is_marked_invalid(cells, names, layout)
        # Whatever stands as the response to an invalid trial is not one.
        response = [names[role] for role in ("choice", "rt", "correct") if role in names]
        hidden = {name: cells.frame[name].where(valid) for name in response}
        cells = replace(cells, frame=cells.frame.assign(**hidden))

    choice = codes.choice or _STANDARD_SIDES
    target = codes.target or codes.choice or Sides(left=[0], right=[1], tie=[TIE])
    for role, sides in (("choice", choice), ("target", target)):
        if role in names:
            known = ", ".join(f"{side} is {' or '.join(map(str, w))}" for side, w in sides if w)
            mend = (
                f"Here {known}. Mend the cell, or declare your codes in data.codes.{role}, as in "
                "{left: f, right: j, missing: timeout}."
            )
            columns[role] = cells.coded(names[role], sides.meanings(0, 1), mend)
    if "correct" in names:
        columns["correct"] = cells.coded(names["correct"], yes_or_no, "Write 1 or 0.")

    answered = ~np.isnan(columns["choice"])
    for role in ("rt", "duration"):
        if role in names:
            columns[role] = _seconds(cells, names[role], layout.unit_of(role), answered)
    if "duration" in names and "sample" not in names and evidence.shape[1] == 1:
        untimed = answered & ~(columns["duration"] > 0)
        cells.refuse(untimed, names["duration"], "Give each answered trial a duration above 0.")
    return columns


def looks_like_milliseconds(times: NDArray) -> bool:
    """Whether most of the times are too long to be seconds."""
    return bool((times > _LONGEST_MEDIAN_SECONDS).sum() > (times <= _LONGEST_MEDIAN_SECONDS).sum())


def _seconds(cells: Cells, name: str, unit: str | None, answered: NDArray) -> NDArray[np.float64]:
    time = cells.numbers(name)
    cells.refuse((time < 0) & answered, name, "A time cannot be negative. Leave the cell empty.")
    time = np.where(time < 0, np.nan, time)  # software often logs -1 for no response
    if unit is None and looks_like_milliseconds(time):
        long = time > _LONGEST_MEDIAN_SECONDS
        cells.refuse(long, name, "These look like milliseconds. Set data.time_unit to ms, or to s.")
    return time / 1000 if unit == "ms" else time
