"""From the cells of one file to its trials, each value checked."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.data.columns import MARKS, sample_names
from evidence_learning.data.readers.cells import Cells
from evidence_learning.data.readers.kept import kept_columns, kept_text
from evidence_learning.data.readers.layout import FILE_NAME, Layout
from evidence_learning.data.readers.limits import within_limit
from evidence_learning.data.readers.refusals import NoTrialsError
from evidence_learning.data.readers.responses import (
    YES_OR_NO,
    is_answered,
    read_responses,
    unnamed_accuracy,
    without_timeouts,
)
from evidence_learning.data.readers.roles import Roles
from evidence_learning.data.readers.rows import filled_rows, selected_rows, trial_rows
from evidence_learning.data.readers.samples import from_long, read_samples
from evidence_learning.data.readers.sides import binned_events, right_minus_left, signed_by_side
from evidence_learning.data.readers.targets import UNNAMED_ACCURACY
from evidence_learning.data.readers.times import seconds
from evidence_learning.data.recording import Origin, Recording
from evidence_learning.errors import InputError

# Fewer rows than this can rise by chance.
_LEAST_RISING_STEPS = 10


def file_trials(whole: Cells, layout: Layout, *, one_of_many: bool = False) -> Recording:
    """The trials in file order, each with its `row`. What needs all the files is left to do."""
    within_limit(whole.source, "rows", len(whole.frame))
    if not len(whole.frame):
        raise NoTrialsError(f"{whole.source}: there are no trials below the header.")
    is_trial = selected_rows(whole, layout)
    if not is_trial.any():
        reason = "data.keep_rows and data.drop_rows let no trials through"
        raise NoTrialsError(f"{whole.source}: {reason}.", reason)
    roles = Roles.of(whole, layout, one_of_many)
    within_limit(whole.source, "values", len(whole.frame) * len(roles.stimulus_columns))
    kept = kept_columns(whole, layout.keep_columns, roles)
    whole = replace(whole, missing=_missing_by_column(whole, roles, layout))
    is_trial[is_trial] = trial_rows(whole.only(is_trial), roles, layout)
    cells = whole.only(is_trial)

    outcome = read_responses(cells, roles, layout)
    evidence = _evidence(cells, roles, layout, outcome)
    table = pd.DataFrame(
        {"row": cells.frame.index, **_identity(cells, roles), **outcome}
        | {name: kept_text(cells, column).array for name, column in kept.items()}
    )
    names = roles.single | kept
    if accuracy := unnamed_accuracy(cells, roles, layout):
        table[UNNAMED_ACCURACY + accuracy] = cells.coded(accuracy, YES_OR_NO, "")
    used = {*names.values(), *roles.sessions.values(), *roles.stimulus_columns, "", FILE_NAME}
    unused = [name for name in cells.frame if name not in used]
    if "sample" in names:
        table, evidence = from_long(cells, table, evidence, names)
    elif "trial" in names and not layout.columns.trial:
        _refuse_rival_order(cells, table, names["trial"], unused)

    table = without_timeouts(table)
    samples = pd.DataFrame(evidence, table.index, sample_names(evidence.shape[1]))
    sample_columns = roles.columns_of("evidence")
    origin = Origin(
        source=cells.source,
        columns=roles.described(),
        evidence_names=sample_columns[: evidence.shape[1]]
        if len(sample_columns) >= evidence.shape[1]
        else [],
        sample_interval=layout.bin,
        unused=unused,
        skipped_rows=filled_rows(whole.only(~is_trial)),
    )
    return Recording(pd.concat([table, samples], axis=1), origin)


def _missing_by_column(cells: Cells, roles: Roles, layout: Layout) -> dict[str, list]:
    missing: dict[str, list] = {}
    for key, values in layout.missing.items():
        for column in roles.columns_of(key) or [cells.require(key, "missing")]:
            missing[column] = missing.get(column, []) + values
    return missing


def _evidence(
    cells: Cells, roles: Roles, layout: Layout, outcome: dict[str, NDArray]
) -> NDArray[np.float64]:
    """[row, position]. The stimulus's `duration` is added to `outcome`."""
    answered, timed = is_answered(outcome), roles.single.get("duration")
    if timed:
        outcome["duration"] = seconds(cells, timed, "duration", layout, answered)
    if layout.bin:
        evidence = binned_events(cells, roles, layout, layout.bin, outcome.get("duration"))
    elif "left" in roles.stimulus:
        evidence = right_minus_left(cells, roles, layout)
    elif "side" in outcome:
        evidence = signed_by_side(cells, roles, layout, outcome["side"])
    else:
        evidence = read_samples(cells, roles.stimulus["evidence"], layout)
    if timed and "sample" not in roles.single and (layout.bin or evidence.shape[1] == 1):
        untimed = answered & ~(outcome["duration"] > 0)
        cells.refuse(untimed, timed, "Give each answered trial a duration above 0.")
    return evidence


def _identity(cells: Cells, roles: Roles) -> dict[str, object]:
    names, columns = roles.single, dict[str, object]()

    def labels(column: str, role: str) -> pd.Series:
        mend = f"Give every row its {role}, or set data.columns.{role} to {FILE_NAME} or false."
        return cells.labels(column, mend).reset_index(drop=True)

    columns["participant"] = labels(names["participant"], "participant")
    if parts := {part: labels(column, "session") for part, column in roles.sessions.items()}:
        outermost, *inner = parts.values()
        columns |= parts | {"session": outermost.str.cat(inner, "/") if inner else outermost}
    if "trial" in names:
        mend = "If this is not the order of the trials, set data.columns.trial to another or false."
        columns["trial"] = number = cells.numbers(names["trial"], mend)
        cells.refuse(
            number % 1 != 0,
            names["trial"],
            "Give every row a whole trial number, or leave it out with data.drop_rows, in which "
            "null stands for an empty cell.",
        )
    if "recorded_trial" in names:
        columns["recorded_trial"] = cells.numbers(names["recorded_trial"])
    for mark in filter(names.__contains__, MARKS):
        columns[mark] = cells.holds(names[mark], [1])
    return columns


def _refuse_rival_order(cells: Cells, table: pd.DataFrame, trial: str, others: list[str]) -> None:
    """A column called `trial` may number the items. Then it jumps about while another one rises."""
    runs = [table[key] for key in ("participant", "session") if key in table]
    falls = table["trial"].groupby(runs).diff() < 0
    for name in others if falls.any() else []:
        with suppress(InputError):  # not a column of numbers
            steps = pd.Series(cells.numbers(cells.require(name, ""))).groupby(runs).diff().dropna()
            is_row_number = name.lower().startswith(("unnamed", "index"))
            if len(steps) >= _LEAST_RISING_STEPS and (steps > 0).all() and not is_row_number:
                break
    else:
        return
    cells.refuse(
        falls,
        trial,
        f"This column falls here, while '{name}' rises down the file. Name the one that gives "
        "the order of the trials in data.columns.trial, or set it to false for that of the rows.",
    )
