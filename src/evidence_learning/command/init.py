"""`evidence-learning init`: a commented config to start from."""

import re
import sys
from pathlib import Path

from evidence_learning.command import terminal
from evidence_learning.command.config_text import config_text, numbered
from evidence_learning.command.proposal.draft import Draft, leave_open
from evidence_learning.command.proposal.propose import propose
from evidence_learning.data.readers.files import data_files
from evidence_learning.errors import InputError


def init(given: list[str], prepare: str | None, output: Path) -> int:
    """Write a config, and never over an existing file."""
    if output.exists():
        raise InputError(f"{output} exists already. Edit it, or name another file with --output.")
    if len(given) > 1:
        raise InputError("Give one file, or put quotes around a glob, as in 'data/*.csv'.")
    draft, study = Draft(settings={"data.path": "my-trials.csv"}), ""
    if given:
        first, *others = data_files(given[0])
        name = first.absolute().parent.name if others else first.stem
        study = "-".join(re.findall(r"\w+", name))[:60].strip("-")
        has_terminal = sys.stdin.isatty() and sys.stdout.isatty()
        draft = propose(given[0], prepare, terminal.ask if has_terminal else leave_open)
    _write_new(output, config_text(draft, study or "my-study"))

    print(f"Wrote {output}.", *draft.notes, sep="\n")
    for question in draft.open:
        print(f"OPEN: {question.text}", *numbered(question), sep="\n")
    step = "Settle what is marked OPEN in it" if draft.open else "Look it over"
    print(f"{step}, and then run: evidence-learning check {output}")
    return 0


def _write_new(path: Path, text: str) -> None:
    file = path.open("x", encoding="utf-8")
    try:
        with file:
            file.write(text)
    except OSError:  # on a full disk, half a config would block the next try
        path.unlink()
        raise
