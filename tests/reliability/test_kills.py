"""SIGKILL of the supervisor or of a worker, at seeded moments. SEATRIAL_KILLS=200 runs more."""

import os
import random
import re
import signal
import time
from contextlib import suppress

import pytest

from seatrial.clients.targets.processes import list_processes
from seatrial.engine.journal.reader import read_run
from support import BASELINE, wait_until

pytestmark = pytest.mark.slow

PACK = """
import pathlib
from contextlib import nullcontext
from seatrial.engine import Base, Pack, Scenario, StandIn, Suite, action, check

HERE = pathlib.Path.cwd()

@action("demo.sets-up")
def sets_up(ctx):
    thing = HERE / f"thing-{ctx.token}"
    ctx.defer("remove the thing", ["rm", "-rf", thing])
    ctx.target.run(["mkdir", thing]).succeeded()
    daemon = '(env -i /bin/sh -c "sleep 300; :" "$0" >/dev/null 2>&1 &)'
    ctx.target.run(["sh", "-c", daemon, ctx.scratch()]).succeeded()

def numbered(n):
    @check(f"demo.n{n}", read_only=n % 4 > 0)
    def finishes(ctx):
        ctx.expect(ctx.target.run(["sleep", "0.01"]).exit_code).equals(0)
        (HERE / f"done-{ctx.facts['E2E_SCENARIO']}-demo.n{n}").touch()
    return finishes

base, suite = Base("b", actions=[sets_up]), Suite("suite.demo", [numbered(n) for n in range(8)])
pack = Pack("demo", [Scenario(f"demo-{n}").base(base).suites(suite) for n in range(2)],
            rehearsal=lambda *_: nullcontext(StandIn()))
"""
DEMO = ("demo-*", "--pack", "demo.py")
# What is run, and about how many lines its journal gets.
RUNS = [
    (DEMO, 70),
    ((*DEMO, "--target", "rehearsal", "--jobs", "2"), 70),
    ((BASELINE, "--target", "rehearsal"), 150),
    ((*DEMO, "--target", "rehearsal://kept"), 70),
]


def journal_lines(user):
    journals = list(user.out.glob("runs/*/events.jsonl"))
    return journals[0].read_bytes().count(b"\n") if journals else 0


SEEDS = range(int(os.environ.get("SEATRIAL_KILLS", 8)) // 2)


def run_until_some_moment(user, dice, seed):
    arguments, length = RUNS[seed % len(RUNS)]
    user.write("demo.py", PACK)
    run, lines = user.start("run", *arguments), dice.randint(1, length)
    wait_until(lambda: journal_lines(user) >= lines or run.poll() is not None)
    time.sleep(dice.uniform(0, 0.02))
    return run


def read_and_compare(user, ran):
    """Every pass that was printed is on record, and every pass on record really happened."""
    [folder] = user.out.glob("runs/*")
    result = read_run(folder)
    passed = [(s.id, c.id) for s in result.scenarios.values() for c in s.checks if c.outcome.passed]
    for section in ran.stdout.split("\n== ")[1:]:
        printed = re.findall(r"(?m)^PASS: (\S+)", section)
        assert {(section.split()[0], name) for name in printed} <= set(passed)
    for scenario, name in passed if "demo-0" in result.scenarios else ():
        assert (user.folder / f"done-{scenario}-{name}").exists()
    return folder, result, passed


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_whose_worker_is_killed_goes_on_and_cleans_up_by_itself(user, seed):
    dice = random.Random(f"worker {seed}")
    run = run_until_some_moment(user, dice, seed)

    def workers():
        return [p.pid for p in list_processes() if p.parent == run.pid and " run " in p.arguments]

    while run.poll() is None:
        if victims := workers():
            with suppress(ProcessLookupError):
                os.kill(dice.choice(victims), signal.SIGKILL)
            break
    ran = user.finish(run)

    _, result, _ = read_and_compare(user, ran)
    failures = [step for scenario in result.scenarios.values() for step in scenario.failures]
    assert result.status == "finished"
    assert {step.outcome.cause for step in failures} <= {"harness"}
    assert result.verdict == ("FAIL" if failures else "PASS")
    assert ran.code == (1 if failures else 0)
    assert [*user.leftovers(), *user.folder.glob("thing-*")] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_a_killed_run_opens_claims_nothing_unfinished_and_is_cleaned_up(user, seed):
    run = run_until_some_moment(user, random.Random(seed), seed)
    run.kill()
    ran = user.finish(run)

    folder, result, passed = read_and_compare(user, ran)
    assert result.verdict == ("PASS" if result.status == "finished" else "NOT_EXECUTED")

    assert user("clean").code == 0
    assert [*user.leftovers(), *user.folder.glob("thing-*")] == []
    cleaned = read_run(folder)
    assert cleaned.verdict == result.verdict
    assert sum(c.outcome.passed for s in cleaned.scenarios.values() for c in s.checks) == len(
        passed
    )
    if (user.out / "reports/result.yaml").exists() and result.verdict != "PASS":
        assert ran.result["verdict"] == "NOT_EXECUTED"
