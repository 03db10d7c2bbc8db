"""Turns an instance's data into facts that can be compared and that hold no secret."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import cast

from ....engine import ProbeError
from ....engine.helpers import Redactor

EMPTY, STRIPPED = "(empty)", "(stripped by a backup)"
NO_MEMBERS = ("{}", "[]")

_HIDDEN = "(hidden, "
_SECRET_KEY = re.compile(
    r"(?i)(key|token|secret|pass(word|wd|phrase)?|pwd?|credential|auth(orization)?|cookie)$"
    r"|(?<![a-z])pin$|(key|secret|password|credential)s$"
)
_PLACEHOLDER = re.compile(r"(?:openshell:resolve:env:|\w+-OPENSHELL-RESOLVE-ENV-)(?:v\d+_)?(\w+)")
# Any key of a configuration may hold a secret, so text is shown only under these.
_HARMLESS_KEYS = frozenset({
    "api", "baseUrl", "base_url", "bind", "default", "fallbacks", "id", "input", "maxTokensField",
    "mode", "model", "name", "primary", "provider", "workspace",
})  # fmt: skip
_UNGUESSABLE = 24
"""A shorter secret could be found again from its fingerprint."""
_MAX_SETTINGS = 50_000


def fingerprint(text: str) -> str:
    """A short digest of the text."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def hidden(text: str) -> str:
    """The text's fingerprint, in the form that a capture shows."""
    return f"{_HIDDEN}{fingerprint(text)})"


def is_hidden(fact: str) -> bool:
    """Whether the text is a fingerprint in place of a private value."""
    return fact.startswith(_HIDDEN)


class SecretFilter:
    """Hides text that looks like a secret, or contains one of this shell's."""

    @cached_property
    def _redactor(self) -> Redactor:
        redactor = Redactor()
        redactor.learn_secrets(os.environ)
        return redactor

    def __call__(self, text: str) -> str:
        from ....onboarding.forbidden import looks_secret

        return hidden(text) if looks_secret(text) or self._redactor.spans(text) else text

    def redact(self, text: str) -> str:
        """Mask this shell's secrets within a text."""
        return self._redactor.redact(text)


def settings_of(document: object) -> dict[str, str]:
    """Each value of an agent's configuration, by its dotted path."""
    found: dict[str, str] = {}
    try:
        for number, (path, value) in enumerate(_walk(document, "", "")):
            if number == _MAX_SETTINGS:
                raise RecursionError
            found[path] = value
    except RecursionError:
        raise ProbeError("the agent's configuration is too large, or too deep") from None
    return found


def _walk(value: object, path: str, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and value:
        for name, inner in cast(dict[object, object], value).items():
            word = str(name) if re.fullmatch(r"[\w/:@-]+", str(name)) else json.dumps(str(name))
            yield from _walk(inner, f"{path}.{word}" if path else word, str(name))
    elif isinstance(value, list) and value:
        for number, inner in enumerate(cast(list[object], value)):
            yield from _walk(inner, f"{path}[{number}]", key)
    else:
        yield path, _shown(cast(object, value), key)


def _shown(value: object, key: str) -> str:
    if value is None or isinstance(value, bool | dict | list):
        return json.dumps(value)
    text = str(value)
    if placeholder := _PLACEHOLDER.fullmatch(text):
        return f"(placeholder for {placeholder[1]})"
    if text in ("", "[STRIPPED_BY_MIGRATION]"):
        return STRIPPED if text else EMPTY
    if _SECRET_KEY.search(key):
        return hidden(text) if len(text) >= _UNGUESSABLE else "(hidden)"
    return text if key in _HARMLESS_KEYS or isinstance(value, int | float) else hidden(text)
