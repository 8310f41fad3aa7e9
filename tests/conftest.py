import io
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import biosift
from biosift.cli import main
from loopback import serving

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capfd):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["biosift", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        with pytest.raises(SystemExit) as stop:
            main()
        sys.stdout.flush()
        return Run(stop.value.code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def genia():
    return biosift.load("genia")


@pytest.fixture(scope="session")
def pharmaconer():
    return biosift.load("pharmaconer")


@pytest.fixture(scope="module")
def server():
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def data():
    if "BIOSIFT_DATA" not in os.environ:
        pytest.skip("BIOSIFT_DATA does not name the folder of corpora")
    return Path(os.environ["BIOSIFT_DATA"])
