"""A run in the console, while it goes."""

import pytest

from driver import WIDE
from seatrial.console.tui.jobs import RunMonitor
from support import is_alive, wait_until

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


async def test_a_live_run_streams_while_browsing_goes_on_and_cancel_shows_the_cleanup(
    driving, user, slow
):
    (user.folder / "hold").touch()
    async with driving(**slow) as console:
        await console.start("slow__waits")
        await console.sees("Running", "Runtime 0/1", "s slow.waits", "| first words")
        await console.press("1", "escape", "down")
        await console.sees("slow__retries Not run yet", "3●Run")
        await console.press("3", "x")
        await console.sees("Cancelling, and cleaning up", "● wipe the board")
        (user.folder / "hold").unlink()
        result = await console.finished()
        await console.sees("○ NOT_EXECUTED", "interrupted")
    assert result.status == "interrupted"
    assert console.app.monitor.job.exit_code == 130
    assert (user.folder / "wiped").exists()
    assert wait_until(lambda: not user.leftovers())
    assert not is_alive((user.folder / "pid").read_text())


async def test_output_is_tailed_until_the_reader_scrolls_up(driving, user, slow):
    counts = "seq -f line-%g 99; until [ -e more ]; do sleep 0.05; done; seq -f more-%g 99"
    [file] = slow["packs"]
    file.write_text(file.read_text().replace("echo first words.", counts))
    async with driving(**slow) as console:
        await console.start("slow__waits")
        await console.sees("line-99")
        await console.press("tab", "up", "up")
        await console.until(lambda: "line-99" not in console.words)
        (user.folder / "more").touch()
        await console.until(lambda: "more-99" in console.app.page.details.text)
        await console.sees("line-97")
        await console.press("end")
        await console.sees("more-99")


async def test_scenarios_run_side_by_side_on_a_pool(driving, user, slow):
    pool = ["rehearsal://a", "rehearsal://b"]
    async with driving(WIDE, packs=slow["packs"], targets=pool) as console:
        await console.press("space", "down", "space", "r")
        await console.sees("Ready to run on rehearsal://a, rehearsal://b")
        await console.press("enter")
        await console.sees("● 2 running", "● slow__waits 0/1 on rehearsal://")
        await console.press("home", "f")  # it follows whichever happened to start first
        await console.sees("| first words")
        await console.sees("● slow__retries attempt 2 of 3 in")
        assert len(console.app.page.steps.items) == 2
        (user.folder / "go").touch()
        await console.sees(
            "● 1 running ✓ 1 PASS Scenario 2 of 2:", "slow.retries, attempt 2 of 3 in"
        )
        await console.press("home", "enter")
        await console.sees("✓ slow.waits")
        await console.press("x")
        result = await console.finished()
        assert sorted(scenario.target for scenario in result.scenarios.values()) == pool

        (user.folder / "go").unlink()
        await console.press("1", "t", "t", "t", "space", "up", "r", "enter")
        await console.sees(
            "Running", "Runtime 0/1", "s, usually about", "target rehearsal://a, rehearsal://b"
        )


async def test_quitting_during_a_run_asks_first(driving, user, slow):
    async with driving(**slow) as console:
        await console.start("slow__waits")
        await console.sees("first words")
        await console.press("q")
        await console.sees("A run is still going")
        await console.press("enter")
        assert console.app.monitor.cancellable
        await console.press("ctrl+q")
        await console.click_on("Stop it and quit")
        await console.until(lambda: console.app.return_code is not None)
    assert (user.folder / "wiped").exists()
    assert wait_until(lambda: not user.leftovers())


async def test_a_run_of_another_terminal_is_followed_and_a_killed_one_is_not_shown_as_going(
    driving, user, slow
):
    process = user.start("run", "slow__waits", "--pack", "slow.py", "--target", "rehearsal")
    wait_until((user.folder / "pid").exists)
    [folder] = user.out.glob("runs/*")
    async with driving(monitor=RunMonitor(folder)) as console:
        await console.sees("Running", "| first words")
        await console.press("x")
        assert process.poll() is None
        process.kill()
        user.finish(process)
        await console.sees("○ NOT_EXECUTED", "killed; run `seatrial clean`")
        assert user("clean").code == 0
        await console.sees("killed tier rehearsal")
