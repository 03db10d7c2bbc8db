"""The file that says until when an installer may have added programs."""

import os
import shlex
import signal
import subprocess

import pytest

from seatrial.clients.nemoclaw.host.cli import _with_end_stamp
from seatrial.clients.targets.processes import list_processes
from support import is_alive, wait_until


@pytest.mark.parametrize("is_run_alive", [True, False])
def test_an_installer_that_is_stopped_is_stamped_only_during_its_run(tmp_path, is_run_alive):
    stamp, pid = tmp_path / "ended", tmp_path / "pid"
    installer = ["sh", "-c", f"echo $PPID > {pid}.new; mv {pid}.new {pid}; exec sleep 300"]
    command = shlex.join([*_with_end_stamp(str(stamp)), *installer])
    run = subprocess.Popen(["sh", "-c", f"{command} & wait"], start_new_session=True)
    wait_until(pid.exists)
    if not is_run_alive:
        run.kill()
        run.wait()
    wrapper = int(pid.read_text())
    children = [process.pid for process in list_processes() if process.parent == wrapper]
    for each in (wrapper, *children):
        os.kill(each, signal.SIGTERM)
    wait_until(lambda: not is_alive(wrapper))
    run.wait()
    assert stamp.exists() == is_run_alive
