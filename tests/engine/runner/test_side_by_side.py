"""Scenarios that keep to their own folders share a target, and have a table of results."""

from seatrial.engine import Scenario, Suite, Verdict, check
from seatrial.engine.helpers import case_tables
from seatrial.engine.machine.locks import hold_target
from seatrial.engine.machine.machine import parse_target
from support import wait_until

PACK = """
from pathlib import Path
from seatrial.engine import Pack, Scenario, Setting, Suite, check

@check("demo.works")
def works(ctx):
    with Path("attempts").open("a+") as file:
        file.write("x")
        is_second = file.tell() == 2
    ctx.warn("It is slow.")
    if is_second:
        ctx.fail("It broke.")
    ctx.expect(1).equals(1)

def scenario(row, column):
    return Scenario(f"{row}__{column}").suites(SUITE).cell("Demo", row, column)

SUITE = Suite("suite.demo", [works])
scenarios = [scenario("a", "one"), scenario("a", "two").only_with("demo.server")]
pack = Pack("demo", scenarios, settings=[Setting("demo.server", "A server.")])
"""


def test_they_run_at_once_even_while_another_run_holds_the_target(engine, tmp_path):
    def meeting(own, other):
        @check("demo.meets")
        def meets(ctx):
            (tmp_path / own).touch()
            wait_until((tmp_path / other).exists)
            ctx.expect((tmp_path / other).exists()).is_true()

        return Scenario(own).suites(Suite(f"suite.{own}", [meets]))

    pair = meeting("a", "b"), meeting("b", "a")
    with hold_target(parse_target("local"), "another run"):
        assert engine.run(*pair, pack={"side_by_side": True}, jobs=2).verdict is Verdict.PASS
        locked = engine.run(*pair, jobs=2)
    assert locked.scenarios["a"].blockers[0].outcome.reason == "target-busy"
    assert case_tables(locked.scenarios.values()) == []


def test_the_table_has_the_pass_rate_and_each_finding_once(user):
    user.write("demo.py", PACK)
    ran = user("run", "a__*", "--pack", "demo.py", "--repeat", "4")
    summary = (ran.out / "reports/summary.md").read_text()
    for text in (ran.stdout, summary.replace("\\", "")):
        assert "FAIL (3 of 4 passed, 75%; 1 warning)" in text
        assert text.count("FAIL on a (one): It broke.") == 1
        assert text.count("Warning on a (one): It is slow.") == 1
    assert "a__two" not in ran.stdout


def test_a_scenario_that_needs_a_setting_is_selected_by_it_or_by_name(user):
    user.write("demo.py", PACK)
    for words in (["a__*", "--set", "demo.server=x"], ["*__two"]):
        assert "a__two" in user("plan", *words, "--pack", "demo.py").stdout
