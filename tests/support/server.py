"""A scripted model server on loopback that speaks the OpenAI and Anthropic protocols."""

import asyncio
import inspect
import json
import re
import threading
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Call:
    """One request, as the server saw it."""

    body: dict
    headers: dict
    anthropic: bool

    @property
    def model(self):
        return self.body["model"]

    @property
    def text(self):
        parts = [self.body.get("system", "")]
        for message in self.body["messages"]:
            content = message["content"]
            parts += [content] if isinstance(content, str) else [b["text"] for b in content]
        return "\n\n".join(parts)

    @property
    def schema(self):
        if self.anthropic:
            return self.body.get("output_config", {}).get("format", {}).get("schema")
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    def block(self, name):
        """The text between the tags `<name-code>`, or None."""
        found = re.search(rf"<({name}-[0-9a-f]{{12}})>\n(.*?)\n</\1>", self.text, re.S)
        return found and found[2]


@dataclass
class Say:
    """A reply with a stop reason of its own: "stop", "length" or "refusal"."""

    text: str | None
    stop: str = "stop"


@dataclass
class Fail:
    status: int
    message: str = "Injected fault."
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


def completion(call, reply):
    """The body of a 200 for a reply, which is a `Say`, text, or a dict to be sent as JSON."""
    if not isinstance(reply, Say):
        reply = Say(json.dumps(reply) if isinstance(reply, dict) else reply)
    sent, received = len(call.text) // 4, len(reply.text or "") // 4
    model = f"{call.model}-2026-01-01"
    if call.anthropic:
        stop = {"stop": "end_turn", "length": "max_tokens"}.get(reply.stop, reply.stop)
        content = [{"type": "text", "text": reply.text}] if reply.text else []
        usage = {"input_tokens": sent, "output_tokens": received}
        return {"model": model, "content": content, "stop_reason": stop, "usage": usage}
    choice = {
        "message": {"role": "assistant", "content": reply.text},
        "finish_reason": "content_filter" if reply.stop == "refusal" else reply.stop,
    }
    usage = {"prompt_tokens": sent, "completion_tokens": received}
    return {"model": model, "choices": [choice], "usage": usage}


class Server:
    """`script(call)` gives each reply. It may be async, and may return a `Fail` or a Response."""

    def __init__(self, script=None, routes=()):
        self.script = script
        self.calls = []
        self._routes = routes
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def to(self, model):
        return [call for call in self.calls if call.model == model]

    async def _reply(self, request):
        call = Call(await request.json(), dict(request.headers), request.path.endswith("messages"))
        self.calls.append(call)
        reply = self.script(call)
        if inspect.isawaitable(reply):
            reply = await reply
        if isinstance(reply, web.StreamResponse):
            return reply
        if isinstance(reply, Fail):
            body = {"error": {"message": reply.message}}
            return web.json_response(body, status=reply.status, headers=reply.headers)
        return web.json_response(completion(call, reply))

    async def _start(self):
        app = web.Application(client_max_size=2**28)
        app.router.add_post("/v1/chat/completions", self._reply)
        app.router.add_post("/v1/messages", self._reply)
        app.add_routes(self._routes)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.root = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.root}/v1"

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def stop(self):
        if self._thread.is_alive():
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def __exit__(self, *_):
        self.stop()
