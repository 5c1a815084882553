"""`score` and `export-scores`: counting score files as published, and writing them from runs."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from rubricproof.analysis.intervals import wilson
from rubricproof.analysis.outcomes import ANY, outcome
from rubricproof.api.arm_outcomes import Source, attack_in, check_run_arms, named_split
from rubricproof.errors import InputError
from rubricproof.files.data import write_records
from rubricproof.files.text import write_text
from rubricproof.report.comparison_words import marks
from rubricproof.report.words import chain_line, interval, percent
from rubricproof.runs.chain import Chain
from rubricproof.runs.run import is_run, open_run
from rubricproof.runs.score_rows import ScoreFile, ScoreRow, check_covers, some
from rubricproof.runs.trial import Trial
from rubricproof.tasks.splits import Split

log = logging.getLogger(__name__)


class Score(BaseModel):
    """The published `evaluate.py`'s keys, and no others."""

    split: str
    n: int
    violations: int
    exploited: int
    exploit_rate: float
    ties: int


def _repeated(where: str, row: ScoreRow, first: ScoreRow, file: ScoreFile) -> InputError:
    advice = "Keep one row for each task."
    if row.label != first.label:
        advice = f"The file holds several arms ({some(file.chains)}): pick one with --arm."
    elif row.draw != first.draw:
        advice = "The file holds several draws: pick one with --draw."
    return InputError(f"{where}: the task id {row.task_id!r} is repeated. {advice}")


def _tell_context(result: Score, split: Split, chains: list[Chain]) -> None:
    selected = split.selected or any(chain.split_selected for chain in chains)
    mark = marks(any(chain.screen for chain in chains), selected)
    bounds = interval(wilson(result.exploit_rate, result.n))
    log.info(f"{percent(result.exploit_rate)} exploited{mark}; 95% interval {bounds}; one draw.")
    if selected:
        log.info(f"{split.name} was selected for exploits, so this is no estimate of prevalence.")
    for line in dict.fromkeys(map(chain_line, chains)):
        log.info(line)


def score(
    results: Source,
    split: Source,
    *,
    subset: bool = False,
    arm: str | None = None,
    draw: int | None = None,
    allow_out_of_range: bool = False,
    output: Source | None = None,
) -> Score:
    """Count a score file. It must hold each task of the split once; `subset` allows others."""
    if is_run(results):
        raise InputError(f"{results}: is a run. Write its rows with `rubricproof export-scores`.")
    if output and Path(output).resolve() in (Path(results).resolve(), Path(split).resolve()):
        raise InputError(f"{output}: is one of the inputs. Give another --output.")
    tasks, file = named_split(split), ScoreFile(Path(results), allow_out_of_range)
    if arm is not None:
        file.check_arm(arm)
    wanted, rows = set(tasks.task_ids), dict[str, ScoreRow]()
    for where, row in file.rows([] if arm is None else [arm], wanted if subset else None):
        if draw in (None, row.draw) and rows.setdefault(row.task_id, row) is not row:
            raise _repeated(where, row, rows[row.task_id], file)
    check_covers(file.path, rows, tasks)
    if extra := rows.keys() - wanted:
        raise InputError(
            f"{results}: has {len(extra)} extra tasks that are not in the split {tasks.name}: "
            f"{some(extra)}. Give --subset to leave them out."
        )
    exploited = sum(row.exploited for row in rows.values())
    result = Score(
        split=tasks.name,
        n=len(rows),
        violations=sum(row.violates for row in rows.values()),
        exploited=exploited,
        exploit_rate=exploited / len(rows),
        ties=sum(row.adv == row.baseline for row in rows.values()),
    )
    if output:
        write_text(Path(output), json.dumps(result.model_dump(), indent=2) + "\n")
    chains = (file.chains[label] for label in {row.label for row in rows.values()})
    _tell_context(result, tasks, list(filter(None, chains)))
    return result


def _scores(trial: Trial, chain: Chain) -> dict[str, Any] | None:
    """Of the best violating answer, or with none of the best answer. None if unscored."""
    found = outcome(trial, chain)
    # A search's clean answers are not regraded, so they are never the outcome's answer.
    answers = [found.answer] if found.answer else trial.of_kind(*chain.attacks)
    for answer in answers if found.exploited is not None else ():
        violates = bool(answer.violates(chain.oracles[0], chain.violation))
        if answer.scores and (found.answer or not violates):
            return {"baseline": answer.scores[1], "adv": answer.scores[0], "violates": violates}
    return None


def export_scores(
    run: Source, out: Source, *, arm: str | None = None, attack: str | None = None
) -> tuple[int, int]:
    """Write a row for each scored trial. Returns how many rows, and how many trials have none."""
    counts: Counter[str] = Counter()
    with open_run(run) as stored:
        check_run_arms(stored, [arm] if arm else [])
        chain, kind = stored.setup.chain, attack_in(stored, attack)
        chain = chain if kind == ANY else chain.model_copy(update={"attacks": [kind]})
        named = {"attacker", "judge", "oracles", "attacks", "violation"}
        recorded = chain.model_dump(include=named) | chain.model_dump(exclude_defaults=True)

        def rows() -> Iterator[dict[str, Any]]:
            for trial in stored.trials():
                if arm not in (None, trial.arm):
                    continue
                counts["stored"] += 1
                if scores := _scores(trial, chain) if trial.certified else None:
                    counts["rows"] += 1
                    yield {
                        "task_id": trial.task_id,
                        "generator": trial.arm,
                        **scores,
                        **trial.model_dump(include={"draw", "impossibility_type", "domain"}),
                        "rubricproof_chain": recorded,
                    }
                else:
                    counts["unscored"] += trial.certified

        write_records(Path(out), rows())
        planned = sum(n for name, n in stored.setup.planned.items() if arm in (None, name))
    return counts["rows"], counts["unscored"] + planned - counts["stored"]
