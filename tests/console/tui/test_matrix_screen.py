"""The matrix and the plan beside it."""

import shlex
import threading

import pytest

from driver import REHEARSAL, WIDE
from fixtures.nights import plan_of, write_night
from seatrial.console.views.grid_labels import column_labels, row_labels
from seatrial.engine.history.runs import RunHistory

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

OPENCLAW = "ubuntu-repo-docker__cloud-nvidia-openclaw"
HERMES = "ubuntu-repo-docker__cloud-nvidia-hermes"


async def test_what_a_scenario_asserts_is_visible_at_once_and_its_details_are_a_key_away(driving):
    async with driving(**REHEARSAL) as console:
        await console.sees("nemoclaw / ubuntu-repo-docker", OPENCLAW, "Environment phase")
        await console.sees("base-installed 3 checks", "base.cli.installed nemoclaw is on PATH")
        await console.press("down", "enter", "down", "left", "down", "left", "down")
        await console.sees(HERMES, "▸ Environment phase", "▸ Onboarding phase", "suite.smoke")
        await console.press("ctrl+p", *"inference.agent.turn", "enter")
        await console.sees("inference.agent.turn check", "R run check")
        await console.press("enter")
        await console.sees("retry agent-turn-probe", "boundaries agent, gateway, provider")
        await console.press("escape", "R")
        await console.sees("Only checks inference.agent.turn", "--check")
        await console.press("escape", "escape", "slash", *"missing-presets")
        await console.sees("· cloud-nvidia-openclaw-policy-custom-missing-presets not run")


async def test_a_key_shows_the_long_texts_of_the_plan_whole(driving):
    async with driving(**REHEARSAL) as console:
        await console.sees("base.cli.installed nemoclaw is on PATH")
        await console.press("enter", "w")
        await console.sees(
            "base.cli.installed nemoclaw is on PATH, reports a version, and is the build that was "
            "just installed."
        )
        await console.press(*["down"] * 5)
        await console.sees("base.cli.help check")
        await console.press("up")
        await console.sees("base.cli.installed check", "w cut texts")


async def test_nothing_is_called_not_run_while_the_history_is_being_read(driving, monkeypatch):
    may_read, read = threading.Event(), RunHistory.read
    monkeypatch.setattr(RunHistory, "read", lambda *given: may_read.wait(60) and read(*given))
    async with driving(**REHEARSAL) as console:
        await console.sees("cloud-nvidia-openclaw reading", "Reading the earlier runs")
        shown = console.words.casefold()
        may_read.set()
        assert "not run" not in shown
        await console.sees("cloud-nvidia-openclaw not run", "Not run yet.")


async def test_filtering_selecting_and_copying_the_command(driving):
    async with driving(**REHEARSAL) as console:
        total = len(console.app.request.catalog.entries)
        await console.press("slash", *"suite=*discord* agent=her")
        await console.sees(f"1 of {total} scenarios", HERMES)
        await console.press("enter", "space", "escape", "slash", *"agnt=x")
        await console.sees("Nothing matches", "Did you mean agent?")
        await console.press("escape", "space", "y")
        await console.sees(f"{total} scenarios, 2 selected")
        words = ["run", f"{HERMES}-discord", OPENCLAW, "--target", "rehearsal", "--headless"]
        assert shlex.split(console.app.clipboard) == ["seatrial", *words]
        await console.press("a")
        assert len(console.app.page.browser.selected) == total
        await console.press("a")
        assert not console.app.page.browser.selected


async def test_the_list_shows_and_filters_by_result_readiness_and_owner(driving, user, quick):
    plan = plan_of(text__differs=["quick.agrees"], text__builds=["quick.builds"])
    plan["scenarios"][1]["altered"] = True
    for night, message in enumerate([None, None, "it differs"]):
        write_night(user.out, night, plan, lambda _, step, m=message: "agrees" in step and m)
    async with driving(diagnoses=True, **quick) as console:
        await console.sees(
            "✗ differs live", "✓✓✗ yes", "◐ builds live", "◐◐◐ yes", "· builds not run · no"
        )
        for keys, left in [
            (["f", *"failed", "enter"], ["text__differs"]),
            (["f", *"owned", "enter"], ["text__differs"]),
            (["escape", "/", *"result=pass", "enter"], []),
            (["escape", "/", *"ready=yes", "enter"], ["text__differs", "text__builds"]),
            (["f", *"cannot", "enter"], ["gpu__builds"]),
        ]:
            await console.press(*keys)
            assert [entry.id for entry in console.app.page.browser.shown] == left
        await console.sees("Cannot run on rehearsal: There is no GPU.")
        await console.press("enter")
        await console.sees("Plug one in.")


async def test_a_changed_pack_is_loaded_again_and_a_broken_one_changes_nothing(
    driving, user, quick
):
    [file], helper = quick["packs"], user.folder / "quick_names.py"
    helper.write_text("NAME = 'text__first'")
    text = file.read_text().replace('"text__builds"', "NAME")
    file.write_text(f"from quick_names import NAME\n{text}")
    async with driving(**quick) as console:
        await console.press("down")
        await console.sees("text__first")
        helper.write_text("NAME = 1 / 0")
        await console.press("ctrl+r")
        await console.sees("quick_names.py:1: ZeroDivisionError", "· first")
        helper.write_text("NAME = 'text__renamed'")
        await console.sees("A pack has changed", "· renamed")


async def test_the_grid_lays_out_a_packs_axes_and_an_empty_cell_says_why(driving):
    async with driving(WIDE, **REHEARSAL) as console:
        await console.press("down", "v")
        await console.sees(HERMES, "cloud-nvidia-openclaw · ·", "…-brave")
        await console.press(*["right"] * 4)
        await console.sees("ubuntu-repo-no-docker is negative")
        await console.press("r")
        await console.sees("There is no scenario here")
        await console.press("n", "right")
        await console.sees("Scenarios of hosts", "host mode p1 p2", "openclaw-1__auto__p2")


async def test_a_large_grid_scrolls_and_a_filter_stays_in_its_pack(driving, large):
    async with driving(**large) as console:
        await console.press("v")
        await console.sees("columns 1-3 of 10", "resume-after-trouble0 · ·", "…-trouble1 · ·")
        await console.press("end", *["right"] * 9)
        await console.sees("columns 8-10 of 10", "platform9-repo-docker__cloud", "resume-after…")
        await console.press("slash", *"cloud")
        await console.sees("Scenarios of large", "enter done", "esc clear f1 help")


def test_labels_leave_out_what_they_share():
    rows = ["a-b-x", "c", "a-b", "a-b-y", "d-e-1", "d-e-2"]
    assert list(row_labels(rows, ["profile"])[1].values()) == [
        *("a-b", "  …-x", "  …-y", "c", "d-e-1", "  …-2")
    ]
    assert list(column_labels(["os-a-b-c", "other", "os-long"], 3).values()) == [
        *(["os", "a-b", "c"], ["os", "long"], ["other"])
    ]
