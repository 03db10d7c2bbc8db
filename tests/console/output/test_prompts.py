"""A checklist as plain prompts."""

import io
import subprocess
from contextlib import closing

import pytest

from seatrial.console.output.prompts import ChecklistPrompts
from seatrial.console.output.terminal import Terminal
from seatrial.engine.checklists.session import ChecklistSession
from seatrial.engine.errors import UsageError
from seatrial.engine.journal.reader import read_run
from support import SEATRIAL

NAME = "viewer__note"
BEGINNING = "Kim\n2024-05-06\nstable\n"


def answered(viewer, typed):
    said = viewer.out_folder.with_name("said")
    with (
        closing(ChecklistSession(viewer.checklist_options, viewer.catalog.named(NAME))) as session,
        said.open("w") as file,
    ):
        ChecklistPrompts(session, Terminal(file), io.BytesIO(typed.encode())).run({})
    return read_run(session.folder).scenarios[NAME], said.read_text()


def test_every_verdict_a_refusal_and_a_correction(viewer):
    scenario, said = answered(
        viewer,
        f"{BEGINNING}pass all\npass\nnothing\n.\nfail\nnothing\n.\nblocked\na printer\n.\n"
        "Not executed\nno time\n1\nPASS\nokapi\n\npass\n.\nstop\n".replace("\n", "\r\n"),
    )
    assert [check.verdict for check in scenario.checks] == ["PASS", "BLOCKED", "NOT_EXECUTED"]
    assert scenario.checks[0].outcome.observed == "okapi\n\npass"
    assert said.count("Not saved.") == 2
    assert "was FAIL" in said


def test_piping_in_pass_forever_passes_nothing(viewer):
    scenario, said = answered(viewer, BEGINNING + "pass\n" * 100)
    assert not any(check.answers for check in scenario.checks)
    assert "input has ended" in said
    with pytest.raises(UsageError, match="10 answers in a row"):
        answered(viewer, BEGINNING + "y\n" * 100)


def test_a_killed_checklist_resumes_where_it_stopped(viewer, user):
    def start():
        return subprocess.Popen(
            [SEATRIAL, "checklist", NAME, "--pack", "viewer.py", "--plain"],
            env=user.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    with start() as first:
        print(f"{BEGINNING}pass\nokapi\n.", file=first.stdin, flush=True)
        assert "Saved: PASS\n" in first.stdout
        first.kill()
    with start() as second:
        said, _ = second.communicate("pass\na page\n.\nyes\npass\ngone\n.\nstop\n", timeout=60)
    assert "Step 1 of" not in said
    assert "Result: PASS (tier manual)" in said
    assert second.returncode == 0
    assert len(list(user.out.glob("runs/*"))) == 1


def test_without_a_terminal_nothing_is_recorded(viewer, user):
    ran = user("checklist", NAME, "--pack", "viewer.py")
    assert ran.code == 3
    assert ran.stdout.count("NOT_EXECUTED: viewer.") == 3
    assert not user.out.exists()
