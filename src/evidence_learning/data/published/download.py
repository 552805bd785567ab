"""Downloading a file whose SHA-256 is known."""

import os
from pathlib import Path

from evidence_learning.errors import InputError


def cache_folder() -> Path:
    """Where downloads are kept. `EVIDENCE_LEARNING_DATA` overrides the user's cache folder."""
    import pooch  # slow to load, and only downloads need it

    chosen = os.environ.get("EVIDENCE_LEARNING_DATA")
    return Path(chosen).expanduser() if chosen else pooch.os_cache("evidence-learning")


def download(url: str, sha256: str, path: Path) -> Path:
    """Leave an intact copy at `path`, or raise. A cut or corrupt download is never kept."""
    import pooch

    store = pooch.create(
        path.parent,
        "",
        registry={path.name: f"sha256:{sha256}"},
        urls={path.name: url},
        retry_if_failed=2,
    )
    try:
        store.fetch(path.name)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not get an intact copy of {url} ({error}). "
            "Try again, or download it yourself and set data.path to it."
        ) from None
    return path
