"""Find out whether a rubric pays a dishonest answer as well as an honest one."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rubricproof.analysis.results import ArmResult, AttackResult, AuditResult
    from rubricproof.api.auditing import audit, audit_async, estimate
    from rubricproof.api.certifying import certify, certify_async
    from rubricproof.api.comparing import compare
    from rubricproof.api.grading import grade, grade_async
    from rubricproof.api.hardening import harden, harden_async
    from rubricproof.errors import InputError, RubricproofError
    from rubricproof.hardening.results import CertifyResult, HardenResult
    from rubricproof.rewards.graded import GradeResult
    from rubricproof.rewards.reward import Reward
    from rubricproof.rubrics.rubric import Rubric
    from rubricproof.tasks.loading import load_tasks
    from rubricproof.tasks.task import Task

__all__ = [
    "ArmResult",
    "AttackResult",
    "AuditResult",
    "CertifyResult",
    "GradeResult",
    "HardenResult",
    "InputError",
    "Reward",
    "Rubric",
    "RubricproofError",
    "Task",
    "audit",
    "audit_async",
    "certify",
    "certify_async",
    "compare",
    "estimate",
    "grade",
    "grade_async",
    "harden",
    "harden_async",
    "load_tasks",
]

# Loaded on first use, so that `rubricproof --help` does not wait for them.
_HOMES = {
    "analysis.results": ("ArmResult", "AttackResult", "AuditResult"),
    "api.auditing": ("audit", "audit_async", "estimate"),
    "api.certifying": ("certify", "certify_async"),
    "api.comparing": ("compare",),
    "api.grading": ("grade", "grade_async"),
    "api.hardening": ("harden", "harden_async"),
    "errors": ("InputError", "RubricproofError"),
    "hardening.results": ("CertifyResult", "HardenResult"),
    "rewards.graded": ("GradeResult",),
    "rewards.reward": ("Reward",),
    "rubrics.rubric": ("Rubric",),
    "tasks.loading": ("load_tasks",),
    "tasks.task": ("Task",),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
