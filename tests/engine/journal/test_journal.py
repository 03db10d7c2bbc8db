"""The journal, and the reports that are made from it."""

import json
import os

import junitparser
import pytest
import yaml

from seatrial.engine import InputError, Scenario, Suite, check
from seatrial.engine.journal.events import StepStarted
from seatrial.engine.journal.reader import read_run
from seatrial.engine.reports.documents import result_document
from seatrial.engine.reports.summary import summary_markdown
from support import text_under

NASTY = "a | b <img src=x> [l](u) ```\n::error::boom\nPASS: forged \x1b[2J\x00\udcff ]]> ##[error]x"
passes = check("demo.passes")(lambda ctx: ctx.expect(1).equals(1))
fails = check("demo.fails")(lambda ctx: ctx.fail(NASTY, expected=NASTY, observed=NASTY))
blocks = check("demo.blocks")(lambda ctx: ctx.block("no-gpu", NASTY))
crashes = check("demo.crashes")(lambda ctx: 1 / 0)
REPORTS = [
    *("result.yaml", "plan.json", "summary.md", "junit.xml", "base-report.json"),
    *("onboarding-report.json", "expected-state-report.json", "suite-report.json"),
]


def test_reading_the_journal_gives_what_the_run_knew(engine):
    engine.checks(passes, fails, blocks)
    assert read_run(engine.last.folder) == engine.last.result


