"""Hides private details in pasted text.

The text may come from another machine, whose home, keys and endpoints the redactor does not know.
"""

import re

_PUBLIC = re.compile(r"(?i)(?:localhost|127\.0\.0\.1|\[::1\]|github\.com)(?::\d+)?")
_URL_HOST = re.compile(r"(?i)(?<=[a-z]://)(?:[^\s/@]{1,200}@)?([\w.-]+|\[[\da-f:]+\])(?::\d+)?")
_HOST_AND_PORT = re.compile(
    r"(?i)(?<![\w./-])(?:\d{1,3}(?:\.\d{1,3}){3}|(?:[a-z][\w-]{0,62}\.){2,8}[a-z]{2,12}):\d{2,5}\b"
)
_HOST_AND_PATH = re.compile(r"(?i)(?<![\w./-])(?:[\w-]{1,63}\.){1,8}[a-z]{2,12}(?::\d+)?/v\d")
_ISSUE_LINK = re.compile(
    r"(?i)https?://(?:[a-z][\w-]{0,62}\.){1,8}[a-z]{2,12}(?:/[\w.-]{1,100}){0,8}"
    r"/(?:(?:issues?|pull|merge_requests|browse|tickets?|bugs?|_workitems/edit)/(?:[a-z]\w*-)?"
    r"|show_bug\.cgi\?id=)\d+\b"
)
_HOME = re.compile(
    r"(?<![\w.])/(?:Users|home)/[^\s/\"']+|(?i:\b[a-z]:[\\/]+Users[\\/]+[^\\/\"'\n]+)"
)
_ASSIGNED_SECRET = re.compile(
    r"(?i)((?:key|token|secret|password)\\?[\"']?[ \t]*[=:][ \t]*\\?[\"']?)[^\s\"'\\\[]{8,}"
)


def has_address(text: str) -> bool:
    """Whether the text has a URL, a host and port, or an API path."""
    return any(form.search(text) for form in (_URL_HOST, _HOST_AND_PORT, _HOST_AND_PATH))


def without_personal_details(text: str) -> str:
    """Hide assigned secrets, private hosts and home folders. A link to an issue stays whole."""

    def hide(found: re.Match[str]) -> str:
        scheme = found.string.rfind("http", max(0, found.start() - 8), found.start())
        is_issue = scheme >= 0 and _ISSUE_LINK.match(found.string, scheme)
        return found[0] if is_issue or _PUBLIC.fullmatch(found[0]) else "[private-host]"

    text = _ASSIGNED_SECRET.sub(r"\1[redacted]", text)
    text = _HOST_AND_PORT.sub(hide, _URL_HOST.sub(hide, text))
    text = _HOST_AND_PATH.sub(lambda found: f"[private-host]/{found[0].partition('/')[2]}", text)
    return _HOME.sub("~", text)
