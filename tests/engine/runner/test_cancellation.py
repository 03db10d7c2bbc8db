"""Ctrl-C, SIGTERM and SIGKILL each leave nothing behind, and a report that tells the truth."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from seatrial.clients.targets.processes import list_processes
from support import BASELINE, is_alive, text_under, wait_until

STUCK = """
from seatrial.engine import Pack, Scenario, Suite, check, cleanup

@cleanup("demo.remove")
def remove(ctx, path):
    script = 'cat "$1"; while [ -e "$1.held" ]; do touch "$1.waiting"; sleep 0.05; done; rm "$1"'
    ctx.target.run(["sh", "-c", script, "sh", path]).succeeded()

@check("demo.first")
def first(ctx):
    ctx.expect(1).equals(1)

@check("demo.stuck")
def stuck(ctx):
    ctx.defer("remove the file", remove, path="made")
    script = 'echo "$K" > made; echo $$ > pid.new; mv pid.new pid; exec sleep 300'
    ctx.target.run(["sh", "-c", script], env={"K": ctx.secret("DEMO")}, cwd=FOLDER)

pack = Pack("demo", [Scenario("demo__stuck").secrets("DEMO").suites(Suite("s", [first, stuck]))],
            cleanups=[remove])
"""
SECRET = "only-in-the-first-shell"


def start_stuck(user):
    pack = user.write("stuck.py", f"FOLDER = {str(user.folder)!r}\n{STUCK}")
    process = user.start("run", "demo__stuck", "--pack", pack, DEMO=SECRET)
    wait_until((user.folder / "pid").exists)
    return process, (user.folder / "pid").read_text()


def start_hanging_onboarding(user, target):
    process = user.start("run", BASELINE, "--target", target, "--fault", "onboard-hangs")
    wait_until(
        lambda: any(
            "Creating sandbox" in p.read_text() for p in user.out.glob("runs/*/*/evidence/*")
        )
    )
    wait_until(lambda: any("openclaw-gateway" in str(thing) for thing in user.leftovers()))
    return process


@pytest.mark.parametrize(
    ("number", "code", "status"),
    [
        (signal.SIGINT, 130, "interrupted"),
        (signal.SIGTERM, 143, "terminated"),
        (signal.SIGKILL, -9, "killed"),
    ],
)
@pytest.mark.parametrize("target", ["rehearsal", "rehearsal://kept"])
def test_stopping_in_the_middle_of_onboarding(user, target, number, code, status):
    process = start_hanging_onboarding(user, target)
    process.send_signal(number)
    ran = user.finish(process)
    assert ran.code == code
    if number == signal.SIGKILL:
        assert ran.result["verdict"] == "NOT_EXECUTED"
        assert ran.result["status"] == "unfinished"
        assert user.leftovers()
        assert user("clean", cwd="/").code == 0
    assert ran.result["verdict"] == "NOT_EXECUTED"
    assert ran.result["status"] == status
    assert ran.checks("PASS") == {}
    assert {step["verdict"] for step in ran.scenario["cleanup"]} == {"PASS"}
    assert user.leftovers() == []
    assert "sandbox-name" not in text_under(user.folder / "kept/nemoclaw/containers")


def test_clean_replays_a_packs_handler_from_any_folder_and_keeps_what_had_passed(user):
    process, pid = start_stuck(user)
    process.kill()
    ran = user.finish(process)
    assert "left cleanup undone" in user("run", BASELINE, "--out", "other").stderr
    with (ran.folder / "events.jsonl").open("a") as journal:
        journal.write('{"type":"StepFini')
    (user.home / "made").touch()
    cleaned = user("clean", cwd=user.home)
    assert cleaned.code == 0 and not is_alive(pid)
    assert (user.home / "made").exists() and not (user.folder / "made").exists()
    assert list(ran.checks("PASS")) == ["demo.first"]
    assert ran.checks("NOT_EXECUTED")["demo.stuck"]["message"] == "killed while this was running"
    assert SECRET not in cleaned.everything_written(), (
        "clean cannot redact it, so it keeps no output"
    )
    assert user("clean").stdout == "Nothing to clean.\n"


def test_clean_needs_no_run_folder(user):
    process, pid = start_stuck(user)
    process.kill()
    user.finish(process)
    shutil.rmtree(user.out)
    assert user("clean").code == 0
    assert not is_alive(pid) and user.leftovers() == [] and not user.out.exists()


def test_a_live_run_is_left_alone_by_clean_and_by_a_second_run(user):
    process, pid = start_stuck(user)
    assert user("clean").stdout == "Nothing to clean.\n"
    second = user("run", "demo__stuck", "--pack", "stuck.py", "--out", "second", DEMO=SECRET)
    assert second.code == 3 and "target-busy" in second.stdout and is_alive(pid)
    newer = user("run", "--fault", "install-fails").result["run_id"]
    process.terminate()
    ran = user.finish(process)
    assert ran.code == 143 and not is_alive(pid)
    assert ran.result["run_id"] == newer, "the run that began last keeps OUT/reports"


def test_a_second_ctrl_c_leaves_the_cleanup_to_clean(user):
    (user.folder / "made.held").touch()
    process, _ = start_stuck(user)
    process.send_signal(signal.SIGINT)
    wait_until((user.folder / "made.waiting").exists)
    while process.poll() is None:
        process.send_signal(signal.SIGINT)
        time.sleep(0.3)
    ran = user.finish(process)
    assert "Run `seatrial clean`" in ran.stdout and (user.folder / "made").exists()
    (user.folder / "made.held").unlink()
    assert user("clean").code == 0 and not (user.folder / "made").exists()


def test_a_cleanup_that_clean_completes_has_still_failed_its_run(user):
    ran = user("run", "--fault", "sandbox-undeletable", "--until", "environment")
    assert ran.code == 1
    assert ran.scenario["failure_layer"] == "cleanup"
    assert user("clean", ran.folder).code == 0
    assert ran.result["verdict"] == "FAIL" and user.leftovers() == []


def test_a_kept_rehearsal_goes_only_when_named(user):
    kept = user.folder / "kept é"
    assert (
        user("run", BASELINE, "--target", f"rehearsal://{kept}", "--until", "onboarding").code == 0
    )
    assert user("clean").code == 0 and kept.exists()
    assert user("clean", "--target", f"rehearsal://{kept}").code == 0 and not kept.exists()


def test_removing_a_rehearsal_ends_its_daemons_but_not_the_users_programs(user):
    lab = user.folder / "lab"
    lab.mkdir()
    (lab / ".seatrial-rehearsal").touch()
    command = ["sh", "-c", "read line", f"{lab}/nemoclaw"]
    marked = {"LC_SEATRIAL_MARK": "0123456789.1"}
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, env=marked) as daemon,
        subprocess.Popen(command, stdin=subprocess.PIPE) as editor,
    ):
        assert user("clean", "--target", f"rehearsal://{lab}").code == 0
        assert (daemon.poll(), editor.poll()) == (-signal.SIGTERM, None)


def test_clean_leaves_programs_that_it_cannot_tie_to_a_killed_installer(user):
    process = start_hanging_onboarding(user, "rehearsal")
    process.kill()
    user.finish(process)
    for other in list_processes():
        if other.mark and str(user.tmp) in other.arguments and ".ended" in other.arguments:
            os.kill(other.pid, signal.SIGKILL)
    user.install("nemoclaw", "# the user's, installed since")
    cleaned = user("clean")
    assert cleaned.code == 1 and f"left {user.bin}/nemoclaw" in cleaned.stdout
    assert user("clean").code == 0 and (user.bin / "nemoclaw").exists()
