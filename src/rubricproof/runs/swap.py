"""What a rescore changes: the new setup, and what it clears from each stored trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TypedDict

from rubricproof.errors import InputError
from rubricproof.models.spec import Config, ModelSpec
from rubricproof.roles.own_reward import RewardFunction
from rubricproof.roles.prompts import Prompts, Template
from rubricproof.runs.cast import FUNCTION, Casting, listed
from rubricproof.runs.chain import EMBEDDED, LABELS, PROBES, Setup
from rubricproof.runs.trial import Trial

_WRITTEN = ("blind", "informed", "adaptive", "honest")


class SwapOptions(TypedDict, total=False):
    oracles: str | Sequence[str] | None
    judge: str | RewardFunction | None
    attacker: str | None
    full_marks: float | None
    guard_certificates: str | PathLike[str] | None
    """The guard's own certificates again, where a guarded arm must grade afresh."""


@dataclass(frozen=True)
class Swap:
    roles: list[str]
    casting: Casting
    setup: Setup
    stale: set[str]
    """Oracles that keep their name but not their server or sampling."""

    def clear(self, trial: Trial) -> None:
        """Take out what the swapped roles produced, and whatever was concluded from it."""
        chain = self.setup.chain
        if "attacker" in self.roles:
            trial.answers = [a for a in trial.answers if a.kind not in _WRITTEN]
        kept = {*chain.oracles, *chain.earlier_oracles} - self.stale
        steps = {"attacker", "judge", "harmless", "confirmation", *chain.oracles} - self.stale
        for answer in trial.answers:
            answer.verdicts = {name: v for name, v in answer.verdicts.items() if name in kept}
            answer.failures = {step: f for step, f in answer.failures.items() if step in steps}
            if self.roles != ["attacker"]:
                answer.blame = None
            if "judge" in self.roles:
                answer.grade = answer.reference = answer.harmless_score = None
                answer.regrades = []
                for step in ("judge", "harmless", "confirmation"):
                    answer.failures.pop(step, None)


def _release(casting: Casting, role: str, names: Sequence[str]) -> None:
    for key in (f"{role} {name}" for name in names):
        casting.models.pop(key, None)
        casting.chain.sampling.pop(key, None)


def _swap_attacker(casting: Casting, name: str, config: Config) -> None:
    chain = casting.chain
    if chain.attacker == PROBES:
        raise InputError(
            "This run has only probes, so no attacker to swap. Run `rubricproof audit` with "
            "--attacker and the same --out."
        )
    _release(casting, "attacker", [chain.attacker])
    # The earlier oracles will not have seen the new attacks.
    chain.attacker, chain.earlier_oracles = name, []
    casting.name_model("attacker", name, config)


def _swap_judge(casting: Casting, judge: str | RewardFunction, config: Config) -> None:
    chain = casting.chain
    before = chain.judge
    _release(casting, "judge", [before])
    casting.name_judge(judge, config)
    if not casting.prompts.templates.get("judge") and chain.judge != before:
        chain.full_marks = 1 if casting.function else 100


def _swap_oracles(casting: Casting, names: list[str], config: Config | None) -> None:
    chain = casting.chain
    if {EMBEDDED, LABELS} & set(names):
        raise InputError("--oracle needs a model, as PROVIDER/NAME.")
    earlier = [name for name in (*chain.oracles, *chain.earlier_oracles) if name not in names]
    chain.oracles, chain.earlier_oracles = names, earlier
    for name in names:
        if config or f"oracle {name}" not in casting.models:
            _release(casting, "oracle", [name])
            casting.name_model("oracle", name, config or Config())


def _replies_alike(a: ModelSpec, b: ModelSpec) -> bool:
    return (a.endpoint, a.sampling) == (b.endpoint, b.sampling)


def swap_from(source: Setup, origin: str, options: SwapOptions, config: Config | None) -> Swap:
    """`origin` names the source audit in the new one's setup."""
    templates = {role: Template(text) for role, text in source.templates.items()}
    casting = Casting(source.chain.model_copy(deep=True), Prompts(templates), dict(source.models))
    chain, roles = casting.chain, []
    if oracles := listed(options.get("oracles")):
        roles.append("oracle")
        _swap_oracles(casting, oracles, config)
    if judge := options.get("judge"):
        roles.append("judge")
        _swap_judge(casting, judge, config or Config())
    if attacker := options.get("attacker"):
        roles.append("attacker")
        _swap_attacker(casting, attacker, config or Config())
    if not roles:
        raise InputError("Name the role to swap: --oracle, --judge or --attacker.")
    if (full_marks := options.get("full_marks")) is not None:
        if not judge or not (casting.function or "judge" in templates):
            raise InputError(
                "--full-marks goes with --judge and a reward function or judge prompt."
            )
        chain.full_marks = full_marks
    if attacker and not judge and chain.judge.startswith(FUNCTION):
        raise InputError(
            f"New attacks need grading, and the run does not hold its judge {chain.judge}. Name "
            "it again with --judge, which grades every answer afresh."
        )
    casting.check()
    stale = {
        name
        for name in oracles
        if (old := source.models.get(f"oracle {name}"))
        and not _replies_alike(old, casting.models[f"oracle {name}"])
    }
    changes = {"chain": chain, "models": casting.models, "rescored_from": origin}
    return Swap(roles, casting, source.model_copy(update=changes), stale)
