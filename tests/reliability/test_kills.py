"""SIGKILL at seeded moments. SEATRIAL_KILLS=200 runs the whole campaign."""

import os
import random
import re
import time

import pytest

from seatrial.engine.history import read_run
from support import BASELINE, wait_until

PACK = """
import pathlib
from seatrial.engine import Base, Pack, Scenario, Suite, action, check

HERE = pathlib.Path.cwd()

@action("demo.sets-up")
def sets_up(ctx):
    thing = HERE / f"thing-{ctx.token}"
    ctx.defer("remove the thing", ["rm", "-rf", thing])
    ctx.target.run(["mkdir", thing]).succeeded()
    daemon = '(sh -c "sleep 300; :" "$0" >/dev/null 2>&1 &)'
    ctx.target.run(["sh", "-c", daemon, ctx.scratch()]).succeeded()

def numbered(n):
    @check(f"demo.n{n}", read_only=n % 4 > 0)
    def finishes(ctx):
        ctx.expect(ctx.target.run(["sleep", "0.01"]).exit_code).equals(0)
        (HERE / f"done-{ctx.facts['E2E_SCENARIO']}-demo.n{n}").touch()
    return finishes

base, suite = Base("b", actions=[sets_up]), Suite("suite.demo", [numbered(n) for n in range(8)])
pack = Pack("demo", [Scenario(f"demo-{n}").base(base).suites(suite) for n in range(2)])
"""
DEMO = ("demo-*", "--pack", "demo.py")
# What is run, and about how many lines its journal gets.
RUNS = [
    (DEMO, 70),
    ((*DEMO, "--target", "rehearsal", "--jobs", "2"), 70),
    ((BASELINE, "--target", "rehearsal"), 150),
    ((*DEMO, "--target", "rehearsal://kept"), 70),
]


def journal_lines(operator):
    journals = list(operator.out.glob("runs/*/events.jsonl"))
    return journals[0].read_bytes().count(b"\n") if journals else 0


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEATRIAL_KILLS", 4))))
def test_a_killed_run_opens_claims_nothing_unfinished_and_is_cleaned_up(operator, seed):
    dice, (arguments, length) = random.Random(seed), RUNS[seed % len(RUNS)]
    operator.write("demo.py", PACK)
    run, lines = operator.start("run", *arguments), dice.randint(1, length)
    wait_until(lambda: journal_lines(operator) >= lines or run.poll() is not None)
    time.sleep(dice.uniform(0, 0.02))
    run.kill()
    ran = operator.finish(run)

    [folder] = operator.out.glob("runs/*")
    result = read_run(folder)
    passed = [(s.id, c.id) for s in result.scenarios.values() for c in s.checks if c.outcome.passed]
    for section in ran.stdout.split("\n== ")[1:]:
        printed = re.findall(r"(?m)^PASS: (\S+)", section)
        assert {(section.split()[0], name) for name in printed} <= set(passed)
    for scenario, name in passed if "demo.py" in arguments else ():
        assert (operator.folder / f"done-{scenario}-{name}").exists()
    assert result.verdict == ("PASS" if result.status == "finished" else "NOT_EXECUTED")

    assert operator("clean").code == 0
    assert [*operator.leftovers(), *operator.folder.glob("thing-*")] == []
    cleaned = read_run(folder)
    assert cleaned.verdict == result.verdict
    assert sum(c.outcome.passed for s in cleaned.scenarios.values() for c in s.checks) == len(
        passed
    )
    if (operator.out / "reports/result.yaml").exists() and result.verdict != "PASS":
        assert ran.result["verdict"] == "NOT_EXECUTED"
