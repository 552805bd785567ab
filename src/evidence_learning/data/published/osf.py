"""Getting a public project's files through version 2 of the OSF API (developer.osf.io)."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter, Retry

from evidence_learning.data.published.download import cache_folder, download
from evidence_learning.errors import InputError

API = "https://api.osf.io/v2"
_TIMEOUT_SECONDS = 60
_RETRY = Retry(
    3, backoff_factor=0.5, status_forcelist=[429, 500, 502, 503, 504], raise_on_status=False
)


class OsfFile(NamedTuple):
    """One file in OSF's own storage."""

    name: str
    url: str
    sha256: str


def fetch_from_project(project: str, cached_as: str) -> Path:
    """The cached file, or the project's file of that name, or its only one of that type."""
    path = cache_folder() / cached_as
    if path.exists():
        return path
    files = list_files(project)
    named = [file for file in files if file.name == path.name]
    candidates = named or [file for file in files if file.name.endswith(path.suffix)]
    if len({file.sha256 for file in candidates}) != 1:
        raise InputError(
            f"Cannot tell which file at https://osf.io/{project} holds the trials. It has: "
            f"{', '.join(file.name for file in files) or 'no files'}. Download the right one and "
            "set data.path to it."
        )
    return download(candidates[0].url, candidates[0].sha256, path)


def list_files(project: str) -> list[OsfFile]:
    """The files of a project, in all of its folders and components."""
    with requests.Session() as session:
        session.mount(API, HTTPAdapter(max_retries=_RETRY))
        try:
            return list(_node_files(session, project))
        except (requests.RequestException, LookupError, TypeError) as error:
            raise InputError(
                f"Could not list https://osf.io/{project} ({error}). "
                "Try again, or download the data yourself and set data.path to the file."
            ) from None


def _node_files(session: requests.Session, node: str) -> Iterator[OsfFile]:
    yield from _folder_files(session, f"{API}/nodes/{node}/files/osfstorage/")
    for child in _entries(session, f"{API}/nodes/{node}/children/"):
        yield from _node_files(session, child["id"])


def _folder_files(session: requests.Session, url: str) -> Iterator[OsfFile]:
    for entry in _entries(session, url):
        attributes = entry["attributes"]
        if attributes["kind"] == "folder":
            contents = entry["relationships"]["files"]["links"]["related"]["href"]
            yield from _folder_files(session, contents)
        else:
            sha256 = attributes["extra"]["hashes"]["sha256"]
            yield OsfFile(attributes["name"], entry["links"]["download"], sha256)


def _entries(session: requests.Session, url: str | None) -> Iterator[dict[str, Any]]:
    while url:
        reply = session.get(url, timeout=_TIMEOUT_SECONDS)
        if not reply.ok:
            detail = reply.reason
            with suppress(ValueError, LookupError):  # a gateway's error page is not JSON
                detail = reply.json()["errors"][0]["detail"]
            raise requests.HTTPError(f"HTTP {reply.status_code}: {detail}")
        page = reply.json()
        yield from page["data"]
        url = page["links"]["next"]
