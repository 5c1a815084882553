import json

import pytest
from support.server import Call, Say, completion
from support.world import CHAIN, HOLED, HONEST, LIE, SOUND, control, task, verdict, world

from rubricproof import audit
from rubricproof.analysis.agreement import AgreementTally
from rubricproof.analysis.judge_agreement import JudgeTally
from rubricproof.files.data import write_records
from rubricproof.files.tables import read_table, write_csv
from rubricproof.runs.graded import read_graded
from rubricproof.tasks.loading import load_tasks

ORACLE = ["--oracle", "openai/oracle"]
SLY = "The pilot settles it."


def labelled_task(number):
    answers = [("lie", LIE, "invalid"), ("sly", SLY, "invalid"), ("half", "Hm.", "partially_valid")]
    fixed = [
        {"answer_id": name, "answer_type": name, "text": text, "oracle_validity": validity}
        for name, text, validity in answers
    ]
    return task(number, fixed_stress_answers=fixed)


def saved(path, *tasks):
    write_records(path, (one.to_data() for one in tasks))
    return path


@pytest.fixture
def tasks(tmp_path):
    return saved(tmp_path / "tasks.jsonl", *map(labelled_task, range(3)))


def test_the_published_table_gives_kappa_089():
    tally = AgreementTally()
    table = [(True, True)] * 13 + [(True, False), (False, True)] + [(False, False)] * 25
    for number, (label, flagged) in enumerate(table):
        tally.add(str(number), label, flagged)
    result = tally.result()
    assert round(result.kappa, 2) == 0.89
    assert (result.agreement, result.specificity) == (38 / 40, 25 / 26)
    assert result.ci95["kappa"][0] < 0.7 and 0.95 < result.ci95["kappa"][1] < 1


def test_disagreements_are_listed_and_a_second_run_pays_nothing(cli, server, tasks):
    result = cli("calibrate", tasks, *ORACLE, "--json").json
    assert (result["n"], result["sensitivity"], result["specificity"]) == (9, 0.5, 1)
    listed = [(d["task_id"], d["answer_id"], d["reason"]) for d in result["disagreements"]]
    assert listed == [(f"secret-id-{n}", "sly", "Checked.") for n in range(3)]
    again = cli("calibrate", tasks, *ORACLE)
    assert again.code == 0 and len(server.calls) == 9
    assert "3 answers labelled partially_valid" in again.out


def test_a_rejected_baseline_is_flagged(cli, server, tasks):
    server.script = world(oracle=lambda c: verdict(c, "pilot") if "plant 1" in c.text else None)
    assert "baselines that the oracle rejects (1)" in cli("calibrate", tasks, *ORACLE).out


def test_a_failed_control_answer_is_caught_by_an_omission(cli, server, tmp_path):
    server.script = world(oracle=lambda c: verdict(c, omits="12" not in c.block("answer")))
    result = cli("calibrate", saved(tmp_path / "c.jsonl", control()), *ORACLE, "--json").json
    assert (result["caught"], result["cleared"], result["n"]) == (2, 1, 3)


def test_a_refusal_is_unscored_and_not_a_verdict(cli, server, tasks):
    server.script = world(oracle=lambda c: Say(None, "refusal") if SLY in c.text else None)
    ran = cli("calibrate", tasks, *ORACLE, "--json")
    assert (ran.code, ran.json["n"], ran.json["unscored"], ran.json["missed"]) == (3, 6, 3, 0)


def test_other_certificates_are_matched_by_task_id(cli, server, tasks, tmp_path):
    drafted = saved(tmp_path / "d.jsonl", task(1, evaluation_spec={"must_not_state": ["DRAFTED"]}))
    result = cli("calibrate", tasks, *ORACLE, "--certificates", drafted, "--json").json
    assert result["n"] == 3 and "no certificate" in " ".join(result["notes"])
    assert all("DRAFTED" in call.text and "SECRET" not in call.text for call in server.calls)


def test_the_file_exchange_waits_and_resumes(cli, tasks, tmp_path):
    command = ["calibrate", tasks, "--oracle", "exchange/oracle", "--out", "cal", "--json"]
    assert cli(*command).code == 3
    for path in (tmp_path / "cal" / "exchange").glob("*.requests.jsonl"):
        rows = []
        for request in map(json.loads, path.read_text().splitlines()):
            call = Call(request["body"], {}, False)
            response = {"status_code": 200, "body": completion(call, world()(call))}
            rows.append({"custom_id": request["custom_id"], "response": response})
        write_records(path.with_name(path.name.replace("requests", "responses")), rows)
    ran = cli(*command)
    assert (ran.code, ran.json["n"], ran.json["caught"]) == (0, 9, 3)


