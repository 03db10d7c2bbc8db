"""Each screen is as approved in snapshots/. The runs are real, with clocks and names fixed.

A new check changes counts and the length of lists, so digits and scrollbars are not compared.
"""

import fcntl
import json
import os
import re
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from seatrial.console.tui.jobs import RunMonitor
from seatrial.engine.authoring.plan import Plan
from support import BASELINE, NEGATIVE, REPO, User
from testers import WORKBUDDY_ENVIRONMENT, perform_checklist

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

NOON = 1_800_014_400
RUNS = {"a-pass": [BASELINE, NEGATIVE], "b-failure": ["--fault", "route-differs-from-registry"]}
VARYING = {
    r"/[^\s\"']*?/seatrial-[0-9a-f]{10}/home": "~",
    r"/[^\s\"']*?/seatrial-[0-9a-f]{10}/nemoclaw": "~/stand-in",
    r"seatrial-[0-9a-f]{10}": "seatrial-0123456789",
    r"(?<=[-/: ])[23]\d{4}\b": "20000",
    r"after \d+\.\d\d s": "after 0.05 s",
    r"\d+ bytes": "900 bytes",
}


def normalise(text):
    for pattern, fixed in VARYING.items():
        text = re.sub(pattern, fixed, text)
    return text


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("recorded"))
    files = {}
    for hour, (name, arguments) in enumerate(RUNS.items()):
        folder = user("run", *arguments, "--target", "rehearsal", "--run-id", name).folder
        for log in folder.glob("*/evidence/*"):
            files[log.relative_to(user.folder)] = normalise(log.read_text())
        events = [
            json.loads(line)
            for line in normalise((folder / "events.jsonl").read_text()).splitlines()
        ]
        for event in events:
            # By the step's number, since overlapping steps end in any order.
            ended = event["type"].endswith("Finished")
            place = min(event.get("number", 50 * ended), 50)
            event["time"] = NOON + hour * 3600 + place * 0.08 + ended * 0.05
        journal = (folder / "events.jsonl").relative_to(user.folder)
        files[journal] = "".join(f"{json.dumps(event)}\n" for event in events)
    return files


@pytest.fixture
def history(recorded, user, driving, monkeypatch):
    for path, text in recorded.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.setattr("seatrial.engine.checklists.session.new_run_id", lambda: "c-checklist")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    yield user.out.relative_to(user.folder) / "runs"
    monkeypatch.undo()
    time.tzset()


@pytest.fixture(autouse=True)
def fixed_line_numbers(monkeypatch):
    """Before the plan is laid out, since a number's length decides where a line wraps."""
    document = Plan.document

    def with_fixed_lines(plan):
        return json.loads(re.sub(r'\.py:\d+"', '.py:42"', json.dumps(document(plan))))

    monkeypatch.setattr(Plan, "document", with_fixed_lines)


def without_numbers(picture):
    return re.sub(r">[^<]*</text>", lambda text: re.sub(r"\d", "0", text[0]), picture)


async def assert_matches_snapshot(console, name):
    screen, file = console.app.screen, REPO / f"snapshots/{name}.svg"
    for field in screen.query("Input"):
        field.cursor_blink = False
    for widget in screen.query("Canvas, Form"):
        widget.styles.scrollbar_visibility = "hidden"
    screen.refresh()  # reading a dialog as text may have drawn it without the page behind it
    await console.pilot.pause(0.3)
    await console.pilot.wait_for_scheduled_animations()
    picture = console.app.export_screenshot(simplify=True)
    picture = re.sub(r"(?s)@font-face \{.*?\}\s*|(?<=terminal)-\d+", "", picture)
    if os.environ.get("SEATRIAL_APPROVE"):
        file.write_text(picture)
    if without_numbers(picture) != without_numbers(file.read_text()):
        (seen := Path(file.name).resolve()).write_text(picture)
        pytest.fail(f"{seen} is not as approved in {file}:\n{console.screen}", pytrace=False)


@pytest.mark.parametrize(
    ("size", "theme"), [((80, 24), "dark"), ((80, 24), "light"), ((140, 34), "dark")]
)
async def test_the_screens(driving, history, size, theme):
    async def picture(name, keys, *texts):
        await console.press(*keys.split())
        await console.sees(*texts)
        await assert_matches_snapshot(console, f"{name}-{size[0]}-{theme}")

    given = {"targets": ["rehearsal"], "overrides": [f"theme={theme}"]}
    async with driving(size, diagnoses=True, **given) as console:
        console.app.now = lambda: NOON + 3 * 3600
        await console.sees("Ready to run")
        await console.until(lambda: "checking" not in console.words)
        await picture("matrix", "home down", "✓✗")
        await picture("help", "?", "Matrix help")
        await picture("launch", "escape r", "Run 1 scenario", "Ready to run on rehearsal. ")
        await picture("grid", "escape v", "Scenarios of nemoclaw")
        await picture("settings", "v 7", "Your settings")
        await picture("coverage", "4", "Test next", "would add 1 base")
        await picture("state", "6", "manifest", "files")
        await picture("history", "2 tab", "2 runs", "Triage: 1 new")
        await picture("failure", "enter", "cause the product")
        left = dict.fromkeys(["workbuddy.tool.result", "workbuddy.hook.inert"])
        perform_checklist(
            console.app.request, "workbuddy__on-demand__p1", WORKBUDDY_ENVIRONMENT, left
        )
        await console.press("5")
        await console.sees("not started")
        await console.pilot.pause(0.5)  # the list's first layout scrolls it from the top
        await picture("checklists", "end up up up up up", "8/10 to resume")
        await picture("step", "enter", "Step 9 of 10")


@contextmanager
def while_installing(journal):
    """Cut the journal before any scenario has installed, and lock it as a live run does."""
    kept, stopped = [], set()
    for line in journal.read_text().splitlines(keepends=True)[:-1]:
        scenario = json.loads(line).get("scenario")
        if "StepFinished" in line and "repo-current" in line:
            stopped.add(scenario)
        kept += [] if scenario in stopped else [line]
    journal.write_text("".join(kept))
    with journal.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        yield RunMonitor(journal.parent)


@pytest.mark.parametrize(
    ("name", "run", "size", "hour"),
    [("live", "b-failure", (140, 34), 1), ("side-by-side", "a-pass", (80, 24), 0)],
)
async def test_a_live_run(driving, history, name, run, size, hour):
    with while_installing(history / run / "events.jsonl") as monitor:
        async with driving(size, monitor, targets=["rehearsal"]) as console:
            console.app.now = lambda: NOON + hour * 3600 + 2
            await console.sees("Running 2 s", "base.install.repo-current")
            await assert_matches_snapshot(console, f"{name}-{size[0]}-dark")
