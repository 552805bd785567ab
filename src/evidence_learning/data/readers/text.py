"""The text of a file."""

import gzip
from pathlib import Path

from evidence_learning.data.readers.limits import LIMITS, within_limit
from evidence_learning.data.readers.refusals import USE_PREPARE, NoTrialsError
from evidence_learning.errors import InputError


def file_text(path: Path) -> str:
    """UTF-8, Windows-1252, or UTF-16 with its byte order mark. A `.gz` file is unpacked."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        content = file.read(LIMITS["bytes"] + 1 if path.suffix.lower() == ".gz" else -1)
    within_limit(f"{path}, unpacked", "bytes", len(content))
    text = content.decode() if content.isascii() else _decoded(content)
    if not text or text.isspace():
        raise NoTrialsError(f"{path} is empty.")
    if text[:100].count("\0") > len(text[:100]) / 4:
        raise InputError(
            f"{path} is not text in an encoding that is read. Save it as UTF-8. " + USE_PREPARE
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decoded(content: bytes) -> str | None:
    from bs4.dammit import UnicodeDammit  # slow to load, and most files do without

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
