"""Retries, the console and checklists agree on whether this is CI."""

from types import SimpleNamespace

import pytest

from seatrial.console.tui.launcher import can_prompt, has_terminal
from seatrial.engine import check


@pytest.mark.parametrize(
    ("ci", "actions", "expected"),
    [
        *((value, "", False) for value in ("", "0", "false", "False")),
        *((value, "", True) for value in ("1", "true", "woodpecker")),
        ("", "true", True),
        ("false", "true", True),
    ],
)
def test_every_part_reads_the_variables_alike(engine, monkeypatch, ci, actions, expected):
    for name, value in {"CI": ci, "GITHUB_ACTIONS": actions, "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)

    @check("demo.ci")
    def asks(ctx):
        """The context knows whether this is CI."""
        ctx.expect(ctx.in_ci).equals(expected)

    assert engine.check(asks).verdict == "PASS"
    with monkeypatch.context() as patch:
        for stream in ("sys.stdin", "sys.stdout"):
            patch.setattr(stream, SimpleNamespace(isatty=lambda: True))
        attended = has_terminal(), can_prompt()
    assert attended == (not expected, not expected)
