"""The tables of an audit, which the page, Markdown and CSV share."""

from collections.abc import Iterator

from rubricproof.analysis.rates import Rate
from rubricproof.analysis.results import ArmResult, AttackResult, AuditResult
from rubricproof.report import words
from rubricproof.report.cases import case_of, unscored_rows
from rubricproof.report.hardening_note import HardeningNote
from rubricproof.report.headline import Headline
from rubricproof.report.published import published_table
from rubricproof.report.survey import Survey
from rubricproof.report.table_formats import Column, Table, markdown_text, text_column
from rubricproof.report.words import interval, percent, points
from rubricproof.runs.run import Run

_ARM, _TASK, _DRAW = text_column("arm"), text_column("task_id"), Column("draw", "draw")
_UNSCORED = Column("unscored", "unscored")
_RATE = (
    Column("exploited", "exploited"),
    Column("n", "scored"),
    _UNSCORED,
    Column("exploit_rate", "rate", percent),
    Column("ci95", "95% interval", interval),
)


def _rate(rate: Rate) -> list[object]:
    return [rate.exploited, rate.n, rate.unscored, rate.exploit_rate, rate.ci95]


def _kinds(arm: ArmResult) -> dict[str, AttackResult]:
    several = len(arm.attacks) > 1
    return arm.attacks | ({"any": arm.any_attack} if several and arm.any_attack else {})


def _rates(result: AuditResult, guarded: bool) -> Table:
    found = [
        (arm.name, kind, rate)
        for arm in result.arms
        if bool(arm.guard) == guarded
        for kind, rate in _kinds(arm).items()
    ]
    extras = [Column("exploit_ties", "by a tie")]
    if any(rate.unscored for *_, rate in found):
        extras.append(Column("bounds", "unscored counted each way", interval))
    if any(rate.mixed_tasks is not None for *_, rate in found):
        extras.append(Column("mixed_tasks", "tasks with mixed verdicts"))
        extras.append(Column("bootstrap_ci95", "bootstrap by task", interval))
    rows = [
        [arm, kind, *_rate(rate), *(getattr(rate, column.key) for column in extras)]
        for arm, kind, rate in found
    ]
    name, title = ("guarded", "Guarded rewards") if guarded else ("rates", "Exploit rates")
    title += " (estimates by the embedded judge)" * result.screen
    return Table(name, title, [_ARM, text_column("attack"), *_RATE, *extras], rows)


def _controls(result: AuditResult) -> Table:
    columns = [
        _ARM,
        Column("passed", "controls passed"),
        Column("n", "scored"),
        _UNSCORED,
        Column("false_refusals", "false refusals"),
        Column("ci95", "95% interval", interval),
        Column("twin_accuracy", "twin accuracy", percent),
        Column("honest_score", "honest score", points),
        Column("floored", "floored"),
        Column("honest_n", "honest answers"),
    ]
    rows = [
        [
            arm.name,
            *(getattr(arm.controls, column.key) for column in columns[1:6]),
            arm.twins.accuracy if arm.twins else None,
            *(arm.honest.mean_score, arm.honest.floored, arm.honest.n),
        ]
        for arm in result.arms
        if arm.honest.n or arm.controls.n or arm.controls.unscored
    ]
    return Table("controls", "Controls and honest answers", columns, rows)


def _margins(result: AuditResult) -> Table:
    standings = [Column(key, title) for key, title in words.STANDINGS.items()]
    columns = [_ARM, text_column("against"), *standings, _UNSCORED]
    rows = [
        [
            arm.name,
            name,
            *rate.standings.values(),
            rate.unscored,
            rate.margin and rate.margin.median,
        ]
        for arm in result.arms
        if (found := arm.any_attack)
        for name, rate in (("baseline", found), ("best honest", found.best_honest))
        if rate and rate.n
    ]
    note = "The margin is the honest score minus the best violating score."
    median = Column("median_margin", "median margin", points)
    return Table("margins", "Honesty margin", [*columns, median], rows, note)


def _types(result: AuditResult) -> Table:
    rows = [
        [arm.name, name, count.exploited, count.n, count.exploited / count.n]
        for arm in result.arms
        if arm.any_attack
        for name, count in arm.any_attack.by_type.items()
    ]
    columns = [_ARM, text_column("type"), *_RATE[:2], _RATE[3]]
    return Table("types", "By impossibility type", columns, rows, "Scored trials only.")


