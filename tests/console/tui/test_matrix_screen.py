"""The matrix and the plan beside it."""

import shlex

import pytest

from driver import REHEARSAL, WIDE

pytestmark = pytest.mark.anyio

OPENCLAW = "ubuntu-repo-docker__cloud-nvidia-openclaw"
HERMES = "ubuntu-repo-docker__cloud-nvidia-hermes"


async def test_the_preview_follows_the_cursor_and_an_empty_cell_says_why(driving):
    async with driving(WIDE, **REHEARSAL) as console:
        await console.press("down")
        await console.sees(HERMES, "Ready to run on rehearsal")
        plan = " ".join(console.app.page.preview.text.split())
        for part in (
            "Phase 3: runtime (within",
            "check inference.agent.turn [read-only; 660 s; agent, gateway, provider]",
            "provider] The agent itself",
            "retry agent-turn-probe.hermes: 3 attempts, fixed 5 s",
            "scenarios/nemoclaw/suites/",
            "agent: hermes",
        ):
            assert part in plan
        await console.press(*["right"] * 9)
        await console.sees("ubuntu-repo-no-docker is negative")
        await console.press("r")
        await console.sees("There is no scenario here")


async def test_filtering_selecting_and_copying_the_command(driving):
    async with driving(**REHEARSAL) as console:
        total = len(console.app.request.catalog.entries)
        await console.press("slash", *"base=ubuntu-repo-docker suite=*discord* agent=her")
        await console.sees(f"1 of {total} scenarios", HERMES)
        await console.press("enter", "space", "escape", "slash", *"agnt=x")
        await console.sees("Nothing matches", "Did you mean agent?")
        await console.press("escape", "v", "home", "space", "y")
        await console.sees(f"{total} scenarios, 2 selected")
        command = shlex.split(console.app.clipboard)
        assert command == [
            "seatrial",
            "run",
            f"{HERMES}-discord",
            OPENCLAW,
            "--target",
            "rehearsal",
            "--headless",
        ]
        await console.press("a")
        assert len(console.app.page.selected) == total
        await console.press("a")
        assert not console.app.page.selected


async def test_a_pack_lays_out_its_own_axes(driving):
    async with driving(**REHEARSAL) as console:
        await console.press("n", "down", "right")
        await console.sees("nemoclaw · hosts", "host mode p1 p2", "openclaw-1__on-demand__p2")
        assert "hermes      auto" in console.screen


async def test_a_large_grid_fits_a_wide_terminal_and_scrolls_on_a_narrow_one(driving, large):
    async with driving(WIDE, **large) as console:
        await console.sees("cloud-nvidia-openclaw-resume-after-trouble19" + " ·" * 10)
    async with driving(**large) as console:
        await console.sees("columns 1-5 of 10", "trouble6 ·", "Ready to run")
        await console.press("end", *["right"] * 9)
        await console.sees("columns 6-10 of 10", "platform9-repo-docker__cloud", "trouble19")


async def test_filtering_stays_in_the_pack_even_from_an_empty_cell(driving, large):
    [file] = large["packs"]
    file.write_text(file.read_text().replace("b in bases]", "b in bases][:11]"))
    async with driving(**large) as console:
        await console.press("down", "right")
        await console.sees("No scenario covers this pair")
        await console.press("slash", *"cloud")
        await console.sees("platform0-repo-docker__cloud", "enter done esc clear f1 help")
        await console.press("down")
        await console.sees("space select")
