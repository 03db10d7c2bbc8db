"""What someone who knows pytest writes: assert, fixtures, parameters, a server and a debugger."""

import json
import subprocess
import sys

import pytest

from seatrial.engine import PlanError, check
from seatrial.engine.execution.expecting.differences import changes, text_diff
from seatrial.engine.journal.reader import read_run
from support import SEATRIAL, User

FOOTER = """
steps = [each for each in list(globals().values()) if isinstance(each, Step)]
pack = Pack("mine", [Scenario("mine").suites(Suite("suite.mine", steps))])
"""
ASSERTS = """
import helper
LINES = [f"line {n}" for n in range(1, 301)]

@check("true")
def _1(ctx): assert 1 + 1 == 2 and "a" in "abc"

@check("in-helper")
def _2(ctx): helper.expect_even(3)

@check("none")
def _3(ctx): pass

@check("length")
def _4(ctx):
    items = ["a"]
    assert len(items) > 2, "too few"

@check("text")
def _5(ctx): assert "\\n".join(LINES).replace("line 250", "line 25O") == "\\n".join(LINES)

@check("dict")
def _6(ctx):
    wanted = {f"key{n}": n for n in range(40)} | {"limits": {"cpu": 2}}
    ctx.expect(wanted | {"limits": {"cpu": 4}}).equals(wanted)

@check("result")
def _7(ctx): assert ctx.target.run(["false"])

@check("absent")
def _8(ctx): assert "error" not in ctx.target.run(["no-such-program"]).stdout

@check("tuple")
def _9(ctx): assert (1 == 2, "never")

@check("once")
def _10(ctx):
    calls = iter([1, 2])
    assert next(calls) == 1
    assert (n := next(calls)) == 2 and all(x < n for x in [0, 1])

@check("crash")
def _11(ctx): {}["key"]

@check("secret")
def _12(ctx):
    ctx.plant_secret("KEY", key := "hunter2-" + ctx.token)
    assert f"a\\n{key}\\nb" == "a\\nb"

@check("late", timeout=0.3)
def _13(ctx):
    while ctx.seconds_left >= 0:
        __import__("time").sleep(5)
"""
SERVER = f"""
@fixture
def web(ctx):
    port = ctx.free_port()
    ctx.target.write_file(f"{{ctx.scratch()}}/a.json", b'{{"n": 1}}')
    argv = [{sys.executable!r}, "-m", "http.server", "-b", "127.0.0.1", str(port)]
    ctx.start(argv, ready=port, cwd=ctx.scratch())
    assert port
    http = ctx.target.http
    return lambda path: http(f"http://127.0.0.1:{{port}}/{{path}}")

@check("no-assertion", read_only=True)
def _1(ctx): web(ctx)

@check("status", each=[("a.json", 200), ("b", 404)], read_only=True)
def _2(ctx, path, status): assert web(ctx)(path).status == status

@check("json")
def _3(ctx):
    answer = web(ctx)("a.json")
    assert answer.json() == {{"n": 1}} and answer.headers["Content-Type"] == "application/json"

@check("waits")
def _4(ctx):
    ctx.start(["sh", "-c", 'echo up; sleep .2; echo > "$0/c"', ctx.scratch()], ready="up")
    ctx.wait_until(lambda: web(ctx)("c").status == 200, 20)

@check("never")
def _5(ctx): ctx.wait_until(lambda: web(ctx)("d").status == 200, timeout=0.2)

@fixture
def broken(ctx): ctx.start(["sh", "-c", "echo bad config; exit 3"], ready=ctx.free_port())

@check("broken", each=["first", "second"])
def _6(ctx, _): assert broken(ctx) is None

@check("stops")
def _7(ctx):
    service = ctx.start(["sleep", "600"])
    service.stop()
    assert service.pid not in [process.pid for process in ctx.own_processes()]
"""


def write_pack(user, body):
    (user.folder / "e2e").mkdir()
    user.write("e2e/helper.py", "def expect_even(n):\n    assert n % 2 == 0\n")
    user.write("e2e/mine.py", f"from seatrial.engine import *{body}{FOOTER}")
    return "run", "mine", "--pack", "e2e/mine.py"


def outcomes_of(ran):
    return {step.id: step.outcome for step in read_run(ran.folder).scenarios["mine"].checks}


@pytest.fixture(scope="module")
def asserted(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("asserts"))
    ran = user(*write_pack(user, ASSERTS), PYTHONOPTIMIZE="1")
    assert "hunter2" not in ran.everything_written()
    return outcomes_of(ran)


def test_a_true_assertion_counts_even_under_optimisation(asserted):
    assert [name for name, outcome in asserted.items() if outcome.passed] == ["true", "once"]
    assert "made no expectation" in asserted["none"].message


