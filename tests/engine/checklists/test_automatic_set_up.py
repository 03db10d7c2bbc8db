"""Manual steps that follow automatic ones in one scenario."""

import re
import subprocess

import pytest

from seatrial.engine import Checklist, PlanError, Scenario, Suite, check, manual_step
from seatrial.engine.checklists.scrubbing import without_personal_details
from support import SEATRIAL, Ran, is_alive

PACK = """
import pathlib
from seatrial.engine import *

@action("starts")
def starts(ctx):
    ctx.defer("tidy", ["sh", "-c", "test ! -e stuck"])
    ctx.export(PID=ctx.start(["sleep", 600]).pid)
    assert not pathlib.Path("broken").exists()

runs = check("runs")(lambda ctx: ctx.expect(ctx.own_processes()).is_not_empty())
STEPS = [manual_step(id, "It is there.", do="Find process {{PID}}.", look_for="It.") for id in "ab"]
scenario = Scenario("mine").base(Base("own", actions=[starts]))
pack = Pack("mine", [scenario.suites(Checklist("look", [runs, *STEPS]))])
"""
WHO, PASS = "Kim\n\n", "pass\nIt is.\n.\n"


@pytest.fixture
def perform(user):
    user.write("mine.py", PACK)
    user.write("seatrial.toml", 'packs = ["mine.py"]')

    def run(typed, *options):
        command = [SEATRIAL, "checklist", "mine", "--plain", *options]
        ended = subprocess.run(
            command, input=typed, cwd=user.folder, env=user.env, capture_output=True, text=True
        )
        assert "seatrial itself failed" not in ended.stderr
        return Ran(ended.returncode, ended.stdout, ended.stderr, user.out)

    return run


def pid_in(ran):
    return re.search(r"Find process (\d+)", ran.stdout)[1]


def test_it_sets_up_once_survives_a_pause_and_cleans_up_after_the_last_answer(perform, user):
    paused = perform(f"{WHO}{PASS}stop\n")
    assert (paused.code, paused.result["verdict"]) == (3, "NOT_EXECUTED")
    assert is_alive(pid_in(paused))
    ended = perform(f"{PASS}stop\n")
    assert pid_in(ended) == pid_in(paused)
    assert (ended.code, ended.scenario["tier"], ended.scenario["notes"]) == (0, "manual", [])
    assert list(ended.checks("PASS")) == ["runs", "a", "b"]
    assert [step["verdict"] for step in ended.scenario["cleanup"]] == ["PASS"] * 3
    assert not is_alive(pid_in(ended))
    assert user.leftovers() == []


def test_a_failed_cleanup_fails_the_run(perform, user):
    user.write("stuck", "")
    ran = perform(f"{WHO}{PASS}{PASS}stop\n")
    assert (ran.code, ran.scenario["failure_layer"]) == (1, "cleanup")
    (user.folder / "stuck").unlink()
    assert user("clean").code == 0


def test_nobody_is_asked_about_a_set_up_that_failed_or_is_gone(perform, user):
    run = perform("").result["run_id"]
    user("clean", run)
    assert "is gone" in perform(WHO, "--run", run).stderr
    user.write("broken", "")
    ran = perform(f"{WHO}{PASS}{PASS}stop\n")
    assert (ran.code, list(ran.checks("FAIL"))) == (1, ["starts"])
    assert "Tester" not in ran.stdout
    assert user.leftovers() == []


def test_unattended_only_the_automatic_steps_run(perform, user):
    ran = user("run", "mine")
    assert (ran.code, list(ran.checks("PASS"))) == (3, ["runs"])
    assert list(ran.checks("NOT_EXECUTED")) == ["a", "b"]
    assert user.leftovers() == []
    assert "a form cannot" in user("checklist", "mine", "--export", "-").stderr


LOOK = manual_step("look", "It looks right.", do="Look.", look_for="Rightness.")
AUTOMATIC = check("automatic")(lambda ctx: None)


@pytest.mark.parametrize(
    ("suites", "words"),
    [
        ([Checklist("list", [LOOK, AUTOMATIC])], "Move it before"),
        ([Suite("plain", [AUTOMATIC, LOOK])], "Put it in a Checklist"),
        ([Checklist("one", [LOOK]), Checklist("two", [LOOK])], "the only checklist"),
    ],
)
def test_a_mixture_that_could_not_be_finished_is_refused(engine, suites, words):
    with pytest.raises(PlanError, match=words):
        engine.run(Scenario("mixed").suites(*suites))


@pytest.mark.parametrize(
    ("link", "is_kept"),
    [
        ("https://gitlab.example.com/team/app/-/issues/12", True),
        ("https://acme.atlassian.net/browse/APP-12", True),
        ("https://bugs.example.org/show_bug.cgi?id=12", True),
        ("https://me:word@acme.example.com/issues/12", False),
        ("http://10.1.2.3/issues/12", False),
        ("https://models.example.com/v1/chat", False),
    ],
)
def test_a_link_to_an_issue_stays_whole_in_an_answer(link, is_kept):
    assert (without_personal_details(f"See {link}.") == f"See {link}.") is is_kept
