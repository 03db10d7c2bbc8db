"""The PASS and FAIL lines that shell scripts print."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .inert import plain
from .vocabulary import Verdict

_VERDICTS = {"PASS": Verdict.PASS, "FAIL": Verdict.FAIL, "SKIP": Verdict.NOT_EXECUTED}
# What GitHub puts before each line of a job's log, and `gh run view --log` before that.
_CI_PREFIX = re.compile(r"\A(?:[^\t]*\t[^\t]*\t)?\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
_LEADING = re.compile(
    r"(?:\[[\d:]+\])?(?:\s*(PASS|FAIL|SKIP):|\s*\[(PASS|FAIL|SKIP)\]|\s+(PASS|FAIL|SKIP)\s)(.*)"
)
# A failure counts wherever it stands, since one that is missed could leave a pass.
_ANY_FAILURE = re.compile(r"(?:\bFAIL:|\[FAIL\])(.*)")
_COUNT = re.compile(r"\d+(?:$|[\s,;|/]+(?:PASS|FAIL|SKIP|TOTAL)\b)", re.IGNORECASE)
_NO_FAILURES = re.compile(r"(?i)0(?:[\s,;|/]+(?:PASS|SKIP|TOTAL)\b[\s:=]*\d+)*[\s.|]*")


@dataclass(frozen=True)
class Marker:
    verdict: Verdict
    """NOT_EXECUTED for a SKIP."""
    text: str
    line: int

    def names(self, name: str) -> bool:
        """Whether that ID is its whole text, or its whole first word."""
        return name in (self.text, self.text.partition(" ")[0].removesuffix(":"))


def read_markers(output: str) -> Iterator[Marker]:
    """A closing count such as `PASS: 12` is no marker, unless it counts failures."""
    for number, raw in enumerate(output.split("\n"), 1):
        if "PASS" in raw or "FAIL" in raw or "SKIP" in raw:
            for line in plain(raw).split("\n"):
                yield from _markers_in(_CI_PREFIX.sub("", line), number)


def _markers_in(line: str, number: int) -> Iterator[Marker]:
    if found := _LEADING.match(line):
        verdict, text = _VERDICTS[found[1] or found[2] or found[3]], found[4].strip()
        if not (_NO_FAILURES.fullmatch if verdict is Verdict.FAIL else _COUNT.match)(text):
            yield Marker(verdict, text, number)
        if verdict is Verdict.FAIL:
            return
    if found := _ANY_FAILURE.search(line):
        text = found[1].strip()
        if not _NO_FAILURES.fullmatch(text):
            yield Marker(Verdict.FAIL, text, number)
