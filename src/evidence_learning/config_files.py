"""Reading config files as they were typed, before their settings are validated."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from evidence_learning.errors import InputError
from evidence_learning.settings import is_open

_TAG = "tag:yaml.org,2002:"
# What to do about a fault, by how PyYAML's account of it begins.
_MENDS = {
    r"found character '\\t'": "Indent with spaces, not tabs.",
    "found unknown escape|expected escape": "Write a path with /, or put it in single quotes.",
    "expected alphabetic|found undefined alias|found character|could not determine a constructor": (
        "Put quotes around a value that starts with * & ! % or @."
    ),
    "found unexpected end of stream": "Close the quotation mark.",
    "expected ',' or": "Close the bracket, and put quotes around a value with : , [ ] { or }.",
    "but found another document": "Remove the line with ---.",
}
_USUAL_MEND = (
    "Write `key: value` with a space after the colon, indent the keys of a section alike, and put "
    "quotes around a value that holds a colon."
)


class _AsTyped(yaml.SafeLoader):
    """YAML in which no label changes: usually 010 is 8, 1.10 is 1.1, 1:30 is 90 and no is false.

    These stay text here. A setting that wants a number, or true or false, converts the text.
    """

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        if kind is yaml.ScalarNode and implicit[0]:  # it has no quotes
            return _TAG + _type_of(value)
        return super().resolve(kind, value, implicit)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        lines: dict[str, int] = {}
        for key, _ in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
                continue
            if key.value in lines:
                raise InputError(
                    f"'{key.value}' is given twice, in lines {lines[key.value]} and {line}. Keep "
                    "one, with everything that you want under it."
                )
            lines[key.value], key.tag = line, _TAG + "str"  # a key can be a column's name
        return node


def _type_of(typed: str) -> str:
    if typed in ("", "~", "null", "Null", "NULL"):
        return "null"
    if re.fullmatch("true|True|TRUE|false|False|FALSE", typed):
        return "bool"
    if re.fullmatch("0|[+-]?[1-9][0-9]*", typed):
        return "int"
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", typed) and str(float(typed)) == typed:
        return "float"
    return "merge" if typed == "<<" else "str"


def read_layers(paths: list[str], overrides: dict[str, Any]) -> dict[str, Any]:
    """Layer config files and then the overrides, as Snakemake does."""
    return reduce(layered, [*map(read_config, paths), overrides], {})


def read_config(path: str | Path) -> dict[str, Any]:
    """The settings in one YAML file, not yet validated."""
    try:
        given = yaml.load(Path(path).read_text(encoding="utf-8-sig"), _AsTyped)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. `evidence-learning init` starts one.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (UnicodeDecodeError, yaml.reader.ReaderError):
        raise InputError(f"{path} is not plain UTF-8 text. Save it as that.") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(_in_plain_words(path, error)) from None
    if not isinstance(given, dict):
        raise InputError(f"{path} holds no settings. Write them as `key: value`.")
    return given


def read_overrides(entries: Iterable[str]) -> dict[str, Any]:
    """The settings in the `key=value` entries of Snakemake's `--config`."""
    overrides: dict[str, Any] = {}
    for key, _, typed in (entry.partition("=") for entry in entries):
        value = typed
        with suppress(yaml.YAMLError):  # Snakemake too takes what is not YAML for text
            value = yaml.load(typed, _AsTyped)
        overrides = layered(overrides, {key: value})
    return overrides


def layered(below: Any, above: Any) -> Any:
    """The settings above, and those below that they leave unsaid."""
    if not (isinstance(below, dict) and isinstance(above, dict)) or is_open(below):
        return above
    return below | {key: layered(below.get(key), value) for key, value in above.items()}


def _in_plain_words(path: str | Path, error: yaml.MarkedYAMLError) -> str:
    mend = next((m for start, m in _MENDS.items() if re.match(start, str(error.problem))), None)
    # An unclosed bracket or quotation mark is noticed only lines later.
    began_earlier = re.search("flow|quoted|simple key", str(error.context))
    mark = (error.context_mark if began_earlier else None) or error.problem_mark
    place = f"line {mark.line + 1}" if mark else "it"
    return f"{path}: {place} is not valid YAML. {mend or _USUAL_MEND}"
