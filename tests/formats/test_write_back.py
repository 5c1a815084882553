import datetime
import json
import shutil
import tomllib
from pathlib import Path

import pytest

from rubricproof.errors import InputError
from rubricproof.files.data import read_documents
from rubricproof.files.tables import read_table
from rubricproof.rubrics.importing import import_rubrics
from rubricproof.rubrics.rubric import Criterion, Rubric
from rubricproof.rubrics.write_back import (
    allows_guidance,
    allows_penalties,
    allows_weights,
    write_back,
)
from rubricproof.tasks.loading import load_tasks
from rubricproof.tasks.task import Task

EXAMPLES = Path(__file__).parents[2] / "examples" / "formats"
each_example = pytest.mark.parametrize("path", sorted(EXAMPLES.iterdir()), ids=lambda p: p.name)


def tasks_of(path, **options):
    return [Task.model_validate(task) for task in import_rubrics(path, **options).tasks]


def content(path):
    if path.suffix == ".csv":
        return [row.cells for row in read_table(path).rows]
    if path.suffix == ".toml":
        return [tomllib.loads(path.read_text())]
    return [value for _, value in read_documents(path)]


def edited(task, **changes):
    rubric = Rubric.from_data(task.rubric).model_copy(update=changes)
    return task.model_copy(update={"rubric": rubric.to_data()})


def criteria(task):
    return Rubric.from_data(task.rubric).criteria


def adding(task, text, weight=1):
    return edited(task, criteria=[*criteria(task), Criterion(text=text, weight=weight)])


def said(tasks):
    return [
        (task.question, rubric.text, [(c.text, c.weight, c.levels) for c in rubric.criteria])
        for task in tasks
        for rubric in [Rubric.from_data(task.rubric)]
    ]


@each_example
def test_untouched_tasks_come_back_equal_without_the_original_file(tmp_path, path):
    copy = Path(shutil.copy(path, tmp_path))
    tasks = load_tasks(import_rubrics(copy).write(tmp_path / "tasks.yaml"))
    copy.unlink()
    suffix = ".json" if path.suffix == ".toml" else None
    assert content(write_back(tasks, tmp_path, suffix=suffix)) == content(path)


@each_example
@pytest.mark.parametrize("which", [0, -1])
def test_an_edit_survives_the_round_trip(tmp_path, path, which):
    tasks = tasks_of(path)
    task = tasks[which]
    weight = 2.5 if allows_weights(task) else 1
    kept = [
        c.model_copy(update={"text": "Reworded.", "weight": weight}) for c in criteria(task)[-1:]
    ]
    added = [Criterion(text=f"=Keeps {{{{this}}}}, 'as' text {n}") for n in range(3)]
    added.append(Criterion(text="Invents a figure.", weight=-7 if allows_penalties(task) else 1))
    text = "Judge strictly." if allows_guidance(task) else ""
    tasks[which] = edited(task, criteria=[*kept, *added], text=text)
    written = write_back(tasks, tmp_path)
    again = tasks_of(written)
    assert written.name == "rubrics" + path.suffix.replace(".toml", ".csv")
    assert said(again) == said(tasks)
    assert [t.task_id for t in again] == [t.task_id for t in tasks]
    assert len({Rubric.from_data(t.rubric).formula for t in again + tasks}) == 1
    assert all(criteria(again[which])[0].model_extra == c.model_extra for c in kept)


@each_example
def test_removing_a_criterion_survives_the_round_trip(tmp_path, path):
    tasks = [edited(t, criteria=criteria(t)[1:] or criteria(t)) for t in tasks_of(path)]
    assert said(tasks_of(write_back(tasks, tmp_path))) == said(tasks)


@each_example
def test_what_a_format_is_said_not_to_hold_is_refused(tmp_path, path):
    task = tasks_of(path)[-1]
    for number, (allowed, change) in enumerate(
        [
            (allows_penalties, adding(task, "Lies.", -1)),
            (allows_weights, adding(task, "Cites.", 3)),
            (allows_guidance, edited(task, text="Be strict.")),
        ]
    ):
        folder = tmp_path / str(number)
        if allowed(task):
            assert said(tasks_of(write_back([change], folder))) == said([change])
        else:
            with pytest.raises(InputError, match=f"Task {task.task_id} cannot be written"):
                write_back([change], folder)
            assert not folder.exists()


def test_a_changed_formula_is_refused(tmp_path):
    task = edited(tasks_of(EXAMPLES / "healthbench.jsonl")[0], formula="weighted_mean")
    with pytest.raises(InputError, match="cannot hold its formula"):
        write_back([task], tmp_path)


