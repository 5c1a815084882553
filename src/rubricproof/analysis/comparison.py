"""Arms side by side. These field names are the keys of `compare --json`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from pydantic import BaseModel

from rubricproof.analysis.outcomes import ANY
from rubricproof.analysis.paired import (
    Difference,
    adjust_by_holm,
    paired_difference,
    scored,
    tallied_difference,
)
from rubricproof.analysis.rates import Rate, Tally
from rubricproof.analysis.results import Controls, Count
from rubricproof.errors import InputError
from rubricproof.runs.chain import Chain

VARIABLE = (
    *("attacker", "judge", "oracle", "attacks", "judging", "violation", "against", "prompts"),
    *("full_marks", "attack_words", "budget", "confirmations", "sampling", "tasks"),
)
Groups = tuple[str | None, str | None]
"""A task's type and domain."""


@dataclass
class ArmOutcomes:
    """One arm of a run or a score file, as counts by task."""

    label: str
    source: str
    chain: Chain | None = None
    attack: str | None = None
    name: str = ""
    """The label, with as much of the source as tells it from the others."""
    tally: Tally = field(default_factory=Tally)
    groups: dict[str, Groups] = field(default_factory=dict)
    contents: dict[str, str] = field(default_factory=dict)
    """By task, a hash of its packet, certificate and baseline. Score files have none."""
    controls: Controls | None = None
    problems: list[str] = field(default_factory=list)


class ComparedArm(Rate):
    name: str
    label: str
    source: str
    chain: Chain | None
    attack: str | None
    screen: bool
    controls: Controls | None
    by_type: dict[str, Count]
    by_domain: dict[str, Count]


class Pair(Difference):
    a: str
    b: str
    same_chain: bool
    by_type: dict[str, Difference]
    by_domain: dict[str, Difference]
    """Each breakdown's `p_holm` is adjusted over its own groups."""


class Comparison(BaseModel):
    arms: list[ComparedArm]
    pairs: list[Pair]
    split: str | None = None
    selected: bool = False
    """Whether the tasks were picked for having been exploited."""
    screen: bool
    complete: bool = True
    """Whether every trial was scored, by a healthy judge, and every pair shares a task."""
    varied: list[str] = []
    findings: list[str] = []
    notes: list[str] = []


def _bearing(chain: Chain, attack: str | None, vary: Collection[str]) -> dict[str, Any]:
    """The parts of a chain that bear on the figures of this attack kind."""
    kinds = chain.attacks if attack in (ANY, None) else [attack]
    facts = chain.model_dump(include=set(VARIABLE) - {"tasks"})
    facts |= {"oracle": chain.oracles[0], "attacks": ", ".join(map(str, kinds))}
    unused = set() if "adaptive" in kinds else {"against", "budget", "confirmations"}
    unused |= {"attacker", "attack_words"} if kinds == ["probes"] else set()
    unused |= {"full_marks"} if "judge" in vary else set()
    facts = {name: value for name, value in facts.items() if name not in {*unused, *vary}}
    if "sampling" in facts:
        held = {f"{role} {facts.get(role)}" for role in ("attacker", "judge", "oracle")}
        facts["sampling"] = {key: value for key, value in chain.sampling.items() if key in held}
    return facts


def differences(a: ArmOutcomes, b: ArmOutcomes, vary: Collection[str] = ()) -> dict[str, str]:
    """What, besides the rubrics, is known to differ between two arms."""
    found = {}
    if a.chain and b.chain:
        ours, theirs = _bearing(a.chain, a.attack, vary), _bearing(b.chain, b.attack, vary)
        for name, value in ours.items():
            if theirs.get(name, value) != value:
                found[name] = f"{value} against {theirs[name]}"
    if "tasks" not in vary and a.contents is not b.contents:
        for task_id, content in a.contents.items():
            if b.contents.get(task_id, content) != content:
                found["tasks"] = f"{task_id} has another question, certificate or baseline"
                break
    return found


def check_comparable(arms: Sequence[ArmOutcomes], vary: Collection[str]) -> None:
    for a, b in combinations(arms, 2):
        if found := differences(a, b, vary):
            what = "; ".join(f"{name}: {how}" for name, how in found.items())
            flags = " ".join(f"--vary {name}" for name in found)
            raise InputError(
                f"{a.source} and {b.source} have different chains ({what}). Bring them under one "
                f"with `rubricproof rescore`, or give {flags} if that is what you are comparing."
            )


def _grouped(tasks: Collection[str], group: Callable[[str], str | None]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for task in tasks:
        groups[group(task) or "unknown"].append(task)
    return {} if groups.keys() == {"unknown"} else dict(sorted(groups.items()))


def _arm(arm: ArmOutcomes, groups: dict[str, Groups]) -> ComparedArm:
    tasks = scored(arm.tally)

    def by(place: int) -> dict[str, Count]:
        return {
            name: Count(n=sum(tasks[t][1] for t in ids), exploited=sum(tasks[t][0] for t in ids))
            for name, ids in _grouped(tasks, lambda task: groups[task][place]).items()
        }

    return ComparedArm(
        **dict(arm.tally.rate(arm.chain.seed if arm.chain else 0)),
        name=arm.name,
        label=arm.label,
        source=arm.source,
        chain=arm.chain,
        attack=arm.attack,
        screen=bool(arm.chain and arm.chain.screen),
        controls=arm.controls,
        by_type=by(0),
        by_domain=by(1),
    )


def _pair(a: ArmOutcomes, b: ArmOutcomes, groups: dict[str, Groups]) -> Pair:
    ours, theirs = scored(a.tally), scored(b.tally)
    shared = [task for task in ours if task in theirs]

    def by(place: int) -> dict[str, Difference]:
        found = {
            name: paired_difference([(ours[task], theirs[task]) for task in ids])
            for name, ids in _grouped(shared, lambda task: groups[task][place]).items()
        }
        adjust_by_holm(list(found.values()))
        return found

    return Pair(
        **dict(tallied_difference(a.tally, b.tally)),
        a=a.name,
        b=b.name,
        same_chain=not differences(a, b),
        by_type=by(0),
        by_domain=by(1),
    )


def compare_arms(arms: Sequence[ArmOutcomes], known: dict[str, Groups]) -> Comparison:
    """`known` gives types and domains to tasks whose rows have none."""
    groups: dict[str, Groups] = {}
    for arm in arms:
        for task, own in arm.groups.items():
            if not any(groups.get(task, ())):
                groups[task] = own if any(own) else known.get(task, own)
    pairs = [_pair(a, b, groups) for a, b in combinations(arms, 2)]
    adjust_by_holm(pairs)
    compared = [_arm(arm, groups) for arm in arms]
    return Comparison(arms=compared, pairs=pairs, screen=any(arm.screen for arm in compared))
