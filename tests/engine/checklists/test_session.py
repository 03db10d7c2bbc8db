"""What a checklist session accepts, what it refuses, and what it leaves on disk."""

from contextlib import closing

import pytest

from seatrial.engine import Checklist, Materials, PlanError, Scenario, Verdict, manual_step
from seatrial.engine.checklists.answers import InvalidAnswer, StepAnswer
from seatrial.engine.checklists.session import ChecklistSession, unfinished_session
from seatrial.engine.errors import UsageError
from seatrial.engine.frontend.commands.prune import OldRun, plan_removal, remove
from seatrial.engine.history.runs import RunHistory
from seatrial.engine.journal.reader import read_run
from support import text_under
from testers import VIEWER_ENVIRONMENT, passing, perform_checklist

NAME = "viewer__note"
PASS, FAIL, BLOCKED, NOT_EXECUTED = (
    Verdict.PASS,
    Verdict.FAIL,
    Verdict.BLOCKED,
    Verdict.NOT_EXECUTED,
)


def open_session(request, folder=None):
    return closing(ChecklistSession(request.checklist_options, request.catalog.named(NAME), folder))


@pytest.fixture
def session(viewer):
    with open_session(viewer) as session:
        session.record_environment(VIEWER_ENVIRONMENT)
        yield session


def test_a_finished_session_is_a_run_of_the_manual_tier(viewer, user):
    run = perform_checklist(viewer, NAME, VIEWER_ENVIRONMENT | {"build": "nightly"})
    scenario = run.scenarios[NAME]
    assert run.verdict == PASS
    assert run.tiers == ["manual"]
    assert scenario.build["build"] == "Nightly"
    assert scenario.facts == {"opened": "yes", "in_colour": "no"}
    assert "tier: manual" in (user.out / "reports/result.yaml").read_text()


def test_the_files_are_prepared_where_the_step_says(session, user):
    assert (user.folder / session.checklist.steps[0].instructions.copy).read_text() == "okapi"


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("tester", " ", "Tester is needed"),
        ("tester", "/home/kim", "Give the name to be shown"),
        ("date", "6.5.2024", "YYYY-MM-DD"),
        ("date", "2999-01-01", "not be in the future"),
        ("build", "beta", "Stable or Nightly"),
    ],
)
def test_nothing_begins_without_the_environment(viewer, user, key, value, words):
    with open_session(viewer) as session, pytest.raises(InvalidAnswer, match=words):
        session.record_environment(VIEWER_ENVIRONMENT | {key: value})
    assert not user.out.exists()


@pytest.mark.parametrize(
    ("place", "answer", "words"),
    [
        (2, StepAnswer(PASS, " - "), "say what you observed"),
        (2, StepAnswer(FAIL), "say what you observed"),
        (2, StepAnswer(BLOCKED, "no window"), "what would unblock it"),
        (2, StepAnswer(NOT_EXECUTED), "say why it was not run"),
        (2, StepAnswer(PASS, "gone", "no licence"), "cannot have a reason"),
        (2, StepAnswer(FAIL, "x" * 20_001), "over 20,000 characters"),
        (0, StepAnswer(PASS, "a note"), "must show okapi"),
        (0, StepAnswer(PASS, "OKAPI, and an Error"), "cannot show error"),
        (1, StepAnswer(PASS, "a page"), "yes or no"),
    ],
)
def test_an_answer_that_lacks_what_it_needs_is_not_saved(session, place, answer, words):
    with pytest.raises(InvalidAnswer, match=words):
        session.answer(session.checklist.steps[place], answer, "console")
    assert not any(step.answers for step in read_run(session.folder).scenarios[NAME].checks)


@pytest.mark.parametrize(
    ("answer", "verdict", "reported"),
    [
        (StepAnswer(FAIL, "it hangs"), FAIL, "it hangs"),
        (StepAnswer(BLOCKED, why="a licence"), BLOCKED, "a licence"),
        (StepAnswer(NOT_EXECUTED, why="no time"), NOT_EXECUTED, "no time"),
        (None, NOT_EXECUTED, "paused"),
    ],
)
def test_one_step_that_did_not_pass_decides_the_run(viewer, user, answer, verdict, reported):
    run = perform_checklist(viewer, NAME, VIEWER_ENVIRONMENT, {"viewer.closes": answer})
    assert run.verdict is verdict
    assert viewer.exit_policy.decide(run).code != 0
    assert reported in (user.out / "reports/result.yaml").read_text()


def test_each_answer_is_on_disk_at_once_and_only_a_finished_run_passes(session):
    for count, step in enumerate(session.checklist.steps, 1):
        session.answer(step, passing(step), "console")
        run = read_run(session.folder)
        assert [check.verdict for check in run.scenarios[NAME].checks].count(PASS) == count
        assert run.verdict is NOT_EXECUTED


