import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.server import Server
from support.world import world

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's keys, addresses or cache, or writes into the checkout."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL", "_AUTH_TOKEN")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(monkeypatch):
    """A loopback server that plays the scripted world until its `script` is replaced."""
    with Server(world()) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-openai-secret")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.root)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test-anthropic-secret")
        yield server


@pytest.fixture
def upstream():
    if not (SHARED / "upstream").is_dir():
        pytest.skip("the sample of the published benchmark is not in ../shared/upstream")
    return SHARED / "upstream"


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process. An exception that would be a traceback fails the test."""
    import logging

    from rubricproof.cli.main import main

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["rubricproof", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code or 0, *capsys.readouterr())

    yield run
    log = logging.getLogger("rubricproof")
    log.handlers, log.propagate = [], True
