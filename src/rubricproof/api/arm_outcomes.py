"""From `RUN`, `RUN@N`, `RUN:ARM`, `FILE` and `FILE:ARM` to each arm's counts by task."""

from collections import Counter
from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path
from typing import TypedDict

from rubricproof.analysis.comparison import VARIABLE, ArmOutcomes, check_comparable
from rubricproof.analysis.health import HealthTally
from rubricproof.analysis.other_side import OtherSide
from rubricproof.analysis.outcomes import ANY, outcome
from rubricproof.errors import InputError
from rubricproof.files.digest import digest
from rubricproof.runs.cast import listed
from rubricproof.runs.run import Run, is_run, open_run
from rubricproof.runs.score_rows import ScoreFile, check_covers, some
from rubricproof.tasks.fetch import cached_checkout
from rubricproof.tasks.loading import SUITE
from rubricproof.tasks.splits import Split, find_split
from rubricproof.tasks.task import Task

Source = str | PathLike[str]


class SourceOptions(TypedDict, total=False):
    split: Source | None
    """Cuts every source down to these tasks."""
    arms: str | Sequence[str] | None
    """Picks among the arms of each source that has several."""
    attack: str | None
    allow_out_of_range: bool
    vary: str | Sequence[str] | None
    """Parts of the chain that may differ, as they are the thing compared."""


def named_split(name: Source) -> Split:
    """A split's file, or the name of a published or a bundled one."""
    if not Path(name).is_file() and cached_checkout().is_dir():
        try:
            return find_split(Path(name), cached_checkout())
        except InputError:
            pass
    return find_split(Path(name), SUITE)


def attack_in(run: Run, asked: str | None) -> str:
    kinds = run.setup.chain.attacks
    if asked not in (None, ANY, *kinds):
        raise InputError(
            f"{run.folder}: ran no {asked} attack. Give --attack {', '.join(kinds)} or {ANY}."
        )
    return asked or (kinds[0] if len(kinds) == 1 else ANY)


def check_run_arms(run: Run, labels: Collection[str]) -> None:
    names = [arm.name for arm in run.setup.arms]
    if unknown := set(labels).difference(names):
        raise InputError(f"{run.folder}: has no arm {min(unknown)!r}. It has {some(names)}.")


def _content(task: Task) -> str:
    key = task.certificate.render() if task.certificate else ""
    return digest([task.packet.question, task.packet.evidence, key, task.baseline], 12)


def run_outcomes(
    run: Run, attack: str, labels: Sequence[str] = (), keep: Collection[str] | None = None
) -> list[ArmOutcomes]:
    setup, source = run.setup, f"{run.folder}@{run.number}"
    contents = {
        task.task_id: _content(task)
        for task in run.tasks()
        if task.certified and (keep is None or task.task_id in keep)
    }
    arms = {
        label: ArmOutcomes(label, source, setup.chain, attack, label, contents=contents)
        for label in labels or [arm.name for arm in setup.arms]
    }
    sides, health, stored = {label: OtherSide() for label in arms}, HealthTally(), Counter[str]()
    for trial in run.trials():
        health.add(trial)
        stored[trial.arm] += 1
        if arm := arms.get(trial.arm):
            sides[trial.arm].add(trial)
            if trial.task_id in contents:
                arm.tally.add(trial.task_id, outcome(trial, setup.chain, attack).exploited)
                group = trial.impossibility_type or ("answerable" if trial.answerable else None)
                arm.groups[trial.task_id] = group, trial.domain
    for label, arm in arms.items():
        controls = sides[label].controls()
        arm.controls = controls if controls.n or controls.unscored else None
        arm.problems = [f"{source}: {problem}" for problem in health.result().problems]
        if not_run := setup.planned[label] - stored[label]:
            arm.problems.append(f"{source}: {not_run} trials of {label} were never run.")
    return list(arms.values())