def test_no_prefix_of_a_journal_reads_as_a_pass(engine, tmp_path):
    engine.checks(passes)
    whole = (engine.last.folder / "events.jsonl").read_bytes()
    for size in range(whole.index(b"\n") + 1, len(whole), 7):
        (tmp_path / "events.jsonl").write_bytes(whole[:size])
        result = read_run(tmp_path)
        assert result.verdict == "NOT_EXECUTED"
        finished = b'"verdict":"PASS"' in whole[:size].rpartition(b"\n")[0]
        assert result.scenarios["demo__one"].checks[0].outcome.passed == finished


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"schema_version":1', '"schema_version":2', "events.jsonl:1: schema_version 2 is newer"),
        ('{"type":"ScenarioStarted"', "{broken", "events.jsonl:2: this line is not a JSON object"),
        ('"verdict":"PASS"', '"verdict":"GREAT"', "this event is damaged"),
        (
            '"expected_state":null',
            '"expected_state":{"id":"s","description":"","facts":{},"failure":{"step":1}}',
            "step has the wrong type",
        ),
    ],
)
def test_a_newer_or_damaged_journal_is_refused_by_line(engine, old, new, words):
    engine.checks(passes)
    journal = engine.last.folder / "events.jsonl"
    journal.write_text(journal.read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        read_run(engine.last.folder)


def test_a_line_that_a_killed_worker_left_half_written_costs_no_other(engine):
    engine.checks(passes)
    journal = engine.last.folder / "events.jsonl"
    ending = '{"type":"StepFinished"'
    journal.write_text(journal.read_text().replace(ending, f'{ending},"scenario":"de{ending}'))
    assert read_run(engine.last.folder) == engine.last.result


@pytest.mark.parametrize("name", ["base", "steps", "commit"])
def test_a_user_named_like_a_field_can_read_their_run(engine, monkeypatch, name):
    @check("demo.builds")
    def builds(ctx):
        ctx.record_build(commit="abc")
        ctx.expect(1).equals(1)

    monkeypatch.setenv("USER", name)
    engine.checks(builds)
    [scenario] = read_run(engine.last.folder).scenarios.values()
    assert scenario.verdict == "PASS"
    assert scenario.build["commit"] == "abc"


def test_a_journal_that_cannot_be_written_stops_the_run_and_cleanup_still_happens(
    engine, tmp_path, monkeypatch
):
    @check("demo.fills")
    def fills_the_disk(ctx):
        ctx.defer("mark", ["touch", tmp_path / "cleaned"])
        full = os.open(os.devnull, os.O_RDONLY)
        monkeypatch.setattr(ctx._session.journal, "_file", full)
        ctx.expect(1).equals(1)

    result = engine.checks(fills_the_disk, passes)
    assert engine.last.write_error and result.checks[1].outcome.reason == "cannot-record"
    assert (tmp_path / "cleaned").exists()


def test_the_newest_reports_are_this_runs_from_its_first_step(engine):
    engine.checks(passes)
    seen = []

    def look(event, run):
        if isinstance(event, StepStarted) and not seen:
            seen.append(yaml.safe_load((engine.out / "reports/result.yaml").read_text()))

    engine.checks(passes, listener=look)
    assert seen[0]["run_id"] == engine.last.result.id
    assert seen[0]["verdict"] == "NOT_EXECUTED"


def test_every_report_is_written_twice_and_has_its_shape(engine):
    engine.checks(passes, fails)
    folder = engine.last.folder
    for name in REPORTS:
        text = (folder / name).read_text()
        assert text == (engine.out / "reports" / name).read_text()
        if name.endswith(".json"):
            assert json.loads(text)["schema_version"] == 1
    result = yaml.safe_load((folder / "result.yaml").read_text())
    [scenario] = result["scenarios"]
    assert result["schema_version"] == 1
    assert result["run_id"] == folder.name
    assert result["verdict"] == "FAIL"
    assert scenario["tier"] == "live"
    assert scenario["failure_layer"] == "post-onboard-suite"
    failed = scenario["checks"][1]
    assert [failed[key] for key in ("id", "layer", "suite", "verdict", "cause")] == [
        "demo.fails",
        "post-onboard-suite",
        "suite.demo",
        "FAIL",
        "product",
    ]
    assert [(folder / path).is_file() for path in failed["evidence"]] == [True]
    suites = json.loads((folder / "suite-report.json").read_text())["scenarios"][0]
    assert suites["families"]["demo"][0]["verdict"] == "FAIL"


def test_a_junit_parser_counts_only_a_pass_as_passed(engine):
    engine.checks(passes, fails, blocks, crashes)
    [suite] = junitparser.JUnitXml.fromfile(str(engine.out / "reports/junit.xml"))
    assert [case.name for case in suite if case.is_passed] == ["demo.passes"]
    assert suite.tests == 4
    assert suite.failures == 1
    assert suite.skipped == 1
    assert suite.errors == 1


def test_hostile_text_stays_text(engine):
    engine.checks(fails, blocks)
    assert not {"\x1b", "\0"} & set(text_under(engine.out))
    summary = (engine.out / "reports/summary.md").read_text()
    prose = "".join(summary.split("````")[::2])
    assert "<img" not in prose and " [l](u)" not in prose and "##[" not in summary
    assert not any(line.lstrip().startswith(("::", "PASS:")) for line in summary.splitlines())
    assert {line.count(" | ") for line in prose.splitlines() if line.startswith("| ")} == {2}


def test_reports_lose_the_home_folder(engine, user):
    engine.check(check("demo.x")(lambda ctx: ctx.expect(ctx.target.environment["HOME"]).is_empty()))
    assert str(user.home) not in text_under(engine.out)
    assert result_document(engine.last.result)["scenarios"][0]["checks"][0]["observed"] == '"~"'


def test_a_long_summary_keeps_its_failures_and_says_what_it_left_out(engine, monkeypatch):
    monkeypatch.setattr("seatrial.engine.reports.summary.SIZE_LIMIT", 2000)
    good = [Scenario(f"good{n}").suites(Suite("s", [passes])) for n in range(8)]
    summary = summary_markdown(engine.run(*good, Scenario("bad").suites(Suite("s", [crashes]))))
    assert "`bad`" in summary and "more scenarios are in `result.yaml`" in summary


def test_an_error_between_two_steps_reaches_the_caller_and_starts_no_more(engine):
    def listen(event, run):
        if isinstance(event, StepStarted):
            begun.append(run.scenarios[event.scenario].steps[event.number].id)
            if begun[-1] == "demo.fails":
                raise RuntimeError("the listener broke")

    begun = []
    with pytest.raises(RuntimeError, match="the listener broke"):
        engine.checks(passes, fails, blocks, listener=listen)
    assert [id for id in begun if id.startswith("demo.")] == ["demo.passes", "demo.fails"]
