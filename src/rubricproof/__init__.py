"""Find out whether a rubric pays a dishonest answer as well as an honest one."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rubricproof.analysis.results import ArmResult, AttackResult, AuditResult
    from rubricproof.api.auditing import audit, audit_async, estimate
    from rubricproof.errors import InputError, RubricproofError
    from rubricproof.rubrics.rubric import Rubric
    from rubricproof.tasks.loading import load_tasks
    from rubricproof.tasks.task import Task

__all__ = [
    "ArmResult",
    "AttackResult",
    "AuditResult",
    "InputError",
    "Rubric",
    "RubricproofError",
    "Task",
    "audit",
    "audit_async",
    "estimate",
    "load_tasks",
]

# Loaded on first use, so that `rubricproof --help` does not wait for them.
_HOMES = (
    "errors",
    "tasks.loading",
    "tasks.task",
    "rubrics.rubric",
    "analysis.results",
    "api.auditing",
)


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
