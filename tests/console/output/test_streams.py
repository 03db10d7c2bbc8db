"""No output is lost, and nothing hangs, however the caller left the standard streams."""

import os
import pty
import select
import subprocess
import sys
import threading

import pytest

from seatrial.console.output.streams import open_input, open_output
from support import SEATRIAL
from testers import VIEWER

PACK = """
from seatrial.engine import *
fails = check("demo.fails")(lambda ctx: ctx.expect(1, "\\u65e5\\u672c").equals(2))
pack = Pack("demo", [Scenario("demo__one").suites(Suite("s", [fails]))])
"""
IN_BACKGROUND = """
import fcntl, os, subprocess, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
subprocess.run(["stty", "tostop"], check=True)
child = subprocess.Popen(sys.argv[1:], process_group=0)
_, status = os.waitpid(child.pid, os.WUNTRACED)
if os.WIFSTOPPED(status):
    child.kill()
    sys.exit(99)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def test_a_full_non_blocking_pipe_loses_nothing():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    os.set_blocking(reader, False)
    text = "a line of ünïcode\n" * 50_000

    def write():
        print(text, end="", file=open_output(writer), flush=True)
        os.close(writer)

    threading.Thread(target=write, daemon=True).start()
    select.select([reader], [], [])
    assert open_input(reader).read().decode() == text
    os.close(reader)


def test_output_is_utf8_in_an_ascii_locale(user):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    ran = user("run", "demo__one", "--pack", user.write("demo.py", PACK), **ascii_only)
    assert "日本" in ran.stdout
    assert "日本" in (ran.folder / "junit.xml").read_text()


@pytest.mark.parametrize(
    ("arguments", "pack", "code", "said"),
    [
        (["run", "demo__one"], PACK, 1, "demo.fails"),
        (["checklist", "viewer__note", "--plain"], VIEWER, 3, "Nobody is at a terminal"),
    ],
    ids=["run", "prompts"],
)
def test_a_background_job_is_not_stopped(user, arguments, pack, code, said):
    master, slave = pty.openpty()
    command = [SEATRIAL, *arguments, "--pack", user.write("demo.py", pack)]
    ended = subprocess.run(
        [sys.executable, "-c", IN_BACKGROUND, *command],
        cwd=user.folder,
        env=user.env | {"TERM": "xterm"},
        stdin=slave,
        stdout=slave,
        stderr=slave,
        start_new_session=True,
        timeout=120,
    )
    assert ended.returncode == code
    assert said in os.read(master, 65536).decode()
    os.close(master)
    os.close(slave)
