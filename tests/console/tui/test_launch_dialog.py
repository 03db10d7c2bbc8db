"""Choosing where and how to run."""

from pathlib import Path

import pytest

from driver import REHEARSAL
from support import wait_until

pytestmark = pytest.mark.anyio

OPENCLAW = "ubuntu-repo-docker__cloud-nvidia-openclaw"


async def test_a_newcomer_is_offered_the_rehearsal_and_sees_it_pass(driving, user):
    async with driving() as console:
        await console.sees(OPENCLAW, "Not run yet", "BLOCKED on local")
        await console.press("r")
        await console.sees("This cannot run on local yet", "Rehearse instead")
        await console.until(lambda: console.app.focused.id == "rehearse")
        await console.press("enter")
        assert (await console.finished()).verdict == "PASS"
        await console.sees("✓ PASS tier rehearsal", "Expected state ✓ PASS")
        await console.press("1")
        await console.sees("✓ reh")
        last = "Last ✓ PASS at tier rehearsal"  # below the fold of a small screen
        await console.until(lambda: last in " ".join(console.app.page.preview.text.split()))
        await console.press("2")
        await console.sees("1 run", "✓ PASS rehearsal")
    assert wait_until(lambda: not user.leftovers())


async def test_the_launch_puts_a_scenarios_own_suites_and_faults_first(driving, large):
    async with driving(**large) as console:
        await console.press("r")
        await console.sees("Run only these suites:")
        assert console.words.index("[ ] s25") < console.words.index("[ ] s0")
        await console.press("up", "down", "down", "enter")
        await console.sees("none fault-199 fault-0 may not show here")
        await console.press(*"part 150")
        await console.sees("Breaks part 150.")
        await console.press("enter")
        await console.sees("Fault: Breaks part 150.", "catches it;")
        await console.press("right", "right", "enter")
        assert "--fault fault-150" in console.app.clipboard


async def test_the_dialogs_choices_are_in_the_copied_command(driving):
    async with driving(**REHEARSAL) as console:
        await console.press("space", "down", "space", "r", "up", "down", "enter")
        await console.press("down", "down", "enter")
        for choice in ("Test the existing install", "Stop at a", "] smoke", "Copy command"):
            await console.click_on(choice)
        await console.until(lambda: console.app.clipboard)
        options = "--install existing --suite suite.smoke --fail-fast --jobs 2 --headless"
        assert console.app.clipboard.endswith(options)
        await console.press("escape", "a", "a", "n", "r")
        await console.sees("Run only these suites: [ ] hosts.auto.p1")
        assert "auto.p2" not in console.words
        assert "Manifest" not in console.words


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