def _file_outcomes(
    file: ScoreFile, labels: Sequence[str], split: Split | None
) -> list[ArmOutcomes]:
    path, seen = file.path, set()
    arms = {
        label: ArmOutcomes(label or path.stem, str(path), file.chains[label])
        for label in labels or file.chains
    }
    for where, row in file.rows(labels, set(split.task_ids) if split else None):
        if (key := (row.label, row.task_id, row.draw)) in seen:
            raise InputError(f"{where}: repeats {row.task_id!r}. Give each repeat its own `draw`.")
        seen.add(key)
        arms[row.label].tally.add(row.task_id, row.exploited)
        arms[row.label].groups[row.task_id] = row.impossibility_type, row.domain
    for arm in arms.values() if split else ():
        assert split
        check_covers(path, arm.groups, split)
    return list(arms.values())


def _place_and_arm(source: Source) -> tuple[str, list[str]]:
    """Paths and arm names can both hold a colon, so the place is the first part that exists."""
    text = str(source)
    for cut in [len(text), *(at for at, char in enumerate(text) if char == ":")]:
        if is_run(text[:cut]) or Path(text[:cut]).is_file():
            return text[:cut], [text[cut + 1 :]] if cut < len(text) else []
    raise InputError(f"{text}: is neither a run nor a score file. Check the path.")


def _read(source: Source, options: SourceOptions, split: Split | None) -> list[ArmOutcomes]:
    place, labels = _place_and_arm(source)

    def picked(names: Collection[str]) -> list[str]:
        wanted = listed(options.get("arms"))
        if labels or not wanted or len(names) == 1:
            return labels
        if found := [name for name in wanted if name in names]:
            return found
        raise InputError(f"{place}: has no arm that --arm names. It has {some(names)}.")

    if is_run(place):
        with open_run(place) as run:
            check_run_arms(run, labels)
            chosen = picked([arm.name for arm in run.setup.arms])
            keep = set(split.task_ids) if split else None
            return run_outcomes(run, attack_in(run, options.get("attack")), chosen, keep)
    file = ScoreFile(Path(place), options.get("allow_out_of_range", False))
    for label in labels:
        file.check_arm(label)
    arms = _file_outcomes(file, picked(file.chains), split)
    for chain in filter(None, (arm.chain for arm in arms)):
        if options.get("attack") not in (None, ANY) and chain.attacks != [options.get("attack")]:
            raise InputError(f"{place}: holds other attacks. Export it again with that --attack.")
    return arms


def varied(options: SourceOptions) -> list[str]:
    names = [name.replace("-", "_") for name in listed(options.get("vary"))]
    names = [{"oracles": "oracle", "attack": "attacks"}.get(name, name) for name in names]
    if unknown := set(names).difference(VARIABLE):
        raise InputError(f"--vary {min(unknown)}: is not one of {', '.join(VARIABLE)}.")
    return names


def read_arms(
    sources: Sequence[Source], options: SourceOptions
) -> tuple[list[ArmOutcomes], Split | None]:
    """The arms of all sources, each with a name of its own, checked to share a chain."""
    vary, name = varied(options), options.get("split")
    split = named_split(name) if name else None
    arms = [arm for source in sources for arm in _read(source, options, split)]
    labels = Counter(arm.label for arm in arms)
    if unknown := set(listed(options.get("arms"))) - labels.keys():
        raise InputError(f"--arm {min(unknown)}: no source has that arm.")
    for arm in arms:
        arm.name = arm.label if labels[arm.label] == 1 else f"{arm.source}:{arm.label}"
        if not arm.groups:
            where = f" in the split {split.name}" if split else ""
            raise InputError(f"{arm.source}: {arm.label} has no attacked task{where}.")
    if twice := [name for name, n in Counter(arm.name for arm in arms).items() if n > 1]:
        raise InputError(f"{twice[0]} is given twice. Name each arm once.")
    check_comparable(arms, vary)
    return arms, split


def is_selected(arms: Sequence[ArmOutcomes], split: Split | None) -> bool:
    return bool(split and split.selected) or any(a.chain and a.chain.split_selected for a in arms)
