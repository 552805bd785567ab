"""Downloads, against a local server that answers as developer.osf.io documents."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evidence_learning.data.published import osf
from evidence_learning.data.published.catalogue import PUBLISHED
from evidence_learning.data.source import DataSettings
from evidence_learning.errors import InputError

DATA = bytes(range(256)) * 100
DIGEST = hashlib.sha256(DATA).hexdigest()
ROOT = "/v2/nodes/37yk8/files/osfstorage/"


def fetch():
    return PUBLISHED["keung2019"].fetch()[0]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        faults = self.server.faults.get(self.path)
        fault = faults.pop(0) if faults else None
        status, body = 200, self.server.pages[self.path]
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
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.faults, self.requests = {"/download": DATA}, {}, []

    def file(self, name, digest=DIGEST):
        attributes = {"kind": "file", "name": name, "extra": {"hashes": {"sha256": digest}}}
        return {"attributes": attributes, "links": {"download": f"{self.url}/download"}}

    def folder(self, path, entries):
        self.listing(path, entries)
        related = {"links": {"related": {"href": self.url + path}}}
        return {
            "attributes": {"kind": "folder", "name": "data"},
            "relationships": {"files": related},
        }

    def listing(self, path, entries):
        pages = [entries[start : start + 10] for start in range(0, len(entries) or 1, 10)]
        for number, page in enumerate(pages, 1):
            following = f"{self.url}{path}?page={number + 1}" if number < len(pages) else None
            self.pages[path if number == 1 else f"{path}?page={number}"] = {
                "data": page,
                "links": {"next": following},
            }

    def node(self, name, entries, children=()):
        self.listing(f"/v2/nodes/{name}/files/osfstorage/", entries)
        self.listing(f"/v2/nodes/{name}/children/", [{"id": child} for child in children])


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
    others = [server.file(f"fit{n}.mat", f"{n:064d}") for n in range(23)]
    server.node("37yk8", others, children=["child"])
    server.node("child", [*others, server.folder("/v2/inner/", [*others, server.file("regs.mat")])])
    assert fetch().read_bytes() == DATA
    assert "/v2/inner/?page=3" in server.requests
    server.requests.clear()
    assert fetch().read_bytes() == DATA
    assert not server.requests


def test_the_only_matlab_file_is_taken_but_several_are_not_guessed_between(server):
    server.node("37yk8", [server.file("a.mat"), server.file("b.mat", "0" * 64)])
    with pytest.raises(InputError, match=r"a\.mat, b\.mat.*data\.path"):
        fetch()
    server.node("37yk8", [server.file("a.mat"), server.file("notes.txt", "0" * 64)])
    assert fetch().read_bytes() == DATA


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
