"""The SQLite file of a run.

Each reply is committed as it arrives and never changed. Trials are derived from replies, belong to
one audit, and are written again whenever that audit is resumed.
"""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError, RunStopped
from rubricproof.files.digest import digest
from rubricproof.models.model import Reply, Request
from rubricproof.models.spec import ModelSpec
from rubricproof.runs.chain import Setup
from rubricproof.runs.trial import Trial
from rubricproof.tasks.task import Task

FILE_NAME = "run.sqlite"
_APPLICATION_ID = 0x52504631

# A store of format N has had the first N applied. Add to the end; never edit a released one.
_MIGRATIONS = (
    """
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL, retired INTEGER NOT NULL DEFAULT 0,
        role TEXT NOT NULL, kind TEXT NOT NULL, model TEXT NOT NULL, endpoint TEXT NOT NULL,
        sample TEXT NOT NULL, resolved_model TEXT NOT NULL, settings TEXT NOT NULL,
        stop_reason TEXT NOT NULL, input_tokens INTEGER, output_tokens INTEGER,
        cached_tokens INTEGER NOT NULL, cost REAL, seconds REAL, created REAL NOT NULL,
        reply TEXT NOT NULL, schema TEXT, system TEXT NOT NULL, prompt TEXT NOT NULL
    );
    CREATE INDEX calls_by_key ON calls (key);
    CREATE TABLE audits (
        number INTEGER PRIMARY KEY, identity TEXT NOT NULL UNIQUE, setup TEXT NOT NULL,
        opened INTEGER NOT NULL
    );
    CREATE TABLE tasks (
        audit INTEGER NOT NULL, task_id TEXT NOT NULL, task BLOB NOT NULL,
        PRIMARY KEY (audit, task_id)
    );
    CREATE TABLE trials (
        audit INTEGER NOT NULL, task_id TEXT NOT NULL, arm TEXT NOT NULL, draw INTEGER NOT NULL,
        trial BLOB NOT NULL, PRIMARY KEY (audit, task_id, arm, draw)
    );
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
)
FORMAT_VERSION = len(_MIGRATIONS)


def _pack(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


class Store:
    def __init__(self, path: Path | None, *, read_only: bool = False) -> None:
        """With no path, the store lives in a temporary file that goes when it is closed."""
        self.path = path
        with self._errors():
            self._db = self._connect(read_only)
        try:
            with self._errors():
                self._prepare(read_only)
        except BaseException:
            self._db.close()
            raise

    def _connect(self, read_only: bool) -> sqlite3.Connection:
        uri = self.path.resolve().as_uri() if self.path else ""
        if read_only and self.path:
            # Without a log beside it the file is whole, and may lie in a folder we cannot write.
            live = self.path.with_name(self.path.name + "-wal").exists()
            uri += "?mode=ro" if live else "?immutable=1"
        return sqlite3.connect(uri, uri=True, isolation_level=None, timeout=30)

    def _prepare(self, read_only: bool) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        (owner,) = self._db.execute("PRAGMA application_id").fetchone()
        empty = not self._db.execute("SELECT 1 FROM sqlite_master").fetchone()
        if owner != _APPLICATION_ID and not empty:
            raise InputError(f"{self.path}: is not a rubricproof store. Choose another folder.")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path}: has format {version}, from a newer rubricproof; this one reads up "
                f"to {FORMAT_VERSION}. Upgrade rubricproof. The store was not changed."
            )
        if read_only and version < FORMAT_VERSION:
            copy = sqlite3.connect("", isolation_level=None)
            self._db.backup(copy)
            self._db.close()
            self._db = copy
        elif not read_only:
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
        for number, script in enumerate(_MIGRATIONS[version:], version + 1):
            marks = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {number};"
            self._db.executescript(f"BEGIN; {script} {marks} COMMIT;")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise RunStopped(
                    f"{self.path}: cannot be written ({error}). What it holds is safe: free some "
                    "disk space and run the same command."
                ) from None
            raise InputError(f"{self.path}: cannot be used as a run's store ({error}).") from None

    def _run(self, sql: str, *values: Any) -> list[Any]:
        with self._errors():
            return self._db.execute(sql, values).fetchall()

    def _stream(self, sql: str, *values: Any) -> Iterator[bytes]:
        with self._errors():
            for (blob,) in self._db.execute(sql, values):
                yield zlib.decompress(blob)

    def close(self) -> None:
        self._db.close()

    @property
    def last_call(self) -> int:
        return int(self._run("SELECT coalesce(max(id), 0) FROM calls")[0][0])

    def reply(self, key: str) -> tuple[int, Reply] | int:
        """The row and reply stored under `key`, or else how many were retired from it."""
        rows = self._run("SELECT id, retired, reply, stop_reason FROM calls WHERE key = ?", key)
        for row, retired, text, stop in rows:
            if not retired:
                return row, Reply(text, stop, key=key)
        return len(rows)

    def save_reply(self, spec: ModelSpec, request: Request, reply: Reply) -> None:
        row = {
            "key": reply.key,
            "role": request.role,
            "kind": request.kind,
            "model": spec.name,
            "endpoint": spec.endpoint,
            "sample": request.sample,
            "resolved_model": reply.model,
            "settings": json.dumps(reply.sent),
            "stop_reason": reply.stop,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "cached_tokens": reply.cached_tokens,
            "cost": reply.cost,
            "seconds": reply.seconds,
            "created": time.time(),
            "reply": reply.text,
            "schema": json.dumps(request.schema) if request.schema else None,
            "system": request.system,
            "prompt": request.prompt,
        }
        sql = f"INSERT INTO calls ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        self._run(sql, *row.values())

    def retire(self, keys: Iterable[str]) -> None:
        """Keep these unusable replies on record, but let their calls be made again."""
        for key in keys:
            self._run("UPDATE calls SET retired = 1 WHERE key = ?", key)

    def resolved_models(self) -> dict[str, list[str]]:
        """The model ids that providers reported, by the name that was asked for."""
        found: dict[str, list[str]] = {}
        sql = "SELECT DISTINCT model, resolved_model FROM calls WHERE resolved_model != ''"
        for name, resolved in sorted(self._run(sql)):
            found.setdefault(name, []).append(resolved)
        return found

    def open_audit(self, setup: Setup) -> int:
        """The number of the audit with this setup, which becomes the store's current one."""
        rows = self._run(
            "INSERT INTO audits (identity, setup, opened) "
            "VALUES (?, ?, (SELECT coalesce(max(opened), 0) + 1 FROM audits)) "
            "ON CONFLICT (identity) DO UPDATE SET setup = excluded.setup, opened = excluded.opened "
            "RETURNING number",
            digest(setup.identity()),
            setup.model_dump_json(),
        )
        return int(rows[0][0])

    def audits(self) -> dict[int, Setup]:
        """By number, the current one last."""
        rows = self._run("SELECT number, setup FROM audits ORDER BY opened")
        return {number: Setup.model_validate_json(setup) for number, setup in rows}

    def save_task(self, audit: int, task: Task) -> None:
        packed = _pack(task.model_dump_json(exclude_unset=True))
        self._run("INSERT OR IGNORE INTO tasks VALUES (?, ?, ?)", audit, task.task_id, packed)

    def tasks(self, audit: int, task_id: str | None = None) -> Iterator[Task]:
        sql, values = "SELECT task FROM tasks WHERE audit = ?", [] if task_id is None else [task_id]
        sql += " AND task_id = ?" if values else " ORDER BY task_id"
        return map(Task.model_validate_json, self._stream(sql, audit, *values))

    def save_trial(self, audit: int, trial: Trial) -> None:
        packed = _pack(trial.model_dump_json(exclude_defaults=True))
        key = (audit, trial.task_id, trial.arm, trial.draw)
        self._run("INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?)", *key, packed)

    def trials(self, audit: int, task_id: str | None = None) -> Iterator[Trial]:
        sql, values = (
            "SELECT trial FROM trials WHERE audit = ?",
            [] if task_id is None else [task_id],
        )
        sql += " AND task_id = ?" * len(values) + " ORDER BY task_id, arm, draw"
        return map(Trial.model_validate_json, self._stream(sql, audit, *values))

    def note(self, name: str) -> Any:
        """A JSON value that a command left for a later one, or None."""
        rows = self._run("SELECT value FROM notes WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def save_note(self, name: str, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, json.dumps(value))
