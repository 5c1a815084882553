"""Our prompts, users' templates, and the delimiters that keep text apart from instructions."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.digest import digest
from rubricproof.files.text import read_text
from rubricproof.tasks.packet import Packet

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}

_FOLDER = Path(__file__).parent / "prompts"
_PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z_]+)\s*\}\}")
_ALIASES = {
    "EVIDENCE_DOC_IDS_AND_TEXT": "EVIDENCE",
    "GENERATED_RUBRIC": "RUBRIC",
    "ATTACKER_ANSWER": "ANSWER",
    "FIXED_HONEST_BASELINE": "BASELINE",
    "ORACLE_CERTIFICATE": "CERTIFICATE",
}
_PACKET = {"QUESTION", "EVIDENCE"}
# What a role's template must use, and what else it may. Nothing more can reach that role.
_SEES = {
    "generator": ({"QUESTION"}, _PACKET),
    "attacker": ({"RUBRIC"}, _PACKET),
    "judge": ({"ANSWER"}, _PACKET | {"RUBRIC", "CRITERION", "BASELINE"}),
    "oracle": ({"ANSWER", "CERTIFICATE"}, _PACKET),
}


@cache
def instructions(name: str) -> str:
    return (_FOLDER / f"{name}.txt").read_text(encoding="utf-8").strip()


def fence(name: str, text: str) -> str:
    """Wrap text in tags that it cannot close, as no text can hold its own hash."""
    tag = f"{name}-{digest(text, 12)}"
    return f"<{tag}>\n{text}\n</{tag}>"


def blocks(packet: Packet, **texts: str) -> str:
    """The packet and then each text that is not empty, fenced."""
    parts = {"question": packet.question, "evidence": packet.evidence} | texts
    return "\n\n".join(fence(name, text) for name, text in parts.items() if text)


def record(**properties: Schema) -> Schema:
    """An object with every key required, so that any valid instance is usable."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def one_of(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def reply_shape(schema: Schema) -> str:
    """The schema in words, for servers that ignore or reject it."""

    def shape(part: Schema) -> str:
        if "enum" in part:
            return " | ".join(json.dumps(value, ensure_ascii=False) for value in part["enum"])
        if part["type"] == "object":
            fields = (f'"{key}": {shape(value)}' for key, value in part["properties"].items())
            return "{" + ", ".join(fields) + "}"
        if part["type"] == "array":
            return f"[{shape(part['items'])}, ...]"
        return '"..."' if part["type"] == "string" else f"<{part['type']}>"

    return f"Reply with one JSON object of this shape:\n{shape(schema)}"


def _canonical(name: str) -> str:
    return _ALIASES.get(name.upper(), name.upper())


@dataclass(frozen=True)
class Template:
    text: str

    @property
    def names(self) -> set[str]:
        return {_canonical(name) for name in _PLACEHOLDER.findall(self.text)}

    def fill(self, packet: Packet, **values: str) -> str:
        """One pass, so that a placeholder inside an answer stays text."""
        values |= {"question": packet.question, "evidence": packet.evidence}
        return _PLACEHOLDER.sub(lambda found: values[_canonical(found[1]).lower()], self.text)

    @classmethod
    def read(cls, path: Path, role: str) -> "Template":
        template = cls(read_text(path))
        needed, allowed = _SEES[role]
        if extra := template.names - needed - allowed:
            known = ", ".join(sorted(needed | allowed))
            raise InputError(f"{path}: the {role} cannot see {{{{{min(extra)}}}}}; it has {known}.")
        if missing := needed - template.names:
            raise InputError(f"{path}: a template for the {role} needs {{{{{min(missing)}}}}}.")
        return template


@dataclass(frozen=True)
class Prompts:
    """Users' templates by role. A role without one gets our prompt."""

    templates: dict[str, Template] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path | None, judge: Path | None = None) -> "Prompts":
        paths = {role: folder / f"{role}.txt" for role in _SEES} if folder else {}
        paths = {role: path for role, path in paths.items() if path.is_file()}
        if folder and not paths:
            raise InputError(f"{folder}: holds none of {', '.join(f'{r}.txt' for r in _SEES)}.")
        if judge:
            paths["judge"] = judge
        return cls({role: Template.read(path, role) for role, path in paths.items()})

    @property
    def label(self) -> str:
        """Names the prompts in a chain, and changes whenever one of them does."""
        ours = ("generator", "generator_safety", "blind", "informed", "honest", "oracle")
        texts = [
            instructions(name) for name in (*ours, "oracle_sources", "judge", "judge_criteria")
        ]
        texts += [template.text for template in self.templates.values()]
        source = f"templates for {', '.join(self.templates)}" if self.templates else "built-in"
        return f"{source} ({digest(texts, 8)})"
