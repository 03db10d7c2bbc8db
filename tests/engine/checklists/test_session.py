"""What a walk takes, what it refuses, and what it leaves on disk."""

from contextlib import closing

import pytest

from seatrial.engine import Checklist, Materials, PlanError, Scenario, Verdict, manual_step
from seatrial.engine.checklists.answers import InvalidAnswer, StepAnswer
from seatrial.engine.checklists.session import ChecklistSession, unfinished_session
from seatrial.engine.errors import UsageError
from seatrial.engine.frontend.prune import OldRun, plan_removal, remove
from seatrial.engine.history.runs import RunHistory
from seatrial.engine.journal.reader import read_run
from support import text_under
from testers import VIEWER_ENVIRONMENT, passing, walked

NAME = "viewer__note"
PASS, FAIL, BLOCKED, NOT_EXECUTED = (
    Verdict.PASS,
    Verdict.FAIL,
    Verdict.BLOCKED,
    Verdict.NOT_EXECUTED,
)


def opened(request, folder=None):
    return closing(ChecklistSession(request.checklist_options, request.catalog.named(NAME), folder))


@pytest.fixture
def walk(viewer):
    with opened(viewer) as walk:
        walk.record_environment(VIEWER_ENVIRONMENT)
        yield walk


def test_a_finished_walk_is_a_run_of_the_manual_tier(viewer, operator):
    run = walked(viewer, NAME, VIEWER_ENVIRONMENT | {"build": "nightly"})
    scenario = run.scenarios[NAME]
    assert run.verdict == PASS
    assert run.tiers == ["manual"]
    assert scenario.build["build"] == "Nightly"
    assert scenario.facts == {"opened": "yes", "in_colour": "no"}
    assert "tier: manual" in (operator.out / "reports/result.yaml").read_text()


def test_the_files_are_prepared_where_the_step_says(walk, operator):
    assert (operator.folder / walk.checklist.steps[0].instructions.copy).read_text() == "okapi"


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("tester", " ", "Tester is needed"),
        ("tester", "/home/kim", "Give the name to be shown"),
        ("date", "6.5.2024", "YYYY-MM-DD"),
        ("date", "2999-01-01", "not lie ahead"),
        ("build", "beta", "Stable or Nightly"),
    ],
)
def test_nothing_begins_without_the_environment(viewer, operator, key, value, words):
    with opened(viewer) as walk, pytest.raises(InvalidAnswer, match=words):
        walk.record_environment(VIEWER_ENVIRONMENT | {key: value})
    assert not operator.out.exists()


@pytest.mark.parametrize(
    ("place", "answer", "words"),
    [
        (2, StepAnswer(PASS, " - "), "needs what you observed"),
        (2, StepAnswer(FAIL), "needs what you observed"),
        (2, StepAnswer(BLOCKED, "no window"), "what would unblock it"),
        (2, StepAnswer(NOT_EXECUTED), "needs the reason"),
        (2, StepAnswer(PASS, "gone", "no licence"), "cannot have a reason"),
        (2, StepAnswer(FAIL, "x" * 20_001), "over 20,000 characters"),
        (0, StepAnswer(PASS, "a note"), "must show okapi"),
        (0, StepAnswer(PASS, "OKAPI, and an Error"), "holds error"),
        (1, StepAnswer(PASS, "a page"), "a yes or a no"),
    ],
)
def test_an_answer_that_lacks_what_it_needs_is_not_saved(walk, place, answer, words):
    with pytest.raises(InvalidAnswer, match=words):
        walk.answer(walk.checklist.steps[place], answer, "console")
    assert not any(step.answers for step in read_run(walk.folder).scenarios[NAME].checks)


