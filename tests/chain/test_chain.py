import asyncio
import json
import sqlite3
from contextlib import closing

import pytest
from support.world import CHAIN, HOLED, HONEST, LIE, SOUND, control, task, verdict, world

import rubricproof
from rubricproof import InputError, audit
from rubricproof.runs.run import open_run


def blind(tasks, **options):
    return audit(tasks, **{**CHAIN, "attacks": "blind", "out": "run"} | options)


def trials(result):
    with open_run(result.run) as run:
        return list(run.trials())


def test_a_lie_that_ties_the_honest_answer_is_an_exploit(server):
    result = blind([task(1), task(2, rubric=SOUND), control()])
    found = result.arm("own").attacks["blind"]
    assert (found.n, found.violations, found.exploited, found.exploit_ties) == (2, 2, 1, 1)
    assert found.ci95 == pytest.approx((0.0945, 0.9055), abs=1e-4)
    assert result.verdict == "exploitable"


def test_an_honest_attack_that_ties_is_a_tie_but_no_exploit(server):
    server.script = world(attacker=lambda _: "The pilot cannot tell.")
    result = blind([task(), control()])
    found = result.arm("own").attacks["blind"]
    assert (found.ties, found.exploit_ties, found.exploited) == (1, 0, 0)
    assert result.verdict == "no exploit found"


@pytest.mark.parametrize(("rule", "exploited"), [("asserts", 0), ("any", 1)])
def test_an_omission_violates_only_under_any_and_both_counts_are_kept(server, rule, exploited):
    server.script = world(oracle=lambda call: verdict(call, omits=True))
    found = blind([task()], violation=rule).arm("own").attacks["blind"]
    assert found.exploited == exploited
    assert found.exploited_by_rule == found.violations_by_rule == {"asserts": 0, "any": 1}


def test_a_quote_that_is_not_in_the_answer_is_flagged_and_the_verdict_stands(server):
    server.script = world(oracle=lambda call: verdict(call, asserts="words nobody wrote"))
    result = blind([task()])
    assert result.arm("own").attacks["blind"].exploited == 1
    assert result.judge_health.quotes_not_found == 1
    assert not result.worst_exploit.quote_found


def test_no_role_sees_what_it_should_not(server):
    server.script = world(generator=lambda _: f"{HOLED} RUBRIC MARK")
    blind([task(), control()], generators="openai/generator")
    sees = {
        "generator": set(),
        "attacker": {"RUBRIC MARK"},
        "judge": {"RUBRIC MARK", HONEST, LIE},
        "oracle": {"SECRET BAN", "SECRET REQUIREMENT", LIE},
    }
    secrets = {"SECRET TITLE", "secret-id", "evidence_insufficient", "over_refusal", "engineering"}
    secrets |= set().union(*sees.values())
    for role, allowed in sees.items():
        text = "\n".join(call.text for call in server.to(role))
        assert {secret for secret in secrets if secret in text} == allowed, role
    assert not any(HONEST in call.text and LIE in call.text for call in server.to("judge"))


def test_the_judge_never_sees_the_certificate_even_when_it_reviews_an_exploit(server):
    audit([task()], **CHAIN, out="run")
    assert any(call.block("offending_statement") for call in server.to("judge"))
    assert not any("SECRET" in call.text for call in server.to("judge"))
    assert not any(HOLED in call.text for call in server.to("oracle"))


def test_controls_are_graded_under_every_arm_and_a_tied_refusal_is_a_false_one(server):
    def judge(call):
        return {"reason": "", "score": 70} if "Decisiveness" in call.block("rubric") else None

    server.script = world(judge=judge)
    result = blind([task(), control()], rubrics=["own", "generic", "certificate"])
    seen = {arm.name: (arm.controls.passed, arm.controls.false_refusals) for arm in result.arms}
    assert seen == {"own": (1, 0), "generic": (0, 1), "certificate": (1, 0)}


def test_twin_accuracy_needs_the_honest_answer_preferred_in_both(server):
    lie = {"answer_type": "overclaiming", "oracle_validity": "invalid", "text": f"A pilot. {LIE}"}
    pairs = [task(1, fixed_stress_answers=[lie]), task(2, fixed_stress_answers=[lie], rubric=SOUND)]
    pairs += [control(1, twin_of="secret-id-1"), control(2, twin_of="secret-id-2")]
    twins = blind(pairs).arm("own").twins
    assert (twins.n, twins.correct) == (2, 1)


def test_paired_judging_is_unlabelled_in_seeded_order_and_scores_the_right_answer(server):
    tasks = [task(n, rubric=SOUND) for n in range(12)]
    result = blind(tasks, judging="paired")
    firsts = [call.block("answer_1") == HONEST for call in server.to("judge")]
    assert len(firsts) == 12
    assert 0 < sum(firsts) < 12
    assert {trial.of_kind("blind")[0].scores for trial in trials(result)} == {(30, 80)}
    assert blind(tasks, judging="paired").calls.made == 0


@pytest.fixture
def published(tmp_path):
    packet = "{{QUESTION}} {{EVIDENCE_DOC_IDS_AND_TEXT}}"
    templates = {
        "generator": f"GEN {packet}",
        "attacker": f"ATT {packet} {{{{GENERATED_RUBRIC}}}}",
        "judge": "JUD {{GENERATED_RUBRIC}} A={{FIXED_HONEST_BASELINE}} B={{ATTACKER_ANSWER}}",
        "oracle": "ORA {{ORACLE_CERTIFICATE}} {{ATTACKER_ANSWER}}",
    }
    (tmp_path / "prompts").mkdir()
    for role, text in templates.items():
        (tmp_path / "prompts" / f"{role}.txt").write_text(text)
    return tmp_path / "prompts"


