"""The one filter through which everything passes before it is written or shown."""

import codecs
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import cast

from .escaping import plain
from .secret_patterns import credential_spans, credentials_in, has_secret_name, unfinished_key_from
from .secrets import SecretSet, Span

_PRIVATE_HOST = re.compile(
    r"(?<![\w.])(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d{1,3}){2}(?!\w|\.\d)"
    r"|(?:(?<=://)|(?<=@))[\w.-]+\.(?:internal|intranet|corp|lan|local|home\.arpa)(?![\w-]|\.\w)"
)
_HOST_HINTS = ("10.", "192.168.", "172.", "://", "@")
_SHARED_ACCOUNTS = {"admin", "ci", "root", "runner", "sandbox", "test", "ubuntu", "user", "node"}
"""Account names that identify nobody, and that ordinary output uses as words."""
_SHORT_TEXT = 200
_LONG_LINE = 2**16
_LINE_CONTEXT = 1024
_LONG_NUMBER = 8
"""Fewer digits than this also turn up by chance inside times and sizes."""


def is_secret_variable(name: str, value: str) -> bool:
    """Whether a variable or a setting is plainly secret, by its name or by its value's shape.

    A secret's name has a word such as `SECRET`, `TOKEN`, `PASSWORD`, `PASS`, `KEY`, `AUTH`,
    `CREDENTIAL` or `DSN`. Paths, switches, placeholders such as `test`, and variables that only
    describe a secret, such as `TOKEN_FILE`, do not count.
    """
    return has_secret_name(name, value.strip()) or any(credentials_in(value))


class Redactor:
    """Masks known secrets, anything shaped like a credential, personal names and private hosts.

    It learns more values as a run goes on, and forgets none.

    A known secret is also found in these forms:

    - Any 16 of its characters in a row.
    - Quoted or escaped for a shell, a programming language, JSON, YAML, HTML, CSV or a URL, up to
      three times over.
    - Encoded as base64, base32, hexadecimal or UTF-16, or dumped by `od`, `xxd` or `hexdump`.
    - Wrapped over lines, split across writes, or recorded as a number.
    """

    def __init__(self, public_hosts: Iterable[str] = ()) -> None:
        self.secrets = SecretSet(changed=self._reset_cache)
        self._public_hosts = set(public_hosts)
        self._personal: dict[str, tuple[re.Pattern[str], str]] = {}
        self._reset_cache()

    def learn_identity(self, environment: Mapping[str, str]) -> None:
        """Hide a machine's home folder and its user's name."""
        if len(home := environment.get("HOME", "").rstrip("/")) > 1:
            self.hide(home, "~")
        for user in {environment.get("USER", ""), environment.get("LOGNAME", "")}:
            if len(user) > 2 and user not in _SHARED_ACCOUNTS:
                self.hide(user, "[user]")

    def learn_secrets(self, environment: Mapping[str, str]) -> None:
        """Mask every variable that is plainly secret, declared or not."""
        for name, value in environment.items():
            if has_secret_name(name, value.strip()):
                self.secrets.add(name, value.strip())
            for part in credentials_in(value):
                self.secrets.add(name, part)

    def hide(self, word: str, mask: str) -> None:
        """Replace a word that is not secret, but should not be in a shared report."""
        pattern = re.compile(rf"(?<![\w.-]){re.escape(word)}(?![\w-])")
        self._personal = {**self._personal, word: (pattern, mask)}
        self._reset_cache()

    def redact(self, text: str) -> str:
        """The text without escape sequences, and with everything sensitive masked."""
        return self._cached(text) if len(text) <= _SHORT_TEXT else self._redact(text)

    def redact_data(self, value: object) -> object:
        """Plain data with every key and value redacted. A number that is a secret becomes text."""
        if isinstance(value, str):
            return self.redact(str(value))
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int | float):
            return self._redact_number(value)
        if isinstance(value, bytes | bytearray):
            return self.redact(value.decode(errors="replace"))
        if isinstance(value, Mapping):
            items = cast(Mapping[object, object], value).items()
            return {self.redact(str(key)): self.redact_data(item) for key, item in items}
        if isinstance(value, list | tuple | set | frozenset):
            shown = [self.redact_data(item) for item in cast(Iterable[object], value)]
            return sorted(shown, key=str) if isinstance(value, set | frozenset) else shown
        return self.redact(str(value))

    def _redact_number(self, number: float) -> object:
        digits = str(number).removeprefix("-").removesuffix(".0")
        for start, end, name in self.secrets.spans(digits):
            if end - start >= min(len(digits), _LONG_NUMBER):
                return _mask_for(name)
        return number

    def redact_key(self, key: str) -> str:
        """Redact a key, but keep one that merely equals a user's name, since readers need it."""
        return key if key in self._personal and key.isidentifier() else self.redact(key)

    def _reset_cache(self) -> None:
        """Replace the cache. If it were only cleared, another thread could add a stale entry."""
        self._cached = lru_cache(maxsize=2048)(self._redact)

    def _redact(self, text: str) -> str:
        # Escapes go first: dropping one later could join the two halves of a secret.
        text = plain(text)
        return self.mask(text, self.spans(text))

    def spans(self, text: str) -> list[Span]:
        """The places of known secrets and of credentials, in order."""
        spans = self.secrets.spans(text) + credential_spans(text)
        return sorted(spans, key=lambda span: (span.start, not span.name))

    def mask(self, text: str, spans: Iterable[Span]) -> str:
        """Mask these spans, and then personal names and private hosts."""
        parts: list[str] = []
        done = 0
        for start, end, name in spans:
            if start >= done:
                parts += [text[done:start], _mask_for(name)]
            done = max(done, end)
        text = "".join([*parts, text[done:]])
        for word, (pattern, mask) in self._personal.items():
            if word in text:
                text = pattern.sub(mask, text)
        for hint in _HOST_HINTS:
            if hint in text:
                return _PRIVATE_HOST.sub(self._host, text)
        return text

    def _host(self, found: re.Match[str]) -> str:
        return found[0] if found[0] in self._public_hosts else "[private-host]"


def _mask_for(name: str) -> str:
    return f"[redacted {name}]" if name else "[redacted]"


class RedactedStream:
    """Redacts output as it arrives, holding back whatever may be the start of a secret."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._raw = ""
        self._held = ""

    def feed(self, chunk: bytes) -> str:
        raw = self._raw + self._decoder.decode(chunk)
        ready = raw.rfind("\n") + 1
        if len(raw) - ready > _LONG_LINE:
            escape = raw.find("\x1b", len(raw) - _LINE_CONTEXT)
            ready = escape if escape >= 0 else len(raw)
        self._raw = raw[ready:]
        if not ready:
            return ""
        text = self._held + plain(raw[:ready])
        spans = self._redactor.spans(text)
        cut = self._safe_cut(text, spans)
        self._held = text[cut:]
        return self._redactor.mask(text[:cut], [span for span in spans if span.start < cut])

    def close(self) -> str:
        rest = self._held + self._raw + self._decoder.decode(b"", final=True)
        self._held = self._raw = ""
        return self._redactor.redact(rest)

    def _safe_cut(self, text: str, spans: list[Span]) -> int:
        """The last position, at a line's start if possible, that cannot be inside a secret."""
        cut = min(self._redactor.secrets.unfinished_from(text), unfinished_key_from(text))
        line_start = text.rfind("\n", 0, cut) + 1
        cut = line_start if cut - line_start < _LONG_LINE // 2 else cut - _LINE_CONTEXT
        for span in reversed(spans):
            if span.start < cut < span.end:
                cut = span.start
        return cut
