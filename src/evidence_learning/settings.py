"""The base of every group of settings, and what a user is told about a faulty one."""

import json
import re
from collections.abc import Iterator
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from evidence_learning.errors import InputError, suggest

OPEN = "choose_one_of"
"""`init` writes `{choose_one_of: [...]}` in place of a value that only the user can know."""

# What to write, by the start of pydantic's name for the fault.
_WANTED = {
    "int_": "a whole number",
    "float_": "a number",
    "finite_number": "a number",
    "bool_": "true or false",
    "string_type": "text",
    "string_too_short": "some text",
    "string_pattern": "text that matches {pattern}",
    "list_type": "a list in [ ]",
    "tuple_type": "a list in [ ]",
    "dict_type": "settings as `key: value`",
    "model_": "settings as `key: value`",
    "literal_error": "{expected}",
    "greater_than_equal": "a number of at least {ge:g}",
    "greater_than": "a number greater than {gt:g}",
    "less_than_equal": "a number of at most {le:g}",
    "less_than": "a number less than {lt:g}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
}


class Settings(BaseModel):
    """Typed, frozen settings. The docstring under each field is its entry in the reference."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:  # a YAML heading whose entries are all commented out
            return {}
        keys = given if isinstance(given, dict) else ()
        if unknown := [str(key) for key in keys if key not in cls.model_fields]:
            lines = (f"unknown setting '{x}'. {suggest(x, cls.model_fields)}" for x in unknown)
            raise ValueError("\n".join(lines))
        return given

    @field_validator("*", mode="wrap")
    @classmethod
    def _take_powers_of_ten(cls, given: Any, validate: Any) -> Any:
        """`1e3` arrives as text, since it could be a label. It is also a whole number."""
        try:
            return validate(given)
        except ValidationError:
            if isinstance(given, str) and re.fullmatch(r"[0-9]+\.?[0-9]*[eE]\+?[0-9]+", given):
                return validate(float(given))
            raise

    @classmethod
    def parse(cls, given: Any, section: str = "") -> Self:
        """Validate, with one plain line for each fault."""
        if unsettled := list(_open_choices(given, section)):
            raise InputError(
                "`init` left these settings for you to choose. In the config, read the comment "
                f"above each, and write one value in place of {{{OPEN}: ...}}.\n"
                + "\n".join(unsettled)
            )
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError("\n".join(_plain_lines(error.errors(), given, section))) from None


def is_open(value: Any) -> bool:
    """Whether this stands for a choice that the user has yet to make."""
    return isinstance(value, dict) and OPEN in value


def as_yaml(value: Any) -> str:
    """A value as it is written in a config. JSON is YAML, and keeps any name as text."""
    return json.dumps(value, ensure_ascii=False, default=str)


def _open_choices(given: Any, place: str) -> Iterator[str]:
    if is_open(given):
        candidates = given[OPEN] if isinstance(given[OPEN], list) else [given[OPEN]]
        yield f"{place}: {' or '.join(map(as_yaml, candidates)) or 'no candidate was found'}"
    elif isinstance(given, dict):
        for key, value in given.items():
            yield from _open_choices(value, f"{place}.{key}".lstrip("."))


def _plain_lines(faults: list[ErrorDetails], given: Any, section: str) -> Iterator[str]:
    # A setting that can take several forms has a fault for each form.
    by_place: dict[tuple, list[ErrorDetails]] = {}
    for fault in faults:
        by_place.setdefault(_place(fault, given), []).append(fault)
    for place, own in by_place.items():
        if any(other[: len(place)] == place != other for other in by_place):
            continue  # it has the right form, and the fault lies inside it
        keys = ".".join(filter(None, [section, *(key for key in place if isinstance(key, str))]))
        for line in _what_to_write(own).splitlines():
            yield f"{keys}: {line}" if keys else line


def _place(fault: ErrorDetails, given: Any) -> tuple:
    """The keys that lead to a fault, without pydantic's names for the forms that it tried."""
    place = []
    for key in fault["loc"]:
        if (isinstance(given, dict) and key in given) or (
            isinstance(given, list) and isinstance(key, int)
        ):
            place.append(key)
            given = given[key]  # type: ignore[index]
    return (*place, fault["loc"][-1]) if fault["type"] == "missing" else tuple(place)


def _what_to_write(faults: list[ErrorDetails]) -> str:
    wanted = []
    for fault in faults:
        if fault["type"] == "missing":
            return "this setting is needed. Add it."
        form = next((x for start, x in _WANTED.items() if fault["type"].startswith(start)), None)
        if form is None:  # one of our own checks, which has its own words
            return fault["msg"].removeprefix("Value error, ")
        wanted.append(form.format(**fault.get("ctx", {})).replace("False", "false"))
    found = faults[0]["input"]
    quote = " If that is a name, put it in quotes." * (
        "text" in wanted and (found is None or isinstance(found, bool))
    )
    return f"write {' or '.join(dict.fromkeys(wanted))}, not {as_yaml(found)[:80]}.{quote}"
