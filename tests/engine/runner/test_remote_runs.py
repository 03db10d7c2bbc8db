"""Whole runs on ssh:// and docker:// targets, as a user starts them."""

import os
import secrets
import signal

import pytest

from fixtures import lamp_pack
from real.parts import UID, USER, Server
from seatrial.clients.targets.processes import list_processes
from support import wait_until

pytestmark = pytest.mark.real

PACK = """
from seatrial.engine import Pack, Scenario, Setting, Suite, check

@check("far.uses-the-secret")
def uses(ctx):
    key = ctx.secret("FAR_KEY")
    shown = ctx.target.run(["sh", "-c", "echo $K; id -u"], env={"K": key}).stdout
    ctx.expect(shown.split()).equals([key, "54321"])
    ctx.expect(ctx.setting("far.folder")).equals(ctx.target.environment["HOME"] + "/there")
    ctx.note(ctx.scratch())

@check("far.waits", timeout=200)
def waits(ctx):
    ctx.scratch()
    ctx.expect(ctx.target.run(["sleep", "187"]).exit_code).equals(0)

pack = Pack("far", [
    Scenario("quick").suites(Suite("suite.quick", [uses])).secrets("FAR_KEY"),
    Scenario("slow").suites(Suite("suite.slow", [waits])),
], settings=[Setting("far.folder", "A folder.", kind="path")])
"""


@pytest.fixture
def far(user, sshd, tcp_relay):
    sshd.add_to_config(user.home, "box", port=tcp_relay.port)
    return ("--pack", user.write("far.py", PACK), "--target", "ssh://box")


def sleepers():
    return [process for process in list_processes() if process.arguments == "sleep 187"]


def left_on(account):
    return [*sleepers(), *account.glob(".seatrial-*")]


def test_a_run_takes_secrets_from_here_and_paths_from_there(user, far, account, sshd):
    key, logins = secrets.token_hex(16), sshd.logins
    ran = user("run", "quick", *far, "--set", "far.folder=~/there", FAR_KEY=key)
    assert ran.code == 0
    assert ran.scenario["tier"] == "live"
    assert sshd.logins - logins == 1
    assert [word for word in (key, str(account), USER) if word in ran.everything_written()] == []
    assert left_on(account) + user.leftovers() == []


def test_a_walk_disturbs_commands_on_the_other_machine(user, far, account):
    walk = ("run", "lamp__explore", "--pack", lamp_pack.__file__, *far[2:])
    healthy = user(*walk, "--check", "explore.*.with.*")
    assert healthy.code == 0
    for defect, check in (("stale-lock", "on.with.kill"), ("hides-unreadable", "*-unreadable")):
        broken = user(*walk, "--check", f"explore.{check}", LAMP_DEFECT=defect)
        assert [each["cause"] for each in broken.checks("FAIL").values()] == ["product"]
    assert left_on(account) == []


def test_a_run_in_a_container(user, containers, docker_host):
    target = f"docker://{containers.start('busybox').name}"
    options = ("--pack", user.write("far.py", PACK), "--set", "far.folder=~/there")
    env = {"DOCKER_HOST": docker_host, "FAR_KEY": secrets.token_hex(16)}
    assert user("run", "quick", *options, "--target", target, **env).code == 0
    missing = user("run", "quick", *options, "--target", "docker://gone", **env)
    assert missing.code == 1
    assert "Docker has no container gone" in missing.stdout


def test_a_dropped_connection_is_a_transport_failure_and_is_cleaned_up(
    user, far, tcp_relay, account
):
    running = user.start("run", "slow", *far)
    wait_until(sleepers)
    tcp_relay.cut()
    ran = user.finish(running)
    assert ran.code == 1
    assert ran.checks("FAIL")["far.waits"]["cause"] == "transport"
    assert left_on(account) + user.leftovers() == []


def test_cleanup_that_cannot_reach_the_target_stays_pending(user, far, tcp_relay, sshd, account):
    running = user.start("run", "slow", *far)
    wait_until(sleepers)
    tcp_relay.unplug()
    assert "seatrial clean" in user.finish(running).stdout
    refused = user("clean")
    assert refused.code == 1
    assert "cannot connect to ssh://box" in refused.stdout
    (user.home / ".ssh/config").unlink()
    sshd.add_to_config(user.home, "box")
    assert user("clean").code == 0
    assert left_on(account) + user.leftovers() == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_nothing_there(user, far, account, number):
    running = user.start("run", "slow", *far)
    wait_until(sleepers)
    running.send_signal(number)
    user.finish(running)
    if number == signal.SIGKILL:
        assert user("clean").code == 0
    assert left_on(account) + user.leftovers() == []


