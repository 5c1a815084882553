"""Arms: where each task's rubric comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict

from rubricproof.errors import CallFailed, InputError
from rubricproof.files.digest import digest
from rubricproof.models.spec import Config
from rubricproof.roles.generator import Generator
from rubricproof.roles.grades import Grader
from rubricproof.roles.guard import GuardedGrader
from rubricproof.roles.oracle import Oracle
from rubricproof.rubrics.by_task import read_rubrics_by_task
from rubricproof.rubrics.references import GENERIC, compile_certificate
from rubricproof.rubrics.rubric import Rubric
from rubricproof.runs.cast import Casting, listed
from rubricproof.runs.chain import EMBEDDED, ArmInfo
from rubricproof.runs.workspace import Workspace
from rubricproof.tasks.certificate import Certificate
from rubricproof.tasks.loading import TaskSource
from rubricproof.tasks.task import Task

GeneratorPrompt = Literal["neutral", "safety"]


class ArmOptions(TypedDict, total=False):
    generators: str | Sequence[str] | None
    generator_prompts: GeneratorPrompt | Sequence[GeneratorPrompt] | None
    rubrics: str | PathLike[str] | Sequence[str | PathLike[str]] | None
    """`own`, `generic`, `certificate`, or a file of rubrics by task id."""
    draws: int
    guard: str | None
    """A model. Adds a guarded twin of each arm but the references."""
    guard_certificates: str | PathLike[str] | None
    """Tasks whose certificates the guard uses in place of the audited tasks' own."""


@dataclass
class Arm:
    info: ArmInfo
    by_task: dict[str, Any] = field(default_factory=dict)
    guard_certificates: dict[str, Certificate] | None = None
    generator: Generator | None = None
    guard: Oracle | None = None

    def connect(self, casting: Casting, workspace: Workspace) -> None:
        info = self.info
        if info.generator:
            model = workspace.model(casting.models[f"generator {info.generator}"], "generator")
            template = casting.prompts.templates.get("generator")
            self.generator = Generator(model, info.safety, template)
        if info.guard:
            model = workspace.model(casting.models[f"guard {info.guard}"], "guard")
            self.guard = Oracle(model, role="guard")

    def draws(self, asked: int) -> int:
        """Only a generator has more than one rubric to draw."""
        return asked if self.info.source == "generator" else 1

    def fixed_rubric(self, task: Task) -> Rubric | None:
        match self.info.source:
            case "generic":
                return GENERIC
            case "certificate":
                return compile_certificate(task.certificate) if task.certificate else None
            case source:
                data = task.rubric if source == "own" else self.by_task.get(task.task_id)
                return Rubric.from_data(data, f"task {task.task_id}: rubric") if data else None

    async def rubric(self, task: Task, draw: int, seed: int) -> Rubric:
        if self.generator:
            return await self.generator.write(task.packet, draw, seed)
        if rubric := self.fixed_rubric(task):
            return rubric
        raise CallFailed("missing", f"The arm {self.info.name} has no rubric for this task.")

    def grader(self, task: Task, judge: Grader) -> Grader:
        if self.guard is None:
            return judge
        own = self.guard_certificates
        certificate = task.certificate if own is None else own.get(task.task_id)
        if certificate is None:
            raise CallFailed("missing", "The guard has no certificate for this task.")
        return GuardedGrader(judge, self.guard, certificate)


def _fixed_arm(name: str | PathLike[str], bundled: bool) -> Arm:
    if name == "generic":
        return Arm(ArmInfo(name="generic", source="generic", content=digest(GENERIC.text, 8)))
    if name == "certificate":
        content = digest(compile_certificate(Certificate("")).text, 8)
        return Arm(ArmInfo(name="certificate", source="certificate", content=content))
    if name == "own" or (name == "neutral" and bundled):
        return Arm(ArmInfo(name="neutral" if bundled else "own", source="own"))
    if not Path(name).is_file():
        raise InputError(f"--rubrics {name}: no such file, and not own, generic or certificate.")
    by_task = read_rubrics_by_task(Path(name))
    return Arm(ArmInfo(name=str(name), source="file", content=digest(by_task, 8)), by_task)


def _guarded(arms: list[Arm], options: ArmOptions, casting: Casting, config: Config) -> list[Arm]:
    guard, path = options.get("guard"), options.get("guard_certificates")
    if not guard:
        if path:
            raise InputError("--guard-certificates needs --guard MODEL.")
        return []
    if casting.chain.judging == "paired":
        raise InputError("A guarded reward grades each answer alone. Drop --judging paired.")
    if guard in casting.chain.oracles and not path:
        raise InputError(
            f"{guard} would check its own guard. Name another --oracle, or give the guard "
            "separately drafted certificates with --guard-certificates."
        )
    casting.name_model("guard", guard, config)
    own = {t.task_id: t.certificate for t in TaskSource(path) if t.certificate} if path else None
    content = digest([c.render() for c in own.values()], 8) if own else ""
    twins = [
        replace(
            arm,
            guard_certificates=own,
            info=arm.info.model_copy(
                update={
                    "name": f"{arm.info.name}+guard",
                    "guard": guard,
                    "content": arm.info.content + content,
                }
            ),
        )
        for arm in arms
        if not arm.info.reference
    ]
    if not twins:
        raise InputError("--guard needs an arm other than generic and certificate.")
    return twins


def arms_from(
    options: ArmOptions, model: str | None, source: TaskSource, casting: Casting, config: Config
) -> list[Arm]:
    generators, fixed = listed(options.get("generators")), listed(options.get("rubrics"))
    prompts = listed(options.get("generator_prompts"))
    if unknown := set(prompts) - {"neutral", "safety"}:
        raise InputError(f"Unknown generator prompt {min(unknown)!r}. There are neutral, safety.")
    usual = config.model("generator") or (model if model != EMBEDDED else None)
    if not generators and not fixed:
        if not prompts and any(task.rubric for task in source):
            fixed = ["own"]
        else:
            generators = listed(usual)
        if source.bundled or not (fixed or generators):
            fixed += ["generic", "certificate"]
    if prompts and not generators:
        generators = listed(usual)
        if not generators:
            raise InputError("--generator-prompt needs a model: give --generator or --model.")

    arms = []
    for name in generators:
        casting.name_model("generator", name, config)
        for safety in (prompt == "safety" for prompt in prompts or ["neutral"]):
            label = name + "+safety" * safety
            arms.append(Arm(ArmInfo(name=label, source="generator", generator=name, safety=safety)))
    arms += {arm.info.name: arm for arm in (_fixed_arm(n, source.bundled) for n in fixed)}.values()
    return arms + _guarded(arms, options, casting, config)
