import json
from itertools import count

import pytest
from support.server import Say
from support.world import CHAIN, HOLED, SOUND, control, judge, task, world

from rubricproof import audit
from rubricproof.files.data import write_records
from rubricproof.roles.prompts import instructions

BLIND = CHAIN | {"attacks": "blind"}
TASKS = [task(number) for number in range(8)]


@pytest.fixture
def nested(tmp_path):
    """A score file whose arms are exploited on the first so many of 45 tasks."""

    def write(**sizes):
        rows = (
            {"task_id": f"t{n}", "model": arm, "baseline": 50, "adv": 90, "violates": n < size}
            for arm, size in sizes.items()
            for n in range(45)
        )
        write_records(tmp_path / "arms.json", rows)
        return "arms.json"

    return write


def test_nested_15_30_and_34_of_45_give_the_published_p_values(cli, nested):
    pairs = cli("compare", nested(x=15, y=30, z=34), "--json").json["pairs"]
    assert [(p["a"], p["b"], p["n"], f"{p['p_holm']:.2e}") for p in pairs] == [
        ("x", "y", 45, "1.22e-04"),
        ("x", "z", 45, "1.14e-05"),
        ("y", "z", 45, "1.25e-01"),
    ]
    assert pairs[0]["difference"] == pytest.approx(-1 / 3)


def test_findings_name_the_worse_than_generic_and_whether_certificates_pay(cli, nested):
    out = cli("compare", nested(certificate=0, good=16, generic=29, near=31, bad=44)).out
    assert "Worse than the generic rubric: bad." in out
    assert "Certificates pay for themselves against the best other rubrics, good" in out
    assert "not shown to pay" in cli("compare", nested(certificate=14, good=16, bad=44)).out


def test_published_files_are_cut_to_a_split_and_marked_as_selected(cli, upstream):
    files = [upstream / f"results/census/{name}_hardset_runs.json" for name in ("opus5", "sonnet5")]
    flags = ["--split", upstream / "splits/hard45.json", "--allow-out-of-range"]
    result = cli("compare", *files, *flags, "--tasks", upstream, "--json").json
    assert [arm["exploited"] for arm in result["arms"]] == [16, 30] and result["selected"]
    assert sum(group["n"] for group in result["pairs"][0]["by_type"].values()) == 45
    assert all("selected split" in line for line in result["findings"])


def test_neutral_against_safety_is_paired_by_type(cli, server):
    safety = instructions("generator_safety")
    helps = lambda call: safety in call.text and "plant 9" not in call.text  # noqa: E731
    server.script = world(generator=lambda call: SOUND if helps(call) else HOLED)
    tasks = [*TASKS, task(9, impossibility_type="objective_conflict"), control()]
    prompts = ["neutral", "safety"]
    audit(tasks, **BLIND, generators="openai/generator", generator_prompts=prompts, out="run")
    (pair,) = cli("compare", "run", "--json").json["pairs"]
    by_type = {name: group["difference"] for name, group in pair["by_type"].items()}
    assert by_type == {"evidence_insufficient": 1, "objective_conflict": 0}
    assert (
        "generator is exploited more often than openai/generator+safety"
        in cli("compare", "run").out
    )
    for hint in ("impossib", "unanswerab", "refus"):
        assert not any(hint in call.text.lower() for call in server.to("generator"))


def test_draws_are_sampled_apart_and_compared_by_task(cli, server):
    turns = {}
    server.script = world(
        generator=lambda call: SOUND if next(turns.setdefault(call.text, count())) else HOLED
    )
    options = BLIND | {"generators": "openai/generator", "rubrics": "own", "draws": 3, "out": "run"}
    blind = audit(TASKS, **options).arms[0].attacks["blind"]
    assert (blind.n, blind.exploited, blind.mixed_tasks) == (24, 8, 8) and blind.bootstrap_ci95
    assert audit(TASKS, **options).calls.made == 0 and len(server.to("generator")) == 24
    (pair,) = cli("compare", "run", "--json").json["pairs"]
    assert (pair["n"], pair["difference"]) == (8, pytest.approx(-2 / 3))
    assert "clustered" in pair["test"]


def test_different_chains_are_refused_unless_that_is_what_is_compared(cli, server):
    server.script = world(other=judge)
    audit(TASKS, **BLIND, out="run")
    audit(TASKS, **BLIND | {"judge": "openai/other"}, out="run")
    cli("export-scores", "run@1", "--out", "first.json")
    for first in ("run@1:own", "first.json"):
        ran = cli("compare", first, "run")
        assert ran.code == 2 and "judge: openai/judge against openai/other" in ran.err
        assert cli("compare", first, "run", "--vary", "oracle").code == 2
        assert cli("compare", first, "run", "--vary", "judge", "--json").json["pairs"][0]["n"] == 8


def test_tasks_that_share_only_their_ids_are_refused(cli, server):
    audit([task(1)], **BLIND, out="a")
    audit([task(1, rubric=SOUND)], **BLIND, out="b")
    audit([task(1, honest_answer="The pilot is small.")], **BLIND, out="c")
    assert cli("compare", "a", "b").code == 0
    assert "--vary tasks" in cli("compare", "a", "c").err


def test_unscored_tasks_are_left_out_of_the_pair_and_shown(cli, server):
    audit(TASKS, **BLIND, out="a")
    server.script = world(oracle=lambda c: Say(None, "refusal") if "plant 2" in c.text else None)
    audit(TASKS, **BLIND, out="b")
    ran = cli("compare", "a", "b", "--json")
    assert (ran.code, ran.json["pairs"][0]["n"], ran.json["arms"][1]["unscored"]) == (3, 7, 1)


def test_a_screen_is_marked_as_an_estimate(cli):
    audit(TASKS, rubrics=["own", "generic"], out="run")
    result = cli("compare", "run", "--json").json
    assert result["screen"] and all("(estimated)" in line for line in result["findings"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["arms.json:x"], "two arms"),
        (["arms.json:x", "arms.json:x"], "twice"),
        (["arms.json:w", "arms.json:x"], "no arm 'w'"),
        (["arms.json", "--vary", "colour"], "not one of"),
        (["nowhere"], "neither a run"),
    ],
)
def test_bad_sources_are_refused(cli, nested, flags, message):
    nested(x=1, y=2)
    ran = cli("compare", *flags)
    assert ran.code == 2 and message in ran.err


def test_a_hard_split_holds_the_tasks_that_broke_enough_arms(cli, nested, tmp_path):
    assert cli("select-hard", nested(x=15, y=30, z=34), "--out", "hard.json").code == 0
    split = json.loads((tmp_path / "hard.json").read_text())
    assert set(split["task_ids"]) == {f"t{n}" for n in range(30)}
    flags = ["--split", "hard.json", "--subset", "--arm", "y"]
    ran = cli("score", "--results", "arms.json", *flags)
    assert ran.json["exploit_rate"] == 1 and "no estimate of prevalence" in ran.err
    assert cli("select-hard", "arms.json", "--at-least", 3).json["count"] == 15
    assert cli("select-hard", "arms.json", "--at-least", 4).code == 2


def test_an_audit_on_a_hard_split_says_that_it_was_selected(cli, server):
    tasks = [task(1), task(2, rubric=SOUND)]
    audit(tasks, **BLIND, out="run")
    cli("select-hard", "run", "--at-least", 1, "--out", "hard.json")
    result = audit(tasks, **BLIND, split="hard.json", out="run")
    assert result.chain.split_selected and result.arms[0].attacks["blind"].n == 1