def test_a_journal_that_was_cut_in_a_line_is_resumed(viewer, user):
    perform_checklist(viewer, NAME, VIEWER_ENVIRONMENT, {"viewer.closes": None})
    folder = unfinished_session(RunHistory.read(user.out), NAME).folder
    journal = folder / "events.jsonl"
    *kept, answer, _ = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(kept) + answer[:40])
    with open_session(viewer, folder) as session:
        assert [step.id for step in session.unanswered_steps] == ["viewer.prints", "viewer.closes"]
        for step in session.unanswered_steps:
            session.answer(step, passing(step), "console")
    assert read_run(folder).verdict is PASS


def test_a_correction_counts_and_the_earlier_answer_stays_on_record(viewer, user):
    folder = user.out / "runs" / perform_checklist(viewer, NAME, VIEWER_ENVIRONMENT).id
    with open_session(viewer, folder) as session:
        session.record_environment(VIEWER_ENVIRONMENT | {"tester": "Lee"})
        session.answer(
            session.checklist.steps[0], StepAnswer(FAIL, "that was another file"), "console"
        )
    scenario = read_run(folder).scenarios[NAME]
    given = [(answer.outcome.verdict, answer.tester) for answer in scenario.checks[0].answers]
    assert scenario.verdict == FAIL
    assert given == [(PASS, "Kim"), (FAIL, "Lee")]
    assert "opened" not in scenario.facts
    assert "Tester was changed from Kim to Lee" in (folder / "summary.md").read_text()


def test_a_run_has_one_tester_at_a_time(viewer, session):
    with pytest.raises(UsageError, match="open elsewhere"):
        open_session(viewer, session.folder)


def test_a_run_cannot_be_resumed_with_other_instructions(viewer, session):
    session.close()
    with pytest.raises(UsageError, match="has changed"):
        open_session(viewer.with_options(overrides=["viewer.word=tapir"]), session.folder)


def test_the_next_session_is_offered_the_last_environment(viewer, user):
    perform_checklist(viewer, NAME, VIEWER_ENVIRONMENT)
    with open_session(viewer) as session:
        offered = session.suggest_environment(RunHistory.read(user.out))
    assert offered["tester"] == "Kim"
    assert offered["date"] != VIEWER_ENVIRONMENT["date"]


def test_pasted_text_is_redacted_everywhere(viewer, user, monkeypatch):
    monkeypatch.setenv("GATEWAY_TOKEN", "from-this-shell-1234")
    private = {
        "from-this-shell-1234": "sent {}",
        "0a1b2c3d4e5f": '"hubApiKey": "{}"',
        "eyJhbGciOi": "Authorization: Bearer {}",
        "llm.acme.example": "POST https://{}/v1/chat",
        "203.0.113.9": "connect {}:8000",
        "kim.lee": "/Users/{}/skills",
        "Lee Kim": r"C:\Users\{}\skills",
        "\x1b": "{}[2J",
    }
    pasted = "\n".join(around.format(value) for value, around in private.items())
    answers = {
        "viewer.opens": StepAnswer(FAIL, pasted),
        "viewer.closes": StepAnswer(BLOCKED, why=pasted),
    }
    perform_checklist(viewer, NAME, VIEWER_ENVIRONMENT, answers)
    written = text_under(user.out)
    assert "POST https://[private-host]/v1/chat" in written
    assert [value for value in private if value in written] == []


STEP = manual_step("demo.looks", "It looks right.", do="Look.", look_for="Rightness.")


def test_unattended_a_manual_step_is_not_executed(engine):
    scenario = engine.scenario(Scenario("demo__one").suites(Checklist("suite.demo", [STEP])))
    [step] = scenario.checks
    assert scenario.verdict == NOT_EXECUTED
    assert step.outcome.reason == "unattended"


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: manual_step("a.b", "A title.", do="Look.", look_for=" "), "what to look for"),
        (lambda: Checklist("suite.demo", [STEP, STEP]), "Two steps"),
        (lambda: Materials(files={"../note": ""}), "must be a path inside its folder"),
    ],
)
def test_an_authors_mistake_is_named(declare, words):
    with pytest.raises(PlanError, match=words):
        declare()


def test_pruning_removes_a_sessions_materials_and_leaves_the_testers_files(viewer):
    old, _ = (perform_checklist(viewer, "viewer__note", VIEWER_ENVIRONMENT) for _ in range(2))
    folder = viewer.out_folder / "runs" / old.id
    (picture := folder / "viewer__note/files/screen.png").write_text("my own")
    remove(plan_removal(OldRun(folder)))
    assert [path for path in folder.rglob("*") if path.is_file()] == [picture]
