"""How a lab's file maps onto the trial table."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from evidence_learning.settings import Settings

FILE_NAME = "file_name"
"""A column that every file is given: its own name."""

BLANKS = ["", "na", "nan", "n/a", "#n/a", "none", "null", "undefined"]

# YAML reads yes and no as true and false, so these words must all mean the same.
_TRUTH = {"true": "1", "yes": "1", "on": "1", "false": "0", "no": "0", "off": "0"}

Written = Annotated[
    list[bool | int | float | str],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
]
"""One value of a cell, or a list of them."""


def plain_code(value: object) -> str:
    """One spelling for a code: `1`, `+1.0` and `True` are the same, and `Left` and `['left']`."""
    text = re.sub(r"^\[(?:u?['\"](.*)['\"])?\]$", r"\1", str(value).strip().lower())
    try:
        return format(float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")) + 0.0, ".15g")
    except ValueError:
        return _TRUTH.get(text, text)


class Columns(Settings, coerce_numbers_to_str=True):
    """Your names for the columns. `null` takes the standard name, if the file has it."""

    participant: str | None = None
    """Whose trial it is. `file_name` takes the name of the file, as a glob does if there is no
    such column."""
    session: str | None = None
    """Needed if trial numbers restart. `file_name` makes each file a session."""
    trial: str | None = None
    """The order of the trials."""
    evidence: str | list[str] | None = None
    """One column of numbers or of lists, a list of columns, or numbered columns by their prefix
    (`stim`) or pattern (`cue*_tilt`). The standard prefix is `x`."""
    sample: str | None = None
    """For a long table, with a row per sample: the column that numbers a trial's samples."""
    choice: str | None = None
    """The response."""
    target: str | None = None
    """The correct side."""
    correct: str | None = None
    """In place of `target`: 1 if the response was rewarded and 0 if not. Used only if named."""
    rt: str | None = None
    """The reaction time."""
    duration: str | None = None
    """How long the stimulus lasted."""
    valid: str | None = None
    """Marks invalid trials, whose response is then not used."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.target and self.correct:
            raise ValueError("name 'target' or 'correct', not both.")
        if isinstance(self.evidence, list) and not 0 < len(self.evidence) == len({*self.evidence}):
            raise ValueError("evidence: list each column once.")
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


class Layout(Settings, coerce_numbers_to_str=True):
    """Everything that reading needs to know, beside the path."""

    table: str | None = None
    """The Excel sheet or MATLAB struct that holds the trials. `null` takes the only one that has
    the choice column."""
    columns: Columns = Columns()
    codes: Codes = Codes()
    keep_rows: dict[str, Written] = Field(default_factory=dict)
    """Read only the rows with these values, as in `{phase: main}`. The others are counted."""
    positive: Literal["right", "left"] = "right"
    """The side that positive evidence favours in your file."""
    time_unit: Literal["s", "ms"] | None = None
    """The unit of `rt` and `duration`. `null` is seconds, but refuses a median above 60."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other mark may then group thousands. `null` takes it from the file."""
    feedback: bool | None = None
    """Whether participants were told the correct side, or if they were right. `null` takes a
    `target` or `correct` column to mean that they were. Without one, the verdict says that
    feedback was assumed."""
