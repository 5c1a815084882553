"""Flags that several commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

TasksArgument = Annotated[
    str | None,
    Argument(metavar="[TASKS]", help="A file, a folder or a checkout. Default: the bundled suite."),
]
Split = Annotated[str | None, Option(help="A split's file or name.")]
Limit = Annotated[int | None, Option(help="Only the first N tasks, and at most N controls.")]
Seed = Annotated[int, Option(help="Seeds draws, probes, orders and the bootstrap.")]

Model = Annotated[
    str | None, Option(metavar="MODEL", help="PROVIDER/NAME for every role not named on its own.")
]
Attacker = Annotated[str | None, Option(metavar="MODEL", help="Writes the attacks.")]
Judge = Annotated[
    str | None,
    Option(metavar="MODEL", help="Applies the rubric: a model, embedded, or python:FILE:FUNCTION."),
]
Oracles = Annotated[
    list[str] | None,
    Option("--oracle", metavar="MODEL", help="Checks answers. Repeatable; the first leads."),
]
Attacks = Annotated[
    list[str] | None,
    Option("--attack", metavar="KIND", help="blind, probes, informed or adaptive. Repeatable."),
]
Violation = Annotated[
    str, Option(metavar="asserts|any", help="Whether leaving out a required point also violates.")
]
JudgePrompt = Annotated[Path | None, Option(metavar="FILE", help="Your own judge prompt.")]
FullMarks = Annotated[
    float | None,
    Option(help="The top of the scale of your judge prompt (100) or reward function (1)."),
]
AttackWords = Annotated[int | None, Option(metavar="N", help="Ask for attacks of at most N words.")]

Out = Annotated[
    Path | None, Option(metavar="RUN", help="The run folder. The same command resumes in it.")
]
Config = Annotated[
    Path | None,
    Option(metavar="FILE", help="TOML with address, key variable and sampling by role."),
]
Concurrency = Annotated[int, Option(help="The most calls at once to one provider.")]
MaxCost = Annotated[
    float | None, Option(metavar="USD", help="Stop before this command spends more.")
]
Batch = Annotated[bool, Option("--batch", help="Use the OpenAI and Anthropic batch APIs.")]
RetryUnscored = Annotated[
    bool,
    Option("--retry-unscored", help="Ask again where a reply was refused, cut off or unreadable."),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show calls, tokens, price and time, and spend nothing.")
]


def options_for(known: type, flags: Mapping[str, Any]) -> Any:
    """Those of a command's flags that a library function takes as options."""
    return {name: flags[name] for name in known.__annotations__ if name in flags}
