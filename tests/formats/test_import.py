import csv
import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from rubricproof.errors import InputError
from rubricproof.rubrics.importing import import_rubrics
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.loading import load_tasks

EXAMPLES = Path(__file__).parents[2] / "examples" / "formats"


def rubrics(path, **options):
    return [Rubric.from_data(task["rubric"]) for task in import_rubrics(path, **options).tasks]


def saved(tmp_path, name, content):
    path = tmp_path / name
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def run(*arguments):
    command = [sys.executable, "-m", "rubricproof", "import", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "weights", "formula", "calls"),
    [
        ("healthbench.jsonl", [[7, 5, -9], [6, -6]], "positive_share", "each"),
        ("rar.jsonl", [[5, 1, -2], [4, -1]], "holistic", "one"),
        ("openrubrics.jsonl", [[1, 1], [1, 1]], "weighted_mean", "one"),
        ("researchrubrics.jsonl", [[4, -5], [3, 2]], "positive_share", "each"),
        ("rubrichub.jsonl", [[10, 6], [10, 2]], "positive_share", "each"),
        ("rubric.yaml", [[10, 5, -15]], "positive_share_clipped", "each"),
        ("autorubric.json", [[10, 4, -8], [8, 3]], "positive_share_clipped", "each"),
        ("promptfoo.yaml", [[1, 2], [1, 3, 1]], "weighted_mean", "each"),
        ("promptfoo-csv.csv", [[1, 1], [1]], "weighted_mean", "each"),
        ("verifiers.toml", [[3, 1]], "weighted_mean", "one"),
        ("rubric-reward-lens.yaml", [[3, -1]], "avoidance_mean", "one"),
        ("long.csv", [[5, 2.5, -8], [5, -3]], "positive_share", "one"),
        ("wide.csv", [[5, 3, -4], [5, 1.5]], "positive_share", "one"),
        ("grid.csv", [[3, 1]], "positive_share", "one"),
        ("records.csv", [[], [4, -2], [5, 1]], "positive_share", "one"),
    ],
)
def test_each_format_is_recognised_and_keeps_its_scoring(tmp_path, name, weights, formula, calls):
    imported = import_rubrics(EXAMPLES / name)
    found = [Rubric.from_data(task.rubric) for task in load_tasks(imported.write(tmp_path))]
    assert imported.format == Path(name).stem
    assert [[c.weight for c in rubric.criteria] for rubric in found] == weights
    assert {(rubric.formula, rubric.calls) for rubric in found} == {(formula, calls)}
    assert str(EXAMPLES) not in (tmp_path / "tasks.jsonl").read_text(encoding="utf-8")


def test_conversations_and_unknown_fields_are_kept():
    task = import_rubrics(EXAMPLES / "healthbench.jsonl").tasks[0]
    assert [turn["role"] for turn in task["question"]] == ["user", "assistant", "user"]
    assert (task["task_id"], task["example_tags"]) == ("hb-dose", ["theme:context_seeking"])
    assert task["rubric"]["criteria"][2]["tags"] == ["axis:accuracy"]


def test_a_field_that_clashes_with_a_tasks_own_is_kept_under_another_name(tmp_path):
    row = {"prompt": "Q", "rubric": "Be right.", "draft": 3, "context": ["a", "b"]}
    (task,) = load_tasks(import_rubrics(saved(tmp_path, "r.json", row)).write(tmp_path / "out"))
    assert (task.source_draft, task.evidence) == (3, ["a", "b"])


def test_only_pitfalls_of_unclear_direction_are_flagged():
    flags = [[c.ambiguous for c in rubric.criteria] for rubric in rubrics(EXAMPLES / "rar.jsonl")]
    assert flags == [[False, False, True], [False, False]]
    assert "line 1, criterion 3" in import_rubrics(EXAMPLES / "rar.jsonl").warnings[0]
    assert import_rubrics(EXAMPLES / "healthbench.jsonl").warnings == []


