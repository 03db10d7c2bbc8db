"""Tells a file that seatrial wrote from a user's file of the same name, by how it begins."""

import os
import re
from pathlib import Path

from .atomic import holds_data
from .text import read_start


def json_with(*keys: str) -> str:
    """The pattern of a JSON document that begins with its version, and has these keys in order."""
    return r'\{\s*"schema_version": ?\d+,' + "".join(f'(?>.*?"{key}":)' for key in keys)


_LAYER = json_with("run_id", "layer", "scenarios")
REPORTS = {
    "result.yaml": r"schema_version: \d+\nrun_id: [^\n]*\n(?:.*\n)?verdict: ",
    "plan.json": json_with("scenarios") + r'\s*\[\s*(?:\]|\{\s*"id":(?>.*?"description":))',
    "base-report.json": _LAYER,
    "onboarding-report.json": _LAYER,
    "expected-state-report.json": _LAYER,
    "suite-report.json": _LAYER,
    "parity-report.json": json_with("map"),
    "gap-report.json": json_with("map"),
    "gap-report.md": r"## Gaps\n\n(?:\| Deferred \| Layer|- No parity map|- Nothing is deferred)",
    "summary.md": r"## E2E Layered Plan Summary\n\n\*\*[A-Z_]+\*\*",
    "junit.xml": r'<\?xml [^>]*>\s*<testsuites name="seatrial[ "]',
    "report.html": r"<!doctype html>\n.*?<title>(?:[^<]* · seatrial [^<]*|seatrial)</title>",
}
"""How each of a run's reports begins, by file name."""


def begins_as(path: Path, pattern: str) -> bool:
    """Whether this is a regular file whose start matches `pattern`."""
    return bool(re.match(pattern, read_start(path), re.DOTALL))


def is_replaceable(path: Path, pattern: str) -> bool:
    """Whether the path holds no data, or only an earlier output that matches `pattern`."""
    return not holds_data(path) or begins_as(path, pattern)


def is_our_report(path: Path) -> bool:
    """Whether seatrial wrote this report. It makes no links, but a power cut can empty a file."""
    if path.name not in REPORTS or path.is_symlink() or not path.is_file():
        return False
    return begins_as(path, REPORTS[path.name]) or not path.stat().st_size


def is_foreign(path: Path) -> bool:
    """Whether something other than a report of ours has this report's name."""
    return os.path.lexists(path) and not is_our_report(path)
