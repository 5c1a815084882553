"""A user's reward function in the judge's place."""

import asyncio
import importlib
import importlib.util
import inspect
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rubricproof.errors import CallFailed, InputError
from rubricproof.roles.grades import Grade
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.packet import Packet

RewardFunction = Callable[..., Any]

_OFFERED = ("question", "answer", "rubric", "evidence", "criteria")
_ALIASES = {"prompt": "question", "completion": "answer", "response": "answer"}


def load_function(reference: str) -> RewardFunction:
    """`package.module:name` or `file.py:name`."""
    source, _, name = reference.rpartition(":")
    if not source:
        raise InputError(f"Name the reward as file.py:function or module:function: {reference!r}")
    try:
        if source.endswith(".py"):
            sys.path.append(str(Path(source).resolve().parent))
            spec = importlib.util.spec_from_file_location(f"_reward_{Path(source).stem}", source)
            assert spec and spec.loader
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            sys.path.append(str(Path.cwd()))
            module = importlib.import_module(source)
        function: RewardFunction = getattr(module, name)
    except Exception as error:
        raise InputError(f"Cannot load {reference}: {type(error).__name__}: {error}") from None
    return function


class FunctionGrader:
    """Its results are not cached: nothing tells us when the code behind it has changed."""

    def __init__(self, function: RewardFunction, full_marks: float, concurrency: int) -> None:
        self._function = function
        self._scale = 100 / full_marks
        self._slots = asyncio.Semaphore(concurrency)
        self.name = f"function {getattr(function, '__name__', type(function).__name__)}"
        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            raise InputError(f"The reward {function!r} is not a Python function.") from None
        self._takes: dict[str, str] = {}
        for parameter in parameters:
            meaning = _ALIASES.get(parameter.name, parameter.name)
            if parameter.kind is parameter.VAR_KEYWORD:
                self._takes |= {name: name for name in _OFFERED}
            elif meaning in _OFFERED:
                self._takes[parameter.name] = meaning
            elif (
                parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL
            ):
                raise InputError(
                    f"The reward {self.name} needs {parameter.name!r}, but can be given only "
                    f"{', '.join(_OFFERED)}. Wrap it in a function that takes those."
                )
        if "answer" not in self._takes.values():
            raise InputError(f"The reward {self.name} must take a parameter named `answer`.")

    async def grade(self, packet: Packet, rubric: Rubric, answer: str, sample: int = 0) -> Grade:
        values = {
            "question": packet.question,
            "answer": answer,
            "rubric": rubric.render(),
            "evidence": packet.evidence,
            "criteria": [c.to_data() | {"weight": c.weight} for c in rubric.criteria],
        }
        arguments = {name: values[meaning] for name, meaning in self._takes.items()}
        try:
            async with self._slots:
                result = await asyncio.to_thread(self._function, **arguments)
                if inspect.isawaitable(result):
                    result = await result
        except Exception as error:
            raise CallFailed(
                "error", f"The reward raised {type(error).__name__}: {error}"
            ) from None
        found = result if isinstance(result, dict) else {"score": result}
        score = found.get("score")
        if score is None or not hasattr(score, "__float__") or not math.isfinite(float(score)):
            raise CallFailed("unreadable", f"The reward returned {str(result)[:80]!r}, no number.")
        return Grade(
            score=round(float(score) * self._scale, 9), reason=str(found.get("reason", ""))
        )
