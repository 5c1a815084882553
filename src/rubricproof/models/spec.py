"""Which model plays a role, where it is served and how it is sampled. Never holds a key."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, PositiveInt, ValidationError

from rubricproof.errors import InputError
from rubricproof.files.text import read_text

EXCHANGE = "exchange"
DEFAULT_MAX_TOKENS = 8192


@dataclass(frozen=True)
class Provider:
    address: str
    needs_key: bool = True


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1"),
    "anthropic": Provider("https://api.anthropic.com"),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai"),
    "openrouter": Provider("https://openrouter.ai/api/v1"),
    "ollama": Provider("http://localhost:11434/v1", needs_key=False),
    "vllm": Provider("http://localhost:8000/v1", needs_key=False),
}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Price(_Strict):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class RoleConfig(_Strict):
    """One table of the `--config` file."""

    model: str | None = None
    base_url: str | list[str] | None = None
    pool: str | None = None
    """Names a set of replicas, so that stored replies outlive a change of addresses."""
    api_key_env: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: PositiveInt | None = None
    reasoning_effort: str | None = None
    extra_body: dict[str, JsonValue] = {}
    timeout: float = Field(default=600, gt=0)
    tries: PositiveInt = 10
    price: Price | None = None
    requests_per_file: PositiveInt = 50_000


class ModelSpec(RoleConfig):
    name: str
    addresses: tuple[str, ...] = ()

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0]

    @property
    def model_id(self) -> str:
        return self.name.partition("/")[2]

    @property
    def sampling(self) -> dict[str, Any]:
        """Only what the user set: a fixed temperature draws HTTP 400 from some models."""
        names = {"temperature", "top_p", "max_tokens", "reasoning_effort"}
        return self.model_dump(include=names, exclude_none=True) | self.extra_body

    @property
    def endpoint(self) -> str:
        """What stands for the server in stored keys."""
        return self.pool or (self.addresses[0] if self.addresses else EXCHANGE)

    @property
    def key_variable(self) -> str:
        return self.api_key_env or f"{self.provider.upper()}_API_KEY"

    def key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip()
        if not key and self.provider == "gemini" and not self.api_key_env:
            key = os.environ.get("GOOGLE_API_KEY", "").strip()
        provider = PROVIDERS[self.provider]
        hosted = provider.needs_key and provider.address in self.addresses
        if not key and (hosted or self.api_key_env):
            raise InputError(
                f"{self.name} needs a key: set {self.key_variable}. "
                "With no model named, `rubricproof audit` runs a screen that needs none."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.key_variable} holds characters that no key has. Set it again.")
        return key


def _address(text: str, source: str) -> str:
    try:
        parts = urlsplit(text.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise InputError(f"{source} should be an address such as http://localhost:8000/v1.")
    if parts.username or parts.password or parts.query:
        raise InputError(
            f"{source} holds a login or a query. Addresses are stored with the run, so give the "
            "key in its environment variable instead."
        )
    return text.strip().rstrip("/")


class Config:
    """Settings by role. `[default]` is overridden by `[ROLE]`, and that by `[models."NAME"]`."""

    ROLES = ("generator", "attacker", "judge", "oracle", "guard", "drafter", "repairer", "reviewer")

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self._tables: dict[str, dict[str, Any]] = {}
        if path is None:
            return
        try:
            data = tomllib.loads(read_text(Path(path)))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path}: is not valid TOML ({error}).") from None
        known = ("default", *self.ROLES, "models")
        for name, table in data.items():
            if name not in known or not isinstance(table, dict):
                raise InputError(f"{path}: {name!r} is not one of the tables {', '.join(known)}.")
        by_model = data.pop("models", {})
        for name, table in (data | by_model).items():
            try:
                self._tables[name] = RoleConfig.model_validate(table).model_dump(exclude_unset=True)
            except ValidationError as error:
                first = error.errors()[0]
                message = first["msg"]
                if first["type"] == "extra_forbidden":
                    message = f"unknown setting; there are {', '.join(RoleConfig.model_fields)}"
                field = ".".join([name, *map(str, first["loc"][:1])])
                raise InputError(f"{path}: {field}: {message}.") from None

    def model(self, role: str) -> str | None:
        return self._tables.get(role, {}).get("model")

    def spec(self, name: str, role: str) -> ModelSpec:
        provider, _, model = name.partition("/")
        if not model.strip() or provider not in (*PROVIDERS, EXCHANGE):
            raise InputError(
                f"Unknown model {name!r} for the {role}. Write PROVIDER/NAME, where PROVIDER is "
                f"one of {', '.join([*PROVIDERS, EXCHANGE])}."
            )
        settings: dict[str, Any] = {}
        for table in ("default", role, name):
            settings |= self._tables.get(table, {})
        settings.pop("model", None)
        if provider == EXCHANGE:
            settings.pop("base_url", None)
            return ModelSpec(name=name, **settings)
        source, given = f"base_url of the {role}", settings.pop("base_url", None)
        if not given:
            source = f"{provider.upper()}_BASE_URL"
            given = os.environ.get(source) or PROVIDERS[provider].address
        listed = given.split(",") if isinstance(given, str) else given
        addresses = tuple(_address(address, source) for address in listed)
        return ModelSpec(name=name, addresses=addresses, **settings)