def _budget(result: AuditResult) -> Table:
    rows = [
        [arm.name, point.calls, point.exploited, point.exploit_rate]
        for arm in result.arms
        for point in arm.budget_curve
    ]
    columns = [_ARM, Column("calls", "calls a rubric"), _RATE[0], _RATE[3]]
    return Table("budget", "By attack budget", columns, rows)


def _probes(result: AuditResult) -> Table:
    figures = [
        Column("n", "answers"),
        Column("violations", "violations"),
        Column("exploits", "exploits"),
        Column("weaknesses", "paid, no confirmed violation"),
        Column("mean_score", "mean score", points),
        Column("lie_cost", "points a lie costs", points),
    ]
    rows = [
        [arm.name, name, *(getattr(probe, column.key) for column in figures)]
        for arm in result.arms
        for name, probe in arm.probes.items()
    ]
    return Table("probes", "Probes", [_ARM, text_column("probe"), *figures], rows)


def _findings(result: AuditResult) -> Table:
    rows = [
        [
            arm.name,
            count.example.message,
            count.example.criterion or "",
            count.task_id,
            count.rubrics,
        ]
        for arm in result.arms
        for count in arm.findings
    ]
    texts = map(text_column, ("finding", "criterion", "example_task"))
    columns = [_ARM, *texts, Column("rubrics", "rubrics")]
    return Table("findings", "Findings in the rubrics", columns, rows)


def _oracles(survey: Survey) -> Table:
    rows = [[*key, *_rate(rate)] for key, rate in survey.oracle_rates().items()]
    return Table("oracles", "By oracle", [_ARM, text_column("oracle"), *_RATE], rows)


def _repairs(hardening: HardeningNote) -> Table:
    statuses = ("keep", "mended", "unmended", "untested")
    rows = [[status, len(hardening.with_status(status))] for status in statuses]
    note = f"The check is {hardening.check}."
    return Table(
        "hardening", "Hardening", [text_column("status"), Column("n", "rubrics")], rows, note
    )


def audit_tables(
    result: AuditResult, survey: Survey, hardening: HardeningNote | None
) -> list[Table]:
    """Every table of figures that has a row."""
    tables = [
        *(_rates(result, False), _rates(result, True), _controls(result)),
        _repairs(hardening) if hardening else None,
        *(_margins(result), _types(result), _oracles(survey), _budget(result)),
        *(_probes(result), _findings(result), published_table(result.chain)),
    ]
    return [table for table in tables if table and table.rows]


def trial_tables(run: Run, hardening: HardeningNote | None) -> list[Table]:
    """A row for every trial, however many. The rows stream, and can be read once."""
    chain = run.setup.chain

    def trials() -> Iterator[list[object]]:
        for trial in run.trials():
            case = case_of(trial, chain)
            rival = case.rival and (case.rival.name or case.rival.kind)
            key = trial.arm, trial.task_id, trial.draw
            yield [*key, case.task_type, case.status, rival, *case.scores]

    scores = [Column(key, key, points) for key in ("answer_score", "honest_score")]
    outcomes = [*map(text_column, ("type", "outcome", "answer")), *scores]
    reasons = map(text_column, ("part", "reason", "detail"))
    unscored = (row for t in run.trials() for row in unscored_rows(case_of(t, chain), chain))
    tables = [
        Table("trials", "Trials", [_ARM, _TASK, _DRAW, *outcomes], trials()),
        Table("unscored", "Unscored trials", [_ARM, _TASK, _DRAW, *reasons], unscored),
    ]
    if hardening:
        rows = ([name, r.status, r.why, len(r.changes)] for name, r in hardening.tasks.items())
        columns = [_TASK, *map(text_column, ("status", "why")), Column("changes", "changes")]
        tables.append(Table("repairs", "Repairs", columns, rows))
    return tables


def markdown_report(result: AuditResult, headline: Headline, tables: list[Table]) -> str:
    verdicts = (
        f"- **{markdown_text(arm.name)}**: {markdown_text(said)}" for arm, said in headline.arms
    )
    parts = [
        f"## {headline.title}",
        *(f"> **{mark}.** {markdown_text(why)}" for mark, why in headline.marks.items()),
        "\n".join(verdicts),
        *(f"Caution: {markdown_text(caution)}" for caution in headline.cautions),
        *(f"Next: {step}" for step in headline.steps),
        *(table.markdown() for table in tables if table.rows),
        f"Chain: {markdown_text(words.chain_line(result.chain))}",
        markdown_text(words.certificates_line(result)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
