"""Keeps untrusted text from acting on a terminal, a CI runner or a Markdown page."""

import re
from urllib.parse import quote

from ...clients.targets.output import strip_escapes

_LINE_BREAK = re.compile(r"\r\n?|[\x85\u2028\u2029]")
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_CI_COMMAND = re.compile(r"##(?=(?:vso)?\[)|^\s*:(?=:)", re.MULTILINE)
CODE_SPAN = re.compile(r"(?<!`)`([^`|\n]+)`(?!`)")
"""Messages quote commands in backticks."""
_MARKDOWN = re.compile(r"[\\`*\[\]|~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def plain(text: str) -> str:
    """Text with no escape sequence, and no control character but newline and tab."""
    if text.isprintable():
        return str(text)
    return _CONTROL.sub("\ufffd", _LINE_BREAK.sub("\n", strip_escapes(text)))


def one_line(text: str) -> str:
    """Plain text with spaces for its tabs and line breaks."""
    return " ".join(plain(text).replace("\t", " ").split("\n"))


def no_ci_commands(text: str) -> str:
    """Breaks up the markers that GitHub Actions and Azure Pipelines obey in a log."""
    return _CI_COMMAND.sub(r"\g<0> ", text) if "::" in text or "##" in text else text


def escape_markdown(text: str) -> str:
    """Plain text that reads literally in a Markdown paragraph or table cell."""
    escaped = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKDOWN.sub(r"\\\g<0>", escaped)


def markdown_code(text: str) -> str:
    """As `escape_markdown`, except that what stands between backticks is shown as code."""
    parts = CODE_SPAN.split(one_line(text))
    return "".join(f"`{part}`" if n % 2 else escape_markdown(part) for n, part in enumerate(parts))


def markdown_link(url: str) -> str:
    """A web address as a link that no character of it can end. Anything else stays text."""
    if not re.match(r"(?i)https?://", url):
        return escape_markdown(url)
    return f"<{quote(url, safe=':/?#@!&=+,;%~', errors='replace')}>"


def fenced(text: str) -> str:
    """A Markdown code block that the text cannot close."""
    body = no_ci_commands(plain(text))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"
