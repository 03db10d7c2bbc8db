"""The types of a manifest's values. Their errors never repeat what could be a secret."""

import re
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar, get_args
from unicodedata import category
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, GetCoreSchemaHandler, WithJsonSchema
from pydantic_core import core_schema

from ..engine.helpers import suggest
from .forbidden import is_wordlike, mask_secret
from .presets import PRESETS
from .providers import KNOWN_VARIABLES, RESERVED_SANDBOX_NAMES

_MODEL_ID = "[A-Za-z0-9._:/-]+"
_SANDBOX_NAME = "[a-z](-?[a-z0-9])*"
_VARIABLE = "[A-Za-z_][A-Za-z0-9_]*"


class _AnyCase:
    """Marks a `Literal` as accepted in any letter case, with a suggestion for a near miss."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> object:
        return core_schema.no_info_before_validator_function(
            lambda value: _choose(value, get_args(source)), handler(source)
        )


def _choose(value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str):
        raise ValueError(f"must be one of {', '.join(choices)}.")
    word = value.strip()
    for choice in choices:
        if choice.casefold() == word.casefold():
            return choice
    raise ValueError(f"unknown value {mask_secret(word)}. {suggest(word[:64], choices)}")


def _text(value: object) -> str:
    # The YAML reader makes a number only where `str` gives back what was written.
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("must be text.")
    text = str(value).strip()
    if not text:
        raise ValueError("must not be blank.")
    if any(category(character) in ("Cc", "Cs") for character in text):
        raise ValueError("must be one line, with no control characters.")
    return text


def _model_id(text: str) -> str:
    if not re.fullmatch(_MODEL_ID, text):
        raise ValueError("a model ID has only letters, digits and the characters . _ : / -")
    return text


def _endpoint_url(text: str) -> str:
    with suppress(ValueError):
        url = urlsplit(text)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        if usable and text.isprintable() and not re.search("[ ?#]", text):
            return f"{url.scheme}://{url.netloc.lower()}{url.path}"
    raise ValueError("must be an http or https URL with no query or fragment.")


def checked_sandbox_name(text: str) -> str:
    """Return the name in lower case, or raise `ValueError` if no sandbox can have it."""
    name = text.lower()
    if len(name) > 19 or not re.fullmatch(_SANDBOX_NAME, name):
        raise ValueError(
            "must be 1 to 19 characters: a letter, then letters, digits and single inner hyphens."
        )
    if name in RESERVED_SANDBOX_NAMES:
        raise ValueError(f"{name} is a nemoclaw command, so no sandbox can have that name.")
    return name


def _variable_name(text: str) -> str:
    if text.upper() in KNOWN_VARIABLES:
        return text.upper()
    if not re.fullmatch(_VARIABLE, text) or not (
        is_wordlike(text) or (text.isupper() and max(map(len, text.split("_"))) <= 16)
    ):
        raise ValueError("must be the name of a variable, such as BRAVE_API_KEY, not its secret.")
    return text


def _web_search(value: object) -> object:
    if isinstance(value, bool):
        return value
    word = value.strip().casefold() if isinstance(value, str) else value
    if word in ("true", "yes", "on"):
        return True
    if word in ("false", "no", "off", "none"):
        return False
    return _choose(value, ("brave", "tavily", "true", "false"))


def _in_schema(**keywords: object) -> WithJsonSchema:
    """The part of a validator's rule that an editor can check."""
    return WithJsonSchema({"type": "string", **keywords})


Text = Annotated[str, BeforeValidator(_text), _in_schema(type=["string", "number"], pattern=r"\S")]
ModelId = Annotated[
    Text, AfterValidator(_model_id), _in_schema(type=["string", "number"], pattern=f"^{_MODEL_ID}$")
]
EndpointUrl = Annotated[
    Text, AfterValidator(_endpoint_url), _in_schema(pattern="^https?://[^@/?# ]+(/[^?# ]*)?$")
]
SandboxName = Annotated[
    Text,
    AfterValidator(checked_sandbox_name),
    _in_schema(pattern=f"^{_SANDBOX_NAME}$", maxLength=19),
]
VariableName = Annotated[
    Text,
    AfterValidator(_variable_name),
    _in_schema(pattern=f"^{_VARIABLE}$", examples=sorted(KNOWN_VARIABLES)),
]
PresetName = Annotated[
    Text, AfterValidator(lambda text: text.lower()), _in_schema(examples=sorted(PRESETS))
]
Port = Annotated[int, Field(ge=1024, le=65535)]
WebSearch = Annotated[Literal["brave", "tavily"] | bool, BeforeValidator(_web_search)]

_T = TypeVar("_T")
Choice = Annotated[_T, _AnyCase()]

InstallSource = Literal[
    "repo-current", "public-curl", "launchable", "release", "upgrade-from-version"
]
PolicyTier = Literal["restricted", "balanced", "open", "personal", "custom"]
PolicyMode = Literal["suggested", "custom", "skip"]
Lifecycle = Literal[
    "resume-after-interrupt",
    "repair-existing-config",
    "double-same-provider",
    "double-provider-switch",
    "token-rotation",
    "rebuild-current-version",
    "post-reboot-recovery",
    "preflight-negative",
    "invalid-provider-key-negative",
    "gateway-port-conflict-negative",
    "policy-custom-missing-presets-negative",
]
