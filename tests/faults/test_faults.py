"""The real command in a process of its own, killed, interrupted and starved."""

import asyncio
import json
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import web
from support.server import Fail
from support.world import CHAIN, FLAGS, HOLED, SOUND, control, task, world

from rubricproof import audit
from rubricproof.files.data import write_records
from rubricproof.runs.run import open_run

CONCURRENCY = 4
COMMAND = [sys.executable, "-m", "rubricproof", "audit", "tasks.jsonl", *FLAGS, "--attack", "blind"]
COMMAND += ["--out", "run", "--json", "--concurrency", str(CONCURRENCY)]


class Stage:
    """Tasks, the figures of an undisturbed run, and a server that signals at its Nth call."""

    def __init__(self, server, count):
        tasks = [task(n, rubric=SOUND if n % 3 else HOLED) for n in range(count)] + [control()]
        write_records(Path("tasks.jsonl"), (task.to_data() for task in tasks))
        calm = audit("tasks.jsonl", **CHAIN, attacks="blind", out="calm")
        self.arms, self.calls = calm.model_dump(mode="json")["arms"], calm.calls.made
        self.server, self.reached, self.signal_at = server, threading.Event(), None
        self.gate = threading.Event()
        self.gate.set()
        server.calls.clear()
        server.script = self._reply

    async def _reply(self, call):
        if len(self.server.calls) == self.signal_at:
            self.reached.set()
        await asyncio.sleep(0.01)
        while not self.gate.is_set():
            await asyncio.sleep(0.01)
        return world()(call)

    def start(self, calls):
        """Start the command, and return once it has made this many more calls."""
        self.reached.clear()
        self.signal_at = len(self.server.calls) + calls
        process = subprocess.Popen(
            COMMAND, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        assert self.reached.wait(120)
        return process

    def finish(self, *flags, **options):
        return subprocess.run([*COMMAND, *flags], capture_output=True, text=True, **options)

    def assert_ends_undisturbed(self, *flags):
        done = self.finish(*flags)
        assert (done.returncode, json.loads(done.stdout)["arms"]) == (0, self.arms)
        assert len(stored()) == self.calls


def stored():
    with closing(sqlite3.connect("run/run.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return [row[0] for row in db.execute("SELECT prompt FROM calls")]


@pytest.mark.parametrize("kills", [2, pytest.param(50, marks=pytest.mark.slow)])
def test_kill_9_loses_no_stored_reply_and_buys_none_again(server, kills):
    stage, rng, kept = Stage(server, 10 * kills), random.Random(0), set()
    for _ in range(kills):
        asked = len(server.calls)
        process = stage.start(rng.randint(1, 25))
        threading.Event().wait(rng.uniform(0, 0.02))
        process.kill()
        process.communicate()
        assert not kept & {call.body["messages"][-1]["content"] for call in server.calls[asked:]}
        with open_run("run") as run:
            assert len(list(run.trials())) <= 10 * kills + 1
        assert kept <= set(stored())
        kept = set(stored())
    stage.assert_ends_undisturbed()
    assert len(server.calls) <= stage.calls + kills * CONCURRENCY


def test_ctrl_c_stores_the_replies_in_flight_and_starts_no_more(server):
    stage = Stage(server, 40)
    process = stage.start(10)
    process.send_signal(signal.SIGINT)
    _, err = process.communicate()
    assert (process.returncode, "Traceback" in err, "same command" in err) == (130, False, True)
    assert len(stored()) == len(server.calls) < stage.calls
    stage.assert_ends_undisturbed()
    assert len(server.calls) == stage.calls


def test_a_second_process_on_the_folder_is_turned_away(server):
    stage = Stage(server, 5)
    stage.gate.clear()
    first = stage.start(1)
    second = stage.finish()
    stage.gate.set()
    out, _ = first.communicate()
    assert (second.returncode, "another rubricproof" in second.stderr) == (2, True)
    assert (json.loads(out)["arms"], len(server.calls)) == (stage.arms, stage.calls)


@pytest.mark.parametrize(
    "room", [400_000, *(pytest.param(n, marks=pytest.mark.slow) for n in (10_000, 90_000, 900_000))]
)
def test_a_full_disk_stops_the_run_and_it_resumes(server, room):
    stage = Stage(server, 40)
    full = stage.finish(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert (full.returncode, "Traceback" in full.stderr) == (3, False)
    assert "free some disk space" in full.stderr
    stage.assert_ends_undisturbed()
    assert len(server.calls) <= stage.calls + 2 * CONCURRENCY


def cut_off(_):
    response = web.Response(body=b'{"choices": [', headers={"Content-Length": "9999"})
    response.force_close()
    return response


@pytest.mark.parametrize(
    "fault",
    [
        lambda rng: Fail(rng.choice([429, 500, 503])),
        pytest.param(lambda _: asyncio.sleep(60), marks=pytest.mark.slow),
        pytest.param(cut_off, marks=pytest.mark.slow),
    ],
    ids=["refused", "hung", "half-closed"],
)
def test_30_percent_of_requests_failing_changes_no_figure(server, fault):
    stage, rng = Stage(server, 20), random.Random(0)
    server.script = lambda call: fault(rng) if rng.random() < 0.3 else world()(call)
    Path("c.toml").write_text("[default]\ntimeout = 2")
    stage.finish("--config", "c.toml")
    assert len(server.calls) > 1.15 * stage.calls
    server.script = world()
    stage.assert_ends_undisturbed()


def test_a_store_from_a_newer_version_is_refused_and_left_alone(cli):
    audit([task()], out="run")
    with closing(sqlite3.connect("run/run.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    before = Path("run/run.sqlite").read_bytes()
    for command in (["audit", "--out", "run"], ["report", "run"]):
        ran = cli(*command)
        assert (ran.code, "newer rubricproof" in ran.err) == (2, True)
    assert Path("run/run.sqlite").read_bytes() == before


def test_a_file_that_is_no_store_is_refused_and_left_alone(cli):
    Path("run").mkdir()
    Path("run/run.sqlite").write_text("my notes, " * 100)
    assert cli("audit", "--out", "run").code == 2
    assert Path("run/run.sqlite").read_text() == "my notes, " * 100


def test_a_key_that_the_server_echoes_reaches_no_file_or_message(cli, server):
    server.script = world(judge=lambda call: Fail(400, f"Bad request: {call.headers}"))
    ran = cli("audit", "--limit", 1, *FLAGS, "--attack", "blind", "--out", "run")
    with open_run("run") as run:
        trials = "".join(trial.model_dump_json() for trial in run.trials())
    files = b"".join(path.read_bytes() for path in Path("run").iterdir()).decode(errors="ignore")
    assert "Bad request" in trials
    assert "openai-secret" not in ran.out + ran.err + trials + files
