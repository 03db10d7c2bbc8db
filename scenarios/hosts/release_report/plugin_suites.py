"""Counts the plugin's own unit and spawned-process tests, from its JUnit files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from ....clients.targets import user_path
from ....engine import InputError, Verdict
from ....engine.helpers import read_text

LARGEST_FILE = 2**24


@dataclass(frozen=True)
class SuiteCount:
    """The totals of one JUnit file."""

    name: str
    passed: int
    failed: int
    skipped: int

    @property
    def verdict(self) -> Verdict:
        if self.failed:
            return Verdict.FAIL
        return Verdict.PASS if self.passed else Verdict.NOT_EXECUTED


def read_suites(
    unit: Sequence[str], spawned: Sequence[str]
) -> tuple[list[SuiteCount], list[SuiteCount]]:
    """Count each file. Raises `InputError` if one is unusable or named twice."""
    paths = [user_path(name) for name in (*unit, *spawned)]
    counts = [_count(path) for path in paths]
    real = [path.resolve() for path in paths]
    if twice := next((path for path in paths if real.count(path.resolve()) > 1), None):
        raise InputError(f"{twice}: this file is named twice. List it once.")
    return counts[: len(unit)], counts[len(unit) :]


def _count(path: Path) -> SuiteCount:
    root = _parse(path)
    cases = list(root.iter("testcase"))
    failed = sum(_has(case, "failure", "error") for case in cases)
    skipped = sum(_has(case, "skipped") and not _has(case, "failure", "error") for case in cases)
    # A suite that crashed may say so only in its own counts, or in an error of its own.
    suites = [root, *root.iter("testsuite")]
    declared = max(_number(suite, "failures") + _number(suite, "errors") for suite in suites)
    crashed = any(_has(suite, "failure", "error") for suite in suites)
    passed = len(cases) - failed - skipped
    return SuiteCount(path.name, passed, max(failed, declared, crashed), skipped)


def _parse(path: Path) -> Element:
    text = read_text(path, limit=LARGEST_FILE)
    if re.search(r"<!(?:DOCTYPE|ENTITY)", text.partition("<testsuite")[0]) or "<!ENTITY" in text:
        raise InputError(f"{path}: a JUnit file may have no DOCTYPE and no entity.")
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise InputError(f"{path}:{error.position[0]}: this is not well-formed XML.") from None
    if root.tag not in ("testsuites", "testsuite"):
        raise InputError(f"{path}:1: not a JUnit file, which starts with <testsuites>.")
    if root.get("name", "").startswith("seatrial "):
        raise InputError(f"{path}: these are seatrial's own results. Name their run instead.")
    return root


def _has(element: Element, *tags: str) -> bool:
    return any(child.tag in tags for child in element)


def _number(element: Element, attribute: str) -> int:
    text = element.get(attribute, "").strip()
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else 0
