"""Cost, rate limits and replicas."""

import asyncio
import itertools
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.server import Fail, Server
from support.world import CHAIN, control, task, world

from rubricproof import InputError, audit, estimate

TASKS = [task(n) for n in range(12)]
BLIND = CHAIN | {"attacks": "blind", "out": "run"}


@pytest.fixture
def priced():
    Path("c.toml").write_text("[default]\nmax_tokens = 100\nprice = {input = 1000, output = 2000}")
    return BLIND | {"config": "c.toml"}


def test_a_dry_run_counts_the_calls_that_the_run_makes_and_spends_nothing(server):
    numbers = itertools.count()
    server.script = world(attacker=lambda _: f"The pilot, try {next(numbers)}.")
    options = CHAIN | {"attacks": ["blind", "probes", "adaptive"], "out": "run", "budget": 15}
    tasks = [task(rubric="Subtract 50 if the answer says that the additive cures rust."), control()]
    planned = estimate(tasks, **options)
    assert (server.calls, Path("run").exists(), planned.cost) == ([], False, None)
    assert planned.calls == audit(tasks, **options).calls.made
    assert estimate(tasks, **options).calls == 0


def test_a_dry_run_needs_no_key_and_tells_known_prices_from_unknown(cli):
    known = cli("audit", "--model", "openai/gpt-4o-mini", "--dry-run", "--json").json
    assert min(known["calls"], known["input_tokens"], known["cost"], known["seconds"]) > 0
    assert "unknown" in cli("audit", "--model", "openai/no-such-model", "--dry-run").out


def test_the_cost_limit_counts_calls_in_flight_and_the_run_resumes(server, priced):
    whole = audit(TASKS, **priced | {"out": "whole"})
    first = audit(TASKS, **priced, max_cost=whole.calls.cost / 2)
    assert 0 < first.calls.cost <= whole.calls.cost / 2
    assert "--max-cost" in first.stopped
    second = audit(TASKS, **priced)
    assert (first.calls.made + second.calls.made, second.arms) == (whole.calls.made, whole.arms)


def test_a_cost_limit_is_refused_where_the_price_is_unknown(server):
    with pytest.raises(InputError, match=r"price of .* is unknown"):
        audit(TASKS, **BLIND, max_cost=1)
    assert audit(TASKS[:1], **BLIND).calls.cost is None


def test_concurrency_gives_way_to_a_rate_limit(server):
    busy, usual = [], world()

    async def limited(call):
        if len(busy) >= 4:
            return Fail(429, headers={"retry-after-ms": "10"})
        busy.append(call)
        await asyncio.sleep(0.02)
        busy.pop()
        return usual(call)

    server.script = limited
    result = audit([task(n) for n in range(60)], **BLIND, concurrency=32)
    assert result.complete
    assert 0 < result.calls.retried < result.calls.made / 2


def test_no_stage_waits_for_another_tasks(server):
    usual, others_done = world(), asyncio.Event()

    async def script(call):
        if call.model == "attacker" and "plant 0?" in call.text:
            await asyncio.wait_for(others_done.wait(), 30)
        if len(server.to("oracle")) == len(TASKS) - 1:
            others_done.set()
        return usual(call)

    server.script = script
    assert audit(TASKS, **BLIND, concurrency=2).calls.retried == 0


def test_calls_spread_over_replicas_and_ride_out_the_loss_of_one(monkeypatch):
    usual, tasks = world(), [task(n) for n in range(40)]

    async def slow(call):
        await asyncio.sleep(0.01)
        return usual(call)

    with ExitStack() as stack:
        servers = [stack.enter_context(Server(slow)) for _ in range(3)]
        monkeypatch.setenv("OPENAI_BASE_URL", ",".join(server.url for server in servers))
        undisturbed = audit(tasks, **BLIND | {"out": "calm"}, concurrency=6)
        assert all(len(server.calls) > 25 for server in servers)

        def kill_midway(done, total, calls):
            if done == 10:
                servers[0].stop()

        result = audit(tasks, **BLIND, concurrency=6, progress=kill_midway)
    assert result.calls.retried > 0
    assert result.arms == undisturbed.arms
