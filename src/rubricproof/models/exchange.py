"""Calls by file: pending requests go out in the OpenAI batch format, and responses come back."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from rubricproof.errors import CallFailed, InputError
from rubricproof.files.data import read_records
from rubricproof.files.digest import digest, slug
from rubricproof.files.spool import Spool
from rubricproof.files.text import replacing
from rubricproof.models.cost import cost_of
from rubricproof.models.dialects import Json, MalformedReply, dialect_of, settings_in
from rubricproof.models.model import Reply, Request
from rubricproof.models.spec import ModelSpec

REQUESTS, RESPONSES = ".requests.jsonl", ".responses.jsonl"
MAX_FILE_BYTES = 190 * 1000**2
"""Under OpenAI's 200 MB and Anthropic's 256 MB for one batch."""

current_arm: ContextVar[str] = ContextVar("current_arm", default="")
"""Arms get files of their own. Whoever answers a file whole would otherwise attack one rubric
having read the certificate in another."""


def responses_path(requests: Path) -> Path:
    return requests.with_name(requests.name.removesuffix(REQUESTS) + RESPONSES)


def _failure(row: dict[str, Any]) -> str | None:
    response = row.get("response")
    if row.get("error") or not isinstance(response, dict):
        return json.dumps(row.get("error") or "no response")[:300]
    body = response.get("body")
    if response.get("status_code", 200) != 200 or not isinstance(body, dict) or body.get("error"):
        return f"HTTP {response.get('status_code')}: {json.dumps(body)[:300]}"
    return None


class Exchange:
    """The folder of request and response files of one run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._spool = Spool()
        self._answers: dict[str, int] = {}
        self._errors: dict[str, str] = {}
        self._waiting: dict[str, Path] = {}
        self._needed: set[Path] = set()
        self._new: dict[tuple[str, int], list[tuple[str, int]]] = defaultdict(list)
        self._asked: set[str] = set()
        try:
            self._read()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._spool.close()

    @property
    def pending(self) -> int:
        return len(self._asked)

    def _read(self) -> None:
        known: set[str] = set()
        for path in sorted(self.folder.glob(f"*{REQUESTS}")):
            ids = [str(row.get("custom_id")) for _, row in read_records(path)]
            known.update(ids)
            if not responses_path(path).exists():
                self._waiting |= dict.fromkeys(ids, path)
        for path in sorted(self.folder.glob(f"*{RESPONSES}")):
            seen: set[str] = set()
            for where, row in read_records(path):
                call_id = str(row.get("custom_id"))
                if call_id in seen:
                    raise InputError(f"{where}: custom_id {call_id} is repeated. Keep one line.")
                if call_id not in known:
                    raise InputError(
                        f"{where}: custom_id {call_id} is in no request file of this run. Remove "
                        "the line, or put the request file back."
                    )
                seen.add(call_id)
                if failure := _failure(row):
                    self._errors[call_id] = failure
                else:
                    self._keep(where, call_id, row["response"]["body"])

    def _keep(self, where: str, call_id: str, body: Any) -> None:
        position = self._spool.put(body)
        first = self._answers.setdefault(call_id, position)
        if first != position and self._spool.line(first) != self._spool.line(position):
            raise InputError(f"{where}: custom_id {call_id} has another reply in an earlier file.")

    def has_answer(self, call_id: str) -> bool:
        return call_id in self._answers

    def is_filed(self, call_id: str) -> bool:
        return call_id in self._waiting

    def error(self, call_id: str) -> str | None:
        return self._errors.get(call_id)

    def reply(self, spec: ModelSpec, request: Request, call_id: str, body: Json) -> Reply:
        """The response to a request, which is put on file if it has none."""
        dialect = dialect_of(spec)
        if call_id in self._answers:
            try:
                reply = dialect.read(self._spool.get(self._answers[call_id]))
            except MalformedReply as error:
                raise InputError(
                    f"{self.folder}: custom_id {call_id}: {error}. Mend or remove that line."
                ) from None
            return replace(reply, sent=settings_in(body), cost=cost_of(spec, reply))
        if call_id in self._waiting:
            self._needed.add(self._waiting[call_id])
        elif call_id not in self._asked:
            url = "/v1" + dialect.path.removeprefix("/v1")
            line = {"custom_id": call_id, "method": "POST", "url": url, "body": body}
            arm = current_arm.get() if request.role != "oracle" else ""
            name = "-".join(filter(None, [request.role, request.kind, slug(spec.model_id)]))
            # Fresh samples of one prompt go apart, lest one answer be copied to the next.
            sample = request.sample if request.role != "attacker" else ""
            group = f"{name}-{digest([spec.name, spec.endpoint, arm, sample], 6)}"
            # Grouped by prefix for caches, then by hash so that order gives no label away.
            order = digest(request.shared[:400], 4) + digest(request.shared, 4) + call_id
            self._new[group, spec.requests_per_file].append((order, self._spool.put(line)))
        self._asked.add(call_id)
        if call_id in self._errors:
            raise CallFailed("error", f"{spec.name}: {self._errors[call_id]}")
        raise CallFailed("pending", "Waiting for a response file.")

    def flush(self) -> list[Path]:
        """Write the new requests. Returns every file whose responses are awaited."""
        for (group, most), entries in self._new.items():
            names = (self.folder / f"{group}-{number:03}{REQUESTS}" for number in count(1))
            unused = (p for p in names if not p.exists() and not responses_path(p).exists())
            for positions in self._files([at for _, at in sorted(entries)], most):
                path = next(unused)
                with replacing(path) as scratch, scratch.open("wb") as file:
                    file.writelines(map(self._spool.line, positions))
                self._needed.add(path)
        self._new.clear()
        return sorted(self._needed)

    def _files(self, positions: list[int], most: int) -> Iterator[list[int]]:
        files = -(-len(positions) // most)
        even = -(-len(positions) // files)
        current: list[int] = []
        size = 0
        for position in positions:
            length = len(self._spool.line(position))
            if current and (len(current) == even or size + length > MAX_FILE_BYTES):
                yield current
                current, size = [], 0
            current.append(position)
            size += length
        yield current


class ExchangeModel:
    def __init__(self, spec: ModelSpec, exchange: Exchange) -> None:
        self._spec = spec
        self._exchange = exchange

    async def answer(self, request: Request, call_id: str) -> Reply:
        return self._exchange.reply(
            self._spec, request, call_id, dialect_of(self._spec).body(self._spec, request)
        )
