"""Finds what a failure's texts say about its cause, in a form that can be compared."""

import re
from dataclasses import dataclass
from os.path import commonprefix

from ..journal.writer import shorten
from ..outcome import Outcome
from ..redaction.escaping import plain

_OUTAGES = {
    "Connection refused": r"connection (?:was )?refused|refused (?:the |to )?connect(?:ion)?"
    r"|econnrefused|(?:could ?n.t|could not|failed to) "
    r"connect to (?:server|\S+ port)",
    "Connection reset": r"connection reset|econnreset",
    "Connection timed out": r"connect(?:ion)? timed out|etimedout",
    "No route to host": r"no route to host|network is unreachable|e(?:host|net)unreach",
    "Name not resolved": r"could not resolve host|name or service not known|name resolution"
    r"|enotfound|eai_again|no such host",
    "No space left on device": r"no space left on device|enospc",
    "Out of memory": r"out of memory|cannot allocate memory|oomkilled",
    "Too many open files": r"too many open files|emfile",
    "Cannot connect to the Docker daemon": r"cannot connect to the docker daemon",
    "HTTP 429 Too Many Requests": r"(?:http|status)\W{1,3}429|too many requests",
    "HTTP 502 Bad Gateway": r"(?:http|status)\W{1,3}502|bad gateway",
    "HTTP 503 Service Unavailable": r"(?:http|status)\W{1,3}503|service unavailable",
    "HTTP 504 Gateway Timeout": r"(?:http|status)\W{1,3}504|gateway time-?out",
}
"""Errors that every program words in its own way, and that break whatever needs the same thing."""
_OUTAGE_PATTERNS = {name: re.compile(rf"(?i)\b(?:{text})\b") for name, text in _OUTAGES.items()}
_HOST = re.compile(
    r"(?i)(?:://|host:? |connect to |ENOTFOUND )([a-z][\w-]*(?:\.[a-z][\w-]*)+)"
    r"|(?<![\w./-])([a-z][\w-]*(?:\.[a-z][\w-]*)*)(?::| port )\d{2,5}\b"
)
_ERROR = re.compile(
    r"(?i)(?:error|exception)\b|\b(?:fatal|panic|failed|cannot|could not|unable to|denied"
    r"|not found|no such|invalid|unauthori[sz]ed|forbidden|timed out|segmentation fault"
    r"|unreachable|unavailable|refused|expired|(?:is|went) (?:down|locked|dead))\b"
)
_COMMON_ENDING = re.compile(r"(?i)no such file|permission denied|not permitted|not found")
_EXIT_LINE = re.compile(r"exit -?\d+(?:, no output|, output not kept)?")
_START, _END = r"(?<![a-z\d])(?<!\bcode_)", r"(?![a-z\d])"
_VARYING = [
    (re.compile(r"(\b[a-z][a-z+]*://[^\s/:\"']*)[^\s\"'`)]*"), r"\1"),
    (re.compile(r"(?<![\w:/])[~.]{0,2}/[^\s\"'`:,;()]+"), "PATH"),
    (re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"), "#"),
    (re.compile(r"\b(?:http|status|exit(?:ed)?|code)\W{1,3}(\d{1,3})\b(?!\.\d)"), r"code_\1"),
    # A word that ends in one digit, such as s3 or python3, is a name.
    (re.compile(rf"{_START}(?:[0-9a-f]{{6,}}|(?![a-z]+\d{_END})[a-z]*\d[a-z\d]*){_END}"), "#"),
    (re.compile(r"localhost|#(?:[.:,-]#)+"), "#"),
    (re.compile(r"#(?::#)+"), "#"),
]
_UNSPECIFIC_MESSAGE = re.compile(
    r": not as expected$|gave no usable answer$|^`?assert |^it (?:made|returned) "
)
_UNSPECIFIC_VALUE = re.compile(r"(?i)\W*(?:true|false|null|none|\d+|exit \d+.*)?\W*")


@dataclass(frozen=True)
class Signature:
    """What one failure is compared by."""

    summary: str
    """The root message, on one line."""
    cause: str
    """Equal for failures that have the same cause, whichever checks they are in."""
    symptom: str
    """Equal for failures of one check that are the same failure, even if a value differs."""
    is_outage: bool = False


def signature_of(scenario: str, step_id: str, failure: Outcome, last_error: str = "") -> Signature:
    """The signature of a step's failure. `last_error` is how its last command ended."""

    def key(*texts: str) -> str:
        return normalise(" | ".join(texts).replace(scenario, "SCENARIO"))

    message, observed = " ".join(failure.message.split()), failure.observed
    if re.search(r"(?i)status|http", message) and re.fullmatch(r"\d{3}", observed):
        observed = f"HTTP {observed}"
    expected, is_specific = failure.expected, not _UNSPECIFIC_MESSAGE.search(message)
    if is_specific:
        # A command that succeeded has only warned of such errors, and the check knows better.
        observed = observed.partition("\nexit 0\n")[0]
    if outage := _outage(message) or _outage(observed, expected) or _outage(last_error, expected):
        return Signature(outage, key(outage), key(outage), is_outage=True)
    # The last command may have been meant to fail, so a check's own words count for more.
    outputs = [observed] if is_specific else [observed, last_error]
    if error := next(filter(None, (_error_line(text, expected) for text in outputs)), ""):
        is_alone = not is_specific or _EXIT_LINE.match(observed) or error in message
        summary = shorten(error if is_alone else f"{error} ({message})", 200)
        return Signature(summary, key(_root_of(error)), key(_root_of(error)))
    symptom = key(message, observed if observed.startswith("HTTP ") else "")
    if is_specific:
        root = _root_of(message)
        return Signature(shorten(root, 200), symptom if root == message else key(root), symptom)
    # Unrelated checks often expect 0 or true, so such values say nothing about a common cause.
    owner = step_id if _UNSPECIFIC_VALUE.fullmatch(observed) else ""
    cause = owner + key(message, failure.expected, observed)
    return Signature(_with_values(message, failure.expected, observed), cause, symptom)


def normalise(text: str) -> str:
    """The text without its ports, paths, IDs, times and other numbers. Status codes stay."""
    text = " ".join(text.casefold().split())
    for pattern, replacement in _VARYING:
        text = pattern.sub(replacement, text)
    return text


def _outage(text: str, expected: str = "") -> str:
    """An error that the check expected to see is no outage."""
    for name, pattern in _OUTAGE_PATTERNS.items():
        if pattern.search(text) and not pattern.search(expected):
            line = next((line for line in _lines(text) if pattern.search(line)), text)
            hosts = [host for pair in _HOST.findall(line) for host in pair if host]
            is_named = hosts and hosts[0].casefold() != "localhost"
            return f"{name} ({hosts[0]})" if is_named else name
    return ""


def _error_line(output: str, expected: str = "") -> str:
    """The last line that reads as an error, which is where programs put the root of a chain."""
    lines = [line for line in _lines(output) if not _EXIT_LINE.fullmatch(line)]
    if _ERROR.search(expected) or output.startswith(("{", "[{")):
        return ""  # the word is then part of the data that the check compares
    errors = [line for line in lines if _ERROR.search(line) and len(line.split()) > 2]
    return errors[-1] if errors else ""


def _root_of(error: str) -> str:
    """The end of a chain such as "cannot list: the database is locked", if it says enough alone."""
    root = error.rpartition(": ")[2]
    is_enough = len(root.split()) > 2 and _ERROR.search(root) and not _COMMON_ENDING.search(root)
    return root if is_enough else error


def _lines(text: str) -> list[str]:
    """A quoted value has its line breaks as escapes."""
    lines = re.split(r"\n|\\n", plain(text))
    return [line for each in lines if (line := " ".join(each.strip('" \t│├╰─▶\u00d7').split()))]


def _with_values(message: str, expected: str, observed: str) -> str:
    subject = message.removesuffix(": not as expected")
    sides = [" ".join(text.split()) for text in (expected, observed)]
    same = len(commonprefix(sides))  # noqa: RUF071
    if same > 30 and max(map(len, sides)) > 80:  # cutting the middle could hide the difference
        sides = [f"... {t[same - 20 : same + 40]}{' ...' * (len(t) > same + 40)}" for t in sides]
    expected, observed = (shorten(text, 80) for text in sides)
    if subject == message:
        return (
            f"{shorten(message, 120)} (observed {observed})" if observed else shorten(message, 200)
        )
    return f"{shorten(subject, 100)}: expected {expected}, observed {observed}"
