"""Scenarios that run side by side."""

import os
import signal
from pathlib import Path

import pytest

from seatrial.engine import Base, Scenario, Suite, check, requirement
from seatrial.engine.journal.reader import read_run
from seatrial.engine.machine.machine import parse_target
from seatrial.engine.runner.scenario_runner import ScenarioRunner
from support import is_alive, text_under, wait_until

REHEARSAL = parse_target("rehearsal")


def scenario(name, *checks):
    return Scenario(name).suites(Suite(f"suite.{name}", checks))


@check("demo.passes")
def passes(ctx):
    ctx.expect(ctx.target.run(["echo", "ok"]).stdout).contains("ok")


@check("demo.fails")
def fails(ctx):
    ctx.expect(1).equals(2)


def verdicts(result):
    return {id: [step.verdict for step in s.checks] for id, s in result.scenarios.items()}


def test_scenarios_overlap_and_the_journal_says_what_the_run_saw(engine, user, tmp_path):
    @check("demo.meets", timeout=60)
    def meets(ctx):
        (tmp_path / f"here-{os.getpid()}").touch()
        ctx.expect(wait_until(lambda: len(list(tmp_path.glob("here-*"))) == 2)).equals(True)

    scenarios = [scenario("a", meets, passes), scenario("b", meets, fails), scenario("c", passes)]
    result = engine.run(*scenarios, target=REHEARSAL, jobs=2)
    assert verdicts(result) == {"a": ["PASS", "PASS"], "b": ["PASS", "FAIL"], "c": ["PASS"]}
    assert read_run(engine.last.folder) == result
    assert user.leftovers() == []


def test_a_scenario_goes_to_the_target_that_meets_its_needs(engine, tmp_path):
    @requirement("requires.big")
    def big(ctx):
        if not ctx.target_name.endswith("big"):
            ctx.block("This is the small one.", "Use the big one.")

    @requirement("requires.moon")
    def moon(ctx):
        ctx.block("This is the Earth.", "Go there.")

    small, large = (parse_target(f"rehearsal://{tmp_path / name}") for name in ("small", "big"))
    needy = [
        scenario(f"needy{n}", passes).base(Base(f"big{n}", requirements=[big])) for n in range(3)
    ]
    lunar = scenario("lunar", passes).base(Base("moon", requirements=[moon]))
    result = engine.run(*needy, lunar, target=small, more_targets=[large], jobs=2)
    placed = {
        (s.verdict, Path(s.target).name) for id, s in result.scenarios.items() if "needy" in id
    }
    assert placed == {("PASS", "big")}
    assert result.scenarios["lunar"].verdict == "BLOCKED"


def test_a_worker_that_dies_fails_its_own_step_only(engine, user):
    @check("demo.dies")
    def dies(ctx):
        os.kill(os.getpid(), signal.SIGKILL)

    scenarios = [scenario("a", passes, dies, fails), *(scenario(n, passes) for n in "bc")]
    result = engine.run(*scenarios, target=REHEARSAL, jobs=2)
    assert verdicts(result) == {"a": ["PASS", "FAIL", "NOT_EXECUTED"], "b": ["PASS"], "c": ["PASS"]}
    assert result.scenarios["a"].failures[0].outcome.cause == "harness"
    assert user.leftovers() == []


def test_workers_agree_on_a_value_and_all_conceal_it(engine, tmp_path):
    def log_in(ctx):
        (tmp_path / f"here-{os.getpid()}").touch()
        wait_until(lambda: len(list(tmp_path.glob("here-*"))) == 2)  # so that both work it out
        ctx.conceal(token := f"session-of-{os.getpid()}")
        return token

    @check("demo.logs-in")
    def logs_in(ctx):
        token = ctx.once("token", lambda: log_in(ctx))
        (tmp_path / f"got-{token}").touch()
        ctx.expect(ctx.target.run(["cat"], stdin=token).exit_code).equals(0)

    result = engine.run(*(scenario(name, logs_in) for name in "abc"), target=REHEARSAL, jobs=2)
    assert result.verdict == "PASS"
    assert len(list(tmp_path.glob("got-*"))) == 1
    assert "session-of" not in text_under(engine.out)


SLEEPERS = """
import os, pathlib
from contextlib import nullcontext
from seatrial.engine import Pack, Scenario, StandIn, Suite, check

@check("demo.waits", timeout=200)
def waits(ctx):
    pathlib.Path(f"worker-{os.getpid()}").touch()
    ctx.expect(ctx.target.run(["sleep", "190"]).exit_code).equals(0)

suite = Suite("suite.waits", [waits])
pack = Pack("demo", [Scenario(f"demo-{n}").suites(suite) for n in range(3)],
            rehearsal=lambda *_: nullcontext(StandIn()))
"""


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_stopping_the_run_stops_its_workers(user, number, code):
    pack = user.write("demo.py", SLEEPERS)
    run = user.start("run", "demo-*", "--pack", pack, "--target", "rehearsal", "--jobs", 2)
    wait_until(lambda: len(list(user.folder.glob("worker-*"))) == 2)
    run.send_signal(number)
    ran = user.finish(run)
    workers = [path.name.removeprefix("worker-") for path in user.folder.glob("worker-*")]
    wait_until(lambda: not any(map(is_alive, workers)))
    if number == signal.SIGKILL:
        assert user("clean").code == 0
    assert ran.code == code
    assert len(workers) == 2
    assert user.leftovers() == []
    assert {s["verdict"] for s in ran.result["scenarios"]} == {"NOT_EXECUTED"}


def test_a_worker_that_crashes_after_its_last_step_is_no_pass(engine, monkeypatch):
    def visit_and_crash(*arguments):
        visit(*arguments)
        raise RuntimeError("out of luck")

    visit = ScenarioRunner._run_in_session
    monkeypatch.setattr(ScenarioRunner, "_run_in_session", visit_and_crash)
    result = engine.run(scenario("a", passes), scenario("b", passes), target=REHEARSAL, jobs=2)
    [failure] = result.scenarios["a"].failures
    assert failure.id == "cleanup.leave"
    assert "out of luck" in failure.outcome.message


STUCK = """
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from seatrial.engine import Pack, Scenario, StandIn, Suite, check

@check("demo.sticks", timeout=0.5)
def sticks(ctx):
    ctx.expect(ThreadPoolExecutor().submit(time.sleep, 1000).result()).equals(None)

suite = Suite("suite.sticks", [sticks])
pack = Pack("demo", [Scenario(f"demo-{n}").suites(suite) for n in range(2)],
            rehearsal=lambda *_: nullcontext(StandIn()))
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_thread_that_never_ends_does_not_keep_the_run_from_ending(user, jobs):
    pack = user.write("demo.py", STUCK)
    ran = user("run", "demo-*", "--pack", pack, "--target", "rehearsal", "--jobs", jobs)
    assert ran.code == 1
    assert user.leftovers() == []
