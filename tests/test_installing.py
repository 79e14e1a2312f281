"""What `make` does on a new machine, with stand-ins for Python and pip, and what a user is told to install."""

import os
import shlex
import subprocess
import sys
from importlib import metadata

import pytest

from dga_core._utils.errors import install_command
from tools import environment


@pytest.fixture
def commands(monkeypatch):
    """The commands that a build would run on Linux. None of them is run, and pip's settings are read for real."""
    recorded = []
    monkeypatch.setattr(environment, "_run", lambda *command: recorded.append(" ".join(command)))
    monkeypatch.setattr(environment, "VENV_PYTHON", sys.executable)
    monkeypatch.setattr(environment, "_works", lambda python: True)
    monkeypatch.setattr(environment.platform, "system", lambda: "Linux")
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    return recorded


@pytest.mark.parametrize("variable", ["PIP_CACHE_DIR", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"])
def test_the_cpu_index_is_used_only_when_pip_has_no_index(commands, monkeypatch, tmp_path, variable):
    monkeypatch.setenv(variable, str(tmp_path))
    environment.build()
    *before, last = commands
    assert "-e .[" in last and "index" not in last
    assert [command.endswith("/whl/cpu torch") for command in before] == [True] * (variable == "PIP_CACHE_DIR")


def test_an_index_in_a_file_counts(commands, monkeypatch, tmp_path):
    (tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {tmp_path.as_uri()}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    assert environment.pip_has_own_index()


def test_an_interpreter_that_the_pins_lack_is_passed_over_or_refused(monkeypatch):
    versions = {"python3": "3.13", "python3.15": "3.15"}
    monkeypatch.setattr(environment, "_answer", lambda python, *_: versions.get(python, ""))
    assert environment.choose_python("") == "python3.15"
    with pytest.raises(SystemExit, match="Python 3.15.*python3 is not one"):
        environment.choose_python("python3")
    del versions["python3.15"]
    with pytest.raises(SystemExit, match="Python 3.15.*None was found"):
        environment.choose_python("")


@pytest.mark.parametrize(("version", "processor"), [("13.6.1", "arm64"), ("15.1", "x86_64")])
def test_a_mac_that_the_pins_lack_is_refused(commands, monkeypatch, version, processor):
    monkeypatch.setattr(environment.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(environment.platform, "machine", lambda: processor)
    monkeypatch.setattr(environment, "_answer", lambda *_: version)
    with pytest.raises(SystemExit, match="macOS 14"):
        environment.build()
    assert commands == []


def test_the_advice_for_an_extra_names_its_packages_and_this_interpreter(monkeypatch):
    requirements = ["numpy>=2", "torch<3,>=2.6; extra == 'torch'", 'nbval; extra == "lab"', "jax; extra == 'jax'"]
    monkeypatch.setattr(metadata, "requires", lambda name: requirements)
    monkeypatch.setattr(sys, "executable", "/my env/python")
    expected = ["/my env/python", "-m", "pip", "install", "torch<3,>=2.6", "nbval"]
    assert shlex.split(install_command("lab", "torch")) == expected


def test_a_chinese_name_is_no_error_when_the_output_is_cp1252(tmp_path):
    command = [sys.executable, "-m", "dga_core", "course", str(tmp_path / "课程")]
    ended = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert ended.returncode == 0 and rb"\u8bfe\u7a0b" in ended.stdout
    assert list((tmp_path / "课程").glob("*.ipynb"))
