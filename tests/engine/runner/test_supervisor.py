"""Nothing that a pack does to its process changes a verdict, or outlives the run."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from seatrial.engine import Scenario, Suite, check, cleanup
from seatrial.engine.journal.reader import read_run
from seatrial.engine.workers import worker
from support import BASELINE, SEATRIAL, is_alive, wait_until

passes = check("demo.passes")(lambda ctx: ctx.expect(1).equals(1))

ENDINGS = {
    "exit": (lambda: os._exit(0), "exited with status 0"),
    "exit-in-c": (lambda: ctypes.CDLL(None)._exit(0), "exited with status 0"),
    "exec": (lambda: os.execv("/bin/sleep", ["sleep", "300"]), "replaced by another program"),
    "kill": (lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by signal 9"),
    "spin": (lambda: re.match(r"(a+)+$", "a" * 64 + "!"), "stopped answering"),
    "freeze": (lambda: signal.raise_signal(signal.SIGSTOP), "stopped answering"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_step_that_ends_its_worker_fails_and_is_cleaned_up(
    engine, user, monkeypatch, tmp_path, ending
):
    monkeypatch.setattr(worker, "LONGEST_SILENCE", 3.0)
    end, words = ENDINGS[ending]
    thing = tmp_path / "thing"

    @check("demo.makes")
    def makes(ctx):
        ctx.defer("remove it", ["rm", thing])
        ctx.expect(ctx.target.run(["touch", thing]).exit_code).equals(0)

    ends = check("demo.ends", timeout=2)(lambda ctx: end())
    first = Scenario("first").suites(Suite("suite.first", [makes, ends, passes]))
    result = engine.run(first, Scenario("second").suites(Suite("suite.second", [passes])))

    checks = result.scenarios["first"].checks
    assert [step.verdict for step in checks] == ["PASS", "FAIL", "NOT_EXECUTED"]
    assert checks[1].outcome.cause == "harness"
    assert words in checks[1].outcome.message
    assert result.scenarios["second"].verdict == "PASS"
    assert not thing.exists()
    assert user.leftovers() == []
    assert read_run(engine.last.folder) == result


def test_a_cleanup_that_ends_its_worker_does_not_keep_the_others_from_running(engine, tmp_path):
    ends = cleanup("demo.ends")(lambda ctx: os._exit(0))

    @check("demo.makes")
    def makes(ctx):
        ctx.defer("older", ["touch", tmp_path / "done"])
        ctx.defer("newer", ends)
        ctx.expect(1).equals(1)

    result = engine.checks(makes, pack={"cleanups": [ends]})
    assert [step.id for step in result.failures] == ["demo.ends"]
    assert (tmp_path / "done").exists()
    assert engine.last.has_pending_cleanup


def test_a_forked_copy_of_a_step_does_not_go_on_with_the_run(engine, tmp_path):
    @check("demo.forks")
    def forks(ctx):
        if child := os.fork():
            os.waitpid(child, 0)
        ctx.expect(1).equals(1)

    @check("demo.counts")
    def counts(ctx):
        with (tmp_path / "count").open("a") as file:
            ctx.expect(file.write("x")).equals(1)

    assert engine.checks(forks, counts).verdict == "PASS"
    assert (tmp_path / "count").read_text() == "x"


def test_a_packs_own_subprocess_keeps_its_exit_status(engine):
    started = []

    @check("demo.starts")
    def starts(ctx):
        started.append(subprocess.Popen(["sh", "-c", "exit 7"], start_new_session=True))
        ctx.expect(ctx.target.run(["sleep", "0.2"]).exit_code).equals(0)

    waits = check("demo.waits")(lambda ctx: ctx.expect(started[0].wait()).equals(7))
    assert engine.checks(starts, waits).verdict == "PASS"


DETACHED = "env -i /bin/sh -c 'echo $$ > {}; exec sleep 300' >/dev/null 2>&1 &"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's subreapers")


@on_linux
@pytest.mark.parametrize("prefix", ["", "setsid", "setsid prlimit --locks=unlimited:"])
@pytest.mark.parametrize("through_target", [True, False])
def test_no_daemon_outlives_the_run(engine, tmp_path, prefix, through_target):
    pid = tmp_path / "pid"

    @check("demo.starts")
    def starts(ctx):
        run = ctx.target.run if through_target else subprocess.run
        run(["sh", "-c", f"{prefix} {DETACHED.format(pid)}"])
        ctx.expect(wait_until(lambda: pid.exists() and pid.read_text())).is_not_empty()

    assert engine.check(starts).verdict == "PASS"
    assert not is_alive(pid.read_text())


def test_a_daemon_that_has_exited_is_not_left_as_a_zombie(engine):
    @check("demo.stops")
    def stops(ctx):
        pid = ctx.target.run(["sh", "-c", "sleep 300 >/dev/null 2>&1 & echo $!"]).stdout.strip()
        script = f"kill {pid}; while kill -0 {pid}; do sleep 0.05; done"
        ctx.expect(ctx.target.run(["sh", "-c", script], timeout=30).exit_code).equals(0)

    assert engine.check(stops).verdict == "PASS"


def pack_with(user, body, top=""):
    text = f"""