def test_a_false_assertion_shows_its_values_and_blames_the_product(asserted):
    failure = asserted["length"]
    assert (failure.cause, failure.message) == ("product", "too few (assert len(items) > 2)")
    assert (failure.expected, failure.observed) == ("more than 2", '1\nwhere items = ["a"]')


def test_every_failure_has_its_line(asserted):
    names = ("in-helper", "none", "length", "dict", "crash", "late")
    lines = ["helper.py:2", "mine.py:11", "mine.py:17", "mine.py:25", "mine.py:43", "mine.py:53"]
    assert [asserted[name].source for name in names] == [f"e2e/{line}" for line in lines]


def test_long_values_are_cut_around_their_difference(asserted):
    text, structure = asserted["text"], asserted["dict"]
    assert "@@ -248,5 +248,5 @@\n line 248\n line 249\n-line 250\n+line 25O\n" in text.diff
    assert "line 25O" in text.observed and len(text.observed) < 250
    assert (structure.diff, structure.observed) == ("limits.cpu: 2 -> 4", "limits.cpu: 4")


def test_an_assertion_that_could_not_fail_is_refused(asserted):
    assert "always true. Compare its exit_code" in asserted["result"].message
    assert "Remove the outer brackets" in asserted["tuple"].message
    assert "cannot show that something is absent" in asserted["absent"].message


def test_a_fixture_starts_a_server_once_and_cleanup_stops_it(user):
    arguments = write_pack(user, SERVER)
    ran = user(*arguments)
    outcomes = outcomes_of(ran)
    passed = ["status--a.json-200", "status--b-404", "json", "waits", "stops"]
    assert [name for name, outcome in outcomes.items() if outcome.passed] == passed
    assert "made no expectation" in outcomes["no-assertion"].message
    assert "== 200, timeout=0.2)` was still not true after 0.2 s" in outcomes["never"].message
    assert (outcomes["never"].expected, outcomes["never"].observed) == ("200", "404")
    assert 'GET /d HTTP/1.1" 404' in next(ran.folder.glob("mine/evidence/*-never.log")).read_text()
    assert "alone     seatrial run mine --check never --target local" in ran.stdout
    first, second = outcomes["broken--first"], outcomes["broken--second"]
    assert (first.message, first.observed) == ("sh exited with 3 before it was ready", "bad config")
    assert (second.verdict, second.follows) == ("NOT_EXECUTED", "broken--first")
    assert ran.stdout.count(f"stop {sys.executable}".rpartition("/")[2]) == 1
    assert "GET /a.json HTTP/1.1" in ran.everything_written()
    assert user.leftovers() == []
    rows = json.loads(user("retries", *arguments[2:], "--json").stdout)
    bounds = [row["bound"] for row in rows if row["owner"] == "mine"]
    assert sorted(bounds) == ["0.2 s", "20 s", "30 s", "30 s", "30 s"]


DEBUGGED = """
@check("paused", timeout=0.5)
def _1(ctx):
    answer = 6 * 7
    breakpoint()
    assert answer == 42

@check("failing")
def _2(ctx):
    word = "local" * 2
    ctx.expect(word).equals("other")
"""


def test_the_debugger_opens_at_a_breakpoint_and_at_a_failure_and_stops_the_clock(user):
    typed = "p answer\nimport time; time.sleep(1)\nc\np word\np ctx.target.which('sh')\nc\n"
    command = [SEATRIAL, *write_pack(user, DEBUGGED), "--pdb"]
    ran = subprocess.run(
        command, input=typed, cwd=user.folder, env=user.env, capture_output=True, text=True
    )
    assert "(Pdb) 42" in ran.stderr and "'locallocal'" in ran.stderr and "bin/sh'" in ran.stderr
    assert "PASS: paused" in ran.stdout and "FAIL: failing" in ran.stdout


@pytest.mark.parametrize("variables", [{}, {"CI": "true"}])
def test_a_breakpoint_that_nobody_can_answer_fails_at_once(user, variables):
    ran = user(*write_pack(user, DEBUGGED), **variables)
    assert "--pdb" in outcomes_of(ran)["paused"].message


def test_differences_of_lists_and_of_unseen_characters():
    found = changes({"a b": [1, 2, 3], "gone": None}, {"a b": [1, 3, {"new": 4}]})
    assert list(map(str, found)) == [
        '["a b"][1]: 2 -> (missing)',
        '["a b"][2]: (missing) -> {"new": 4}',
        "gone: null -> (missing)",
    ]
    assert text_diff("a\nb", "a \nb")[3:] == ["-a", '+"a "', " b"]


@pytest.mark.parametrize("values", [[], [1, 1], [object()], "ab", {1, 2}])
def test_parameters_that_give_no_stable_ids_are_refused(values):
    with pytest.raises(PlanError, match="each"):
        check("x", each=values)(lambda ctx, value: None)
