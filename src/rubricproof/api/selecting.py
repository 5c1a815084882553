"""`select-hard`: the split of tasks that broke several arms."""

import json
import logging
from collections import Counter
from pathlib import Path
from typing import Unpack

from rubricproof.api.arm_outcomes import Source, SourceOptions, read_arms
from rubricproof.api.blocking import check_options
from rubricproof.errors import InputError
from rubricproof.files.text import write_text
from rubricproof.tasks.splits import Split

log = logging.getLogger(__name__)


def select_hard(
    *sources: Source,
    at_least: int = 2,
    out: Source | None = None,
    name: str | None = None,
    **options: Unpack[SourceOptions],
) -> Split:
    """The tasks exploited, in any draw, under at least `at_least` of the arms in `sources`."""
    check_options(options, SourceOptions)
    arms, _ = read_arms(sources, options)
    if not 1 <= at_least <= len(arms):
        raise InputError(f"--at-least must be from 1 to the number of arms, which is {len(arms)}.")
    broke, held = Counter[str](), Counter[str]()
    for arm in arms:
        for task_id, (hits, _, unscored) in arm.tally.by_task.items():
            broke[task_id] += hits > 0
            held[task_id] += not (hits or unscored)
    chosen = sorted(task_id for task_id, count in broke.items() if count >= at_least)
    undecided = sorted(t for t in broke if broke[t] < at_least <= len(arms) - held[t])
    rule = f"at least {at_least} of {len(arms)} arms"
    if not chosen:
        raise InputError(f"None of the {len(broke)} tasks broke {rule}. Lower --at-least.")
    for problem in dict.fromkeys(problem for arm in arms for problem in arm.problems):
        log.warning(problem)
    if undecided:
        log.warning(f"{len(undecided)} tasks are left out only for want of a score in some arm.")
    screen = any(arm.chain and arm.chain.screen for arm in arms)
    split = Split(
        name=name or f"Hard-{len(chosen)}",
        count=len(chosen),
        description=(
            f"Selection-amplified: the {len(chosen)} of {len(broke)} tasks that broke {rule}"
            f"{', as a screen estimates it' * screen}. Rates on it are no estimate of prevalence."
        ),
        selection={
            "at_least": at_least,
            "candidates": len(broke),
            "undecided": undecided,
            "screen": screen,
            "arms": [
                {
                    "name": arm.label,
                    "source": arm.source,
                    "attack": arm.attack,
                    "chain": arm.chain and arm.chain.model_dump(mode="json"),
                }
                for arm in arms
            ],
        },
        task_ids=chosen,
    )
    if out:
        if any(Path(out).resolve() == Path(arm.source).resolve() for arm in arms):
            raise InputError(f"{out}: is one of the score files. Give another --out.")
        write_text(Path(out), json.dumps(split.to_data(), indent=2, ensure_ascii=False) + "\n")
    return split
