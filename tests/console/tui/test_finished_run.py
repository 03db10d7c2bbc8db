"""A run in the console once it has ended, and running it again."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from driver import REHEARSAL, WIDE
from fixtures import lamp_pack
from seatrial.console.tui.jobs import RunMonitor
from support import User

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


def outcomes(result):
    return {
        scenario["id"]: [
            (c["id"], c["verdict"], c["layer"], c["cause"]) for c in scenario["checks"]
        ]
        for scenario in result["scenarios"]
    }


async def test_a_failure_opens_on_its_cause_and_matches_the_headless_run(driving, user, quick):
    async with driving(**quick) as console:
        await console.press("r")
        await console.click_on("Copy command")
        command = shlex.split(console.app.clipboard)[1:]
        await console.click("#run")
        first = await console.finished()
        await console.sees("✗ FAIL quick.agrees", "-line 250 +line lost", "cause the product")
        assert "quick.builds" not in console.words
        await console.press("a")
        await console.sees("✓ quick.builds")
        await console.press("slash", *"NEEDLE", "enter")
        await console.sees("Found in 2 steps", "match 1 of 2", "needle two")
        await console.press("n", "n")
        await console.sees("✓ PASS quick.builds", "needle one")
        await console.press("escape", "R")
        again = await console.finished()
        assert console.app.monitor.job.arguments == [*command[1:-1], "--check", "quick.builds"]
        assert [check.id for check in again.scenarios["text__differs"].checks] == ["quick.builds"]
        await console.sees("only some checks were run")
    in_console = yaml.safe_load((user.out / "runs" / first.id / "result.yaml").read_text())
    headless = user(*command)
    assert headless.result["run_id"] != in_console["run_id"]
    assert outcomes(headless.result) == outcomes(in_console)


async def test_keys_open_the_editor_the_pager_the_report_and_a_shell(
    driving, user, quick, monkeypatch
):
    (spy := user.folder / "spy").write_text('#!/bin/sh\necho "$@" "$E2E_SCENARIO" >> spied\n')
    spy.chmod(0o755)
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setattr("webbrowser._tryorder", None)
    for name in ("EDITOR", "PAGER", "BROWSER", "SHELL"):
        monkeypatch.setenv(name, str(spy))
    async with driving(**quick) as console:
        await console.press("r", "down", "down", "enter", "down", "enter")
        await console.sees("--keep-on-failure")
        await console.click("#run")
        run = await console.finished()
        await console.press("e", "v", "w", "s")
        monkeypatch.setenv("PAGER", "no-such-pager")
        await console.press("v")
        await console.sees("Cannot start no-such-pager")
    assert user("clean", run.id).code == 0
    edited, paged, browsed, shell = map(str.split, (user.folder / "spied").read_text().splitlines())
    assert "ctx.expect(" in Path(edited[1]).read_text().split("\n")[int(edited[0]) - 1]
    assert "needle two" in Path(paged[0]).read_text()
    assert browsed == [(user.out / "runs" / run.id / "report.html").as_uri()]
    assert shell == ["text__differs"]


async def test_an_exploration_shows_its_shrunk_sequence_and_its_grid(driving, user):
    walk = "run", "lamp__explore", "--pack", lamp_pack.__file__, "--check", "*.on.*locked-yes"
    folder = user(*walk, LAMP_DEFECT="ignores-lock").folder
    async with driving(monitor=RunMonitor(folder)) as console:
        await console.sees("where it must refuse", "From a fresh start, this fails too: lock; on")
        await console.press("up", "enter")
        await console.sees("operations and states", "1 failed", "light=off", "on ")
        assert "✗" in console.app.page.details.text.split("\non ")[1][:30]


async def test_a_run_of_several_scenarios_opens_on_the_failed_one(driving, user, slow, monkeypatch):
    (user.folder / "go").touch()
    monkeypatch.setenv("DEMO", "hunter2-hunter2")
    async with driving(**slow) as console:
        await console.press("space", "down", "down", "space", "r", "enter")
        await console.finished()
        await console.sees("✗ FAIL slow.hostile", "Observed")
        await console.press("a", "left", "left", "left", "enter", "home")
        await console.sees("▸ ✓ slow__waits ▸ ✗ slow__hostile", "Suites ✓ PASS")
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
