"""Exit codes, and JSON on standard output."""

import json
from typing import Annotated, Any

import typer

DONE, GATE_FAILED, BAD_INPUT, INCOMPLETE = 0, 1, 2, 3
INTERRUPTED = 130

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
