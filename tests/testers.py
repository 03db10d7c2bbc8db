"""A small checklist, and a tester who can perform any checklist."""

import re
from contextlib import closing

from seatrial.engine import Verdict
from seatrial.engine.checklists.answers import StepAnswer
from seatrial.engine.checklists.session import ChecklistSession
from seatrial.engine.journal.reader import read_run

VIEWER = """
from seatrial.engine import *

STEPS = [
    manual_step("viewer.opens", "It shows the note.", do="Open [/x] this.", look_for="`{{word}}`.",
                copy="{{folder}}/note.txt", must_show=["{{word}}"], must_lack=["error"],
                proves={"opened": "yes"}),
    manual_step("viewer.prints", "It prints.", do="Print it.", look_for="A page.",
                question=Question("in_colour", "Is it in colour?")),
    manual_step("viewer.closes", "It closes.", do="Close it.", look_for="No window."),
]

def prepare(settings):
    return Materials(files={"note.txt": settings["viewer.word"]},
                     words={"word": settings["viewer.word"]})

checklist = Checklist("suite.viewer", STEPS, prepare=prepare,
                      fields=[Field("build", "Build", choices=["Stable", "Nightly"])])
pack = Pack("viewer", [Scenario("viewer__note").suites(checklist)],
            settings=[Setting("viewer.word", "What the note says.", default="okapi")])
"""
VIEWER_ENVIRONMENT = {"tester": "Kim", "date": "2024-05-06", "build": "Stable"}
WORKBUDDY_ENVIRONMENT = {
    "tester": "Kim",
    "date": "2024-05-06",
    "plugin_version": "0.3.0",
    "plugin_commit": "0123abc",
    "host_version": "5.3.13",
    "host_install": "marketplace, git",
    "os": "macOS 15",
    "node": "v22",
    "model": "a gateway, Qwen",
}


def passing(step):
    asked = step.instructions
    noted = False if asked.question else None
    return StepAnswer(Verdict.PASS, " ".join(["Seen:", *asked.must_show]), noted=noted)


def perform_checklist(request, name, environment, answers=None):
    """Perform a checklist. Steps pass unless `answers` says otherwise. None skips a step."""
    with closing(
        ChecklistSession(request.checklist_options, request.catalog.named(name))
    ) as session:
        session.record_environment(environment)
        for step in session.checklist.steps:
            if answer := (answers or {}).get(step.id, passing(step)):
                session.answer(step, answer, "console")
    return read_run(session.folder)


def filled_in(form, checklist, environment):
    """Fill in a blank form so that every step passes."""
    for item in checklist.fields:
        form = form.replace(f"\n- {item.label}: \n", f"\n- {item.label}: {environment[item.key]}\n")
    answers = (passing(step).observed for step in checklist.steps)
    form = re.sub(r"(?<=~text\n)", lambda _: next(answers), form)
    return form.replace("- Verdict: ", "- Verdict: PASS").replace("- Answer: ", "- Answer: no")
