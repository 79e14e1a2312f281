"""The public files: where they are, how they are fetched and how they are read as published."""

import contextlib
import hashlib
import os
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import platformdirs
import requests
from requests.adapters import HTTPAdapter, Retry

from dga_core._utils.errors import InputError
from dga_core._utils.files import write_whole
from dga_core.vocabulary import GASES

CONNECT_TIMEOUT_S = 4
READ_TIMEOUT_S = 8
# A server that is busy or slow is asked again. One that cannot be reached is not, so that a computer with no network
# finds out at once.
RETRY = Retry(
    connect=0,
    other=0,
    read=1,
    status=3,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,
    retry_after_max=20,
)
N_TRANSFERS = 3


class DataUnavailable(InputError):
    """A source is not in the cache and cannot be downloaded."""


class CorruptData(InputError):
    """A file is not the one that the project pins. Never a reason to fall back on synthetic data."""


@dataclass(frozen=True)
class Source:
    file: str
    address: str  # repository/commit/path
    sha256: str
    label_column: str
    codes: dict[Any, str]


# Spelt out, so that the frozen corpus does not depend on the reader of users' files. The last line has misprints.
_CHINESE_LABELS = {
    "正常": "N", "局部放电": "PD", "低能放电": "D1", "火花放电": "D1", "高能放电": "D2", "电弧放电": "D2",
    "低温过热": "T1", "中温过热": "T2", "中低温过热": "T12", "高温过热": "T3",
    "屮低温过热": "T12", "屮低溫过热": "T12", "高溫过热": "T3", "髙温过热": "T3",
}  # fmt: skip
_LCOY = "Lcoy2004/transformer-fault-diagnoser/765374631181a7efac4b193a461088f763796fdd"
SOURCES = {
    "tc10": Source(
        "tc10.xlsx",
        "fedebenelli/DGANN/4a566b4a2f8ba839b1f8457cf157486bfbe0eb83/data/data.xlsx",
        "5a53af116212db8ee92a6edcd6b665c9f1106735c416b93eb475e5cab4bfc496",
        "fault",
        dict(enumerate(("PD", "D1", "D2", "T12", "T3"))),
    ),
    "dgalab589": Source(
        "dgalab589.xlsx",
        "Saleh860/DGA/6735e78947be8b4301b57558ba1b2fbe5f3ac0ce/datasets/dataset_(589).xlsx",
        "68cf8b49b4fdab44b2eb271e49870271f001de44cf0478b43577b160986ca3e3",
        "act",
        dict(enumerate(("PD", "D1", "D2", "T1", "T2", "T3"), start=1)),
    ),
    "mei387": Source(
        "mei387.csv",
        "XFW-666/LLM_DGA_Replication/057a58d6623b7fe1a09d2d3e0c84fa95ba53eca8/independent_387.csv",
        "0d442383522f910e349d326a6165871257c7917d212eee1ef2cb0e29fbff1806",
        "class",
        {"Normal": "N", "PD": "PD", "LED": "D1", "HED": "D2", "LTO": "T12", "HTO": "T3"},
    ),
    "yin570": Source(
        "yin570.xlsx",
        f"{_LCOY}/data/DGA_data.xlsx",
        "63ca11fb83783b1ae7c9fe16f3d7115445474b2f022a028e355aa95bc79e2fe2",
        "fault_type",
        _CHINESE_LABELS,
    ),
    "lcoy355": Source(
        "lcoy355.xlsx",
        f"{_LCOY}/data/电力变压器油气原数据.xlsx",
        "bb278c8ca628e11adf9e94173837ea6cfa27167eb65b200504b64d9261a21452",
        "故障类型",
        _CHINESE_LABELS,
    ),
    "alan2321": Source(
        "alan2321.xlsx",
        "alan-456/transformer-fault-dataset/0b0f2b15ee21c108dae56875c85f505957ecd0f5/data.xlsx",
        "d475a0b10636162c504158d08339eb18d18a889746f32270d4afcd450445fd87",
        "故障类型",
        _CHINESE_LABELS,
    ),
    "ufpa": Source(
        "ufpa.xlsx",
        "raphateixeira/SDI-DGA/e597860b923d8a162b9489ff868b45d9ce6e633a/DataSetDGA.xlsx",
        "5fe4ebc25e926db1d15f00cef993e85b4722656fbd6fe9213e048a36c48c8425",
        "Rótulo",
        {"NO": "N", **{code: code for code in ("PD", "D1", "D2", "T1", "T2", "T3")}},
    ),
}


