"""The release report. Its automated results come from checks that record what a driver does."""

import re
import time

import pytest

from seatrial.engine import InputError, Pack, Scenario, Suite, Tier, Verdict, check
from seatrial.engine.authoring.faults import Fault
from seatrial.engine.checklists.answers import StepAnswer
from seatrial.engine.history.runs import run_folders
from seatrial.engine.journal.reader import read_run
from seatrial.engine.planning.catalog import Catalog
from seatrial.engine.planning.compiler import compile_plan
from seatrial.engine.runner.options import RunOptions
from seatrial.engine.runner.run import run_plan
from seatrial.scenarios.hosts.release_report.grouping import collect_results, group_results
from seatrial.scenarios.hosts.release_report.page import release_report
from testers import WORKBUDDY_ENVIRONMENT, perform_checklist

CASES = ("p1", "p2", "p3", "p4", "p5", "p6")
OWN = {
    "host_version": "0.19.0",
    "plugin": "user",
    "plugin_version": "0.3.0",
    "plugin_commit": "0123abc",
    "model": "scripted",
    "corpus": "standard",
    "hermes_prefetch_budget": "8 s",
    "sentinel_via_retrieval": True,
    "sentinel_in_reply": False,
}


@pytest.fixture
def automated(hosts):
    def run(cases=CASES, *, then=lambda ctx: None, build=OWN, faults=(), tier=Tier.WIRING):
        @check("hosts.observed")
        def observed(ctx):
            ctx.record_build(**build)
            if build.get("plugin") == "probe":
                ctx.qualify("probe plugin")
            then(ctx)
            ctx.expect(ctx.axes["host"]).equals("hermes")

        suite = Suite("suite.observed", [observed])
        scenarios = [
            Scenario(f"hermes__auto__{case}")
            .axes(host="hermes", mode="auto", case=case)
            .tier(tier)
            .suites(suite)
            for case in cases
        ]
        played = [Fault(name, "Breaks it.", scenarios[0].id) for name in faults]
        catalog = Catalog([Pack("hosts", scenarios, faults=played, rehearsed=False)])
        options = RunOptions(out=hosts.out_folder, target=hosts.target, faults=faults)
        return run_plan(catalog, compile_plan(catalog, catalog.entries), options).result

    return run


@pytest.fixture
def report(hosts):
    def write(*runs, **settings):
        overrides = [f"hosts.release.{key}={value}" for key, value in settings.items()]
        return release_report(runs, hosts.with_options(overrides=overrides).settings.values)

    return write


def rows(page, section, start):
    text = page.partition(f"## {section}")[2].partition("\n## ")[0].replace("\\", "")
    return [row[2:-2].split(" | ") for row in text.splitlines() if row.startswith(f"| {start}")]


def auto_cells(page, host="Hermes"):
    return [row[1] for row in rows(page, "Hosts and modes", host)]


def fails(ctx):
    ctx.fail("no answer from https://llm.acme.example/v1 | <b>", observed="203.0.113.9:8000")


def test_automated_and_manual_results_are_joined_and_gaps_have_reasons(hosts, automated, report):
    name = "workbuddy__auto__{}".format
    blocked = {
        "workbuddy.mcp.healthy": StepAnswer(Verdict.BLOCKED, why="a build with the MCP view")
    }
    manual = [
        perform_checklist(hosts, name("p1"), WORKBUDDY_ENVIRONMENT),
        perform_checklist(hosts, name("p2"), WORKBUDDY_ENVIRONMENT, blocked),
        perform_checklist(
            hosts, name("p3"), WORKBUDDY_ENVIRONMENT, {"workbuddy.tool.uncalled": None}
        ),
    ]
    page = report(automated(), *manual, tester="Lee")
    assert auto_cells(page) == ["**PASS** (wiring)"]
    assert auto_cells(page, "WorkBuddy") == [
        "**BLOCKED** (manual): P2 blocked; P3, P4, P5, P6 not executed; P1 passed"
    ]
    assert auto_cells(page, "Raven") == ["not executed"]
    assert "| Tester | Lee | Hermes |\n|  | Kim | WorkBuddy |" in page
    assert rows(page, "Hermes", "P1")[0][4:6] == ["yes", "no"]
    assert rows(page, "WorkBuddy", "P1")[0][4:6] == ["by the log only", "no"]
    assert [row[0] for row in rows(page, "The three layers", "Host")] == [
        "Host, tier wiring",
        "Host, tier manual",
        "Host, never started",
    ]
    gaps = {row[2]: row[3] for row in rows(page, "Cases not executed", "WorkBuddy")}
    assert "a build with the MCP view" in gaps["P2"]
    assert "not answered 1 of" in gaps["P3"]
    for words in ("does not show that a real model", "Prefetch budget: 8 s", "Manual, by Kim"):
        assert words in page


