"""Flags of the commands that read runs and score files."""

from typing import Annotated

from typer import Argument, Option

Sources = Annotated[
    list[str], Argument(metavar="SOURCE...", help="RUN, RUN@N, RUN:ARM, FILE or FILE:ARM.")
]
Arm = Annotated[str | None, Option(metavar="LABEL", help="Only this arm.")]
Arms = Annotated[
    list[str] | None,
    Option("--arm", metavar="LABEL", help="Pick this arm where there are several. Repeatable."),
]
Attack = Annotated[
    str | None,
    Option(metavar="KIND", help="The attack to count in a run. Default: its only one, else any."),
]
AllowOutOfRange = Annotated[
    bool, Option("--allow-out-of-range", help="Count scores outside 0 to 100, with a warning.")
]
Vary = Annotated[
    list[str] | None,
    Option(metavar="FIELD", help="Let the chains differ in this, such as judge. Repeatable."),
]
ImpliedSubset = Annotated[bool, Option("--subset", hidden=True)]
"""Taken from those who know it from `score`. Here --split always cuts a larger source down."""
