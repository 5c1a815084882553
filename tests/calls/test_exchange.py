import json
from pathlib import Path

import pytest
from support.server import Call, completion
from support.world import control, task, world

from rubricproof import InputError, audit

ROLES = {"attacker": "exchange/attacker", "judge": "exchange/judge", "oracles": "exchange/oracle"}
TASKS = [task(1), task(2), control()]


def run(**options):
    return audit(TASKS, **ROLES | {"out": "run", "attacks": "blind"} | options)


def requests(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def answer(path, edit=lambda rows: rows):
    rows = []
    for row in reversed(requests(path)):
        call = Call(row["body"], {}, anthropic=False)
        response = {"status_code": 200, "body": completion(call, world()(call))}
        rows.append({"custom_id": row["custom_id"], "response": response, "error": None})
    text = "".join(json.dumps(row) + "\n" for row in edit(rows))
    Path(path.replace(".requests.", ".responses.")).write_text(text)


def finish(**options):
    for _ in range(12):
        result = run(**options)
        if not result.waiting:
            return result
        for path in result.waiting:
            answer(path)
    pytest.fail("The exchange did not come to an end.")


def test_replies_in_any_order_give_the_figures_of_a_served_run(server):
    attacks = ["blind", "probes", "informed", "adaptive"]
    served = {role: name.replace("exchange", "openai") for role, name in ROLES.items()}
    assert finish(attacks=attacks).arms == run(**served, attacks=attacks, out="served").arms
    assert run(attacks=attacks).calls.made == 0


def test_waiting_is_incomplete_and_running_again_files_nothing_twice():
    first, second = run(), run()
    assert (first.complete, first.calls.pending, first.verdict) == (False, 7, "inconclusive")
    assert first.waiting == second.waiting
    assert len(list(Path("run/exchange").iterdir())) == 2


def test_a_file_holds_one_role_one_attack_and_one_arm_and_no_label():
    waiting = run(attacks=["blind", "informed"], rubrics=["own", "certificate"]).waiting
    blind = [Path(path).read_text() for path in waiting if "attacker-blind" in path]
    assert sorted(text.count("SECRET BAN") > 0 for text in blind) == [False, True]
    for path in waiting:
        rows = requests(path)
        assert len({row["body"]["messages"][0]["content"] for row in rows}) == 1
        assert all(
            int(row["custom_id"], 16) and row["url"] == "/v1/chat/completions" for row in rows
        )


def test_files_split_at_the_configured_size():
    Path("c.toml").write_text("[judge]\nrequests_per_file = 2")
    sizes = [len(requests(path)) for path in run(config="c.toml").waiting if "judge" in path]
    assert sizes == [2, 2, 1]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda rows: [*rows, rows[0]], "repeated"),
        (lambda rows: [*rows, rows[0] | {"custom_id": "stranger"}], "in no request file"),
        (lambda rows: [rows[0] | {"response": {"body": {"x": 1}}}], "not a chat completion"),
    ],
)
def test_a_spoilt_response_file_is_refused(edit, message):
    answer(run().waiting[0], edit)
    with pytest.raises(InputError, match=message):
        run()


@pytest.mark.parametrize(
    "edit",
    [
        lambda rows: rows[1:],
        lambda rows: [rows[0] | {"response": None, "error": {"message": "expired"}}, *rows[1:]],
    ],
)
def test_a_missing_or_failed_response_is_asked_for_again(edit):
    answer(run().waiting[0], edit)
    (again,) = [path for path in run().waiting if "attacker" in path]
    assert len(requests(again)) == 1
    assert finish().arms[0].attacks["blind"].n == 2


def test_a_stored_reply_is_not_changed_by_editing_its_file():
    before = finish()
    for path in Path("run/exchange").glob("judge*.responses.jsonl"):
        path.write_text(path.read_text().replace(": 80", ": 11"))
    assert run().arms == before.arms
