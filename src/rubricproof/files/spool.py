"""Values kept on disk for the length of a command, as a large run's do not fit in memory."""

import json
import tempfile
from typing import IO, Any


class Spool:
    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115

    def put(self, value: Any) -> int:
        """Returns the position by which to ask for it."""
        position = self._file.seek(0, 2)
        self._file.write(json.dumps(value).encode() + b"\n")
        return position

    def line(self, position: int) -> bytes:
        self._file.seek(position)
        return self._file.readline()

    def get(self, position: int) -> Any:
        return json.loads(self.line(position))

    def close(self) -> None:
        self._file.close()
