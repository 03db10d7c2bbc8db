"""A run in the console once it has ended, and running it again."""

import json
import shlex
import shutil

import pytest
import yaml

from driver import REHEARSAL, WIDE
from seatrial.console.tui.jobs import RunMonitor
from support import User

pytestmark = pytest.mark.anyio


def outcomes(result):
    return {
        scenario["id"]: [
            (c["id"], c["verdict"], c["layer"], c["cause"]) for c in scenario["checks"]
        ]
        for scenario in result["scenarios"]
    }


async def test_a_failure_opens_on_its_cause_and_matches_the_headless_run(driving, user):
    async with driving(**REHEARSAL) as console:
        await console.press("r")
        await console.click_on("none")
        await console.sees("type to filter")
        await console.press(*"route-differs", "enter")
        await console.sees("Fault: Requests go to another model")
        await console.click("#copy")
        command = shlex.split(console.app.clipboard)[1:]
        await console.click("#run")
        first = await console.finished()
        await console.sees("✗ FAIL onboarding.provider.configured", "layer onboarding-flow")
        assert any("Expected" in row and "Observed" in row for row in console.screen.split("\n"))
        await console.press("slash", *"config_keys", "enter")
        await console.sees("match 1 of 1", "CONFIG_KEYS")
        await console.press("escape", "r")
        assert console.app.monitor.job.arguments == command[1:-1]
    in_console = yaml.safe_load((user.out / "runs" / first.id / "result.yaml").read_text())
    headless = user(*command)
    assert headless.result["run_id"] != in_console["run_id"]
    assert outcomes(headless.result) == outcomes(in_console)


async def test_a_run_of_several_scenarios_opens_on_the_failed_one(driving, user, slow, monkeypatch):
    (user.folder / "go").touch()
    monkeypatch.setenv("DEMO", "hunter2-hunter2")
    async with driving(**slow) as console:
        await console.press("space", "end", "space", "r", "enter")
        await console.finished()
        await console.sees("✗ FAIL slow.hostile", "Observed")
        await console.press("enter")
        await console.sees("slow__waits ✓ PASS rehearsal slow__hostile ✗ FAIL rehearsal Details")
        await console.press("home", "]")
        await console.sees("✗ FAIL slow.hostile")


async def test_hostile_output_is_harmless_text(driving, slow, monkeypatch):
    monkeypatch.setenv("DEMO", "hunter2-hunter2")
    async with driving(WIDE, **slow) as console:
        await console.start("slow__hostile")
        await console.finished()
        await console.sees(
            "[/x] [bold]: not as expected",
            "| [/x] [PASS] [@click=quit]go[/] \ufffd [redacted DEMO]",
        )
        for keys in ("3", "2", "1", "r"):
            await console.press(keys)
            assert "hunter2" not in console.screen
            assert "\x1b" not in console.screen


@pytest.fixture(scope="module")
def failed_run(tmp_path_factory):
    return User(tmp_path_factory.mktemp("failed"))("run", "--fault", "install-fails").folder


@pytest.fixture
def journal(failed_run, user):
    """The journal of a failed run, which a test can edit to look like someone else's."""
    return shutil.copytree(failed_run, user.out / "runs" / failed_run.name) / "events.jsonl"


def recorded_with(journal, *options):
    first, rest = journal.read_text().split("\n", 1)
    started = json.loads(first) | {"target": options[1], "options": options}
    journal.write_text(f"{json.dumps(started)}\n{rest}")
    return RunMonitor(journal.parent)


async def test_a_journal_from_elsewhere_cannot_read_files_or_load_packs(driving, user, journal):
    private = user.write("private.txt", "not for this screen")
    events = [json.loads(line) for line in journal.read_text().splitlines()]
    events[0]["options"] += ["--pack", "theirs.py"]
    for event in events:
        if event.get("verdict") == "FAIL":
            event |= {"message": "[/x] \x1b[2J", "evidence": [f"../../../{private}"]}
    journal.write_text("".join(f"{json.dumps(event)}\n" for event in events))
    async with driving(WIDE, monitor=RunMonitor(journal.parent)) as console:
        await console.sees("✗ FAIL base.install.repo-current", "[/x]")
        assert "not for this screen" not in console.words
        assert "\x1b" not in console.screen
        await console.press("r")
        await console.sees("--pack theirs.py --headless", "Do not run")
        assert not console.app.started


@pytest.mark.parametrize("target", ["ssh://[user]@[private-host]", "their-lab"])
async def test_a_rerun_asks_for_a_target_that_is_hidden_or_unknown(driving, journal, target):
    options = "--target", target, "--until", "environment", "--disposable", target
    async with driving(monitor=recorded_with(journal, *options), **REHEARSAL) as console:
        await console.sees("Checks:")
        await console.press("r")
        await console.sees("Rerun on which target?", target)
        await console.press("up", "enter")
        await console.sees("Run on a real machine?", "Target local")
        await console.press("escape", "r")
        await console.sees("Rerun on which target?")
        assert not console.app.started
        await console.press("enter")
        [started] = console.app.started
        assert started.options == ["--target", "rehearsal", "--until", "environment"]


async def test_a_rerun_never_uses_a_redacted_value(driving, journal):
    options = "--target", "rehearsal", "--manifest", "/srv/[user]/own.yaml"
    async with driving(monitor=recorded_with(journal, *options)) as console:
        await console.sees("Checks:")
        await console.press("r")
        await console.sees("This cannot be rerun from here", "/srv/[user]/own.yaml")
        assert not console.app.started


async def test_the_consoles_own_run_is_rerun_as_it_was_given(driving, user, slow, monkeypatch):
    monkeypatch.setenv("USER", "alice")
    monkeypatch.setenv("DEMO", "hunter2-hunter2")
    async with driving(packs=slow["packs"], targets=["rehearsal://alice"]) as console:
        await console.start("slow__hostile")
        first = await console.finished()
        assert first.target == "rehearsal://[user]"
        await console.press("r")
        await console.until(lambda: console.app.monitor.result is not first)
        assert (await console.finished()).verdict == "FAIL"
    assert (user.folder / "alice").exists()
    assert not (user.folder / "[user]").exists()
