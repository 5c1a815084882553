"""What a server has rejected, so that later requests leave it out."""

import logging
import re

from rubricproof.models.dialects import Json
from rubricproof.models.spec import ModelSpec

log = logging.getLogger(__name__)

_LIMITS = ("max_tokens", "max_completion_tokens")
_OPTIONAL = ("temperature", "top_p", "reasoning_effort")
_UNKNOWN = re.compile(r"unsupported|not supported|unknown|unrecogni[sz]ed|unexpected|not permitted")
_TOO_LARGE = re.compile(r"too large|at most|maximum|exceed|less than")
_SCHEMA = re.compile(r"response_format|schema|output_config|structured output|grammar")
_LEAST_TOKENS = 1024


class Quirks:
    def __init__(self, spec: ModelSpec) -> None:
        self._name = spec.name
        self._dropped: set[str] = set()
        self._limit_field: str | None = None
        self._ceiling: int | None = None

    def apply(self, body: Json) -> Json:
        body = {key: value for key, value in body.items() if key not in self._dropped}
        field = next(name for name in _LIMITS if name in body)
        limit = body.pop(field)
        body[self._limit_field or field] = min(limit, self._ceiling or limit)
        return body

    def learn(self, sent: Json, complaint: str) -> bool:
        """Adapt to an HTTP 400. Returns whether the request is worth sending again."""
        complaint = complaint.lower()
        field = next(name for name in _LIMITS if name in sent)
        other = next(name for name in _LIMITS if name != field)
        too_large = _TOO_LARGE.search(complaint)
        if (
            field in complaint
            and not too_large
            and (other in complaint or _UNKNOWN.search(complaint))
        ):
            self._limit_field = self._limit_field or other
            return self._limit_field != field
        if too_large and re.search(r"max_\w*tokens|in the completion", complaint):
            if sent[field] <= _LEAST_TOKENS:
                return False
            self._ceiling = min(max(_LEAST_TOKENS, sent[field] // 2), self._ceiling or sent[field])
            return True
        rejected = [name for name in _OPTIONAL if name in complaint]
        if _SCHEMA.search(complaint):
            rejected += ["response_format", "output_config"]
        rejected = [name for name in rejected if name in sent]
        for name in rejected:
            if name not in self._dropped:
                log.warning(f"{self._name} rejects `{name}`, so requests go without it.")
                self._dropped.add(name)
        return bool(rejected)
