import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from aiohttp import web
from support.server import Call, Fail, Server, completion
from support.world import task, world

from rubricproof import InputError, audit


class Vendor:
    """Both batch APIs. A batch ends at its second poll, with its results in reverse order."""

    def __init__(self):
        self.script, self.files, self.batches, self.polls = world(), {}, [], {}
        self.lose_next_receipt = self.down = False

    def routes(self):
        return [
            web.post("/v1/files", self.upload),
            web.get("/v1/files/{id}/content", self.results),
            web.get("/results/{id}", self.results),
            *(
                route
                for path in ("/v1/batches", "/v1/messages/batches")
                for route in (
                    web.post(path, self.create),
                    web.get(path, self.list),
                    web.get(path + "/{id}", self.retrieve),
                )
            ),
        ]

    async def upload(self, request):
        name = f"file{len(self.files)}"
        self.files[name] = [json.loads(line) for line in (await request.post())["file"].file]
        return web.json_response({"id": name})

    def state(self, number, request):
        file, rows = self.batches[number]
        done = self.polls.get(number, 0) > 1
        return {
            "id": str(number),
            "input_file_id": file,
            "output_file_id": str(number),
            "status": "completed" if done else "in_progress",
            "processing_status": "ended" if done else "in_progress",
            "results_url": f"{request.url.origin()}/results/{number}",
            "request_counts": {"processing": len(rows)},
            "created_at": 0 if file else datetime.now(UTC).isoformat(),
        }

    async def create(self, request):
        body = await request.json()
        file = body.get("input_file_id")
        self.batches.append((file, self.files[file] if file else body["requests"]))
        if self.lose_next_receipt:
            self.lose_next_receipt = False
            return web.Response(status=502)
        return web.json_response(self.state(len(self.batches) - 1, request))

    async def list(self, request):
        states = [self.state(n, request) for n in reversed(range(len(self.batches)))]
        return web.json_response({"data": states, "has_more": False})

    async def retrieve(self, request):
        if self.down:
            return web.Response(status=503, headers={"retry-after-ms": "1"})
        number = int(request.match_info["id"])
        self.polls[number] = self.polls.get(number, 0) + 1
        return web.json_response(self.state(number, request))

    def result(self, row):
        call = Call(row.get("body") or row["params"], {}, anthropic="params" in row)
        reply = self.script(call)
        if isinstance(reply, Fail):
            error = {"message": reply.message}
            return {"error": error, "result": {"type": "errored", "error": error}}
        body = completion(call, reply)
        return {"response": {"body": body}, "result": {"type": "succeeded", "message": body}}

    async def results(self, request):
        rows = reversed(self.batches[int(request.match_info["id"])][1])
        lines = (json.dumps({"custom_id": row["custom_id"]} | self.result(row)) for row in rows)
        return web.Response(text="\n".join(lines))

    @property
    def requests(self):
        return sum(len(rows) for _, rows in self.batches)


@pytest.fixture(params=["openai", "anthropic"])
def vendor(request, monkeypatch):
    vendor = Vendor()
    with Server(world(), vendor.routes()) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.root)

        def run(**options):
            roles = {role: f"{request.param}/{role}" for role in ("attacker", "judge")}
            usual = roles | {"oracles": f"{request.param}/oracle", "batch": True, "out": "run"}
            return audit([task(1), task(2), task(3)], attacks="blind", **usual | options)

        vendor.run = run
        yield vendor


def test_batches_give_the_figures_of_a_live_run_and_share_its_store(vendor):
    result = vendor.run()
    assert (result.calls.made, vendor.requests, result.complete) == (12, 12, True)
    assert vendor.run(batch=False).calls.made == 0
    assert vendor.run(batch=False, out="live").arms == result.arms


@pytest.mark.parametrize("mishap", ["down", "lose_next_receipt"])
def test_a_restart_collects_the_batches_that_were_submitted(vendor, mishap):
    setattr(vendor, mishap, True)
    assert "run the same command" in vendor.run().stopped
    vendor.down = False
    assert vendor.run().complete
    assert vendor.requests == 12


def test_a_failed_request_is_submitted_again_a_bounded_number_of_times(vendor):
    vendor.script = world(oracle=lambda call: Fail(500) if "plant 2" in call.text else None)
    found = vendor.run().arms[0].attacks["blind"]
    assert (found.n, found.unscored_reasons, vendor.requests) == (2, {"oracle error": 1}, 14)


def test_a_batch_costs_half_and_keeps_to_the_cost_limit(vendor):
    Path("c.toml").write_text("[default]\nmax_tokens = 100\nprice = {input = 1e3, output = 1e3}")
    live = vendor.run(batch=False, out="live", config="c.toml").calls.cost
    first = vendor.run(config="c.toml", max_cost=live / 3)
    assert 0 < first.calls.cost <= live / 3
    assert "--max-cost" in first.stopped
    assert first.calls.cost + vendor.run(config="c.toml").calls.cost == pytest.approx(live / 2)


def test_other_providers_are_pointed_to_the_exchange():
    with pytest.raises(InputError, match="exchange/NAME"):
        audit([task()], model="vllm/x", batch=True)
