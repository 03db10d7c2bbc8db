"""Each screen is as approved in snapshots/. The runs are real, with clocks and names fixed."""

import fcntl
import json
import re
import time

import pytest

from seatrial.console.watched import Watched
from seatrial.engine.plan import Plan
from support import HERMES, NEGATIVE, REPO, Operator, approve

pytestmark = pytest.mark.anyio

NOON = 1_800_014_400
RUNS = {"a-pass": [HERMES, NEGATIVE], "b-failure": ["--fault", "route-differs-from-registry"]}
VARYING = {
    r"/[^\s\"']*?/seatrial-[0-9a-f]{10}/home": "~",
    r"/[^\s\"']*?/seatrial-[0-9a-f]{10}/nemoclaw": "~/stand-in",
    r"seatrial-[0-9a-f]{10}": "seatrial-0123456789",
    r"(?<=[-/: ])[23]\d{4}\b": "20000",
    r"after \d+\.\d\d s": "after 0.05 s",
    r"\d+ bytes": "900 bytes",
}


def steady(text):
    for pattern, fixed in VARYING.items():
        text = re.sub(pattern, fixed, text)
    return text


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    operator = Operator(tmp_path_factory.mktemp("recorded"))
    files = {}
    for hour, (name, arguments) in enumerate(RUNS.items()):
        folder = operator("run", *arguments, "--target", "rehearsal", "--run-id", name).folder
        for log in folder.glob("*/evidence/*"):
            files[log.relative_to(operator.folder)] = steady(log.read_text())
        events = [
            json.loads(line) for line in steady((folder / "events.jsonl").read_text()).splitlines()
        ]
        for event in events:
            # By the step's number, since overlapping steps end in any order.
            ended = event["type"].endswith("Finished")
            place = min(event.get("number", 50 * ended), 50)
            event["time"] = NOON + hour * 3600 + place * 0.08 + ended * 0.05
        journal = (folder / "events.jsonl").relative_to(operator.folder)
        files[journal] = "".join(f"{json.dumps(event)}\n" for event in events)
    return files


@pytest.fixture
def history(recorded, operator, driving, monkeypatch):
    for path, text in recorded.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    yield operator.out.relative_to(operator.folder) / "runs"
    monkeypatch.undo()
    time.tzset()


@pytest.fixture(autouse=True)
def steady_line_numbers(monkeypatch):
    """Before the plan is laid out, since a number's length decides where a line wraps."""
    document = Plan.document

    def with_fixed_lines(plan):
        return json.loads(re.sub(r'\.py:\d+"', '.py:42"', json.dumps(document(plan))))

    monkeypatch.setattr(Plan, "document", with_fixed_lines)


async def looks_as_approved(console, name):
    for field in console.app.screen.query("Input"):
        field.cursor_blink = False
    await console.pilot.pause(0.5)
    await console.pilot.wait_for_scheduled_animations()
    picture = console.app.export_screenshot(simplify=True)
    approve(REPO / f"snapshots/{name}.svg", re.sub(r"(?s)@font-face \{.*?\}\s*", "", picture))


@pytest.mark.parametrize(
    ("size", "theme"), [((80, 24), "dark"), ((80, 24), "light"), ((140, 34), "dark")]
)
async def test_the_screens(driving, history, size, theme):
    async def picture(name):
        await looks_as_approved(console, f"{name}-{size[0]}-{theme}")

    async with driving(size, targets=["rehearsal"], overrides=[f"theme={theme}"]) as console:
        await console.sees("Ready to run", "✗ reh*")
        await picture("matrix")
        await console.press("question_mark")
        await picture("help")
        await console.press("escape", "r")
        await console.sees("Run 1 scenario", "Ready to run on rehearsal. ")
        await picture("launch")
        await console.press("escape", "7")
        await picture("settings")
        await console.press("2")
        await console.sees("2 runs")
        await picture("runs")
        await console.press("enter")
        await console.sees("Observed")
        await picture("failure")


async def test_a_live_run(driving, history):
    journal = history / "b-failure/events.jsonl"
    lines = journal.read_text().splitlines(keepends=True)
    ends = next(
        n for n, line in enumerate(lines) if "StepFinished" in line and "repo-current" in line
    )
    journal.write_text("".join(lines[:ends]))
    with journal.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        async with driving((140, 34), Watched(journal.parent), targets=["rehearsal"]) as console:
            console.app.now = lambda: NOON + 3602
            await console.sees("Running 2 s", "Creating sandbox")
            await looks_as_approved(console, "live-140-dark")
