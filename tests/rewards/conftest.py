import importlib
import os
from pathlib import Path

import pytest
from support.server import Fail
from support.world import task, world

from rubricproof.rewards.reward import Reward


@pytest.fixture
def reward(server):
    """The scripted judge, tried once per call, and down for any answer that says OUTAGE."""
    server.script = world(judge=lambda call: Fail(503) if "OUTAGE" in call.text else None)
    Path("models.toml").write_text("[default]\ntries = 1\n")
    reward = Reward([task()], judge="openai/judge", config="models.toml")
    yield reward
    reward.close()


@pytest.fixture
def library():
    """Imports a trainer. Under `make test-trainers` a skip would hide a fault."""
    return importlib.import_module if os.environ.get("REQUIRE_TRAINER") else pytest.importorskip
