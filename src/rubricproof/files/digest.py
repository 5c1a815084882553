"""Content hashes, which serve as identity throughout."""

import hashlib
import json
import re
from typing import Any


def digest(value: Any, length: int = 32) -> str:
    """A stable hash of text, or of anything that JSON can hold."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]


def slug(text: str, length: int = 40) -> str:
    """`text` as part of a file name."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:length] or "x"
