"""Calls that leave the sandbox through its proxy, from the program that its agent runs on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..fields import Fields
from ..replies import Reply
from . import egress_programs
from .client import SandboxClient

INTERPRETERS = {"openclaw": "/usr/local/bin/node", "hermes": "/opt/hermes/.venv/bin/python"}

_PROGRAMS = {
    "openclaw": ("NODE_USE_ENV_PROXY=1 exec node -", egress_programs.NODE),
    "hermes": ('PATH="/opt/hermes/.venv/bin:$PATH" exec python -', egress_programs.PYTHON),
}
_CALL_SECONDS = 35


@dataclass(frozen=True)
class Call:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict[str, str])
    body: str = ""
    """Makes it a POST. On a WebSocket, it is the answer to the greeting."""


def make_calls(sandbox: SandboxClient, agent: str, calls: Sequence[Call]) -> list[Reply]:
    """For calls that change nothing. They travel on stdin, and so are in no argument."""
    command, script = _PROGRAMS[agent]
    # With nothing but texts in it, JSON is both JavaScript and Python.
    program = f"calls = {json.dumps([vars(call) for call in calls])};\n{script}"
    timeout = _CALL_SECONDS * len(calls) + 20
    result = sandbox.observe(["sh", "-c", command], stdin=program, timeout=timeout).succeeded()
    lines = [line for line in result.stdout.split("\n") if line.startswith("{")]
    if len(lines) != len(calls):
        raise result.unreadable(f"a line of JSON for each of {len(calls)} calls")
    return [_reply(Fields.parse(line, "the probe's report")) for line in lines]


def _reply(report: Fields) -> Reply:
    status, error = report.maybe("status", int), report.maybe("error", str) or ""
    return Reply(status in (101, 200) and not error, status, report.maybe("body", str) or "", error)
