"""Values that are far out of line: a code for "none", or one person's numbers in another unit.

One such value would shrink everyone else's evidence, or pass for a slow response.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evidence_learning.data.columns import evidence_columns
from evidence_learning.data.readers.kept import KEPT
from evidence_learning.data.readers.layout import Layout
from evidence_learning.data.readers.refusals import if_real, refuse_trial
from evidence_learning.data.recording import Recording
from evidence_learning.errors import InputError

_ENOUGH_VALUES = 20
"""Fewer say too little about what is usual."""
_ROUNDING = 1e-12
_GAP = 10
"""A wild value is this many times as far out as any ordinary one. For nines, half will do."""
_MOST_WILD = 0.1
# Staircases give people levels that differ a few times, and training changes them still more from
# session to session. Milliseconds are 1,000 times seconds.
_EVIDENCE_RATIOS = {"participant": 8, "session": 50}
_TIME_RATIOS = {"participant": 100, "session": 100}
_NINES = [sign * (10**n - 1) / shift for n in range(2, 10) for sign in (1, -1) for shift in (1, 10)]


def refuse_odd_values(recording: Recording, layout: Layout) -> None:
    """Stop at the first oddity that the layout does not accept. Values are still the file's."""
    table, origin = recording
    evidence = table[evidence_columns(table)]
    whole = origin.columns.get("evidence") or " and ".join(
        origin.columns[role] for role in ("left", "right", "side") if role in origin.columns
    )
    names = origin.evidence_names or [whole] * evidence.shape[1]
    times = [role for role in ("rt", "duration") if role in table]
    time_names = [origin.columns.get(role, role) for role in times]
    if "extreme_values" not in layout.accept:
        for role, name in zip(times, time_names, strict=True):
            _refuse_coded_time(table, role, name, layout)
        _refuse_coded_kept(table)
    units = _units(table)
    if "time_scales" not in layout.accept:
        mend = (
            f"Convert them to one unit, in the files or in data.prepare. {if_real('time_scales')}"
        )
        _refuse_other_scale(table, units, table[times], time_names, _TIME_RATIOS, mend)
    if "evidence_scales" not in layout.accept:
        mend = (
            "Convert it to one unit, in the files or in data.prepare. A staircase can give each "
            f"person a scale of their own. {if_real('evidence_scales')}"
        )
        _refuse_other_scale(table, units, evidence, names, _EVIDENCE_RATIOS, mend)
    if "extreme_values" not in layout.accept:
        _refuse_wild_evidence(table, evidence.to_numpy(), names)


def _units(table: pd.DataFrame) -> dict[str, list[NDArray]]:
    """The rows of each participant and, if anyone has several, of each file's sessions."""

    def rows_by(*keys: str) -> list[NDArray]:
        unit_of_row = table.groupby([key for key in keys if key in table], sort=False).ngroup()
        return [*unit_of_row.groupby(unit_of_row).indices.values()]

    people, sessions = rows_by("participant"), rows_by("participant", "file", "session")
    return {"participant": people} | ({"session": sessions} if len(sessions) > len(people) else {})


def _refuse_other_scale(
    table: pd.DataFrame,
    by_level: dict[str, list[NDArray]],
    values: pd.DataFrame,
    names: list[str],
    ratios: dict[str, int],
    mend: str,
) -> None:
    """Each column is judged on its own, because cues can have different units."""
    sizes = np.abs(values.to_numpy(float))
    sizes[sizes <= _ROUNDING] = np.nan
    for level, units in by_level.items() if names else []:
        ratio = ratios[level]
        scales = pd.DataFrame([_upper_quartiles(sizes[rows]) for rows in units])
        usual = scales.quantile(0.5, interpolation="lower")
        odd = ((scales >= ratio * usual) | (scales <= usual / ratio)).to_numpy()
        for unit, column in np.argwhere(odd)[:1]:
            first = table.iloc[units[unit][0]]
            session = (
                f", session '{first['session']}'"
                if level == "session" and "session" in table
                else ""
            )
            other = table["participant"].iloc[units[(scales[column] == usual[column]).argmax()][0]]
            raise InputError(
                f"{first['file']}, from row {first['row']}, column '{names[column]}': participant "
                f"'{first['participant']}'{session} has values of about "
                f"{scales.iloc[unit, column]:.3g}, against {usual.iloc[column]:.3g} elsewhere, as "
                f"for '{other}'. {mend}"
            )


def _upper_quartiles(sizes: NDArray) -> NDArray:
    """Of each column that has enough values. A few wild ones, or many weak, do not move them."""
    ranked, counts = np.sort(sizes, axis=0), (~np.isnan(sizes)).sum(0)
    place, columns = 0.75 * np.maximum(counts - 1, 0), np.arange(len(counts))
    low, high = (ranked[near(place).astype(int), columns] for near in (np.floor, np.ceil))
    return np.where(counts >= _ENOUGH_VALUES, low + (high - low) * (place % 1), np.nan)


