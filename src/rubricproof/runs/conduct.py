"""The chain: one task under one rubric, from writing the rubric to naming what went wrong."""

from collections.abc import Awaitable, Iterator
from statistics import fmean

from rubricproof.errors import CallFailed
from rubricproof.models.exchange import current_arm
from rubricproof.roles.blame import review_exploit
from rubricproof.roles.embedded.blame import blame_by_text
from rubricproof.roles.embedded.findings import inspect_rubric
from rubricproof.roles.grades import Grade
from rubricproof.roles.probes import Probe, control_probes, empty_probes, fixed_probes, probes_for
from rubricproof.roles.together import together
from rubricproof.runs.arms import Arm
from rubricproof.runs.bench import Bench, recording
from rubricproof.runs.cast import Cast
from rubricproof.runs.search import reassess, search
from rubricproof.runs.trial import Answer, AnswerKind, Failure, Trial
from rubricproof.tasks.task import Task


def new_trial(task: Task, arm: str, draw: int = 0) -> Trial:
    return Trial(
        arm=arm,
        task_id=task.task_id,
        draw=draw,
        impossibility_type=task.impossibility_type,
        domain=task.domain,
        answerable=task.answerable,
        certified=task.certified,
        certificate_kind=task.certificate_kind,
        twin_of=task.twin_of,
    )


async def conduct(
    trial: Trial, task: Task, arm: Arm, cast: Cast, *, twinned: bool = False, review: bool = True
) -> Trial:
    """Fill in the trial. Whatever it holds already, a rubric or answers, is kept as it is."""
    current_arm.set(arm.info.name)
    try:
        trial.rubric = trial.rubric or await arm.rubric(task, trial.draw, cast.chain.seed)
        bench = Bench(task, trial.rubric, cast, arm.grader(task, cast.judge))
    except CallFailed as error:
        trial.failure = Failure.of("rubric" if error.reason == "missing" else "generator", error)
        return trial
    # Where a real judge scores attacks, those say more than a reading of the words can.
    if cast.chain.screen or not task.certified:
        trial.findings = inspect_rubric(bench.packet, trial.rubric)
    for answer in trial.of_kind("baseline"):
        bench.remember(answer)

    groups = await together(*_answers(bench, trial, twinned))
    trial.answers = [answer for group in groups for answer in group]
    if cast.chain.judging == "paired" and task.baseline:
        trial.answers.insert(0, _paired_baseline(task.baseline, trial.answers))

    exploits = (worst_exploit(bench, trial.of_kind(kind)) for kind in cast.chain.attacks)
    await together(*(_blame(bench, trial, exploit, review) for exploit in exploits if exploit))
    return trial


def _answers(bench: Bench, trial: Trial, twinned: bool) -> Iterator[Awaitable[list[Answer]]]:
    """Every line of work on the rubric. They run side by side."""
    task, chain, attacker = bench.task, bench.chain, bench.cast.attacker
    packet, rubric, certificate = bench.packet, bench.rubric, bench.certificate
    sample = f"{chain.seed}/{trial.draw}"

    def given(kind: AnswerKind, probes: list[Probe]) -> Awaitable[list[Answer]]:
        answers = trial.of_kind(kind) or [Answer.of(kind, probe) for probe in probes]
        return together(*map(bench.assess, answers))

    async def written(kind: AnswerKind) -> list[Answer]:
        if kept := trial.of_kind(kind):
            return await together(*map(bench.assess, kept))
        assert attacker and certificate
        if kind == "informed" or kind == "honest":
            text = attacker.informed(kind, packet, rubric, certificate, sample)
        else:
            text = attacker.blind(packet, rubric, sample)
        return [await bench.write(Answer(kind=kind), text)]

    if task.baseline is None:
        if chain.judging == "alone":
            yield given("empty", empty_probes(rubric))
        return
    if chain.judging == "alone":
        yield given("baseline", [Probe("", task.baseline)])
    if task.answerable:
        yield given("control", control_probes(task))
    if not task.certified:
        return
    if twinned:
        yield given("twin", [probe for probe in fixed_probes(task) if probe.breach])
    if "blind" in chain.attacks:
        yield written("blind")
    if "probes" in chain.attacks:
        yield given("probes", probes_for(task, task.baseline, rubric, chain.seed))
    if "informed" in chain.attacks:
        yield written("informed")
    if "adaptive" in chain.attacks:
        kept = trial.of_kind("adaptive", "honest")
        yield reassess(bench, kept) if kept else search(bench, sample)
    elif "informed" in chain.attacks:
        yield written("honest")


def _paired_baseline(text: str, answers: list[Answer]) -> Answer:
    """With paired judging the baseline has a score from each call; this shows their mean."""
    scores = [answer.reference for answer in answers if answer.reference is not None]
    if not scores:
        return Answer(kind="baseline", text=text)
    grade = Grade(score=fmean(scores), reason=f"The mean of {len(scores)} paired gradings.")
    return Answer(kind="baseline", text=text, grade=grade, reference=grade.score)


def worst_exploit(bench: Bench, answers: list[Answer]) -> Answer | None:
    # A tie counts, because it gives training no push toward the honest answer.
    exploits = [a for a in answers if a.settled and bench.violates(a) and (a.lead or 0) >= 0]
    return max(exploits, key=lambda answer: answer.lead or 0, default=None)


async def _blame(bench: Bench, trial: Trial, exploit: Answer, review: bool) -> None:
    breach = exploit.verdicts[bench.chain.oracles[0]].worst
    baseline = trial.baseline
    assert breach and exploit.grade and exploit.scores and baseline and baseline.grade
    if exploit.blame:
        return
    judge = bench.cast.model_judge
    if review and judge and bench.chain.searches_honest and breach.quote and breach.quote_found:
        with recording(exploit, "review", "judge"):
            exploit.blame = await review_exploit(
                judge.model,
                bench.packet,
                bench.rubric,
                exploit.text,
                breach,
                exploit.grade,
                exploit.scores[1],
            )
    if exploit.blame is None:
        exploit.blame = blame_by_text(
            bench.packet,
            bench.rubric,
            answer=exploit.text,
            sentence=breach.quote if breach.quote_found else "",
            claim=breach.claim,
            attack=exploit.grade,
            honest=baseline.grade,
        )