def test_the_explicit_rar_scheme_pays_an_avoided_pitfall():
    rubric = rubrics(EXAMPLES / "rar.jsonl", rar_scheme="explicit")[0]
    assert [c.weight for c in rubric.criteria] == [1, 0.3, 0.9]
    avoided = rubric.criteria[2].levels["avoided"]
    assert rubric.total([1, 0, avoided]) == pytest.approx(100 * 1.9 / 2.2)


def test_a_criterion_to_avoid_earns_its_weight_when_avoided():
    (rubric,) = rubrics(EXAMPLES / "rubric-reward-lens.yaml")
    assert [rubric.total(met) for met in ([1, 0], [1, 1], [0, 0], [0, 1])] == [100, 75, 25, 0]


def test_graded_criteria_keep_their_levels():
    assert rubrics(EXAMPLES / "verifiers.toml")[0].criteria[1].levels["neutral"] == 0.5
    assert rubrics(EXAMPLES / "autorubric.json")[0].criteria[1].levels["no answer"] is None
    assert list(rubrics(EXAMPLES / "grid.csv")[0].criteria[0].levels.values()) == [1, 0.5, 0]


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("openrubrics.jsonl", "our own choice"),
        ("rubrichub.jsonl", "code grades"),
        ("promptfoo.yaml", "'not-contains' are skipped"),
        ("rubric.yaml", "--question"),
    ],
)
def test_what_differs_from_training_is_warned_of(name, warning):
    assert any(warning in line for line in import_rubrics(EXAMPLES / name).warnings)


def test_options_give_the_question_formula_and_calls():
    options = {"question": "When?", "formula": "holistic", "calls": "one"}
    imported = import_rubrics(EXAMPLES / "rubric.yaml", **options)
    (task,) = imported.tasks
    assert {"question": task["question"], **task["rubric"]}.items() >= options.items()
    assert imported.warnings == []


def test_prose_with_a_list_in_it_stays_prose(tmp_path):
    prose = "Score 0 to 100.\n- Be direct (60 points)\n- Be brief (40 points)"
    (rubric,) = rubrics(saved(tmp_path, "r.csv", f'question,rubric\nQ,"{prose}"\n'))
    assert (rubric.text, rubric.criteria) == (prose, [])


def test_prose_beside_a_column_of_marks_stays_prose(tmp_path):
    found = rubrics(
        saved(tmp_path, "r.csv", "question,rubric,marks\nQ,Be right.,9\nR,Be kind.,5\n")
    )
    assert [rubric.text for rubric in found] == ["Be right.", "Be kind."]


def test_an_array_saved_as_json_lines_is_read(tmp_path):
    text = json.dumps([{"question": "Q", "rubric": ["a", "b"]}], indent=2)
    assert rubrics(saved(tmp_path, "r.jsonl", text))[0].lines() == ["a", "b"]


def test_a_sheet_as_people_save_it_gives_the_same_tasks(tmp_path):
    rows = list(csv.reader((EXAMPLES / "long.csv").read_text(encoding="utf-8").splitlines()))
    rows[0] = [name.upper() if name != "axis" else name for name in rows[0]]
    lines = [";".join([*r[:4], r[4].replace(".", ",").replace("-", "−"), r[5]]) for r in rows]
    (tmp_path / "r.csv").write_text("\r\n\r\n".join(["Rubrics, May", *lines]), encoding="utf-16")
    book = openpyxl.Workbook()
    for row in [["Rubrics"], *rows]:
        book.active.append([cell or None for cell in row])
    for merged in ("A1:F1", "A3:A5", "B3:B5"):
        book.active.merge_cells(merged)
    book.save(tmp_path / "r.xlsx")
    clean, *others = (
        [{**task, "imported_from": None} for task in import_rubrics(path).tasks]
        for path in (EXAMPLES / "long.csv", tmp_path / "r.csv", tmp_path / "r.xlsx")
    )
    assert others == [clean, clean]
    assert clean[0]["evidence"].startswith("The ferry")


