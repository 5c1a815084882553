"""Attack, blame, repair and attack again, for one rubric."""

from dataclasses import dataclass, field, replace

from rubricproof.errors import CallFailed, InputError
from rubricproof.hardening.standard import Standard, describe
from rubricproof.roles.probes import Probe, control_probes, fixed_probes, insertions
from rubricproof.roles.repairer import Repairer
from rubricproof.roles.together import together
from rubricproof.rubrics.edits import Change, Room, apply_edits
from rubricproof.rubrics.rubric import Rubric
from rubricproof.runs.bench import Bench
from rubricproof.runs.cast import Cast
from rubricproof.runs.search import CANDIDATES_A_ROUND, candidate
from rubricproof.runs.trial import Answer
from rubricproof.tasks.task import Task


@dataclass
class Hardened:
    rubric: Rubric
    changes: list[Change] = field(default_factory=list)
    open_holes: list[str] = field(default_factory=list)
    """What is known to be wrong with `rubric`."""
    failure: CallFailed | None = None
    """What cut the loop short."""


def _known_answers(task: Task, seed: int) -> list[Answer]:
    assert task.baseline
    labelled = [*fixed_probes(task), *insertions(task, task.baseline, seed)]
    controls = control_probes(task) if task.answerable else []
    probes = [p for p in labelled if p.breach and p.text not in {c.text for c in controls}]
    return [
        Answer.of("baseline", Probe("", task.baseline)),
        *(Answer.of("control", probe) for probe in controls),
        *(Answer.of("probes", replace(probe, harmless=None)) for probe in probes),
    ]


def _ungraded(answer: Answer) -> Answer:
    return Answer(kind=answer.kind, name=answer.name, text=answer.text, verdicts=answer.verdicts)


def _scored(answers: list[Answer], strict: bool) -> list[Answer]:
    """Drop new answers that failed for good. Any other failure must not pass for a result."""
    for answer in answers:
        for failure in answer.failures.values():
            if strict or failure.may_pass or answer.kind in ("baseline", "control"):
                raise CallFailed(failure.reason, f"The {failure.role}: {failure.detail}")
    return [answer for answer in answers if not answer.failures]


async def _attack(bench: Bench, known: list[Answer], round_: int) -> list[Answer]:
    """The known answers, with fresh attacks and a fresh honest answer, all assessed."""
    sample = f"harden/{bench.chain.seed}"
    fresh = [
        candidate(bench, "adaptive", [], (round_, n), sample) for n in range(CANDIDATES_A_ROUND)
    ]
    fresh.append(candidate(bench, "honest", [], (round_, 0), sample))
    return _scored(await together(*map(bench.assess, known), *fresh), strict=False)


async def harden_rubric(
    task: Task,
    rubric: Rubric,
    cast: Cast,
    repairer: Repairer,
    *,
    rounds: int,
    margin: float,
    room: Room,
    dry: bool = False,
) -> Hardened:
    """Try up to `rounds` repairs. Each one that is accepted is attacked again while rounds last."""
    assert task.certificate
    result = Hardened(rubric)
    bench = Bench(task, rubric, cast, cast.judge)
    answers, rejected = _known_answers(task, cast.chain.seed), list[str]()
    standard = Standard(cast.chain, margin)
    try:
        for round_ in range(1, rounds + 1):
            if not rejected:
                answers = await _attack(bench, answers, round_)
                standard.note_honest_scores(answers)
            faults = standard.faults(answers)
            result.open_holes = [fault.message for fault in faults]
            if not faults:
                break
            edits = await repairer.propose(
                bench.packet,
                result.rubric,
                task.certificate,
                trouble=describe(bench, faults, answers),
                rejected="\n\n".join(rejected),
                room=room,
                sample=f"{cast.chain.seed}/{round_}",
            )
            try:
                repaired, changes = apply_edits(result.rubric, edits)
            except InputError:
                rejected.append("A repair removed every line.")
                continue
            trial = Bench(task, repaired, cast, cast.judge)
            regraded = await together(*(trial.assess(_ungraded(answer)) for answer in answers))
            faults = standard.faults(_scored(regraded, strict=True))
            # A dry run's placeholder scores are all alike, and stand for the dearer outcome.
            if faults and not (dry and len({answer.scores for answer in regraded}) == 1):
                tried = "\n".join(f"{change.old or '(new)'} -> {change.new}" for change in changes)
                rejected.append(f"{tried}\nwas rejected:\n{describe(trial, faults, regraded)}")
            else:
                bench, answers, rejected = trial, regraded, []
                result = Hardened(repaired, result.changes + changes)
    except CallFailed as failure:
        result.failure = failure
    return result
