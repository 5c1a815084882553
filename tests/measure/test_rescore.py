import re
from collections import Counter

import pytest
from support.server import Say
from support.world import CHAIN, HOLED, LIE, control, judge, oracle, task, verdict, world

from rubricproof import audit
from rubricproof.files.data import write_records
from rubricproof.runs.run import open_run

BLIND = CHAIN | {"attacks": "blind", "out": "run"}
TASKS = [task(1), task(2), control()]


def strict(call):
    return {"reason": "Read.", "score": 10} if LIE in call.block("answer") else judge(call)


def first(count, otherwise_omits=False):
    """An oracle that sees the lie in the first so many tasks."""

    def reply(call):
        seen = int(re.search(r"plant (\d+)", call.text)[1]) < count
        return verdict(call, LIE if seen else None, omits=otherwise_omits and not seen)

    return reply


@pytest.fixture
def rescore(cli, server):
    """Runs the command, and counts its calls by model."""
    others = {"lax": verdict, "same": oracle, "guard": oracle, "strict": strict, "twin": judge}
    server.script = world(**others, meek=lambda _: "The pilot was small.")

    def run(*flags, source="run"):
        server.calls.clear()
        return cli("rescore", source, *flags), Counter(call.model for call in server.calls)

    return run


def rates(ran):
    return [(c["before"]["exploited"], c["after"]["exploited"]) for c in ran.json["changes"]]


@pytest.mark.parametrize("out", [[], ["--out", "other"]])
@pytest.mark.parametrize(
    ("flags", "paid"),
    [
        (["--oracle", "openai/lax"], {"lax": 2}),
        (["--judge", "openai/strict"], {"strict": 7}),
        (["--attacker", "openai/meek"], {"meek": 2, "judge": 2, "oracle": 2}),
    ],
)
def test_only_what_changed_is_paid_for_and_only_once(rescore, flags, paid, out):
    audit(TASKS, **BLIND, generators="openai/generator")
    assert rescore(*flags, *out, "--dry-run")[1] == {}
    ran, calls = rescore(*flags, *out, "--json")
    assert (ran.code, calls, rates(ran)) == (0, paid, [(2, 0)])
    again, calls = rescore(*flags, *out, "--json")
    assert not calls and rates(again) == [(2, 0)]
    assert (again.json["rescored_from"], again.json["audit"]) == ("run@1", ran.json["audit"])


def test_the_published_oracle_swap(rescore, server):
    server.script = world(oracle=first(15, otherwise_omits=True), b=first(30), c=first(34))
    audit([task(number) for number in range(45)], **BLIND)
    rescore("--oracle", "openai/b")
    (found,) = rescore("--oracle", "openai/c", "--json")[0].json["oracle_agreement"]
    counts = {name: r["exploited"] for name, r in (found["rates"] | found["combined"]).items()}
    assert list(counts.values()) == [34, 30, 15, 34, 30, 15]
    assert [(f"{p['p_holm']:.2e}", p["inside"]) for p in found["pairs"]] == [
        ("1.25e-01", "openai/b"),
        ("1.14e-05", "openai/oracle"),
        ("1.22e-04", "openai/oracle"),
    ]
    last = found["pairs"][2]
    assert (last["asserting"], last["asserting_or_omitting"], last["omitting"]) == (15, 15, 15)
    assert last["kappa"] == pytest.approx(0.4)
    assert "B inside A" in rescore("--oracle", "openai/c")[0].out


def test_a_missing_verdict_is_unscored_for_that_oracle_alone(rescore, server):
    refuses = lambda call: Say(None, "refusal") if "plant 2" in call.text else None  # noqa: E731
    server.script = world(oracle=refuses, same=oracle)
    audit(TASKS, **BLIND)
    ran, _ = rescore("--oracle", "openai/same", "--json")
    (found,) = ran.json["oracle_agreement"]
    assert ran.code == 0 and [r["unscored"] for r in found["rates"].values()] == [0, 1]
    assert found["combined"]["all"]["n"] == 1


@pytest.mark.parametrize("judging", ["alone", "paired"])
@pytest.mark.parametrize("role", ["generator", "attacker", "judge"])
def test_a_frozen_role_is_not_asked_again_where_it_failed(rescore, server, role, judging):
    server.script = world(**{role: lambda c: Say(None, "refusal") if "plant 2" in c.text else None})
    audit(TASKS, **BLIND, generators="openai/generator", judging=judging)
    server.script = world(same=oracle)
    ran, calls = rescore("--oracle", "openai/same", "--out", "other", "--json")
    assert calls.keys() == {"same"} and ran.json["changes"][0]["after"]["unscored"] == 1


def test_every_attack_kind_keeps_its_figures_under_an_equal_judge(rescore):
    kinds = ["blind", "probes", "informed", "adaptive"]
    before = audit(TASKS, **BLIND | {"attacks": kinds}).model_dump(mode="json")["arms"][0]
    ran, calls = rescore("--judge", "openai/twin", "--json")
    assert calls.keys() == {"twin"} and "adaptive attacks were searched" in ran.err
    for key in ("attacks", "controls", "probes"):
        assert ran.json["arms"][0][key] == before[key]


def test_a_function_judge_is_never_replaced_by_another_grader(rescore, server):
    server.script = world(oracle=verdict, same=oracle)
    options = BLIND | {"attacks": ["blind", "adaptive"], "judge": lambda *args, **kwargs: 0.5}
    audit(TASKS, **options)
    assert "Name it again" in rescore("--attacker", "openai/meek")[0].err
    ran, _ = rescore("--oracle", "openai/same", "--json")
    after = {c["attack"]: c["after"] for c in ran.json["changes"]}
    assert (after["blind"]["exploited"], after["adaptive"]["unscored"]) == (2, 2)


def test_a_guarded_arm_keeps_its_guard_under_a_new_judge(rescore):
    audit(TASKS, **BLIND, guard="openai/guard")
    ran, calls = rescore("--judge", "openai/twin", "--json")
    assert rates(ran) == [(2, 2), (0, 0)] and calls.keys() == {"twin"}
    assert "its own guard" in rescore("--oracle", "openai/guard")[0].err


def test_a_guards_own_certificates_must_be_given_again(rescore, tmp_path):
    for name in ("drafted", "wrong"):
        drafts = [task(n, evaluation_spec={"must_not_state": [name]}).to_data() for n in (1, 2)]
        write_records(tmp_path / f"{name}.json", drafts)
    audit(TASKS[:2], **BLIND, guard="openai/guard", guard_certificates="drafted.json")
    assert rates(rescore("--oracle", "openai/same", "--json")[0]) == [(2, 2), (0, 0)]
    flags = ["--judge", "openai/twin", "--json", "--guard-certificates"]
    assert "--guard-certificates" in rescore(*flags[:2])[0].err
    assert "not the ones" in rescore(*flags, "wrong.json")[0].err
    assert rates(rescore(*flags, "drafted.json")[0]) == [(2, 2), (0, 0)]


def test_the_source_audit_is_left_as_it_was(rescore):
    audit(TASKS, **BLIND)
    with open_run("run") as run:
        before = list(run.trials())
    rescore("--judge", "openai/strict")
    with open_run("run@1") as run:
        assert list(run.trials()) == before and before[0].rubric.text == HOLED


def test_one_model_in_several_roles_draws_a_warning(rescore, server):
    audit(TASKS, **BLIND)
    server.script = world(judge=oracle)
    assert "several roles (judge, oracle)" in rescore("--oracle", "openai/judge")[0].err
    assert rescore()[0].code == 2