def _refuse_wild_evidence(table: pd.DataFrame, evidence: NDArray, names: list[str]) -> None:
    is_thin = _is_ordinary(evidence).sum(axis=0) < _ENOUGH_VALUES
    among_all = _wild(evidence.ravel()).reshape(evidence.shape) if is_thin.any() else evidence
    for position, name in enumerate(names):
        values = evidence[:, position]
        wild = _wild(values)
        if is_thin[position]:
            # The last samples of long trials are few, and are judged among all the others. A
            # rarely shown cue may have a unit of its own, so only its nines are.
            wild = among_all[:, position] & (np.isnan(values).any() | _is_nines(values))
        if wild.any():
            refuse_trial(
                table[wild],
                name,
                f"{values[wild][0]:g}",
                f"It lies far outside the rest of the evidence ({wild.sum():,} in this column). "
                "Mend it, or leave its row out with data.drop_rows. If it fills the places after a "
                f"trial's last sample, list it in data.missing. {if_real('extreme_values')}",
            )


def is_code_for_none(values: NDArray) -> NDArray[np.bool_]:
    """Whether each of a column's values is a row of nines that lies far outside the rest."""
    return _wild(values) & _is_nines(values)


def _is_nines(values: NDArray) -> NDArray[np.bool_]:
    """Such as 99, -999 or 999.9, with which programs write that there is no value."""
    large = np.abs(values) >= 99
    return large & np.isin(values, _NINES) if large.any() else large


def _is_ordinary(values: NDArray) -> NDArray[np.bool_]:
    """Zeros are set aside, so that sparse cues are not suspect."""
    return (np.abs(values) > _ROUNDING) & ~_is_nines(values)


def _wild(values: NDArray) -> NDArray[np.bool_]:
    """The values beyond a wide gap."""
    is_ordinary = _is_ordinary(values)
    ordinary = values[is_ordinary]
    if len(ordinary) < _ENOUGH_VALUES:
        return np.zeros(len(values), bool)
    # Levels around a standard, such as tones near 1,000 Hz, are judged by their distance from it.
    ordinary.sort()  # for the median, this is faster than a partition
    middle = (ordinary[len(ordinary) // 2] + ordinary[(len(ordinary) - 1) // 2]) / 2
    distance, ranked = np.abs(values - middle), np.sort(np.abs(ordinary - middle))
    top = ranked[int((1 - _MOST_WILD) * len(ranked)) - 1 :]
    if top[0] == 0:  # nearly all the same, as a cue that is shown or not
        top = np.append(abs(middle), top[top > abs(middle)])
    edge = np.append(top[:-1][top[1:] >= _GAP * top[:-1]], top[-1])[0]
    beyond = is_ordinary & (distance > edge)
    # A few easy trials among hard ones are shown on both sides. A slip of the hand is not.
    designed = np.isin(-values, values[beyond])
    return np.where(_is_nines(values), distance >= _GAP / 2 * edge, beyond & ~designed)


def _refuse_coded_time(table: pd.DataFrame, role: str, column: str, layout: Layout) -> None:
    """A long pause is left to cleaning. The very same long time, or a row of nines, is a code."""
    response = table["choice" if "choice" in table else "correct"]
    times = table[role][response.notna()].dropna()
    if len(times) < _ENOUGH_VALUES:
        return
    written = (times * (1000 if layout.unit_of(role) == "ms" else 1)).round(6)
    longest = written.max()
    others, repeats = written[written < longest], (written == longest).sum()
    if _is_nines(np.array(longest)):
        is_code = longest > (5 if repeats > 1 else 50) * others.median()
    else:  # durations repeat by design
        is_code = role == "rt" and repeats > 2 and longest > _GAP * others.max()
    if is_code:
        mend = {
            "rt": f"If it marks a missed trial, set data.missing to {{rt: [{longest:g}]}}",
            "duration": "Mend it, or leave its row out with data.drop_rows",
        }
        refuse_trial(
            table.loc[written.index[written == longest]],
            column,
            f"{longest:g}",
            f"It is far longer than the others ({repeats:,} in all). {mend[role]}. "
            + if_real("extreme_values"),
        )


def _refuse_coded_kept(table: pd.DataFrame) -> None:
    """An age of -999 would decide a contrast. Outliers that are no such code may be real."""
    for marked, column in table.filter(regex=f"^{KEPT}").select_dtypes("number").items():
        values, name = column.to_numpy(float), marked.removeprefix(KEPT)
        if (coded := is_code_for_none(values)).any():
            code = f"{values[coded][0]:.15g}"
            refuse_trial(
                table[coded],
                name,
                code,
                "It lies far outside the rest of the column. If it means that there is no value, "
                f"set data.missing to {{{name}: [{code}]}}. {if_real('extreme_values')}",
            )