def test_a_run_from_another_machine_finds_the_target_held(user, far, tmp_path):
    running = user.start("run", "slow", *far)
    wait_until(sleepers)
    elsewhere = {"XDG_STATE_HOME": str(tmp_path / "elsewhere")}
    second = user("run", "slow", *far, "--out", tmp_path / "second", **elsewhere)
    running.terminate()
    user.finish(running)
    assert second.code == 3
    assert "is held by run" in second.stdout


def test_doctor_says_why_it_cannot_connect(user, far):
    assert user("doctor", "slow", *far).code == 0
    (user.home / ".ssh/known_hosts").unlink()
    ran = user("doctor", "slow", *far)
    assert ran.code == 1
    assert "is unknown" in ran.stdout


POOL = """
import pathlib, time
from seatrial.engine import Pack, Scenario, Suite, check

@check("far.first")
def first(ctx):
    ctx.expect(ctx.target.run(["id", "-u"]).stdout).contains("54321")

@check("far.second", timeout=200)
def second(ctx):
    pathlib.Path(f"reached-{time.time_ns()}").touch()
    while not pathlib.Path("go").exists():
        time.sleep(0.02)
    ctx.expect(ctx.target.run(["true"]).exit_code).equals(0)

suite = Suite("suite.both", [first, second])
pack = Pack("far", [Scenario(f"far-{n}").suites(suite) for n in range(5)])
"""


@pytest.mark.parametrize("lose_one", [False, True])
def test_two_targets_share_a_run_and_losing_one_loses_no_result(
    user, parts, sshd, tcp_relay, lose_one
):
    (home := parts.scratch / f"second-home-{lose_one}").mkdir()
    os.chown(home, UID, UID)
    with Server(parts, f"SetEnv HOME={home}").running() as other:
        sshd.add_to_config(user.home, "one", port=tcp_relay.port)
        other.add_to_config(user.home, "two")
        pool = ("--target", "ssh://one", "--target", "ssh://two")
        running = user.start("run", "far-*", "--pack", user.write("far.py", POOL), *pool)
        wait_until(lambda: len(list(user.folder.glob("reached-*"))) == 2)
        if lose_one:
            tcp_relay.unplug()
        user.write("go", "")
        ran = user.finish(running)
    scenarios = ran.result["scenarios"]
    outcomes = sorted([c["cause"] or c["verdict"] for c in s["checks"]] for s in scenarios)
    # The check that was running fails, and so does the cleanup after it.
    last = ["PASS", "transport", "transport"] if lose_one else ["PASS", "PASS"]
    assert ran.code == int(lose_one)
    assert outcomes == [["PASS", "PASS"]] * 4 + [last]
    assert {s["target"] for s in scenarios} == {"ssh://one", "ssh://two"}


def test_the_example_pack_starts_its_server_there_and_its_faults_are_caught(user, far, account):
    user("new", "pack", "site")
    proof = user("prove", "site__smoke", "--pack", "site.py", "--target", "ssh://box")
    assert "2 of 2 faults were caught, and 3 of 3 checks were seen to fail" in proof.stdout
    assert [p for p in list_processes() if "http.server" in p.arguments] == []
    assert left_on(account) + user.leftovers() == []


SWITCHING = """
from dataclasses import replace
from seatrial.engine import Pack, Scenario, Suite, shell_check
from seatrial.scenarios.nemoclaw import SCRIPT_SWITCH

quick = replace(SCRIPT_SWITCH, policy=replace(SCRIPT_SWITCH.policy, delay=0))
old = shell_check("old.switch", "old.sh", retries=[quick])
pack = Pack("old", [Scenario("old").suites(Suite("suite.old", [old]))])
"""


def test_a_script_retries_on_the_remote_machine(user, far):
    flaky = "flaky() { id -u; [ -e tried ] || { touch tried; echo timed out; false; }; }"
    user.write(
        "old.sh", f'{flaky}\nwho=$(run_inference_set_with_retry flaky) && echo "PASS: as $who"'
    )
    ran = user("run", "old", *far, "--pack", user.write("old.py", SWITCHING))
    [check] = ran.checks("PASS").values()
    assert check["markers"] == [{"verdict": "PASS", "text": f"as {UID}"}]
    assert check["retries"][0]["outcome"] == "passed-after-retry"
