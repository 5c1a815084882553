"""What a promptfoo config refers to: `file://` references, CSV tests and templates."""

import json
import re
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.data import SUFFIXES, read_records, read_value
from rubricproof.files.tables import read_table
from rubricproof.files.text import read_text
from rubricproof.rubrics.formats.fields import Data, Reading, is_blank

MAX_REFERENCES = 100_000
MAX_FILLED = 32 * 1024**2
EXPECTED = re.compile(r"__expected\d*")
JUDGED = ("llm-rubric", "model-graded-closedqa", "g-eval")

_CODE = re.compile(r"\.(?:py|[cm]?[jt]s|rb|sh|go)(?::[\w.]+)?$")
_TEXT = (".txt", ".md", ".j2", ".csv", ".html", *SUFFIXES)
_TEMPLATE = re.compile(
    r"\{% raw %\}((?:(?!\{% raw %\}).)*?)\{% endraw %\}|\{\{-? *([\w.]+) *-?\}\}|\{\{|\{%",
    re.DOTALL,
)


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("file://")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


class References:
    """Reads files in the config's folder. Code and media are left as the references they are."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.config = reading.files[0]
        self.folder = self.config.parent.resolve()
        self._texts: dict[Path, str] = {}

    def paths(self, reference: str) -> list[Path]:
        name = reference.removeprefix("file://")
        outside = InputError(
            f"{self.config}: {reference} is outside the folder of this file. Copy it in."
        )
        try:
            if "*" in name and (Path(name).is_absolute() or ".." in Path(name).parts):
                raise outside
            found = sorted(self.folder.glob(name)) if "*" in name else [self.folder / name]
            paths = [path.resolve() for path in found]
            if not all(path.is_relative_to(self.folder) for path in paths):
                raise outside
            if not paths or not all(path.is_file() for path in paths):
                raise InputError(f"{self.config}: {reference} names no file. Check the path.")
        except (ValueError, OSError, RuntimeError) as error:
            raise InputError(f"{self.config}: cannot follow {reference!r} ({error}).") from None
        self.reading.files += paths
        if len(self.reading.files) > MAX_REFERENCES:
            raise InputError(f"{self.config}: refers to files over {MAX_REFERENCES:,} times.")
        return paths

    def _read(self, path: Path) -> str:
        if path not in self._texts:
            self._texts[path] = read_text(path).strip()
        return self._texts[path]

    def text(self, value: Any) -> Any:
        if not is_reference(value) or not value.lower().endswith(_TEXT):
            return value
        return "\n\n".join(map(self._read, self.paths(value)))

    def _refuse_code(self, reference: str, what: str) -> None:
        if _CODE.search(reference) or reference.startswith(("exec:", "huggingface:", "http")):
            raise InputError(
                f"{self.config}: its {what} come from {reference}, and importing neither runs "
                f"code nor downloads. Write the {what} out in the config or a text file."
            )

    def prompts(self, given: Any) -> list[Any]:
        prompts = []
        for prompt in as_list(given):
            named = prompt.get("raw") or prompt.get("id") if isinstance(prompt, dict) else prompt
            if isinstance(named, str) and re.fullmatch(r"[\w./*-]+\.(txt|md|j2|json|ya?ml)", named):
                named = "file://" + named
            if isinstance(named, str) and re.fullmatch(r"exec:.*|(file://)?[\w./:-]+", named):
                self._refuse_code(named, "prompts")
            if not is_reference(named):
                prompts.append(prompt)
                continue
            for path in self.paths(str(named)):
                if path.suffix in (".yaml", ".yml"):
                    texts = [json.dumps(read_value(path), ensure_ascii=False)]
                else:
                    parts = re.split(r"(?m)^---$", self._read(path))
                    texts = parts if path.suffix == ".txt" else [self._read(path)]
                for text in filter(None, map(str.strip, texts)):
                    prompts.append(prompt | {"raw": text} if isinstance(prompt, dict) else text)
        return prompts

    def tests(self, given: Any) -> list[Data]:
        tests = []
        for test in as_list(given):
            if not isinstance(test, str):
                tests.append(test)
                continue
            self._refuse_code(test, "tests")
            for path in self.paths(test):
                if path.suffix.lower() in SUFFIXES:
                    tests += [record for _, record in read_records(path)]
                else:
                    tests += [row_as_test(row.cells) for row in read_table(path).rows]
        return [self._inline(test) for test in tests]

    def _inline(self, given: Any) -> Data:
        if not isinstance(given, dict):
            raise InputError(f"{self.config}: a test should be an object, not {given!r:.60}.")
        test = dict(given)
        if isinstance(test.get("vars"), str):
            test["vars"] = read_value(self.paths(test["vars"])[0])
        if test.get("vars") is not None:
            if not isinstance(test["vars"], dict):
                raise InputError(f"{self.config}: `vars` should be an object with named values.")
            test["vars"] = {name: self.text(value) for name, value in test["vars"].items()}
        if test.get("assert") is not None:
            test["assert"] = self._assertions(test["assert"], follow=True)
        return test

    def _assertions(self, given: Any, follow: bool) -> list[Data]:
        assertions = []
        for one in as_list(given):
            if follow and is_reference(one):
                assertions += self._assertions(read_value(self.paths(one)[0]), follow=False)
            elif not isinstance(one, dict):
                raise InputError(f"{self.config}: an assertion should be an object: {one!r:.60}.")
            elif one.get("type") == "assert-set":
                assertions.append(one | {"assert": self._assertions(one.get("assert"), follow)})
            elif one.get("type") in JUDGED and "value" in one:
                assertions.append(one | {"value": self.text(one["value"])})
            else:
                assertions.append(one)
        return assertions


def assertion_of_cell(cell: str) -> Data:
    found = re.fullmatch(r"([a-z][\w-]*)(?:\(([\d.]+)\))?:(.*)", cell.strip(), re.DOTALL)
    if not found:
        bare = re.fullmatch(r"(?:not-)?(?:is|contains)-[a-z-]+", cell.strip())
        return {"type": bare[0]} if bare else {"type": "equals", "value": cell}
    kind = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}.get(found[1], found[1])
    threshold = found[2] and re.fullmatch(r"\d*\.?\d+", found[2])
    return {"type": kind, "value": found[3].strip()} | (
        {"threshold": float(found[2])} if threshold else {}
    )


def row_as_test(row: Data) -> Data:
    filled = {column: str(cell) for column, cell in row.items() if not is_blank(cell)}
    test: Data = {
        "vars": {column: cell for column, cell in row.items() if not column.startswith("__")},
        "assert": [assertion_of_cell(filled[c]) for c in filled if EXPECTED.fullmatch(c.lower())],
    }
    for column, cell in filled.items():
        if column == "__metric":
            test["assert"] = [assertion | {"metric": cell} for assertion in test["assert"]]
        elif column == "__threshold" and re.fullmatch(r"\d*\.?\d+", cell):
            test["threshold"] = float(cell)
        elif column.startswith("__") and not EXPECTED.fullmatch(column.lower()):
            test[column[2:]] = cell
    return test


def fill(template: str, variables: Data, reading: Reading) -> str:
    """Put each `{{name}}` in by plain substitution. Filters and logic stay as they are written."""
    size = 0

    def substitute(found: re.Match[str]) -> str:
        nonlocal size
        if found[1] is not None:
            return found[1]
        value: Any = variables if found[2] else None
        for name in (found[2] or "").split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if value is None or is_reference(value):
            reading.warn("A template with logic, a filter or no text to put in is left unfilled.")
            return found[0]
        if isinstance(value, list):
            reading.warn("A variable holds a list. It is put in whole, not as a test per item.")
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        size += len(text)
        if size > MAX_FILLED:
            raise InputError(f"{reading.where}: fills to over {MAX_FILLED // 1024**2} MB.")
        return text

    return _TEMPLATE.sub(substitute, template)


def literal(text: str) -> str:
    """Text that promptfoo will take neither as a template nor as a file."""
    if "endraw" in text:
        raise InputError(f"promptfoo would run the template in {text[:60]!r}. Reword it.")
    return f"{{% raw %}}{text}{{% endraw %}}" if re.search(r"\{[{%#]|^file://", text) else text