def test_a_probe_pass_does_not_count_for_the_user_plugin(automated, report):
    page = report(automated(build=OWN | {"plugin": "probe"}))
    assert auto_cells(page) == ["**PASS** (wiring, probe plugin)"]
    assert "No plugin of yours was tested" in page
    assert "0123abc" not in page


@pytest.mark.parametrize("key", ["host_version", "plugin_commit", "model", "corpus_digest"])
def test_no_pass_is_put_together_from_two_set_ups(automated, report, key):
    page = report(automated(CASES[:5]), automated(CASES[5:], build=OWN | {key: "other"}))
    assert [cell.split()[0] for cell in auto_cells(page)] == ["incomplete"] * 2
    assert len({row[0] for row in rows(page, "Hosts and modes", "Hermes")}) == 2


def test_the_newest_result_counts_and_a_replaced_failure_is_mentioned(automated, report):
    passed, failed, again = automated(), automated(["p2"], then=fails), automated(["p2"])
    assert auto_cells(report(failed, passed))[0].startswith("**FAIL** (wiring)")
    page = report(again, failed, passed)
    assert auto_cells(page) == ["**PASS** (wiring); P2 passed 2 of 3 attempts"]
    assert "no answer from" in page
    assert not re.search(r"acme|203\.0|<b>", page)


def test_with_a_real_model_every_attempt_counts(automated, report):
    runs = [automated(["p1"], tier=Tier.LIVE, **how) for how in ({}, {"then": fails}, {})]
    page = report(*runs)
    assert auto_cells(page)[0].startswith("**FAIL** (live)")
    assert auto_cells(page)[0].endswith("P1 passed 2 of 3 attempts")
    assert [row[-1] for row in rows(page, "Hermes", "P1")] == ["**PASS**", "**FAIL**", "**PASS**"]


def test_the_shared_library_s_steps_are_listed(hosts, report):
    run = perform_checklist(hosts, "workbuddy__auto__shared", WORKBUDDY_ENVIRONMENT)
    steps = rows(report(run), "WorkBuddy's shared library", "`auto`")
    assert [row[1][:2] for row in steps[5:]] == ["S5", "S4", "S6", "S9", "S7"]


def test_a_later_failure_counts_after_the_clock_went_back(hosts, automated, monkeypatch):
    real = time.time
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda: real() + 3600)
        automated()
    automated(then=lambda ctx: ctx.fail("it broke"))
    runs = [read_run(folder) for folder in run_folders(hosts.out_folder)]
    set_ups = group_results(collect_results(runs))
    assert {result.verdict for each in set_ups for result in each.counted} == {Verdict.FAIL}


def test_a_missing_host_is_blocked_with_its_remedy_and_replaces_no_pass(automated, report):
    passed = automated()
    missing = automated(build={}, then=lambda ctx: ctx.block("No Hermes.", "Install it."))
    assert auto_cells(report(passed, missing)) == ["**PASS** (wiring)"]
    page = report(missing)
    assert auto_cells(page) == ["**BLOCKED**"]
    assert "To unblock it: Install it." in page


def test_a_run_with_a_fault_is_not_counted(automated, report):
    page = report(automated(["p1"], faults=["deaf"]))
    assert auto_cells(page) == ["not executed"]
    assert "broken on purpose, with deaf" in page


JUNIT = '<testsuites><testsuite {}><testcase name="a"/><testcase name="b">{}</testcase></testsuite></testsuites>'  # noqa: E501


def test_unit_and_spawned_tests_have_lines_of_their_own(user, automated, report):
    user.write("engine.xml", JUNIT.format("", "<skipped/>"))
    user.write("crashed.xml", JUNIT.format('errors="1"', ""))
    (user.folder / "mcp.xml").write_text(JUNIT.format("", "<failure/>"), "utf-16")
    run = automated(["p1"])
    page = report(run, unit="engine.xml,crashed.xml", spawned="mcp.xml")
    assert [(row[0], row[2]) for row in rows(page, "The three layers", "")[2:5]] == [
        ("Unit and contract: engine.xml", "**PASS**: 1 passed, 0 failed, 1 skipped"),
        ("Unit and contract: crashed.xml", "**FAIL**: 2 passed, 1 failed, 0 skipped"),
        ("Spawned process: mcp.xml", "**FAIL**: 1 passed, 1 failed, 0 skipped"),
    ]
    assert rows(report(run), "The three layers", "Spawned")[0][2].startswith("not executed")
    with pytest.raises(InputError, match="named twice"):
        report(run, unit="engine.xml", spawned="./engine.xml")
    with pytest.raises(InputError, match="seatrial's own"):
        report(run, unit=".e2e/reports/junit.xml")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<testsuites>\n<a>", r"xml:2: .*not well-formed"),
        ("<html/>", "not a JUnit file"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuites/>', "no DOCTYPE"),
    ],
)
def test_a_file_that_is_not_junit_is_refused(user, report, text, words):
    with pytest.raises(InputError, match=words):
        report(unit=user.write("bad.xml", text))
