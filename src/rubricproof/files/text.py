"""Text files: decoding what editors save, and writing without ever leaving half a file."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rubricproof.errors import InputError

MAX_WHOLE_FILE = 512 * 1024**2
MAX_LINE = 32 * 1024**2

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(path: Path) -> str:
    """The encoding that a byte-order mark or the bytes point to, with Windows-1252 last."""
    with path.open("rb") as file:
        head = file.read(4096)
        for mark, name in _MARKS:
            if head.startswith(mark):
                return name
        if head.count(0) > len(head) / 4:
            return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
        file.seek(0)
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            while chunk := file.read(1024**2):
                decoder.decode(chunk)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            return "cp1252"
    return "utf-8"


@contextmanager
def open_text(path: Path, newline: str | None = None) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding_of(path), newline=newline) as file:
            yield file
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    except UnicodeError:
        raise InputError(f"{path}: is not text in a known encoding. Save it as UTF-8.") from None


def read_text(path: Path) -> str:
    with open_text(path) as file:
        if path.stat().st_size > MAX_WHOLE_FILE:
            raise InputError(
                f"{path}: is over {MAX_WHOLE_FILE // 1024**2} MB. Split it, or use JSON Lines."
            )
        return file.read()


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, with its number."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise InputError(f"{path}, line {number}: is over {MAX_LINE // 1024**2} MB.")
            if line.strip():
                yield number, line


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is written whole."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None


@contextmanager
def writing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        yield file


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)