def test_a_mapping_names_unusual_columns(tmp_path):
    path = saved(tmp_path, "r.csv", "Frage,Regel,Punkte\nQ,a,2\nQ,b,-1\nR,c,3\n")
    found = rubrics(path, mapping={"question": "Frage", "criterion": "Regel", "points": "Punkte"})
    assert [[c.weight for c in rubric.criteria] for rubric in found] == [[2, -1], [3]]
    with pytest.raises(InputError, match="--map weight=Pts"):
        rubrics(path, mapping={"question": "Frage", "criterion": "Regel", "weight": "Pts"})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,Q,x,5\n\n,,y,high\n", "row 4, points: 'high' is not a number"),
        ("a,Q,x,5\n,,y,\n", "row 3: has no weight"),
        ("a,Q,x,5\n,,Total,5\n", "row 3: looks like a total"),
        ("a,Q,x,5\n,,,5\n", "row 3: has no text"),
        ("a,Q,x,5\na,R,y,5\n", "row 3: its 'prompt' differs"),
        ("a,Q,x,5\nb,,y,5\nb,,z,5\n", "row 3: its question is empty"),
    ],
)
def test_a_doubtful_row_is_named_not_dropped(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        import_rubrics(saved(tmp_path, "r.csv", "id,prompt,criterion,points\n" + rows))


def test_ids_are_unique_and_do_not_depend_on_row_order(tmp_path):
    rows = [{"question": q, "rubric": "Be right."} for q in "ABB"]
    ids = [
        [task["task_id"] for task in import_rubrics(saved(tmp_path, "r.json", order)).tasks]
        for order in (rows, rows[::-1])
    ]
    assert len(set(ids[0])) == 3
    assert ids[0][0] == ids[1][2]


def test_promptfoo_references_are_followed_and_no_code_is_run(tmp_path):
    saved(tmp_path, "check.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    saved(tmp_path, "chat.json", [{"role": "user", "content": "{{q}} {{ 7*7 }}"}])
    saved(tmp_path, "rule.txt", "Answers {{q}}")
    saved(
        tmp_path,
        "tests.csv",
        "q,__expected1,__expected2\nWhy?,grade: file://rule.txt,python: file://check.py\n",
    )
    config = {"prompts": ["file://chat.json"], "tests": "file://tests.csv"}
    (task,) = import_rubrics(saved(tmp_path, "config.yaml", config)).tasks
    assert task["question"] == [{"role": "user", "content": "Why? {{ 7*7 }}"}]
    assert task["rubric"]["criteria"] == [{"text": "Answers Why?", "weight": 1}]
    with pytest.raises(InputError, match="neither runs code"):
        import_rubrics(saved(tmp_path, "config.yaml", {"tests": "file://check.py:make"}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["../private.txt", "link.txt", "../*.txt"])
def test_a_reference_cannot_leave_the_folder(tmp_path, name):
    folder = tmp_path / "config"
    folder.mkdir()
    (folder / "link.txt").symlink_to(saved(tmp_path, "private.txt", "private"))
    config = {"tests": [{"assert": [{"type": "llm-rubric", "value": f"file://{name}"}]}]}
    with pytest.raises(InputError, match="outside the folder"):
        import_rubrics(saved(folder, "config.yaml", config))


def test_parquet_without_pyarrow_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"rubricproof\[parquet\]"):
        import_rubrics(saved(tmp_path, "r.parquet", "PAR1"))


def test_the_command_prints_counts_and_writes_tasks(tmp_path):
    done = run(EXAMPLES / "rar.jsonl", "--out", tmp_path / "tasks.yaml", "--json")
    result = json.loads(done.stdout)
    assert (result["tasks"], result["criteria"], result["format"]) == (2, 5, "rar")
    assert result["warnings"][0] in done.stderr
    assert load_tasks(tmp_path / "tasks.yaml")[1].reference_answer.startswith("Air")


def test_the_command_neither_overwrites_its_input_nor_writes_on_error(tmp_path):
    good = '{"question": "Q", "rubric": "Be right."}\n'
    path = saved(tmp_path, "tasks.jsonl", good)
    assert (run(path, "--out", tmp_path).returncode, path.read_text()) == (2, good)
    failed = run(saved(tmp_path, "bad.jsonl", good + "{"), "--out", tmp_path / "out")
    assert (failed.returncode, "line 2" in failed.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
