"""How a lab's file maps onto the trial table."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from evidence_learning.settings import Settings

FILE_NAME = "file_name"
"""A column that every file is given: its own name."""

BLANKS = ["", "na", "nan", "n/a", "#n/a", "none", "null", "undefined"]

# YAML reads yes and no as true and false, so these words must all mean the same.
_TRUTH = {"true": "1", "yes": "1", "on": "1", "false": "0", "no": "0", "off": "0"}


def _listed(given: object) -> object:
    return given if isinstance(given, list | tuple) else [given]


Value = bool | int | float | str
Written = Annotated[list[Value | None], BeforeValidator(_listed)]
"""One value of a cell, or a list of them. `None` is an empty cell."""

Name = str | Literal[False] | None
"""A column. `False` says that the file has none, and `None` takes the standard name."""

Unit = Literal["s", "ms"]

Oddity = Literal[
    "extreme_values",
    "evidence_scales",
    "time_scales",
    "copies",
    "similar_names",
    "unanswered",
    "rising_rt",
]
"""What stops a run as a likely fault, unless the user says that it is real."""


def plain_code(value: object) -> str:
    """One spelling for a code: `1`, `+1.0` and `True` are the same, and `Left` and `['left']`."""
    text = re.sub(r"^\[(?:u?['\"](.*)['\"]|([^,]*))\]$", r"\1\2", str(value).strip().lower())
    try:
        return format(float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")) + 0.0, ".15g")
    except ValueError:
        return _TRUTH.get(text, text)


class Columns(Settings, coerce_numbers_to_str=True):
    """Your names for the columns. `null` takes the standard name, if the file has it.

    `false` says that the file has no such column, whatever its names.
    """

    participant: Name = None
    """Whose trial it is. `file_name` takes the name of the file, as a glob does if there is no
    such column."""
    session: Name | list[str] = None
    """Needed if trial numbers restart. One column, or several with the outermost first.
    `file_name` makes each file a session."""
    trial: Name = None
    """The order of the trials. `false` takes the order of the rows."""
    evidence: Name | list[str] = None
    """One column of numbers or of lists, a list of columns, or numbered columns by their prefix
    (`stim`) or pattern (`cue*_tilt`). The standard prefix is `x`."""
    side: Name = None
    """The side that an unsigned `evidence` favours. Used only if named."""
    left: Name | list[str] = None
    """With `right`, in place of `evidence`: the amount on the left, or with `data.bin` the times
    of its events. Used only if named."""
    right: Name | list[str] = None
    """The same for the right. The evidence is right minus left."""
    sample: Name = None
    """For a long table, with a row per sample: the column that numbers a trial's samples."""
    choice: Name = None
    """The response. Without one, it is derived from `correct` and the correct side."""
    target: Name = None
    """The correct side."""
    correct: Name = None
    """1 if the response was rewarded and 0 if not. It stands in for `target` or for `choice`. Used
    only if named."""
    rt: Name = None
    """The reaction time."""
    duration: Name = None
    """How long the stimulus lasted."""
    valid: Name = None
    """Marks invalid trials, whose response is then not used."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for role, names in self:
            if isinstance(names, list) and not 0 < len(names) == len(set(names)):
                raise ValueError(f"{role}: list each column once.")
        if bool(self.left) != bool(self.right) or (self.left and self.left == self.right):
            raise ValueError("name one column for 'left' and another for 'right'.")
        if self.left and (self.evidence or self.side):
            raise ValueError("'left' and 'right' take the place of 'evidence' and 'side'.")
        if self.evidence is False and not (self.left or self.side):
            raise ValueError("without 'evidence', name 'left' and 'right', or 'side'.")
        if self.choice is False and not self.correct:
            raise ValueError("without 'choice', name 'correct', from which it is then derived.")
        return self


class Sides(Settings):
    """How the two sides are written."""

    left: Written = Field(min_length=1)
    right: Written = Field(min_length=1)
    tie: Written = Field(default_factory=list)
    missing: Written = Field(default_factory=list)

    @model_validator(mode="after")
    def _codes_differ(self) -> Self:
        codes = [{plain_code(code) for code in written} for _, written in self]
        if sum(map(len, codes)) > len(set().union(*codes)):
            raise ValueError("each code can have only one meaning.")
        return self

    def meanings(self, left: float, right: float) -> dict[str, float]:
        """The number that each code stands for. A tie lies halfway."""
        numbers = {"left": left, "right": right, "tie": (left + right) / 2, "missing": float("nan")}
        return {plain_code(code): numbers[side] for side, written in self for code in written}


class Codes(Settings):
    """How values are written. Wherever a code is asked for, a list of codes will do."""

    choice: Sides | None = None
    """The codes for `left` and `right`, and optionally for `missing`, as in
    `{left: f, right: j, missing: timeout}`. `null` is 0 for left and 1 for right."""
    target: Sides | None = None
    """The same for the correct side, which can also have a `tie`. `null` takes the choice's."""
    side: Sides | None = None
    """The same for the `side` column, as in `{left: 180, right: 0}`. `null` takes the choice's."""
    evidence: Sides | None = None
    """For samples that are written as sides, such as `{left: L, right: R}`. They become -1 and
    +1."""
    invalid: Written | None = None
    """What marks an invalid trial in the `valid` column. `null` is 0, with 1 for a valid one."""

    @model_validator(mode="after")
    def _choices_have_no_tie(self) -> Self:
        if self.choice and self.choice.tie:
            raise ValueError("choice: a response cannot be a tie. List the code under 'missing'.")
        return self


