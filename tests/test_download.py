"""Downloads, against a server on loopback that serves files made up here."""

import dataclasses
import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dga_core.data import sources
from dga_core.data.datasets import real_data_available
from dga_core.data.sources import CorruptData, DataUnavailable, fetch, fetch_all

CONTENT = b"made up\n" * 1000


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.server.mode == "silent":
            self.server.done.wait(30)
            return
        body = b"other" if self.server.mode == "wrong" else CONTENT
        self.send_response(404 if self.server.mode == "404" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.server.mode == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.mode, server.requests, server.done = "good", [], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("DGA_DATA_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("DGA_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("DGA_OFFLINE")
    for name, source in sources.SOURCES.items():
        monkeypatch.setitem(
            sources.SOURCES, name, dataclasses.replace(source, sha256=hashlib.sha256(CONTENT).hexdigest())
        )
    yield server
    server.done.set()
    server.shutdown()
    server.server_close()


def test_good_files_are_fetched_once(mirror):
    assert [path.read_bytes() for path in fetch_all() + fetch_all()] == [CONTENT] * 12
    assert mirror.requests == [f"/{source.file}" for source in sources.SOURCES.values()]


@pytest.mark.parametrize(
    ("mode", "error"),
    [("wrong", CorruptData), ("cut", DataUnavailable), ("404", DataUnavailable), ("silent", DataUnavailable)],
)
def test_the_first_failure_ends_it_and_leaves_nothing(mirror, tmp_path, monkeypatch, mode, error):
    assert 2 * sources.TIMEOUT_S < 10  # Connecting, then waiting for an answer.
    monkeypatch.setattr(sources, "TIMEOUT_S", 0.5)
    mirror.mode = mode
    with pytest.raises(error, match="tc10.xlsx"):
        fetch_all()
    assert len(mirror.requests) == 1 and not list(tmp_path.iterdir())


def test_no_server(mirror, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DGA_DATA_URL", f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        assert not real_data_available()


def test_offline_asks_nobody(mirror, monkeypatch):
    monkeypatch.setenv("DGA_OFFLINE", "1")
    with pytest.raises(DataUnavailable, match="DGA_OFFLINE"):
        fetch("mei387")
    assert not mirror.requests


def test_a_corrupt_cached_file_is_an_error_even_when_others_are_missing(mirror, tmp_path):
    mirror.mode = "404"
    (tmp_path / "alan2321.xlsx").write_bytes(b"changed")
    with pytest.raises(CorruptData, match="alan2321.xlsx"):
        real_data_available()
    assert (tmp_path / "alan2321.xlsx").read_bytes() == b"changed"


def test_addresses_are_pinned_and_encoded(monkeypatch):
    monkeypatch.delenv("DGA_DATA_URL", raising=False)
    assert sources.source_url("dgalab589").endswith(
        "/6735e78947be8b4301b57558ba1b2fbe5f3ac0ce/datasets/dataset_%28589%29.xlsx"
    )
    assert sources.source_url("lcoy355").isascii()