def cache_folder() -> Path:
    return Path(os.environ.get("DGA_DATA_DIR") or platformdirs.user_cache_dir("dga-core")).expanduser()


def source_url(name: str) -> str:
    if mirror := os.environ.get("DGA_DATA_URL"):
        return f"{mirror.rstrip('/')}/{SOURCES[name].file}"
    return f"https://raw.githubusercontent.com/{quote(SOURCES[name].address)}"


def _download(url: str) -> bytes:
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        for _ in range(N_TRANSFERS):
            with session.get(url, timeout=(CONNECT_TIMEOUT_S, READ_TIMEOUT_S), stream=True) as response:
                response.raise_for_status()
                # `Retry` watches a request only until its headers arrive, and a transfer can be cut later.
                with contextlib.suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                    return response.content
    raise requests.ConnectionError(f"the transfer was cut {N_TRANSFERS} times")


def fetch(name: str) -> Path:
    """The checked file of one source, downloaded if the cache lacks it."""
    source, url = SOURCES[name], source_url(name)
    path = cache_folder() / source.file
    if path.exists():
        # Downloading it again would hide that something changed the cache.
        if hashlib.sha256(path.read_bytes()).hexdigest() != source.sha256:
            raise CorruptData(f"{path} does not have the pinned SHA-256. Delete it and run `dga fetch`.")
        return path
    advice = (
        "Set DGA_DATA_URL to a mirror of the files. Or run `dga fetch` on another computer, copy the folder that it "
        'names, and set DGA_DATA_DIR to the copy. The data set "synthetic" needs no download.'
    )
    if os.environ.get("DGA_OFFLINE", "0") not in ("", "0"):
        raise DataUnavailable(f"{path} is missing and DGA_OFFLINE forbids downloads. {advice}")
    try:
        content = _download(url)
    except requests.RequestException as error:
        raise DataUnavailable(f"Could not download {url} ({error}). {advice}") from None
    if hashlib.sha256(content).hexdigest() != source.sha256:
        raise CorruptData(f"{url} does not have the pinned SHA-256; nothing was kept.")
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"Cannot write to the data cache {path.parent}: {error}") from None
    return path


def fetch_all(names: Iterable[str] = SOURCES) -> list[Path]:
    """The files of these sources. Cached ones go first, so that a missing file cannot hide a corrupt one."""
    cached_first = sorted(names, key=lambda name: not (cache_folder() / SOURCES[name].file).exists())
    return [fetch(name) for name in cached_first]


def fetched_within(seconds: float, names: Iterable[str]) -> bool:
    """Whether these sources can be had in this time. A corrupt file raises an error instead.

    A socket's timeouts do not bound a name lookup or a trickle, so the download has a thread of its own. If it is late
    it goes on filling the cache, and does not keep the program from ending.
    """
    outcome: Future[list[Path]] = Future()

    def download() -> None:
        try:
            outcome.set_result(fetch_all(names))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=download, name="download", daemon=True).start()
    try:
        return bool(outcome.result(seconds))
    except TimeoutError, DataUnavailable:
        return False


def read_source(name: str) -> pd.DataFrame:
    """One source as published, defects included. An id is the source's name and the 0-based data row."""
    source, path = SOURCES[name], fetch(name)
    table = pd.read_csv(path) if path.suffix == ".csv" else pd.read_excel(path, engine="calamine")
    rows = table.rename(columns=str.upper)[list(GASES)].astype(float)
    rows.insert(0, "id", [f"{name}-{row:04d}" for row in range(len(rows))])
    return rows.assign(fault_detail=table[source.label_column].map(source.codes), source=name)
