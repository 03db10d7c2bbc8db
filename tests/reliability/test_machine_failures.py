"""The machine lets a run down. Each time there is a clear message, and the record is kept."""

import secrets
import subprocess

import pytest

from real.parts import Containers, docker_engine
from seatrial.clients.targets.output import OutputBuffer
from seatrial.engine import check
from seatrial.engine.journal.reader import read_run
from support import BASELINE, User, wait_until

PACK = """
import pathlib, time
from contextlib import nullcontext
from seatrial.engine import Pack, Scenario, StandIn, Suite, check

HERE = pathlib.Path.cwd()

@check("demo.first")
def first(ctx):
    ctx.scratch()
    ctx.expect(ctx.target.run(["echo", "ok"]).stdout).contains("ok")

@check("demo.second", timeout=200)
def second(ctx):
    (HERE / "reached").touch()
    while not (HERE / "go").exists():
        time.sleep(0.02)
    ctx.expect(ctx.target.run(["seq", "100000"]).exit_code).equals(0)

pack = Pack("demo", [Scenario("demo").suites(Suite("suite.demo", [first, second]))],
            rehearsal=lambda *_: nullcontext(StandIn()))
"""


def run_with(user, mishap, *options, **env):
    """The mishap comes between the two checks."""
    run = user.start("run", "demo", "--pack", user.write("demo.py", PACK), *options, **env)
    wait_until((user.folder / "reached").exists)
    mishap()
    user.write("go", "")
    return user.finish(run)


def verdicts(out):
    [folder] = out.glob("runs/*")
    return [check.verdict for check in read_run(folder).scenarios["demo"].checks]


@pytest.fixture
def small_disk(parts, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    parts.run("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk)
    yield disk
    parts.run("umount", disk)


def fill(disk):
    with pytest.raises(OSError, match="No space"):
        (disk / "ballast").write_bytes(bytes(2**21))


@pytest.mark.real
def test_the_disk_fills_up(user, small_disk):
    ran = run_with(user, lambda: fill(small_disk), "--out", small_disk)
    assert ran.code == 1
    assert "No space left on device" in ran.stderr
    assert "Result: PASS" not in ran.stdout
    assert verdicts(small_disk)[0] == "PASS"
    assert user.leftovers() == []


@pytest.mark.real
def test_the_disk_is_full_or_read_only_from_the_start(user, parts, small_disk):
    fill(small_disk)
    full = user("run", BASELINE, "--target", "rehearsal", "--out", small_disk)
    assert full.code == 2
    assert f"Cannot write to {small_disk}: No space left on device" in full.stderr
    parts.run("mount", "-o", "remount,ro", small_disk)
    locked = user("run", BASELINE, "--target", "rehearsal", "--out", small_disk)
    assert locked.code == 2
    assert f"Cannot write to {small_disk}" in locked.stderr
    assert user.leftovers() == []


@pytest.mark.real
def test_the_docker_engine_stops(user, parts):
    with docker_engine(parts) as (host, daemon):
        box = Containers(parts, host).start("busybox", init=False, stop_signal="SIGKILL")

        def stop():
            daemon.terminate()
            daemon.wait()

        ran = run_with(user, stop, "--target", f"docker://{box.name}", DOCKER_HOST=host)
    failure = ran.checks("FAIL")["demo.second"]
    assert ran.code == 1
    assert failure["cause"] == "transport"
    assert verdicts(user.out)[0] == "PASS"
    assert "Docker" in failure["message"] and "seatrial clean" in ran.stdout


def test_the_output_folder_is_removed(user):
    ran = run_with(user, lambda: subprocess.run(["rm", "-r", user.out], check=True))
    assert ran.code == 1
    assert "events.jsonl" in ran.stderr
    assert user.leftovers() == []


def test_two_runs_share_an_output_folder(user):
    pack = user.write("demo.py", PACK)
    runs = [user.start("run", "demo", "--pack", pack, "--target", "rehearsal") for _ in "ab"]
    wait_until(lambda: len(list(user.out.glob("runs/*/demo/evidence"))) == 2)
    user.write("go", "")
    assert [user.finish(run).code for run in runs] == [0, 0]
    assert [read_run(folder).verdict for folder in user.out.glob("runs/*")] == ["PASS"] * 2
    assert user("report").result["verdict"] == "PASS"


@pytest.mark.slow
def test_paths_have_spaces_and_accents(tmp_path):
    (root := tmp_path / "Zoë's büro (2)").mkdir()
    user = User(root)
    ran = user("run", BASELINE, "--target", "rehearsal", LANG="C")
    assert ran.code == 0
    assert user.leftovers() == []


@pytest.mark.parametrize("kept", [True, False])
def test_a_leak_in_the_part_that_was_cut_is_found(engine, monkeypatch, kept):
    monkeypatch.setattr(OutputBuffer.__init__, "__defaults__", (2**18, 2**16))
    monkeypatch.setenv("KEY", key := secrets.token_hex(16))

    @check("demo.floods")
    def floods(ctx):
        # The key lies across the border of two blocks that are searched.
        script = "yes | head -c 1052760; printf %s $KEY | fold -w 7; yes | head -c 2000000"
        printed = ctx.target.run(["sh", "-c", script], env={"KEY": key}, keep_output=kept).stdout
        ctx.expect(key[:7] in printed).is_false()
        ctx.expect(ctx.secrets_in(printed)).equals(["KEY"])
        ctx.expect(list(ctx.secrets_printed().values())).equals([["KEY"]] if kept else [])

    assert engine.check(floods, secrets=["KEY"]).outcome.message == ""
