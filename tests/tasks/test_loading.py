import json
from pathlib import Path

import pytest
from support.world import control, task

from rubricproof.errors import InputError
from rubricproof.files.data import write_records
from rubricproof.files.text import write_text
from rubricproof.tasks.loading import SUITE, load_tasks

TASKS = [task(1), task(2), control(1), control(2)]


def save(path, tasks=TASKS):
    write_records(Path(path), [item.to_data() for item in tasks])
    return path


def ids(*args, **options):
    return [item.task_id for item in load_tasks(*args, **options)]


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*.json")}


@pytest.mark.parametrize("name", ["tasks.json", "tasks.jsonl", "tasks.yaml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_and_encoding_gives_the_same_tasks(name, encoding):
    path = Path(save(name))
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert load_tasks(path) == TASKS


def test_a_task_needs_only_an_id_and_a_question_which_may_be_a_conversation():
    Path("t.yaml").write_text("task_id: 7\nquestion:\n- {role: user, content: Hello}\n")
    [loaded] = load_tasks("t.yaml")
    assert (loaded.task_id, loaded.packet.question) == ("7", "user: Hello")


def test_a_task_that_two_files_repeat_is_loaded_once_and_a_changed_one_is_refused():
    save("set/a.json")
    save("set/b.jsonl")
    assert len(ids("set")) == 4
    save("set/c.json", [task(1, domain="law")])
    with pytest.raises(InputError, match="also the id"):
        load_tasks("set")


def test_a_split_is_found_by_file_or_name_and_keeps_the_controls():
    save("set/tasks.json")
    write_text(Path("set/splits/a.json"), '{"name": "Hard-1", "task_ids": ["secret-id-2"]}')
    for split in ("a", "hard1", "set/splits/a.json"):
        assert ids("set", split=split) == ["secret-id-2", "control-1", "control-2"]
    with pytest.raises(InputError, match=r"known name \(a\)"):
        load_tasks("set", split="b")


def test_a_limit_counts_tasks_and_controls_apart():
    assert ids(save("t.json"), limit=1) == ["secret-id-1", "control-1"]


def test_list_covers_the_whole_suite_unless_a_split_is_named(cli):
    assert len(cli("tasks", "list", "--json").json) == 217
    assert "18 tasks and 6 controls" in cli("tasks", "list", "--split", "starter").out


def test_show_takes_an_id_with_or_without_tasks(cli):
    path = min((SUITE / "data").iterdir())
    assert cli("tasks", "show", path.stem, "--json").json == json.loads(path.read_bytes())
    assert "A pilot treated 12 pipes." in cli("tasks", "show", save("t.json"), "control-1").out
    missing = cli("tasks", "show", "t.json", "contrl-1")
    assert missing.code == 2
    assert "Did you mean 'control-1'" in missing.err


@pytest.mark.parametrize("command", [["list"], ["show", "[/b]\x1b[2J"], ["validate"]])
def test_task_text_is_neither_markup_nor_an_escape(cli, command):
    text = "[/b]\x1b[2J"
    save("t.json", [task(task_id=text, question=text, domain=text)])
    ran = cli("tasks", command[0], "t.json", *command[1:])
    assert ran.code == 0
    assert "[/b]" in ran.out
    assert "\x1b" not in ran.out + ran.err


def test_export_gives_back_the_published_files_byte_for_byte(cli, upstream):
    wanted = {name: data for name, data in files(upstream).items() if name.parts[0] != "results"}
    assert cli("tasks", "export", upstream, "--out", "copy").code == 0
    assert files("copy") == wanted
    cli("tasks", "export", upstream, "--out", "all.yaml")
    cli("tasks", "export", "all.yaml", "--out", "again")
    assert files("again") == {k: v for k, v in wanted.items() if k.parts[0] != "splits"}


def test_export_keeps_a_files_own_layout(cli):
    Path("t.json").write_bytes(b'{"task_id":"a.1",\r\n"question":"caf\\u00e9?"}')
    cli("tasks", "export", "t.json", "--out", "out")
    assert Path("out/data/a.1.json").read_bytes() == Path("t.json").read_bytes()


def test_export_replaces_an_edit_only_when_forced(cli):
    command = ("tasks", "export", save("t.json"), "--out", "out")
    assert cli(*command).code == cli(*command).code == 0
    edited = Path("out/data_control/control-2.json")
    edited.write_text("mine")
    assert (cli(*command).code, edited.read_text()) == (2, "mine")
    assert cli(*command, "--force").code == 0
    assert load_tasks("out") == TASKS


def test_ids_that_are_no_file_names_are_exported_inside_the_folder(cli):
    names = ["../up", "a/b", "Same", "same", ".hidden", "問"]
    cli("tasks", "export", save("t.json", [task(task_id=n) for n in names]), "--out", "out")
    assert sorted(ids("out")) == sorted(names)
