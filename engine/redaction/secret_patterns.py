"""Recognises secrets that nobody declared: by the shape of a text, or by a variable's name."""

import os
import re
from collections.abc import Iterator

from .secrets import SHORTEST_SECRET, Span

_TOKEN_PREFIXES = (
    *("nvapi-", "sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "gsk_", "xai-", "hf_"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "gldt-"),
    *("xoxa-", "xoxb-", "xoxp-", "xoxs-", "xapp-", "pypi-AgE", "dckr_pat_", "dop_v1_", "shpat_"),
    *("AIza", "GOCSPX-", "ya29.", "hvs.", "tskey-", "AGE-SECRET-KEY-"),
)
_KEY_HEADER = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
_MAX_KEY = 2**14
# Each pattern is listed under words of which a match must hold one, in lower case. Looking for
# those is far quicker than the pattern, and most runs never need to compile it.
_PATTERNS = {
    ("authorization", "api-key", "cookie"): (
        r"(?i)(?:authorization|api-key|cookie)\\?[\"']?[ \t]*[:=][ \t]*\\?[\"']?([^\"'\n]+)"
    ),
    ("bearer",): r"[Bb]earer[ \t]+([\w.~+/=-]{16,})",
    ("token=",): r"[#?&](?:access_)?token=([\w.~%+/=-]{16,})",
    ('token"', 'secret"', 'password"', 'key"'): (
        r'(?i)(?:token|secret|password|api_?key)"\s*:\s*"([^"\n]{16,})"'
    ),
    ("@",): r'://([^/\s:@"]*+:[^/\s"]+)@',
    tuple(map(str.lower, _TOKEN_PREFIXES)): (
        rf"\b((?:{'|'.join(map(re.escape, _TOKEN_PREFIXES))})[\w-]{{20,}})"
    ),
    ("akia", "asia", "npm_", "sg."): (
        r"\b(A[KS]IA[A-Z0-9]{16}|npm_[A-Za-z0-9]{36}|SG\.[\w-]{22}\.[\w-]{43})(?![A-Za-z0-9])"
    ),
    (".eyj",): r"(?<![\w-])(eyJ[\w-]{8,}+\.eyJ[\w-]++\.[\w-]*)",
    ("hooks.slack.com/", "/api/webhooks/"): (
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"
    ),
    ("private key",): (
        # Atomic groups, since before 3.11.5 Python mismatches a possessive repeat of a group.
        rf"{_KEY_HEADER}((?>(?s:(?!-----).){{16,{_MAX_KEY}}})(?=-----END)"
        r"|(?>(?:(?>(?:\s|\\n)*)[A-Za-z0-9+/=]{16,}+)+))"
    ),
}
_HINTS = [(hint, shape) for hints, shape in _PATTERNS.items() for hint in hints]
# Most hints end in punctuation, so one search for that character rules out several of them.
_HINTS_BY_END = [
    (end, [pair for pair in _HINTS if pair[0][-1] == end]) for end in {h[-1] for h, _ in _HINTS}
]

_PASSWORD_WORDS = {"pass", "pw", "pwd", "sshpass", "passcode", "passphrase", "psk", "secrets"}
_PASSWORD_ENDINGS = ("password", "passwords", "passwd", "secret", "dbpass")
_TOKEN_WORDS = {"credential", "credentials", "creds", "cred", "authorization", "bearer"}
_TOKEN_ENDINGS = ("token", "apikey", "accesskey", "privatekey", "secretkey", "masterkey")
_KEY_WORDS = {"keys", "tokens", "auth", "dsn", "pat", "jwt", "cookie", "salt", "webhook"}
_DESCRIBING_WORDS = frozenset({
    *("file", "path", "dir", "sock", "socket", "url", "uri", "endpoint", "host", "port", "domain"),
    *("name", "names", "env", "var", "user", "username", "email", "id", "arn", "ref", "region"),
    *("type", "mode", "method", "scheme", "provider", "backend", "helper", "store", "command"),
    *("algorithm", "format", "prefix", "policy", "scope", "issuer", "audience", "version"),
    *("length", "size", "count", "limit", "rate", "ttl", "timeout", "expiry", "seconds", "ms"),
})  # fmt: skip
"""A name that ends in one of these, as `TOKEN_FILE` does, is about a secret and holds none."""
_ORDINARY_VALUES = frozenset({
    *("true", "false", "none", "null", "auto", "default", "enabled", "disabled", "required"),
    *("optional", "always", "never", "prompt", "unset", "unused", "empty", "dummy", "example"),
    *("test", "pass", "fail", "password", "secret", "token", "admin", "root", "user", "postgres"),
})  # fmt: skip
"""Switches and placeholders. Masking one would hide nothing, and would spoil ordinary text."""
_ROOT_FOLDERS = {"home", "Users", "private", "Library", "run", "var", "etc", "opt", "mnt", "srv"}
"""A variable may come from another machine, whose folders this one need not have."""


def credential_spans(text: str) -> list[Span]:
    """The places in `text` that have the shape of a credential."""
    folded = text.lower()
    shapes = {
        shape
        for end, hints in _HINTS_BY_END
        if end in folded
        for hint, shape in hints
        if hint in folded
    }
    return [Span(*m.span(1), "") for shape in shapes for m in re.finditer(shape, text)]


def unfinished_key_from(text: str) -> int:
    """The start of a private key that has not ended yet, or else the length of `text`."""
    start = text.rfind("-----BEGIN ", -_MAX_KEY)
    is_open = start >= 0 and "-----END" not in text[start:]
    return start if is_open and re.compile(_KEY_HEADER).match(text, start) else len(text)


def credentials_in(value: str) -> Iterator[str]:
    """The credentials inside a variable's value, such as the password of a URL."""
    for start, end, _ in credential_spans(value):
        found = value[start:end].strip()
        if value[:start].endswith("://"):
            password = found.partition(":")[2]
            if len(password) >= SHORTEST_SECRET and password.lower() not in _ORDINARY_VALUES:
                yield password
        # After "cookie:" in a commit message, for example, there are only words.
        elif any(len(word) >= 12 for word in found.split()):
            yield found


def has_secret_name(name: str, value: str) -> bool:
    """Whether the name says that the value is a secret, and the value could be one."""
    if len(value) < SHORTEST_SECRET or value.lower() in _ORDINARY_VALUES or name == "PWD":
        return False
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    if not words or "public" in words or name.startswith("GIT_CONFIG_KEY_"):
        return False
    if words[-1] in _DESCRIBING_WORDS and words[-2:] != ["secret", "id"]:
        return False
    return _fits_name(words, value) and not _is_path(value)


def _fits_name(words: list[str], value: str) -> bool:
    """The vaguer the name, the less the value may look like an ordinary word or number."""
    if _is_password(words[-1]) or (words[-1] == "pin" and value.isdigit()):
        return True
    pairs = map("".join, zip(["", *words], words, strict=False))
    if any(map(_is_password, words)) or any(
        word in _TOKEN_WORDS or pair.endswith(_TOKEN_ENDINGS)
        for word, pair in zip(words, pairs, strict=True)
    ):
        return len(value) >= 8 or _is_mixed(value)
    if words[-1].endswith("key") or words[-1] in _KEY_WORDS:
        return len(value) >= 12 or (len(value) >= 8 and _is_mixed(value))
    vague = any(word == "key" or word in _KEY_WORDS for word in words)
    return vague and len(value) >= 8 and _is_mixed(value)


def _is_password(word: str) -> bool:
    return word in _PASSWORD_WORDS or word.endswith(_PASSWORD_ENDINGS)


def _is_mixed(value: str) -> bool:
    """Whether it has two of small letters, capitals and digits, after its first character."""
    return sum(any(map(kind, value[1:])) for kind in (str.islower, str.isupper, str.isdigit)) > 1


def _is_path(value: str) -> bool:
    if value.startswith(("~/", "./", "../")):
        return True
    if not value.startswith("/"):
        return False
    top = value.split("/")[1]
    if top and (top in _ROOT_FOLDERS or os.path.lexists(f"/{top}")):
        return True
    return re.fullmatch(r"(?:/[a-z._-]+\d?){2,}", value) is not None
