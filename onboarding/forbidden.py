"""Finds secrets and test definitions in a manifest, and keeps secrets out of its error messages.

These make a file invalid at any depth, even if another file overrides them:

- A value under a key that ends in `apiKey`, `api-key`, `api_key`, `token`, `secret`, `password` or
  `credential`, in any letter case. Only `token` may hold a number.
- Text that is shaped like a well-known token, and a URL with user info or a key in its query.
- The keys `assertion`, `assertions`, `assertionGroups`, `assertionGroupIds`, `suite`, `suites`,
  `suiteIds`, `testPlan` and `testPlans`.

Comments are not searched, and a secret of no known shape under an ordinary key is not found.
"""

import re
from collections.abc import Iterator

from ..engine.yaml_files import KeyPath, Value

_TEST_VOCABULARY = frozenset({
    "assertion", "assertions", "assertiongroups", "assertiongroupids",
    "suite", "suites", "suiteids", "testplan", "testplans",
})  # fmt: skip
_SECRET_KEY = re.compile(r"(api[-_]?key|token|secret|password|credential)\s*$", re.IGNORECASE)
_TOKEN = re.compile(
    r"""
    (?<![A-Za-z0-9])
    (?: (?i:nvapi|xox[abeprs]|xapp|tvly)-\w             # NVIDIA, Slack, Tavily
      | sk-[\w-]{20}                                    # OpenAI and its imitators
      | (?:gh[opsur]|github_pat|hf)_\w{20}              # GitHub, Hugging Face
      | (?:AIza|BSA)[\w-]{24} | AKIA[A-Z0-9]{16}        # Google, Brave, AWS
      | (?:bot)?\d{6,12}:[\w-]{30}                      # Telegram
      | [MNO][\w-]{22,30}\.[\w-]{6}\.[\w-]{27}          # Discord
      | eyJ[\w-]{10,200}\.eyJ                           # JSON Web Token
      | Bearer\ [\w.~+/-]{16}
      | BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY
    )
    | ://[^/?\#\s@]*@                                   # user info in a URL
    | [?&](?i:[\w-]{0,20}(?:key|token|secret|password))=[^&\s]
    """,
    re.VERBOSE,
)
# Words have few digits and few changes of case; keys and passwords have many.
_PART = r"(?:[A-Za-z][a-z]{0,19}(?:[A-Z][a-z]{1,19}){0,3}[A-Z]{0,3}|[A-Z]{1,20})(?:\d[A-Za-z]?)?"
_WORDS = re.compile(rf"{_PART}(?:[-_./ ](?:{_PART}|\d{{1,2}})){{0,5}}")

_USE_A_REFERENCE = "Keep it in a variable, and name that in spec.state.credentialRefs."


def looks_secret(text: str) -> bool:
    """Tell whether the text holds something shaped like a well-known token."""
    return bool(_TOKEN.search(text))


def is_wordlike(text: str) -> bool:
    """Tell whether the text reads as words, and so is safe to repeat in a message."""
    return len(text) <= 48 and not _TOKEN.search(text) and bool(_WORDS.fullmatch(text))


def mask_secret(text: str) -> str:
    """Return the text, or a placeholder if it could be a secret."""
    return text if is_wordlike(text) else "(not shown)"


def find_forbidden(value: Value, keys: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Yield the key path and the reason for each raw secret and each test-only key."""
    if isinstance(value, str) and _TOKEN.search(value):
        yield keys, f"this value looks like a raw secret. {_USE_A_REFERENCE}"
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from find_forbidden(item, (*keys, index))
    elif isinstance(value, dict):
        for key, child in value.items():
            if cause := _why_forbidden(key, child):
                yield (*keys, key), cause
            else:
                yield from find_forbidden(child, (*keys, key))


def _why_forbidden(key: str, value: Value) -> str | None:
    if re.sub("[-_]", "", key).casefold() in _TEST_VOCABULARY:
        return "this is test vocabulary. Suites and assertions belong in a scenario."
    if _TOKEN.search(key):
        return f"this key looks like a raw secret. {_USE_A_REFERENCE}"
    if _SECRET_KEY.search(key) and _could_be_secret(key, value):
        return f"a manifest may not hold a raw secret. {_USE_A_REFERENCE}"
    return None


def _could_be_secret(key: str, value: Value) -> bool:
    match value:
        case str():
            return bool(value.strip())
        case list():
            return any(_could_be_secret(key, item) for item in value)
        case bool() | dict() | None:
            return False
        case _:  # `password: 123456` is a secret, and `maxToken: 4096` is a count
            return not key.casefold().endswith("token")
