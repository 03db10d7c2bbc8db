"""A green run says what it left out, and a run that is not green does not look so."""

import json

import pytest
from junitparser import JUnitXml

PACK = """
import pathlib
from seatrial.engine import *

def unless(file):
    return check(f"demo.{file}")(lambda ctx: ctx.expect(pathlib.Path(file).exists()).is_false())

@check("demo.probe")
def probe(ctx):
    ctx.qualify("a probe plugin")
    ctx.expect(1).equals(1)

blocks = check("demo.blocks")(lambda ctx: ctx.block("No GPU.", "Get one.", code="no-gpu"))
one, two = Suite("suite.one", [unless("one")]), Suite("suite.two", [unless("two")])
pack = Pack("demo", [
    Scenario("a").suites(one, two).axes(size="small"),
    Scenario("b").suites(two).axes(size="large"),
    Scenario("gpu").suites(one, Suite("suite.gpu", [blocks])),
    Scenario("probe").suites(Suite("suite.probe", [probe])),
], settings=[Setting("demo.edition", "", default="1")])
"""


@pytest.fixture
def run(user):
    pack = user.write("demo.py", PACK)
    return lambda *words, **env: user("run", *words, "--pack", pack, **env)


def is_green(user):
    report = JUnitXml.fromfile(str(user.out / "reports/junit.xml"))
    return report.failures + report.errors == 0


@pytest.mark.parametrize(
    ("scenario", "variable", "value", "words"),
    [
        ("a", "E2E_SUITE_FILTER", "one", "Suites left out: suite.two"),
        ("gpu", "SEATRIAL_ALLOW_BLOCKED", "no-gpu", "--allow-blocked no-gpu"),
        ("a", "SEATRIAL_TARGET", "local", "--target local"),
        ("a", "SEATRIAL_DEMO_EDITION", "2", "--set demo.edition=2"),
    ],
)
def test_a_variable_is_named_at_the_end_and_in_the_reports(
    user, run, scenario, variable, value, words
):
    ran = run(scenario, **{variable: value})
    assert ran.code == 0
    assert is_green(user)
    ending = "\n".join(ran.stdout.splitlines()[-4:])
    assert words in ending
    assert f"from the variable {variable}" in ending
    for name in ("result.yaml", "summary.md", "junit.xml", "report.html"):
        assert variable in (ran.out / "reports" / name).read_text(), name


def test_a_settings_file_is_named_with_its_line(user, run):
    user.write("seatrial.toml", '\nallow_blocked = ["no-gpu"]\n')
    assert "from the file seatrial.toml:2" in run("gpu").stdout


@pytest.mark.parametrize(
    "words",
    [
        ["gpu"],
        ["probe", "--require-tier", "wiring"],
        ["a", "--where", "size=small,lrage"],
        ["a", "--suite", ""],
        ["a", "--no-such-option"],
        ["no-such-scenario"],
    ],
)
def test_a_run_that_does_not_exit_0_leaves_no_green_report(user, run, words):
    assert run("a").code == 0
    ran = run(*words)
    assert ran.code in (2, 3)
    assert not is_green(user)


def test_a_rerun_takes_what_never_ran_but_not_an_allowed_gap(user, run):
    user.write("two", "")
    first = run("gpu", "a", "b", "--fail-fast", "--allow-blocked", "no-gpu").result["run_id"]
    assert run("--rerun-failed", first, "--suite", "one").code == 2
    assert run("--rerun-failed", first, E2E_SUITE_FILTER="one").code == 2
    (user.folder / "two").unlink()
    assert [s["id"] for s in run("--rerun-failed", first).result["scenarios"]] == ["a", "b"]
    assert ", except b" in run("a", "--rerun-failed", first).stdout


def test_merge_refuses_other_settings_and_a_folder_that_hides_a_failure(user, run):
    run("a", "--out", "first")
    run("b", "--out", "second", SEATRIAL_DEMO_EDITION="2")
    refused = user("merge", "first", "second")
    assert refused.code == 2
    assert "demo.edition" in refused.stderr
    run("gpu", "--out", "third")
    run("b", "--out", "third")
    refused = user("merge", "first", "third")
    assert refused.code == 2
    assert "gpu is BLOCKED" in refused.stderr


def test_merge_keeps_what_its_runs_left_out(user, run):
    run("a", "--out", "first", E2E_SUITE_FILTER="one")
    assert "E2E_SUITE_FILTER" in user("merge", "first").stdout


def test_a_dump_goes_to_stdout_alone(run):
    ran = run("a", "--dump", "-")
    assert [scenario["id"] for scenario in json.loads(ran.stdout)["scenarios"]] == ["a"]
    assert "PASS: demo.one" in ran.stderr
