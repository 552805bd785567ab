"""Getting a public project's files through version 2 of the OSF API (developer.osf.io)."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter, Retry

from evidence_learning.data.published.download import cache_folder, download
from evidence_learning.errors import InputError

API = "https://api.osf.io/v2"
_TIMEOUT_SECONDS = 60
_BY_HAND = "Download the right file and set data.path to it."
_RETRY = Retry(
    3, backoff_factor=0.5, status_forcelist=[429, 500, 502, 503, 504], raise_on_status=False
)


class OsfFile(NamedTuple):
    """One file in OSF's own storage."""

    name: str
    url: str
    sha256: str


def fetch_from_project(project: str, cached_as: str, records_in: Callable[[Path], set]) -> Path:
    """The cached file, or the project's file of that type which holds all the others' records.

    A file's name proves nothing, so each is downloaded, and `records_in` says whose trials it has.
    """
    path = cache_folder() / cached_as
    if path.exists():
        return path
    files = list_files(project)
    candidates = {file.sha256: file for file in files if file.name.lower().endswith(path.suffix)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        copies = {
            file: download(file.url, file.sha256, Path(folder, f"{number}{path.suffix}"))
            for number, file in enumerate(candidates.values())
        }
        records = {}
        for file, copy in copies.items():
            try:
                records[file] = records_in(copy)
            except Exception as error:  # the parsers raise many kinds of error on a damaged file
                raise InputError(
                    f"{file.name} at https://osf.io/{project} cannot be read ({error}). {_BY_HAND}"
                ) from error
        everyone = set().union(*records.values())
        for file, own in records.items():
            if own and own == everyone:
                return copies[file].replace(path)
    found = [f"{file.name} ({len(own)} participants)" for file, own in records.items() if own]
    raise InputError(
        f"No one file at https://osf.io/{project} holds all the trials. It has: "
        f"{', '.join(found or [file.name for file in files]) or 'no files'}. {_BY_HAND}"
    )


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
    for child in _entries(session, f"{API}/nodes/{node}/children/", "date_created"):
        yield from _node_files(session, child["id"])


def _folder_files(session: requests.Session, url: str) -> Iterator[OsfFile]:
    for entry in _entries(session, url, "name"):
        attributes = entry["attributes"]
        if attributes["kind"] == "folder":
            contents = entry["relationships"]["files"]["links"]["related"]["href"]
            yield from _folder_files(session, contents)
        else:
            sha256 = attributes["extra"]["hashes"]["sha256"]
            yield OsfFile(attributes["name"], entry["links"]["download"], sha256)


def _entries(session: requests.Session, url: str, sort: str) -> list[dict[str, Any]]:
    """All of a listing. Unless it is sorted, OSF's pages repeat some entries and omit others."""
    pages = [_page(session, url, {"sort": sort})]
    while following := pages[-1]["links"]["next"]:  # these links keep the order
        pages.append(_page(session, following, {}))
    entries = {entry["id"]: entry for page in pages for entry in page["data"]}
    total = (pages[-1]["links"].get("meta") or pages[-1]["meta"])["total"]  # moved in API 2.1
    if len(entries) != total:
        raise LookupError(f"it counts {total} entries in a folder, but lists {len(entries)}")
    return list(entries.values())


def _page(session: requests.Session, url: str, query: dict[str, str]) -> dict[str, Any]:
    reply = session.get(url, params=query, timeout=_TIMEOUT_SECONDS)
    if not reply.ok:
        detail = reply.reason
        with suppress(ValueError, LookupError):  # a gateway's error page is not JSON
            detail = reply.json()["errors"][0]["detail"]
        raise requests.HTTPError(f"HTTP {reply.status_code}: {detail}")
    return reply.json()