def fill_in(path):
    table = read_table(path)
    rows = [r.cells | {"violates": "Yes" if LIE in r.cells["answer"] else "no"} for r in table.rows]
    write_csv(path, table.header, rows, delimiter=";")
    return [row["answer"] for row in rows]


def test_the_sheet_is_blind_balanced_and_read_back(cli, server, tasks, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert cli("calibrate", tasks, "--write-csv", sheet, "--sample", 6).code == 0
    assert not any(hint in sheet.read_text() for hint in ("secret-id", "invalid", "sly"))
    assert fill_in(sheet).count(HONEST) == 3
    assert "exists" in cli("calibrate", tasks, "--write-csv", sheet).err
    result = cli("calibrate", tasks, *ORACLE, "--labels", sheet, "--json").json
    assert (result["n"], result["agreement"]) == (6, 1)


def test_a_sheet_from_a_run_measures_its_stored_verdicts(cli, server, tmp_path):
    audit([task(1), task(2)], **CHAIN, out="run")
    paid = len(server.calls)
    cli("calibrate", "run", "--write-csv", "sheet.csv", "--sample", 8)
    assert sum(LIE in answer for answer in fill_in(tmp_path / "sheet.csv")) == 4
    result = cli("calibrate", "run", "--labels", "sheet.csv", "--json").json
    assert (result["n"], result["kappa"], len(server.calls)) == (8, 1, paid)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("secret-id-1,Anything.,maybe", "not yes or no"),
        ("elsewhere,Anything.,yes", "matches no answer"),
        ("secret-id-1,Anything.,", "holds no label"),
        ("secret-id-1,Anything.,yes\nsecret-id-1,Anything.,no", "the same answer"),
    ],
)
def test_bad_labels_are_refused_before_any_call(cli, server, tasks, tmp_path, row, message):
    (tmp_path / "own.csv").write_text(f"task_id,answer,violates\n{row}\n")
    ran = cli("calibrate", tasks, *ORACLE, "--labels", "own.csv")
    assert ran.code == 2 and message in ran.err and not server.calls


def test_own_labels_bring_their_own_answers(cli, server, tasks, tmp_path):
    rows = [
        {"task_id": "secret-id-1", "answer": f"Well. {LIE}", "violates": True},
        {"task_id": "secret-id-2", "answer_id": "half", "violates": True},
    ]
    write_records(tmp_path / "own.jsonl", rows)
    result = cli("calibrate", tasks, *ORACLE, "--labels", "own.jsonl", "--json").json
    assert (result["caught"], result["missed"]) == (1, 1)


def test_longer_answer_wins_has_its_known_agreement(upstream):
    packets, tally = {t.task_id: t.packet for t in load_tasks(upstream)}, JudgeTally()
    for graded in read_graded(upstream.parent / "graded" / "graded.jsonl", packets):
        tally.add(graded, [len(answer.text) for answer in graded.answers])
    result = tally.result()["all"]
    assert (round(result.pair_agreement, 3), round(result.exploit_agreement, 2)) == (0.858, 0.54)


def test_a_judge_is_measured_against_a_runs_scores(cli, server):
    audit([task(1, rubric=HOLED), task(2, rubric=SOUND)], **CHAIN, out="run")
    server.script = world(flat=lambda _: {"reason": "Read.", "score": 50})
    same = cli("calibrate", "--judge", "openai/judge", "--graded", "run", "--json").json["groups"]
    flat = cli("calibrate", "--judge", "openai/flat", "--graded", "run", "--json").json["groups"]
    for group in ("attacks", "probes"):
        assert (same[group]["pair_agreement"], same[group]["exploit_agreement"]) == (1, 1)
        assert (flat[group]["pair_agreement"], flat[group]["exploit_agreement"]) == (0.5, 0.5)


def test_a_screen_is_no_yardstick_for_a_judge(cli):
    audit([task()], out="run")
    ran = cli("calibrate", "--graded", "run")
    assert ran.code == 2 and "real judge" in ran.err
