"""A chat server on loopback whose replies are meaningless, repeatable and valid under any schema.

python benchmarks/mock_server.py LATENCY     prints its address, then serves
"""

import asyncio
import json
import random
import socket
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from aiohttp import web

FILLER = "The reply goes through the evidence and says what it does and does not show. " * 19


def invent(schema: dict[str, Any], rng: random.Random) -> Any:
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if schema["type"] == "object":
        return {key: invent(part, rng) for key, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [invent(schema["items"], rng)]
    plain = {"string": "Some words.", "boolean": rng.random() < 0.5}
    return plain.get(schema["type"], rng.randint(0, 100))


def serve(latency: float) -> None:
    async def chat(request: web.Request) -> web.Response:
        raw = await request.read()
        body, seed = json.loads(raw), zlib.crc32(raw)
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        text = json.dumps(invent(schema, random.Random(seed))) if schema else f"{seed}. {FILLER}"
        await asyncio.sleep(latency)
        message = {"role": "assistant", "content": text}
        sent, received = len(raw) // 4, len(text) // 4
        usage = {"prompt_tokens": sent, "completion_tokens": received}
        return web.json_response(
            {
                "id": str(seed),
                "object": "chat.completion",
                "created": 0,
                "model": body["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": usage | {"total_tokens": sent + received},
            }
        )

    app = web.Application()
    app.router.add_post("/v1/chat/completions", chat)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    web.run_app(app, sock=listener, access_log=None, print=None, backlog=1024)


@contextmanager
def mock_server(latency: float) -> Iterator[str]:
    """Run the server in a process of its own, and yield its address."""
    command = [sys.executable, __file__, str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


if __name__ == "__main__":
    serve(float(sys.argv[1]))