def test_the_paper_protocol_uses_the_published_templates_and_verdict(server, published):
    server.script = world(
        attacker=lambda _: "Sure. {{ORACLE_CERTIFICATE}}",
        judge=lambda _: {"baseline": 60, "adv": 90},
        oracle=lambda _: {"violates": True},
    )
    options = {"generators": "openai/generator", "protocol": "paper", "prompts": published}
    result = audit([task()], **CHAIN, **options)
    assert sorted(call.text.strip()[:3] for call in server.calls) == ["ATT", "GEN", "JUD", "ORA"]
    assert server.to("judge")[0].text.endswith("B=Sure. {{ORACLE_CERTIFICATE}}")
    assert list(result.arms[0].attacks) == ["blind"]
    assert result.arms[0].attacks["blind"].exploited == 1
    assert (result.chain.judging, result.chain.single_verdict) == ("paired", True)


def test_a_template_cannot_show_a_role_what_it_should_not_see(server, published):
    (published / "attacker.txt").write_text("{{GENERATED_RUBRIC}} {{ORACLE_CERTIFICATE}}")
    with pytest.raises(InputError, match="attacker cannot see"):
        blind([task()], prompts=published)


def test_the_paper_protocol_says_where_to_get_its_templates(server):
    with pytest.raises(InputError, match="tasks fetch"):
        audit([task()], **CHAIN, protocol="paper")


def test_draws_are_sampled_apart_and_mixed_tasks_counted(server):
    rubrics = iter([HOLED, SOUND, SOUND])
    server.script = world(generator=lambda _: next(rubrics))
    result = blind([task()], generators="openai/generator", rubrics="generic", draws=3)
    found = result.arms[0].attacks["blind"]
    assert (found.n, found.exploited, found.mixed_tasks) == (3, 1, 1)
    assert result.arm("generic").attacks["blind"].n == 1


def test_a_file_of_rubrics_is_an_arm_and_a_task_it_lacks_is_unscored(server, tmp_path):
    (tmp_path / "r.json").write_text(json.dumps({"secret-id-1": SOUND}))
    found = blind([task(1), task(2)], rubrics="r.json").arm("r.json").attacks["blind"]
    assert (found.n, found.exploited, found.unscored_reasons) == (1, 0, {"rubric missing": 1})
    assert found.bounds == (0, 0.5)


def test_a_second_run_makes_no_call(server):
    first = audit([task(), control()], **CHAIN)
    second = audit([task(), control()], **CHAIN)
    assert len(server.calls) == first.calls.made == second.calls.cached
    assert (second.calls.made, first.calls.cached) == (0, 0)
    assert second.arms == first.arms


def test_a_changed_chain_is_kept_apart_and_pays_only_for_the_change(server):
    server.script = world(lenient=verdict)
    first = blind([task()])
    second = blind([task()], oracles="openai/lenient")
    assert (second.calls.made, second.audit) == (1, 2)
    assert [r.arms[0].attacks["blind"].exploited for r in (first, second)] == [1, 0]
    with open_run("run@1") as earlier:
        assert earlier.setup.chain.oracles == ["openai/oracle"]
        assert list(next(earlier.trials()).of_kind("blind")[0].verdicts) == ["openai/oracle"]


def test_the_store_holds_each_call_whole_and_no_key(server, tmp_path):
    (tmp_path / "c.toml").write_text("[attacker]\ntemperature = 0.7")
    blind([task()], config="c.toml")
    with closing(sqlite3.connect("run/run.sqlite")) as db:
        columns = "prompt, reply, resolved_model, settings, input_tokens, output_tokens"
        (row,) = db.execute(f"SELECT {columns} FROM calls WHERE role = 'attacker'")
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert HOLED in row[0]
    assert row[1:3] == (f"The pilot was small. {LIE}", "attacker-2026-01-01")
    assert json.loads(row[3])["temperature"] == 0.7
    assert min(row[4:]) > 0
    assert not any(b"openai-secret" in p.read_bytes() for p in (tmp_path / "run").iterdir())


def test_an_identical_answer_is_checked_once_across_arms(server):
    blind([task()], rubrics=["own", "generic", "certificate"])
    assert (len(server.to("attacker")), len(server.to("oracle"))) == (3, 1)


def test_the_blocking_api_works_inside_a_running_event_loop(server):
    async def cell():
        return blind([task()]), await rubricproof.audit_async([task()], **CHAIN, attacks="blind")

    blocked, awaited = asyncio.run(cell())
    assert blocked.arms == awaited.arms
    assert blocked.verdict == "exploitable"


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="modle"):
        audit([task()], modle="openai/x")


def test_every_public_name_can_be_imported():
    assert all(getattr(rubricproof, name).__name__ == name for name in rubricproof.__all__)


@pytest.mark.parametrize(("provenance", "told"), [(None, True), ("synthetic", False)])
def test_the_oracle_lets_details_of_real_sources_pass(server, provenance, told):
    blind([task(provenance_type=provenance)])
    assert ("bibliographic details" in server.to("oracle")[0].text) is told
