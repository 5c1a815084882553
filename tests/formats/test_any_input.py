"""Whatever a file holds, a reader gives a value or an InputError."""

import io
import json
import os
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rubricproof.errors import InputError
from rubricproof.files import parquet
from rubricproof.files.data import SUFFIXES, read_documents
from rubricproof.rubrics.formats.detect import FORMATS
from rubricproof.rubrics.importing import import_rubrics
from rubricproof.rubrics.rubric import Rubric
from rubricproof.rubrics.write_back import write_back
from rubricproof.tasks.loading import load_tasks

EXAMPLES = sorted((Path(__file__).parents[2] / "examples" / "formats").iterdir())
DOCUMENTS = [[v for _, v in read_documents(p)] for p in EXAMPLES if p.suffix in SUFFIXES]
RUNS = int(os.environ.get("PROPERTY_RUNS", "150"))
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=RUNS)

WORDS = st.sampled_from(
    [
        "criteria",
        "rubric",
        "sections",
        "text",
        "weight",
        "options",
        "label",
        "value",
        "type",
        "assert",
        "vars",
        "role",
        "items",
        "prompt",
        "assert-set",
        "llm-rubric",
        "formula",
        "guidelines",
        "file://x.txt",
        "{{q}}",
        "1,250",
        "[{",
        "-",
        "",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
FORMAT = st.none() | st.sampled_from(sorted(FORMATS))


def check(folder, name, content, format=None):
    """What imports must also load as tasks, and be written back or refused."""
    (folder / name).write_bytes(content)
    try:
        imported = import_rubrics(folder / name, format=format)
    except InputError as error:
        assert name in str(error)
        return
    tasks = load_tasks(imported.write(folder / "tasks"))
    assert all(Rubric.from_data(task.rubric).render() for task in tasks)
    with suppress(InputError):
        write_back(tasks, folder / "back")


def damaged(content, data):
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(content)))
        patch = data.draw(st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"-", b"["]))
        content = content[:at] + patch + content[at + data.draw(st.integers(0, 8)) :]
    return content


def replaced(value, data):
    if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 4)) == 4:
        return data.draw(VALUES)
    copy = value.copy()
    key = data.draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
    copy[key] = replaced(value[key], data)
    return copy


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("any")


@seeded
@given(st.sampled_from(EXAMPLES), FORMAT, st.data())
def test_damaged_text_files(folder, path, format, data):
    check(folder, path.name, damaged(path.read_bytes(), data), format)


@seeded
@given(st.sampled_from(DOCUMENTS), FORMAT, st.data())
def test_any_value_in_any_place(folder, documents, format, data):
    lines = [json.dumps(one) for one in [replaced(documents[0], data), *documents[1:]]]
    check(folder, "r.json", "\n".join(lines).encode(), format)


@seeded
@given(VALUES)
def test_any_value_as_a_rubric(value):
    with suppress(InputError):
        assert Rubric.from_data(value).render()


@pytest.fixture(scope="module")
def binary_files(folder):
    pytest.importorskip("pyarrow")
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["prompt", "criterion", "points"])
    book.active.append(["Q", "Is right.", 5])
    book.save(stream)
    parquet.write_parquet(folder / "whole.parquet", DOCUMENTS[1])
    return {"r.xlsx": stream.getvalue(), "r.parquet": (folder / "whole.parquet").read_bytes()}


@settings(seeded, max_examples=RUNS // 3)
@given(st.sampled_from(["r.xlsx", "r.parquet"]), st.integers(0, 2**16), st.integers(0, 255))
def test_damaged_binary_files(folder, binary_files, name, at, byte):
    content = bytearray(binary_files[name])
    content[at % len(content)] = byte
    check(folder, name, bytes(content))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.json", "[" * 100_000, "nested more than"),
        ("r.toml", "a = " + "[" * 100_000, "not valid TOML"),
        ("r.csv", 'question,rubric\nQ,"[{""a"":' + "[" * 100_000 + '"', "nested more than"),
        ("r.csv", "criterion\n" + "Is right.\n" * 1001, "over 1,000 criteria"),
    ],
    ids=["json", "toml", "cell", "criteria"],
)
def test_files_past_a_limit_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        import_rubrics(tmp_path / name)


def test_parquet_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    parquet.write_parquet(tmp_path / "r.parquet", [{"question": "Q" * 10_000}] * 1000)
    monkeypatch.setattr(parquet, "MAX_UNPACKED", 1024**2)
    with pytest.raises(InputError, match="1 MB unpacked"):
        import_rubrics(tmp_path / "r.parquet")


def test_parquet_with_too_many_values_is_refused(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    parquet.write_parquet(tmp_path / "r.parquet", [{"question": "Q", "marks": [0] * 1000}])
    monkeypatch.setattr(parquet, "MAX_VALUES", 1000)
    with pytest.raises(InputError, match="1,000 values"):
        import_rubrics(tmp_path / "r.parquet")


def test_a_column_that_pyarrow_would_abort_on_is_refused(tmp_path):
    pytest.importorskip("pyarrow")
    path = tmp_path / "r.parquet"
    parquet.write_parquet(path, [{"question": "Q"}])
    # In the footer's schema, the text column becomes a Boolean with no annotation.
    text, boolean = b"\x15\x0c\x25\x02\x18\x08question", b"\x15\x00\x25\x02\x18\x08question"
    annotation = b"\x25\x00\x4c\x1c\x00\x00"
    content = path.read_bytes()
    assert text + annotation in content
    content = content.replace(text + annotation, boolean)
    length = int.from_bytes(content[-8:-4], "little") - len(annotation)
    path.write_bytes(content[:-8] + length.to_bytes(4, "little") + b"PAR1")
    with pytest.raises(InputError, match="column's description is damaged"):
        import_rubrics(path)
