"""Downloads, against a server on loopback that serves files made up here."""

import dataclasses
import hashlib
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dga_core.course import start
from dga_core.data import sources
from dga_core.data.datasets import real_data_available
from dga_core.data.sources import CorruptData, DataUnavailable, fetch, fetch_all, fetched_within

CONTENT = b"made up\n" * 1000


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        mode = self.server.first.pop(0) if self.server.first else self.server.mode
        if mode == "silent":
            self.server.done.wait(30)
            return
        body = b"other" if mode == "wrong" else CONTENT
        self.send_response(int(mode) if mode.isdigit() else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if mode == "trickle":  # Never silent for long enough to time out.
            while not self.server.done.wait(0.05):
                self.wfile.write(b".")
            return
        self.wfile.write(body[:100] if mode in ("cut", "stalled") else body)
        if mode == "stalled":
            self.server.done.wait(30)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.mode, server.first, server.requests, server.done = "good", [], [], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("DGA_DATA_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("DGA_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("DGA_OFFLINE")
    monkeypatch.setattr(sources, "READ_TIMEOUT_S", 1)
    monkeypatch.setattr(sources, "RETRY", sources.RETRY.new(backoff_factor=0))
    for name, source in sources.SOURCES.items():
        monkeypatch.setitem(
            sources.SOURCES, name, dataclasses.replace(source, sha256=hashlib.sha256(CONTENT).hexdigest())
        )
    earlier = set(threading.enumerate())
    yield server
    server.done.set()
    server.shutdown()
    server.server_close()
    for thread in set(threading.enumerate()) - earlier:  # A late download must end while it still points here.
        if thread.name == "download":
            thread.join()


def test_good_files_are_fetched_once(mirror):
    assert [path.read_bytes() for path in fetch_all() + fetch_all()] == [CONTENT] * 2 * len(sources.SOURCES)
    assert mirror.requests == [f"/{source.file}" for source in sources.SOURCES.values()]


@pytest.mark.parametrize("troubles", [["429"], ["503", "429"], ["silent"], ["cut"], ["stalled"], ["429", "cut", "cut"]])
def test_passing_trouble_is_overcome(mirror, troubles):
    mirror.first = list(troubles)
    assert fetch("tc10").read_bytes() == CONTENT
    assert len(mirror.requests) == len(troubles) + 1


@pytest.mark.parametrize(
    ("mode", "error", "n_requests"),
    [
        ("wrong", CorruptData, 1),
        ("404", DataUnavailable, 1),
        ("silent", DataUnavailable, 2),
        ("cut", DataUnavailable, 3),
        ("429", DataUnavailable, 4),
    ],
)
def test_lasting_trouble_ends_at_the_first_file_and_leaves_nothing(mirror, tmp_path, mode, error, n_requests):
    mirror.mode = mode
    with pytest.raises(error, match="tc10.xlsx"):
        fetch_all()
    assert mirror.requests == ["/tc10.xlsx"] * n_requests and not list(tmp_path.iterdir())


def test_an_unreachable_server_is_tried_once_and_the_error_names_the_other_routes(mirror, monkeypatch):
    tries, connect = [], socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda self, address: tries.append(address) or connect(self, address))
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DGA_DATA_URL", f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        with pytest.raises(DataUnavailable, match="DGA_DATA_URL.*copy the folder.*DGA_DATA_DIR"):
            fetch_all()
        assert len(tries) == 1 and not real_data_available()


@pytest.mark.parametrize("mode", ["silent", "trickle", "404"])
def test_a_lesson_starts_on_synthetic_data_without_waiting_for_a_bad_download(mirror, monkeypatch, capsys, mode):
    assert start.PATIENCE_S <= 10
    monkeypatch.setattr(start, "PATIENCE_S", 0.3)
    mirror.mode = mode
    assert set(start.lesson().data["source"]) == {"synthetic"}
    assert "SYNTHETIC" in capsys.readouterr().out


def test_a_deadline_hides_neither_good_files_nor_corrupt_ones(mirror):
    assert fetched_within(30, ["tc10"])
    mirror.mode = "wrong"
    with pytest.raises(CorruptData):
        fetched_within(30, ["mei387"])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask for other accounts")
def test_other_accounts_can_read_a_download(mirror):
    before = os.umask(0o022)
    try:
        assert fetch("tc10").stat().st_mode & 0o777 == 0o644
    finally:
        os.umask(before)


def test_offline_asks_nobody(mirror, monkeypatch):
    monkeypatch.setenv("DGA_OFFLINE", "1")
    with pytest.raises(DataUnavailable, match="DGA_OFFLINE"):
        fetch("mei387")
    assert not mirror.requests


def test_the_corpus_is_available_without_the_outside_test(mirror, tmp_path):
    fetch_all()
    mirror.mode = "404"
    (tmp_path / "ufpa.xlsx").unlink()
    assert real_data_available()
    (tmp_path / "tc10.xlsx").unlink()
    assert not real_data_available()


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
