"""The `rubricproof` command."""

import gc
import importlib
import logging
import pkgutil
import sys

import typer

from rubricproof.cli import commands
from rubricproof.cli.output import BAD_INPUT, INCOMPLETE, INTERRUPTED
from rubricproof.errors import InputError, RubricproofError

app = typer.Typer(
    help="Find out whether a rubric pays a dishonest answer as well as an honest one.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("rubricproof"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


for _module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{_module.name}").register(app)


class _Notices(logging.Handler):
    """Writes to whatever standard error is at the moment, which a progress bar may have taken."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main() -> None:
    # A run makes many short-lived objects beside large SDKs that the collector would keep walking.
    gc.set_threshold(50_000, 20, 20)
    log = logging.getLogger("rubricproof")
    log.handlers = [_Notices()]
    log.setLevel(logging.INFO)
    log.propagate = False
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="rubricproof")
    except RubricproofError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else INCOMPLETE)
    except OSError as error:
        print(f"error: {error}. Stored replies are safe: mend that and run again.", file=sys.stderr)
        sys.exit(INCOMPLETE)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            print("Interrupted. The same command resumes from here.", file=sys.stderr)
        raise