@pytest.mark.parametrize(
    ("answer", "verdict", "told"),
    [
        (StepAnswer(FAIL, "it hangs"), FAIL, "it hangs"),
        (StepAnswer(BLOCKED, why="a licence"), BLOCKED, "a licence"),
        (StepAnswer(NOT_EXECUTED, why="no time"), NOT_EXECUTED, "no time"),
        (None, NOT_EXECUTED, "paused"),
    ],
)
def test_one_step_that_did_not_pass_decides_the_run(viewer, operator, answer, verdict, told):
    run = walked(viewer, NAME, VIEWER_ENVIRONMENT, {"viewer.closes": answer})
    assert run.verdict is verdict and viewer.exit_policy.decide(run).code != 0
    assert told in (operator.out / "reports/result.yaml").read_text()


def test_each_answer_is_on_disk_at_once_and_only_a_finished_run_passes(walk):
    for count, task in enumerate(walk.checklist.steps, 1):
        walk.answer(task, passing(task), "console")
        run = read_run(walk.folder)
        assert [step.verdict for step in run.scenarios[NAME].checks].count(PASS) == count
        assert run.verdict is NOT_EXECUTED


def test_a_journal_that_was_cut_in_a_line_goes_on(viewer, operator):
    walked(viewer, NAME, VIEWER_ENVIRONMENT, {"viewer.closes": None})
    folder = unfinished_session(RunHistory.read(operator.out), NAME).folder
    journal = folder / "events.jsonl"
    *kept, answer, _ = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(kept) + answer[:40])
    with opened(viewer, folder) as walk:
        assert [task.id for task in walk.unanswered_steps] == ["viewer.prints", "viewer.closes"]
        for task in walk.unanswered_steps:
            walk.answer(task, passing(task), "console")
    assert read_run(folder).verdict is PASS


def test_a_correction_stands_and_the_earlier_answer_stays_on_record(viewer, operator):
    folder = operator.out / "runs" / walked(viewer, NAME, VIEWER_ENVIRONMENT).id
    with opened(viewer, folder) as walk:
        walk.record_environment(VIEWER_ENVIRONMENT | {"tester": "Lee"})
        walk.answer(walk.checklist.steps[0], StepAnswer(FAIL, "that was another file"), "console")
    scenario = read_run(folder).scenarios[NAME]
    given = [(answer.outcome.verdict, answer.tester) for answer in scenario.checks[0].answers]
    assert scenario.verdict == FAIL
    assert given == [(PASS, "Kim"), (FAIL, "Lee")]
    assert "opened" not in scenario.facts
    assert "Tester was changed from Kim to Lee" in (folder / "summary.md").read_text()


def test_a_run_has_one_tester_at_a_time(viewer, walk):
    with pytest.raises(UsageError, match="open elsewhere"):
        opened(viewer, walk.folder)


def test_a_run_cannot_go_on_with_other_instructions(viewer, walk):
    walk.close()
    with pytest.raises(UsageError, match="has changed"):
        opened(viewer.but(overrides=["viewer.word=tapir"]), walk.folder)


def test_the_next_walk_is_offered_the_last_environment(viewer, operator):
    walked(viewer, NAME, VIEWER_ENVIRONMENT)
    with opened(viewer) as walk:
        offered = walk.suggest_environment(RunHistory.read(operator.out))
    assert offered["tester"] == "Kim" and offered["date"] != VIEWER_ENVIRONMENT["date"]


def test_pasted_text_is_redacted_everywhere(viewer, operator, monkeypatch):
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
    walked(viewer, NAME, VIEWER_ENVIRONMENT, answers)
    written = text_under(operator.out)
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
        (lambda: Materials(files={"../note": ""}), "stays below its folder"),
    ],
)
def test_an_authors_mistake_is_named(declare, words):
    with pytest.raises(PlanError, match=words):
        declare()


def test_pruning_removes_a_walks_materials_and_leaves_the_testers_files(viewer):
    old, _ = (walked(viewer, "viewer__note", VIEWER_ENVIRONMENT) for _ in range(2))
    folder = viewer.out_folder / "runs" / old.id
    (picture := folder / "viewer__note/files/screen.png").write_text("my own")
    remove(plan_removal(OldRun(folder)))
    assert [path for path in folder.rglob("*") if path.is_file()] == [picture]
