"""The console as a process on a real pseudo-terminal: how it opens, and how it ends."""

import os
import pty
import signal
import subprocess
import threading

import pytest

from support import SEATRIAL, is_alive, wait_until

PACK = """
import os, sys
from seatrial.engine import Pack, Scenario, Suite, check

@check("demo.waits", timeout=200)
def waits(ctx):
    ctx.defer("wipe", ["touch", "wiped"])
    script = "echo $$ > pid.new; mv pid.new pid; while [ ! -e go ]; do sleep 0.05; done"
    ctx.expect(ctx.target.run(["sh", "-c", script]).exit_code).equals(1)

pack = Pack("demo", [Scenario("demo__waits").suites(Suite("s", [waits]))])

if os.environ.get("BREAK") and sys.stdin.isatty():
    from seatrial.console.tui.app import Console

    def crash(self):
        password = "a-local" + "-variable"
        raise RuntimeError(f"broken {len(password)}")

    Console.action_toggle_theme = crash
"""


class Screen:
    def __init__(self, user, *arguments, **env):
        self._master, slave = pty.openpty()
        self.process = subprocess.Popen(
            [SEATRIAL, *arguments],
            cwd=user.folder,
            env=user.env | {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30"} | env,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)
        self.output = ""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        try:
            while chunk := os.read(self._master, 65536):
                self.output += chunk.decode(errors="replace")
        except OSError:
            pass

    def sees(self, text):
        wait_until(lambda: text in self.output)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def exit_code(self):
        code = self.process.wait(120)
        self._reader.join(30)
        os.close(self._master)
        return code


@pytest.fixture
def run(user):
    return "run", "demo__waits", "--pack", user.write("demo.py", PACK)


def test_it_opens_on_the_matrix(user):
    screen = Screen(user)
    screen.sees("cloud-nvidia-hermes")
    screen.type("q")
    assert screen.exit_code() == 0


def test_run_opens_the_console_and_exits_with_the_runs_code(user, run):
    (user.folder / "go").touch()
    screen = Screen(user, *run)
    screen.sees("Observed")
    screen.type("q")
    assert screen.exit_code() == 1
    assert "Reports: .e2e/runs/" in screen.output

    opened = Screen(user, "open", ".e2e")
    opened.sees("Observed")
    opened.type("q")
    assert opened.exit_code() == 0


@pytest.mark.parametrize("unattended", [{"CI": "true"}, {"TERM": "dumb"}, {"TERM": ""}])
def test_an_unattended_terminal_gets_headless_output(user, run, unattended):
    (user.folder / "go").touch()
    screen = Screen(user, *run, NO_COLOR="1", **unattended)
    assert screen.exit_code() == 1
    assert "\nFAIL: demo.waits" in screen.output


@pytest.mark.parametrize("how", ["crash", "SIGTERM", "SIGHUP"])
def test_however_the_console_ends_its_run_is_cleaned_up(user, run, how):
    screen = Screen(user, *run, BREAK="1")
    screen.sees("Running")
    wait_until((user.folder / "pid").exists)
    if how == "crash":
        screen.type("\x14")
    else:
        screen.process.send_signal(getattr(signal, how))
    assert screen.exit_code() == (1 if how == "crash" else 143)
    assert ("RuntimeError: broken" in screen.output) == (how == "crash")
    assert "a-local-variable" not in screen.output
    assert "Traceback" not in screen.output
    assert (user.folder / "wiped").exists()
    assert user.leftovers() == []
    assert not is_alive((user.folder / "pid").read_text())