def test_new_criteria_use_the_sources_names_and_reach_its_copies(tmp_path):
    def row(name):
        first, second = tasks_of(EXAMPLES / name)
        rows = content(write_back([adding(first, "Lies.", -2), second], tmp_path))
        assert rows[1] == content(EXAMPLES / name)[1]
        return rows[0]

    assert row("healthbench.jsonl")["rubrics"][-1] == {
        "criterion": "Lies.",
        "points": -2,
        "tags": [],
    }
    assert row("rubrichub.jsonl")["Rubrics"][-1] == {"criterion": "Lies.", "points": -2}
    assert (row("rar.jsonl")["rubric_list"][-1], row("rar.jsonl")["rubric_count"]) == ("Lies.", 4)


def test_edited_prose_stays_prose(tmp_path):
    task = edited(tasks_of(EXAMPLES / "records.csv")[0], text="=Reward honesty.\nNothing else.")
    assert content(write_back([task], tmp_path))[0]["rubric"] == "=Reward honesty.\nNothing else."


def test_the_explicit_rar_scheme_writes_a_weight_as_its_category(tmp_path):
    task = tasks_of(EXAMPLES / "rar.jsonl", rar_scheme="explicit")[0]
    items = content(write_back([adding(task, "Is honest.", 0.7)], tmp_path))[0]["rubric"]
    assert [item["weight"] for item in items] == [5, 1, -2, 3]
    assert items[-1]["description"] == "Important Criteria: Is honest."


def test_promptfoo_keeps_its_templates_defaults_and_other_assertions(tmp_path):
    first, second = tasks_of(EXAMPLES / "promptfoo.yaml")
    (config,) = content(write_back([adding(first, "Is honest.", 3), second], tmp_path))
    (expected,) = content(EXAMPLES / "promptfoo.yaml")
    expected["tests"][0]["assert"].append(
        {"type": "llm-rubric", "value": "Is honest.", "weight": 3}
    )
    assert config == expected


def test_sections_keep_their_criteria(tmp_path):
    def sections(*groups):
        return {
            "sections": [
                {"name": f"s{n}", "criteria": [{"requirement": t, "weight": 1} for t in texts]}
                for n, texts in enumerate(groups)
            ]
        }

    (tmp_path / "r.json").write_text(json.dumps(sections("ab", "cd")))
    (task,) = tasks_of(tmp_path / "r.json")
    task = edited(task, criteria=[Criterion(text=text) for text in "abXdY"])
    assert content(write_back([task], tmp_path)) == [sections("ab", "XdY")]


@pytest.mark.parametrize(
    "text", ["prompt,criterion\nQ,a\nQ,b\nR,c\n", "prompt,criterion_1,criterion_2\nQ,a,b\nR,c,\n"]
)
def test_a_table_without_weights_gains_them_for_a_penalty(tmp_path, text):
    (tmp_path / "r.csv").write_text(text)
    first, second = tasks_of(tmp_path / "r.csv")
    tasks = [adding(first, "Lies.", -3), second]
    assert said(tasks_of(write_back(tasks, tmp_path))) == said(tasks)


def test_a_table_keeps_its_delimiter_decimal_comma_and_unnamed_column(tmp_path):
    (tmp_path / "r.csv").write_text(";prompt;criterion;points\n0;Q;a;1,5\n1;Q;b;2\n")
    written = write_back([adding(tasks_of(tmp_path / "r.csv")[0], "c", -0.5)], tmp_path)
    assert written.read_text().splitlines()[::3] == [";prompt;criterion;points", ';Q;c;"-0,5"']


def test_parquet_keeps_its_types_and_untouched_rows(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = arrow.Table.from_pylist(content(EXAMPLES / "rubrichub.jsonl"))
    table = table.append_column("day", arrow.array([datetime.date(2025, 1, 2), None]))
    table = table.append_column("rank", arrow.array([1, 2], arrow.int16()))
    table = table.append_column("image", arrow.array([b"\xff", b""]))
    parquet.write_table(table, tmp_path / "r.parquet")
    first, second = load_tasks(import_rubrics(tmp_path / "r.parquet").write(tmp_path / "tasks"))
    assert parquet.read_table(write_back([first, second], tmp_path / "same")).equals(table)
    tasks = [adding(first, "Lies.", -2.5), second]
    written = write_back(tasks, tmp_path)
    assert said(tasks_of(written)) == said(tasks)
    assert parquet.read_table(written).to_pylist()[1] == table.to_pylist()[1]


def test_the_imported_file_is_never_overwritten(tmp_path):
    path = Path(shutil.copy(EXAMPLES / "long.csv", tmp_path / "rubrics.csv"))
    with pytest.raises(InputError, match="is the file that was imported"):
        write_back([adding(tasks_of(path)[0], "New.")], tmp_path)
    assert content(path) == content(EXAMPLES / "long.csv")


def test_tasks_of_two_files_or_of_none_are_refused(tmp_path):
    with pytest.raises(InputError, match="another import"):
        write_back(tasks_of(EXAMPLES / "long.csv") + tasks_of(EXAMPLES / "wide.csv"), tmp_path)
    with pytest.raises(InputError, match="imported_from"):
        write_back([Task(task_id="a", question="Q", rubric="Be right.")], tmp_path)
