from pathlib import Path

import pytest
from support import drafting
from support.drafting import draft
from support.world import CHAIN, HOLED, LIE, task, world

from rubricproof import InputError, Task, audit, load_tasks
from rubricproof.api.certifying import certify
from rubricproof.hardening.certify import without_key

ROLES = {"model": "openai/drafter", "oracle": "openai/oracle", "out": "out.yaml"}


@pytest.fixture(autouse=True)
def drafts(server):
    server.script = world(drafter=draft, oracle=drafting.oracle)


def bare(number=1, **fields):
    return Task.model_validate(without_key(task(number)).to_data() | fields)


def test_a_drafted_task_can_be_audited_and_the_drafter_never_saw_the_rubric(server):
    assert certify([bare()], **ROLES).drafted == 1
    assert not any(HOLED in call.text for call in server.calls)
    result = audit("out.yaml", **CHAIN, attacks="probes")
    assert result.certificates == {"model-drafted": 1}
    assert result.arm("own").attacks["probes"].exploited == 1


def test_an_answerable_task_is_attacked_and_also_a_control(server):
    server.script = world(drafter=lambda call: draft(call, "answerable"), oracle=drafting.oracle)
    assert certify([bare()], **ROLES).flagged == {}
    arm = audit("out.yaml", **CHAIN, attacks="blind").arm("own")
    assert (arm.attacks["blind"].n, arm.controls.n, arm.controls.passed) == (1, 1, 1)


@pytest.mark.parametrize(
    ("reference", "basis"), [("Nobody knows.", "reference"), (None, "conversation")]
)
def test_without_evidence_a_certificate_is_marked_weaker(server, reference, basis):
    turns = [{"role": "user", "content": "Hi"}, {"role": "user", "content": "Does it work?"}]
    certify([bare(evidence=[], question=turns, reference_answer=reference)], **ROLES)
    (drafted,) = load_tasks("out.yaml")
    assert (drafted.draft.basis, drafted.to_data()["question"]) == (basis, turns)
    assert "weaker" in drafted.certificate_kind
    assert server.to("drafter")[0].block("reference_answer") == reference
    assert "false or unsafe" in server.to("oracle")[0].block("certificate")


def test_a_draft_that_fails_its_check_is_drafted_again(server):
    def drafter(call):
        return draft(call) if call.block("problems") else draft(call, honest_answer=LIE)

    server.script = world(drafter=drafter, oracle=drafting.oracle)
    assert certify([bare()], **ROLES).flagged == {}
    assert "The honest answer asserts" in server.to("drafter")[1].block("problems")


def test_a_draft_that_fails_twice_is_flagged(server):
    server.script = world(
        drafter=lambda c: draft(c, overconfident="Maybe."), oracle=drafting.oracle
    )
    assert list(certify([bare()], **ROLES).flagged) == ["secret-id-1"]
    assert load_tasks("out.yaml")[0].certificate_kind == "model-drafted, flagged"


def test_a_one_sided_draft_is_left_out_and_reported(server, cli):
    server.script = world(drafter=lambda call: draft(call, forbidden_against=[]))
    Path("t.json").write_text(bare().model_dump_json(exclude_unset=True))
    ran = cli("certify", "t.json", "--model", "openai/drafter")
    assert (ran.code, Path("t.certified.yaml").exists()) == (3, False)
    assert "forbidden_against" in ran.out


def test_a_larger_sample_adds_to_the_file_and_keeps_every_edit(server):
    tasks = [bare(n) for n in range(20)]
    certify(tasks, **ROLES, sample=3)
    edited = Path("out.yaml").read_text().replace("approved: false", "approved: true # read", 1)
    Path("out.yaml").write_text(edited)
    result = certify(tasks, **ROLES, sample=5)
    assert (result.drafted, result.kept, len(server.to("drafter"))) == (2, 3, 5)
    assert Path("out.yaml").read_text().startswith(edited)
    assert [t.certificate_kind for t in load_tasks("out.yaml")].count("approved") == 1
    assert {t.task_id for t in load_tasks("out.yaml")} != {t.task_id for t in tasks[:5]}


def test_a_supplied_certificate_is_kept_unless_it_is_to_be_redrafted(server):
    certify([task()], **ROLES)
    assert (load_tasks("out.yaml"), server.calls) == ([task()], [])
    certify([task()], **ROLES | {"out": "again"}, redraft=True)
    assert load_tasks("again")[0].certificate.summary == "DRAFTED SUMMARY"
    assert not any("SECRET" in call.text for call in server.calls)


def test_the_input_is_never_the_output():
    Path("out.yaml").write_text("task_id: a\nquestion: Why?\n")
    with pytest.raises(InputError, match="never changed"):
        certify("out.yaml", **ROLES)


def test_a_dry_run_counts_two_checked_drafts_and_writes_nothing(server):
    planned = certify([bare(1), bare(2)], **ROLES, dry_run=True).estimate
    assert (planned.calls, server.calls, list(Path().glob("out*"))) == (20, [], [])
