"""Downloads, against a local server that answers as developer.osf.io documents."""

import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import hdf5storage
import numpy as np
import pytest
from scipy.io import savemat

from evidence_learning.data.published import osf
from evidence_learning.data.published.catalogue import PUBLISHED
from evidence_learning.data.source import DataSettings
from evidence_learning.errors import InputError


def regs(*people):
    """Keung et al.'s struct array. A participant's number seeds their trials."""
    array = np.empty(len(people), dtype=[(name, object) for name in ("clicksLR", "choiceLR", "RT")])
    for index, person in enumerate(people):
        clicks = np.random.default_rng(person).choice([-1.0, 1.0], (5, 30))
        array[index] = (clicks, clicks[0], np.ones(30))
    return array


def matlab(**variables):
    savemat(file := io.BytesIO(), variables)
    return file.getvalue()


DATA = matlab(regs=regs(1, 2, 3))
DIGEST = hashlib.sha256(DATA).hexdigest()
ROOT = "/v2/nodes/37yk8/files/osfstorage/"


def fetch():
    return PUBLISHED["keung2019"].fetch()[0]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        path, query = urlsplit(self.path).path, parse_qs(urlsplit(self.path).query)
        faults = self.server.faults.get(path)
        fault = faults.pop(0) if faults else None
        status, body = 200, self.server.pages[path]
        if isinstance(body, list):
            body = self.server.page(path, int(query.get("page", [1])[0]), query.get("sort"))
        if isinstance(fault, int):
            status, body = (
                fault,
                {"errors": [{"detail": "The requested node is no longer available."}]},
            )
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[: len(body) // 2], "corrupt": body[::-1]}.get(fault, body))

    def log_message(self, *_):
        pass


class Osf(ThreadingHTTPServer):
    sorts = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.faults, self.requests = {"/download": DATA}, {}, []

    def file(self, name, content=DATA):
        digest = hashlib.sha256(content).hexdigest()
        path = "/download" if content == DATA else f"/{digest}"
        self.pages[path] = content
        attributes = {"kind": "file", "name": name, "extra": {"hashes": {"sha256": digest}}}
        return {"id": name, "attributes": attributes, "links": {"download": self.url + path}}

    def folder(self, path, entries):
        self.pages[path] = entries
        related = {"links": {"related": {"href": self.url + path}}}
        return {
            "id": path,
            "attributes": {"kind": "folder", "name": "data"},
            "relationships": {"files": related},
        }

    def page(self, path, number, sort):
        """As at OSF, an earlier entry takes a later one's place unless the listing is sorted."""
        entries = self.pages[path]
        own = entries[10 * number - 10 : 10 * number]
        if number > 1 and not (sort and self.sorts):
            own[-1] = entries[0]
        following = f"{self.url}{path}?page={number + 1}" + (f"&sort={sort[0]}" if sort else "")
        more = 10 * number < len(entries)
        links = {"next": following if more else None, "meta": {"total": len(entries)}}
        return {"data": own, "links": links}

    def node(self, name, entries, children=()):
        self.pages[f"/v2/nodes/{name}/files/osfstorage/"] = entries
        self.pages[f"/v2/nodes/{name}/children/"] = [{"id": child} for child in children]


@pytest.fixture
def server(monkeypatch, tmp_path):
    with Osf() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(osf, "API", f"{server.url}/v2")
        monkeypatch.setattr("time.sleep", lambda _: None)
        monkeypatch.setenv("EVIDENCE_LEARNING_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        server.node("37yk8", [server.file("regs.mat")])
        yield server
        server.shutdown()


def test_the_file_is_found_across_pages_folders_and_components_and_then_cached(server):
    others = [server.file(f"notes{n}.txt", b"notes") for n in range(23)]
    server.node("37yk8", others, children=["child"])
    server.node("child", [*others, server.folder("/v2/inner/", [*others, server.file("regs.mat")])])
    assert fetch().read_bytes() == DATA
    assert "/v2/inner/?page=3&sort=name" in server.requests
    server.requests.clear()
    assert fetch().read_bytes() == DATA
    assert not server.requests


def test_a_listing_that_omits_a_file_is_refused(server):
    server.sorts = False
    server.node("37yk8", [server.file(f"{n}.mat") for n in range(12)])
    with pytest.raises(InputError, match="counts 12 entries in a folder, but lists 11"):
        fetch()


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_the_file_with_everyone_is_taken_whatever_its_name(server, tmp_path, version):
    written = tmp_path / "written.mat"
    hdf5storage.savemat(str(written), {"regs": regs(1, 2, 3)}, format=version)
    files = {
        "fits.mat": matlab(fits={"choice": np.ones(500)}),
        "regs.mat": matlab(regs=regs(2)),
        "regs_pupil.mat": written.read_bytes(),
        "graph.mat": b"0 1 1\n1 0 1\n" * 20,
        "empty.mat": b"",
        "regressors.mat": matlab(regs=np.eye(3)),
    }
    server.node("37yk8", [server.file(*file) for file in files.items()])
    path = fetch()
    assert path.read_bytes() == files["regs_pupil.mat"]
    assert list(path.parent.iterdir()) == [path]
    assert PUBLISHED["keung2019"].read([path])["participant"].nunique() == 3


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.mat": DATA, "b.mat": matlab(regs=regs(3, 4))}, r"a.mat \(3 part.*b.mat \(2 part"),
        ({"regs.mat": matlab(fits=np.eye(3)), "notes.txt": b""}, "regs.mat, notes.txt"),
        ({"a.mat": DATA[:999], "b.mat": matlab(regs=regs(3))}, "a.mat at .* cannot be read"),
        ({}, "no files"),
    ],
)
def test_without_one_file_of_all_the_trials_none_is_guessed(server, files, message):
    server.node("37yk8", [server.file(*file) for file in files.items()])
    with pytest.raises(InputError, match=rf"{message}.*data\.path"):
        fetch()


@pytest.mark.parametrize(
    ("path", "fault"), [(ROOT, 429), (ROOT, 502), ("/download", "cut"), ("/download", 503)]
)
def test_a_passing_fault_is_retried(server, path, fault):
    server.faults[path] = [fault]
    assert fetch().read_bytes() == DATA


@pytest.mark.parametrize(
    ("path", "fault", "message"),
    [
        (ROOT, 410, "HTTP 410: The requested node is no longer available"),
        (ROOT, 500, "HTTP 500"),
        (ROOT, "cut", "Could not list"),
        (ROOT, "corrupt", "Could not list"),
        ("/download", "cut", "intact copy"),
        ("/download", "corrupt", "intact copy"),
        ("/download", 404, "404"),
    ],
)
def test_a_lasting_fault_gives_a_message_and_leaves_no_file(server, tmp_path, path, fault, message):
    server.faults[path] = [fault] * 9
    with pytest.raises(InputError, match=message):
        fetch()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_damaged_copy_of_a_pinned_file_is_replaced(server, tmp_path):
    (tmp_path / "f.mat").write_bytes(b"damaged")
    pinned = {"url": f"{server.url}/download", "sha256": DIGEST, "cached_as": "f.mat"}
    assert DataSettings(download=pinned).files()[0].read_bytes() == DATA
