"""Printing in which users' and models' text stays text: no markup, no terminal escapes."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PIPED_WIDTH = 120


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n")), style=style)


class Screen:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False)
        if not self._console.is_terminal:
            self._console.width = max(self._console.width, _PIPED_WIDTH)

    def line(self, text: object = "", style: str = "") -> None:
        self._console.print(plain(text, style), soft_wrap=not self._console.is_terminal)

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, "bold")

    def indented(self, text: object, mark: str = "") -> None:
        body = plain(text)
        if mark:
            body.highlight_words([mark], "bold red underline")
        self._console.print(Padding(body, (0, 0, 0, 2), expand=False))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], text: int = 1) -> None:
        """The first `text` columns are left-aligned, and the rest hold figures."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for place, name in enumerate(header):
            table.add_column(
                plain(name), justify="left" if place < text else "right", overflow="fold"
            )
        for row in rows:
            table.add_row(*map(plain, row))
        self._console.print(table)
