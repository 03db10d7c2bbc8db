"""The PASS and FAIL lines that shell scripts print."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..enums import Verdict
from ..redaction.escaping import plain

_VERDICTS = {"PASS": Verdict.PASS, "SKIP": Verdict.NOT_EXECUTED}
# What GitHub puts before each line of a job's log, and `gh run view --log` before that.
_CI_PREFIX = re.compile(r"\A(?:[^\t]*\t[^\t]*\t)?\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
_HINT = re.compile(r"PASS|SKIP|FAIL|[Ff]ail|not ok|NOT OK|Bail out!|passed|[✗✘✕✖❌\u00d7]")
_LEADING = re.compile(r"(?:\[[\d:]+\])?(?:\s*(PASS|SKIP):|\s*\[(PASS|SKIP)\]|\s+(PASS|SKIP)\s)(.*)")
_COUNT = re.compile(r"\d+(?:$|[\s,;|/]+(?:PASS|FAIL|SKIP|TOTAL)(?:P?ED|URES)?\b)", re.IGNORECASE)

_LABEL = r"(?i:fail(?:ed|ures?|ing|s)?)"
_CAPITALS = r"FAIL(?:ED|URE)?"
_CROSS = "[✗✘✕✖❌]\ufe0f?"
_START = r"^(?:\s|[-=*#>]|\[[^\]]{0,40}\]|\d[\dTZ:.+-]{4,40}+){0,80}?"
"""The start of a line, with any indentation, bullet, tag or time."""
_TESTS = r"(?i:(?:test|check|assertion|case|step)(?:s|\(s\))?)"
_TALLY = r"(?i:(?:pass|fail|skip|total|error|warn)\w{0,5}[\s:=]{0,20}\d+)"
_OF_ALL = r"(?: ?(?:/|of|out of) ?\d+)?"
_FIELD = rf"(?:{_START}|[,;|(—=] ?|[:.-] |  |(?i:passed|total) |{_TESTS} )"
"""Where a count can begin. In "attempt 2 failed", the number is no count."""
_ZERO_COUNT = (
    rf"(?:{_CROSS} *)?(?:\b{_LABEL}[\s:=]{{1,20}}(?:0|(?i:none)){_OF_ALL}(?: {_TESTS})?(?: \(0%\))?"
    rf"(?=(?>(?:[\s,;|/]++(?:{_CROSS} |[✓✔✅] )?{_TALLY})*)[\s.|)\]=*-]*+$)"
    rf"|(?<![\w./])(?:0|(?i:no)){_OF_ALL} (?:{_TESTS} )?{_LABEL}\b:?)"
)
# These count even after a PASS on the same line, since missing one could give a false pass.
_PLAIN_FAILURE = re.compile(r"(?:\bFAIL:|\[FAIL\])(.*)")
_FAILURES = (
    rf"(?:\b{_CAPITALS}:|\[ *{_CAPITALS} *\]|{_START}\[{_LABEL}\])(.*)",
    rf"(?:{_START}|(?:[:>—-]|\.\.) ){_CAPITALS}(?![\w/=]|-\w)[\s!:—-]*(.*)",
    rf"{_START}(?:(?i:fail(?:ed|ure)?)(?::| [—-] )|{_CROSS}|\u00d7 |Bail out!)(.*)",
    rf"{_START}(?:not ok|NOT OK)\b(?!.*# (?i:todo))[\s\d:-]*(.*)",
    rf"^(?!.*\b(?:should|must|will|to|or|expect\w*) FAIL)(.*[ .](?:{_CAPITALS}|{_CROSS}))[.!\s]*$",
)
_FAILURE_COUNT = (
    rf"{_FIELD}[1-9]\d*{_OF_ALL} (?:{_TESTS} )?{_LABEL}(?= *+(?:$|[^\w\s]|\d|in \d|(?:out )?of \d))"
    rf"|(?:{_FIELD}|\d ){_LABEL}(?: {_TESTS})?[\s:=]{{1,20}}[1-9]\d*{_OF_ALL}"
    rf"(?= *+(?:$|[,;|()=]|\.(?!\d)|\w+ ?[:=] *\d|{_TALLY}|{_TESTS}))"
    r"|\d passed, [1-9]\d* errors?\b"
)
_MAX_LINE = 2000
"""In a longer line, only the two ends are searched for the other forms of failure."""


@dataclass(frozen=True)
class Marker:
    """A PASS, FAIL or SKIP line in a script's output."""

    verdict: Verdict
    """NOT_EXECUTED for a SKIP."""
    text: str
    line: int

    def names(self, name: str) -> bool:
        """Whether that ID is its whole text, or its whole first word."""
        return name in (self.text, self.text.partition(" ")[0].removesuffix(":"))


def read_markers(output: str) -> Iterator[Marker]:
    """Find the markers. A total such as `PASS: 12` is not one, unless it counts failures."""
    for number, raw in enumerate(output.split("\n"), 1):
        if _HINT.search(raw):
            for line in plain(raw).split("\n"):
                yield from _markers_in(_CI_PREFIX.sub("", line), number)


def _markers_in(line: str, number: int) -> Iterator[Marker]:
    leading = _LEADING.match(line)
    is_marker = bool(leading and not _COUNT.match(leading[4].strip()))
    if leading and is_marker:
        yield Marker(_VERDICTS[leading[1] or leading[2] or leading[3]], leading[4].strip(), number)
    line = re.sub(_ZERO_COUNT, "", line)
    if found := _PLAIN_FAILURE.search(line):
        yield Marker(Verdict.FAIL, found[1].strip(), number)
    # What a PASS says, such as "the write FAILED, as it must", is not a failure.
    elif not is_marker and (text := _other_failure(line)) is not None:
        yield Marker(Verdict.FAIL, text, number)


def _other_failure(line: str) -> str | None:
    if len(line) > _MAX_LINE:
        line = f"{line[: _MAX_LINE // 2]} {line[-_MAX_LINE // 2 :]}"
    for pattern in _FAILURES:
        if found := re.search(pattern, line):
            return found[1].strip() or line.strip()
    return line.strip() if re.search(_FAILURE_COUNT, line) else None
