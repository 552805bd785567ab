"""A draft as the text of a config, with its reasons and open questions as comments."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from evidence_learning.command.proposal.draft import Draft, Question, nested
from evidence_learning.command.proposal.table import listed
from evidence_learning.data.readers.layout import Columns
from evidence_learning.data.source import DataSettings
from evidence_learning.settings import OPEN, as_yaml

_HEADING = "Check the data with `evidence-learning check`, and run with `evidence-learning run`."
_HOW_TO_SETTLE = (
    f"Both stop until every OPEN choice is settled: write one value in place of {{{OPEN}: [...]}}. "
    "It need not be one of those listed. The other settings were found under the first candidates, "
    "so look them over if you take another. In a terminal, `init` asks and follows your answers."
)
# Settings that the data cannot tell, each with an example and what it is for.
_HINTS = {
    "data.columns.participant": ("subject", "whose trial it is"),
    "data.columns.trial": ("trial", "the order of the trials"),
    "data.columns.evidence": ("x*", "one column, a list of them, or numbered ones"),
    "data.columns.choice": ("response", "the response"),
    "data.columns.target": ("correct_side", "if not the sign of the summed evidence"),
    "data.columns.rt": ("rt", "the reaction time"),
    "data.codes.choice": ({"left": "f", "right": "j"}, "if not 0 and 1"),
    "data.feedback": (True, "whether people were told after each trial if they were right"),
    "data.prepare": ("read_mine.py", "defines prepare(path), for a layout that no key fits"),
    "design.evidence": ("samples", "in time, or `cues` in no order"),
    "timing.sample_interval": (0.05, "seconds from one sample to the next"),
    "models": (["lr", "d_gbml", "my_model.py"], "unless listed, the built-in ones are compared"),
    "cluster": ({"account": "mine", "partition": "short"}, "for --profile profiles/slurm"),
}
_ORDER = {
    "": ["version", "study", "data", "design", "timing", "models", "cluster"],
    "data": ["path", *DataSettings.model_fields],
    "columns": [*Columns.model_fields],
}


class _Entry(NamedTuple):
    value: Any
    remark: str = ""
    above: tuple[str, ...] = ()
    is_set: bool = True


def config_text(draft: Draft, study: str) -> str:
    """Valid YAML, in which every name and code is text."""
    entries = {
        key: _Entry(example, remark, is_set=False)
        for key, (example, remark) in _HINTS.items()
        if not (key == "data.columns.evidence" and "data.columns.left" in draft.settings)
        if not (key == "timing.sample_interval" and "data.bin" in draft.settings)
    }
    entries |= {key: _Entry(x, "to compare", is_set=False) for key, x in draft.offers.items()}
    entries |= {"version": _Entry(1), "study": _Entry(study, "the folder under results/")}
    entries |= {key: _Entry(x, draft.reasons.get(key, "")) for key, x in draft.settings.items()}
    for question in draft.open:
        (first, values), *others = question.alternatives().items()
        asked = (f"OPEN: {question.text}", *numbered(question))
        entries[first] = _Entry({OPEN: values}, above=asked)
        follows = (f"OPEN: take the same place in this list as for {first}.",)
        entries |= {key: _Entry({OPEN: own}, above=follows) for key, own in others}

    top = [_HEADING, *[_HOW_TO_SETTLE] * bool(draft.open), *(f"NOTE: {x}" for x in draft.notes)]
    if names := [column.name for column in draft.table]:
        top.append(f"The columns are: {listed(names, 80)}")
    lines = [line for text in top for line in _comment(text, "")]
    return "\n".join([*lines, *_section(nested(entries), "", _ORDER[""]), ""])


def numbered(question: Question) -> list[str]:
    """A line for each candidate."""
    lines = [f"  {place}. {each.why}" for place, each in enumerate(question.candidates, 1)]
    return lines or ["  No column fits."]


def _section(entries: dict[str, Any], indent: str, order: list[str]) -> Iterator[str]:
    for key in sorted(entries, key=lambda key: order.index(key) if key in order else 0):
        entry = entries[key]
        name = key if key.isidentifier() else as_yaml(key)
        if isinstance(entry, dict):
            yield from [""] * (not indent)
            yield f"{indent}{name}:"
            yield from _section(entry, indent + "  ", _ORDER.get(key, []))
            continue
        line = f"{indent}{'# ' * (not entry.is_set)}{name}: {_written(entry.value)}"
        if entry.remark and len(line) + len(entry.remark) > 96:
            yield from _comment(entry.remark, indent)
        elif entry.remark:
            line += f"  # {_printable(entry.remark)}"
        for text in entry.above:
            yield from _comment(text, indent)
        yield line


def _written(value: Any) -> str:
    """As `as_yaml`, but with no quotes around our own keys."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_written(own)}" for key, own in value.items()) + "}"
    return f"[{', '.join(map(_written, value))}]" if isinstance(value, list) else as_yaml(value)


def _comment(text: str, indent: str) -> list[str]:
    hanging = " " * 5 * text.startswith(" ")
    return textwrap.wrap(
        _printable(text),
        100,
        initial_indent=f"{indent}# ",
        subsequent_indent=f"{indent}# {hanging}",
    )


def _printable(text: str) -> str:
    """A line break in a cell must not end the comment that quotes it."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
