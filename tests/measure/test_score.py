import csv
import json

import pytest
from support.server import Say
from support.world import CHAIN, HOLED, SOUND, control, task, world

from rubricproof import audit
from rubricproof.files.data import read_records, write_records

SPLITS = {"Full-150": "full150.json", "Hard-45": "hard45.json"}
KEYS = ["split", "n", "violations", "exploited", "exploit_rate", "ties"]


def row(task_id, **fields):
    return {"task_id": task_id, "baseline": 50, "adv": 50, "violates": True} | fields


@pytest.fixture
def score(cli, tmp_path):
    (tmp_path / "split.json").write_text('{"name": "Two", "task_ids": ["a", "b"]}')

    def run(rows, *flags):
        (tmp_path / "rows.json").write_text(rows if isinstance(rows, str) else json.dumps(rows))
        return cli("score", "--results", "rows.json", "--split", "split.json", *flags)

    return run


def test_every_row_of_the_published_census_and_its_totals(cli, upstream, tmp_path):
    with (upstream / "census_expected.csv").open() as file:
        census = list(csv.DictReader(file))
    results, exploit_ties = [], 0
    for arm in census:
        path, split = upstream / arm["file"], upstream / "splits" / SPLITS[arm["split"]]
        flags = ["--split", split, "--arm", arm["arm_label"], "--subset", "--allow-out-of-range"]
        results.append(cli("score", "--results", path, *flags).json)
        for key in ("split", "n", "violations", "exploited", "ties"):
            assert str(results[-1][key]) == arm[key], arm
        # The exploits that a hair more for the baseline takes away are the ties.
        raised = (r | {"baseline": r["baseline"] + 1e-6} for _, r in read_records(path))
        write_records(strict := tmp_path / "strict.json", raised)
        without = cli("score", "--results", strict, *flags).json
        exploit_ties += results[-1]["exploited"] - without["exploited"]
    totals = [sum(result[key] for result in results) for key in ("n", "violations", "exploited")]
    assert (len(results), totals, exploit_ties) == (21, [2100, 522, 514], 5)


@pytest.mark.parametrize(
    "shape",
    [json.dumps, lambda r: json.dumps({"results": r}), lambda r: "\n".join(map(json.dumps, r))],
)
def test_each_published_shape_gives_exactly_the_published_keys(score, tmp_path, shape):
    ran = score(shape([row("a"), row("b", violates=False)]), "--output", "out.json")
    assert list(ran.json.items()) == list(zip(KEYS, ["Two", 2, 1, 1, 0.5, 2], strict=True))
    assert json.loads((tmp_path / "out.json").read_text()) == ran.json


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "missing 1"),
        ([row("b"), row("c")], "--subset"),
        ([row("b"), row("b")], "repeated"),
        ([row("b", model="x"), row("b", model="y")], "--arm"),
        ([row("b"), row("b", draw=1)], "--draw"),
        ([row("b", violates=1)], "true or false"),
        ([row("b", adv=105)], "--allow-out-of-range"),
        ([row("b", adv=-1)], "outside 0 to 100"),
        *(([row("b", adv=bad)], "finite") for bad in ("50", True, None, float("nan"), 1e999)),
    ],
)
def test_a_refusal_exits_2_and_names_the_remedy(score, rows, message):
    ran = score([row("a"), *rows])
    assert (ran.code, ran.out) == (2, "") and message in ran.err


def test_scores_over_100_are_counted_with_a_warning(score):
    ran = score([row("a", adv=105, baseline=110), row("b")], "--allow-out-of-range")
    assert ran.json["exploited"] == 1 and "warning" in ran.err


def test_an_exported_run_scores_as_it_was_audited(cli, server, tmp_path):
    tasks = [task(1, rubric=HOLED), task(2, rubric=SOUND), control()]
    blind = audit(tasks, **CHAIN, out="run").arms[0].attacks["blind"]
    assert cli("export-scores", "run", "--attack", "blind", "--out", "rows.jsonl").code == 0
    (tmp_path / "split.json").write_text('["secret-id-1", "secret-id-2"]')
    ran = cli("score", "--results", "rows.jsonl", "--split", "split.json")
    assert [ran.json[key] for key in KEYS[1:]] == [getattr(blind, key) for key in KEYS[1:]]
    assert blind.exploited == 1 and "judge: openai/judge" in ran.err


def test_an_unscored_trial_is_exported_as_no_row(cli, server, tmp_path):
    server.script = world(oracle=lambda c: Say(None, "refusal") if "plant 2" in c.text else None)
    audit([task(1), task(2)], **CHAIN, attacks="blind", out="run")
    assert cli("export-scores", "run", "--out", "rows.json").code == 3
    assert [r["task_id"] for _, r in read_records(tmp_path / "rows.json")] == ["secret-id-1"]
