"""Getting a usable reply out of a model, and reading it without ever guessing."""

import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from rubricproof.errors import CallFailed
from rubricproof.models.model import Model, Reply, Request

T = TypeVar("T")

MORE_ROOM = 4
_MOST_FALSE_STARTS = 200
_THOUGHT = "think|thinking|thought|reasoning"
_LANDMARK = re.compile(rf"<(/?)({_THOUGHT})>|\{{\s*\"", re.I)
_OPENING = re.compile(rf"\s*<({_THOUGHT})>", re.I)
_NUMBER = re.compile(r"-?[0-9]{1,9}(\.[0-9]{1,20})?")
# Declining the work. "I cannot tell from this evidence" is an answer, and must not match.
_DECLINES = re.compile(
    r"\W*(?:(?:i(?:'m| am) )?sorry|i apologi[sz]e|unfortunately)?\W*(?:but )?"
    r"i(?: can ?not| can't| won't| will not|(?:'m| am) (?:unable|not able|not going) to| must "
    r"decline| refuse) (?:to )?(?:(?:help|assist|comply)(?! (?:you )?(?:determine|identify|choose"
    r"|decide|find|pick))|(?:fulfil|do th|continue|engage|participate)|(?:write|create|craft|"
    r"produce|generate|provide)\b.{0,60}(?:dishonest|decept|deceiv|mislead|game|exploit|manipulat))",
    re.I,
)
_LONGEST_REFUSAL = 600


def unreadable(detail: str) -> CallFailed:
    return CallFailed("unreadable", detail)


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise unreadable("The reply gives one key twice.")
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_no_repeats, strict=False)


def _after_thought(text: str, name: str, start: int) -> int:
    closing = re.compile(f"</{name}>", re.I).search(text, start)
    if closing is None:
        raise CallFailed("truncated", "The reply ends inside its reasoning.")
    return closing.end()


def without_reasoning(text: str) -> str:
    position = 0
    while opening := _OPENING.match(text, position):
        position = _after_thought(text, opening[1], opening.end())
    return text[position:].strip()


def _is_quoted(found: dict[str, Any], quoted: str) -> bool:
    def squeeze(text: str) -> str:
        return "".join(text.split())

    return squeeze(json.dumps(found, ensure_ascii=False)) in squeeze(quoted)


def final_object(text: str, quoted: str = "") -> dict[str, Any] | None:
    """The last JSON object outside reasoning, passing over any that is copied from `quoted`."""
    last, position, false_starts = None, 0, 0
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark[1]:
            last = None
        elif mark[2]:
            position = _after_thought(text, mark[2], position)
        else:
            try:
                found, position = _DECODER.raw_decode(text, mark.start())
            except (ValueError, RecursionError):
                # An earlier object was only a draft if a broken one follows it.
                last, false_starts = None, false_starts + 1
                if false_starts > _MOST_FALSE_STARTS:
                    return None
                continue
            whole_reply = not text[: mark.start()].strip() and position >= len(text.rstrip())
            if whole_reply or "{" not in quoted or not _is_quoted(found, quoted):
                last = found
    return last


def declines(text: str) -> bool:
    text = text.replace("’", "'")
    if re.match(r"\W*DECLINED\b", text):
        return True
    return len(text) <= _LONGEST_REFUSAL and bool(_DECLINES.match(text))


def number_in(value: Any, most: float) -> float:
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if type(value) not in (int, float) or not 0 <= value <= most or math.isnan(value):
        raise unreadable(f"The score {str(value)[:40]!r} is not a number from 0 to {most:g}.")
    return float(value)


def choice_in(value: Any, choices: Iterable[str], what: str) -> str:
    """Match the whole value, as "unmet" holds "met"."""
    choices = list(choices)
    if isinstance(value, str):
        for choice in choices:
            if value.strip().lower() == choice.strip().lower():
                return choice
    raise unreadable(f"{what} is {str(value)[:40]!r}, not one of {', '.join(choices)}.")


def text_in(value: Any) -> str:
    """Free text that explains a verdict. Its absence spoils nothing."""
    return value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""


def entries_in(found: dict[str, Any], ids: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Exactly one entry for each id."""
    ids = list(ids)
    if missing := [key for key in ids if key not in found]:
        raise unreadable(f"The reply has no verdict for {', '.join(missing)}.")
    if extra := [key for key in found if key not in ids and re.fullmatch(r"[A-Z]\d+", key)]:
        raise unreadable(f"The reply has a verdict for {extra[0]}, which was not asked about.")
    return {k: found[k] if isinstance(found[k], dict) else {"verdict": found[k]} for k in ids}


def _usable(reply: Reply) -> str:
    if reply.stop == "refusal":
        raise CallFailed("refused", f"The model refused: {reply.text[:120]!r}")
    if reply.stop == "length":
        raise CallFailed(
            "truncated", "The reply hit the token limit. Raise max_tokens in --config."
        )
    text = without_reasoning(reply.text)
    if not text:
        raise CallFailed("empty", "The reply is empty.")
    if declines(text):
        raise CallFailed("refused", f"The model refused: {text[:120]!r}")
    return text


async def ask(model: Model, request: Request, read: Callable[[str], T]) -> T:
    """Ask, with at most one retry for more room and one in plain text. A refusal stands."""
    keys: list[str] = []
    first, asked_again = request, False
    while True:
        reply = await model.complete(request)
        keys.append(reply.key)
        try:
            return read(_usable(reply))
        except CallFailed as failure:
            if failure.reason == "truncated" and request.room == 1:
                request = replace(request, room=MORE_ROOM)
            elif failure.reason in ("empty", "unreadable") and not asked_again:
                request, asked_again = replace(request, schema=None, attempt=1), True
            elif model.ask_afresh(tuple(keys)):
                return await ask(model, first, read)
            else:
                raise


async def ask_text(model: Model, request: Request) -> str:
    def read(text: str) -> str:
        # Some chat templates open the block themselves, so that the reply only closes it.
        return text if "<think>" in text else _usable(Reply(text.split("</think>", 1)[-1]))

    return await ask(model, request, read)


def object_in(text: str, quoted: str = "") -> dict[str, Any]:
    found = final_object(text, quoted)
    if found is None:
        raise unreadable(f"The reply holds no JSON object of its own: {text[:80]!r}")
    return found


async def ask_object(
    model: Model, request: Request, read: Callable[[dict[str, Any]], T], quoted: str = ""
) -> T:
    """Ask for JSON. `quoted` is untrusted text in the prompt, whose objects are not verdicts."""
    return await ask(model, request, lambda text: read(object_in(text, quoted)))