class TimeUnits(Settings):
    """A unit for each kind of time."""

    rt: Unit | None = None
    duration: Unit | None = None
    events: Unit | None = None


class Layout(Settings, coerce_numbers_to_str=True):
    """Everything that reading needs to know, beside the path."""

    prepare: Annotated[str | None, BeforeValidator(lambda given: given and str(given))] = None
    """A Python file that defines `prepare(path)`. The data frame that it returns takes the place
    of each file."""
    table: str | None = None
    """The Excel sheet, MATLAB struct, R object or JSON key that holds the trials. `null` takes the
    only one that has the choice column."""
    separator: str | None = Field(default=None, min_length=1, max_length=1)
    """What parts the cells of a text file. `" "` is any run of spaces. `null` takes the one that
    sets the choice column's name apart."""
    header_row: PositiveInt | None = None
    """The row of a text file or a sheet that names the columns. `null` takes the one that names
    the choice column."""
    columns: Columns = Columns()
    codes: Codes = Codes()
    missing: dict[str, Written] = Field(default_factory=dict)
    """Values that mean "none", by role or column, as in `{rt: [999, -999]}`. Such an RT marks a
    trial without a response."""
    keep_rows: dict[str, Written] = Field(default_factory=dict)
    """Read only the rows with these values, as in `{phase: main}`. `null` is an empty cell. The
    others are counted."""
    drop_rows: dict[str, Written] = Field(default_factory=dict)
    """Leave out the rows with any of these values, as in `{participant: [P7]}`."""
    keep_columns: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    """Further columns to carry into the trial table, under these names."""
    session_order: Literal["rows", "labels"] | list[Value] | dict[str, list[Value]] | None = None
    """The sessions from first to last, as in `[pre, post]`, or such a list under each session
    column's name. `rows` takes the order of the rows, and `labels` sorts the labels. `null` stops
    unless the order is certain."""
    positive: Literal["right", "left"] = "right"
    """The side that positive evidence favours in your file."""
    centre: float | list[float] | Literal["mean"] | None = None
    """Subtracted from the evidence: a number, a list with one for each column, or the `mean` of
    all the evidence."""
    bin: PositiveFloat | None = None
    """Seconds in a sample, when `left` and `right` hold event times. A bin includes its start.
    This is also the sample interval."""
    time_unit: Unit | TimeUnits | None = None
    """`s` or `ms` for all times, or one for each of `rt`, `duration` and `events`, as in
    `{rt: ms, duration: s}`. `null` is seconds, but refuses a median above 60."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other mark may then group thousands. `null` takes it from the file."""
    feedback: bool | None = None
    """Whether participants were told the correct side, or if they were right. `null` takes a
    `target` or `correct` column to mean that they were. Without one, the verdict says that
    feedback was assumed."""
    accept: Annotated[list[Oddity], BeforeValidator(_listed)] = Field(default_factory=list)
    """Oddities that are real in your data, and so do not stop the run: `extreme_values`,
    `evidence_scales`, `time_scales`, `copies`, `similar_names`, `unanswered` or `rising_rt`."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        columns = self.columns
        if self.bin and (not isinstance(columns.left, str) or columns.sample):
            raise ValueError(
                "bin: name one column of event times in each of columns.left and columns.right."
            )
        by_side = columns.left or columns.side
        if self.centre is not None and (by_side or self.codes.evidence):
            raise ValueError("centre: evidence that is given by side has its centre at 0 already.")
        if by_side and (self.positive == "left" or self.codes.evidence):
            raise ValueError(
                "columns.side, left and right give the evidence its sign, so remove 'positive' "
                "and codes.evidence."
            )
        if self.codes.side and not columns.side:
            raise ValueError("codes.side: name its column in columns.side.")
        return self

    def unit_of(self, time: str) -> Unit | None:
        """The declared unit of `rt`, `duration` or `events`."""
        units = self.time_unit
        return getattr(units, time) if isinstance(units, TimeUnits) else units