import os, pathlib, subprocess, time
from seatrial.engine import *
{top}
@check("demo.x", timeout=TIMEOUT if "TIMEOUT" in dir() else 120)
def x(ctx):
    {body}
pack = Pack("demo", [Scenario("demo").suites(Suite("suite.demo", [x]))])
"""
    return "run", "demo", "--pack", user.write("demo.py", text)


@on_linux
def test_clean_finds_a_daemon_with_no_variables_after_a_kill(user):
    script = f"setsid {DETACHED.format('pid')} sleep 300"
    run = user.start(*pack_with(user, f"ctx.target.run(['sh', '-c', {script!r}])"))
    pid = user.folder / "pid"
    wait_until(lambda: pid.exists() and pid.read_text())
    run.kill()
    user.finish(run)
    assert is_alive(pid.read_text())
    assert user("clean").code == 0
    assert not is_alive(pid.read_text())


@pytest.mark.parametrize(
    ("top", "code"),
    [
        ("os._exit(0)", 2),
        ("os.execvp('true', ['true'])", 2),
        ("import atexit; atexit.register(os._exit, 0)", 1),
    ],
)
def test_a_pack_cannot_choose_the_exit_code_as_it_loads(user, top, code):
    run = user.start(*pack_with(user, "ctx.expect(1).equals(2)", top))
    run.communicate()
    assert run.returncode == code


def test_a_process_that_a_pack_starts_as_it_loads_is_ended(user):
    top = "pathlib.Path('pid').write_text(str(subprocess.Popen(['sleep', '300'], stdout=-3, stderr=-3).pid))"  # noqa: E501
    assert user(*pack_with(user, "ctx.expect(1).equals(1)", top)).code == 0
    assert not is_alive((user.folder / "pid").read_text())


def test_inherited_signal_settings_reach_no_command(user):
    def ignore_and_block():
        for number in (signal.SIGCHLD, signal.SIGUSR1, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    scripts = ["exit 7", "kill -USR1 $$", "kill -USR2 $$", "kill -HUP $$"]
    codes = [7, *(128 + int(n) for n in (signal.SIGUSR1, signal.SIGUSR2, signal.SIGHUP))]
    found = f"[ctx.target.run(['sh', '-c', s]).exit_code for s in {scripts}]"
    ran = subprocess.run(
        [SEATRIAL, *pack_with(user, f"ctx.expect({found}).equals({codes})")],
        cwd=user.folder,
        env=user.env,
        preexec_fn=ignore_and_block,
        capture_output=True,
    )
    assert ran.returncode == 0, ran.stdout


def test_time_in_which_the_run_is_suspended_does_not_count(user):
    script = "touch begun; until [ -e go ]; do sleep 0.05; done"
    body = f"ctx.expect(ctx.target.run(['sh', '-c', {script!r}]).exit_code).equals(0)"
    run = subprocess.Popen(
        [SEATRIAL, *pack_with(user, body, "TIMEOUT = 4")],
        cwd=user.folder,
        env=user.env,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    wait_until((user.folder / "begun").exists)
    os.killpg(run.pid, signal.SIGSTOP)
    time.sleep(4.5)
    os.killpg(run.pid, signal.SIGCONT)
    user.write("go", "")
    output = run.communicate()[0]
    assert run.returncode == 0, output


EXITING = """
import os, pathlib
from seatrial.engine import *

leaves = cleanup("demo.leaves")(lambda ctx: os._exit(0))

@action("demo.makes")
def makes(ctx):
    ctx.defer("older", ["touch", "done"])
    ctx.defer("newer", leaves)

suite = Suite("suite.demo", [check("demo.x")(lambda ctx: ctx.expect(1).equals(1))])
needs = Base("needs", requirements=[requirement("demo.asks")(lambda ctx: os._exit(0))])
pack = Pack("demo", [Scenario("demo-needs").base(needs).suites(suite),
                     Scenario("demo").base(Base("plain", actions=[makes])).suites(suite)],
            cleanups=[leaves])
"""


def test_a_step_cannot_choose_the_exit_code_of_doctor_or_clean(user):
    pack = ("--pack", user.write("demo.py", EXITING))
    doctor = user("doctor", "demo*", *pack)
    assert doctor.code == 1
    assert "1 of 2 scenarios can start" in doctor.stdout
    cleaned = user("clean", user("run", "demo", *pack, "--keep").result["run_id"])
    assert cleaned.code == 1
    assert "exited with status 0" in cleaned.stdout
    assert (user.folder / "done").exists()


def test_workers_that_are_not_forked_do_the_same(user):
    """As on macOS."""
    spawning = {"SEATRIAL_START_METHOD": "spawn"}
    rehearsal = ("--target", "rehearsal", "--until", "environment")
    kept = user("run", BASELINE, *rehearsal, "--keep", **spawning)
    assert kept.code == 0, kept.stdout
    assert user("clean", kept.result["run_id"], **spawning).code == 0
    died = user(*pack_with(user, "ctx.scratch(); os._exit(0)"), **spawning)
    assert list(died.checks("FAIL")) == ["demo.x"]
    assert user.leftovers() == []
