"""Choosing where and how to run."""

from pathlib import Path

import pytest

from driver import REHEARSAL
from support import wait_until

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

OPENCLAW = "ubuntu-repo-docker__cloud-nvidia-openclaw"


async def test_a_newcomer_is_offered_the_rehearsal_and_sees_it_pass(driving, user):
    async with driving(diagnoses=True) as console:
        await console.sees(OPENCLAW, "Not run yet", "Cannot run on local")
        await console.press("r")
        await console.sees("This cannot run on local yet", "Rehearse instead")
        await console.until(lambda: console.app.focused.id == "rehearse")
        await console.press("down", "right", "enter")
        assert (await console.finished()).verdict == "PASS"
        await console.sees("✓ PASS Checks:", "Expected state ✓ PASS")
        assert console.words.count("stand-in") == 1
        await console.press("escape")
        await console.sees("✓ cloud-nvidia-openclaw ✓", "✓ PASS at tier rehearsal, just now")
    assert wait_until(lambda: not user.leftovers())


async def test_the_launch_puts_a_scenarios_own_suites_and_faults_first(driving, large):
    async with driving(**large) as console:
        await console.press("r")
        await console.click_on("Run only these suites")
        await console.sees("[ ] s25", "[ ] s0")
        assert console.words.index("[ ] s25") < console.words.index("[ ] s0")
        await console.click_on("none")
        await console.sees("none fault-199 fault-0 may not show here")
        await console.press(*"part 150")
        await console.sees("Breaks part 150.")
        await console.press("enter")
        await console.sees("Fault: Breaks part 150.", "catches it;")
        await console.press("right", "right", "enter")
        assert "--fault fault-150" in console.app.clipboard


async def test_the_dialogs_choices_are_in_the_copied_command(driving):
    async with driving((140, 34), **REHEARSAL) as console:
        await console.press("space", "down", "space", "r", "up", *["down"] * 4, "enter")
        await console.press("down", "down", "enter", "down", "down", "x")
        await console.sees("Repeat takes a number from 1 to 1,000.")
        await console.press("backspace", "3")
        for choice in ("Test the existing install", "Stop at a", "More options", "Count known"):
            await console.click_on(choice)
        for choice in ("More options", "Run only these", "] smoke", "Copy command"):
            await console.click_on(choice)
        await console.until(lambda: console.app.clipboard)
        chosen = "--install existing --suite suite.smoke --ignore-known --fail-fast --jobs 2"
        assert console.app.clipboard.endswith(f"{chosen} --repeat 3 --headless")


async def test_nothing_touches_a_real_machine_until_it_is_confirmed(driving, user, slow):
    (user.folder / "go").touch()
    async with driving(packs=slow["packs"]) as console:
        await console.press("n", "r")
        await console.click("#run")
        await console.sees("Run on a real machine?", "Installs - NemoClaw", "Removes afterwards")
        await console.press("enter")
        await console.start("slow__waits")
        await console.sees("Run on a real machine?")
        assert not console.app.started
        assert not user.out.exists()
        await console.press("right", "enter")
        assert (await console.finished()).tiers == ["live"]


async def test_a_run_that_cannot_begin_says_why(driving, user):
    async with driving(out=Path(user.write("file", "")) / "out", **REHEARSAL) as console:
        await console.press("r", "enter")
        await console.sees("Cannot write to file")
