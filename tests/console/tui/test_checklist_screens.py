"""A checklist in the console."""

import pytest

from seatrial.engine.checklists.forms import blank_form, render_for_form
from seatrial.engine.history.runs import RunHistory
from testers import VIEWER_ENVIRONMENT, filled_in, perform_checklist

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

NAME = "viewer__note"


def only_run(user):
    [run] = RunHistory.read(user.out).runs
    return run.result


async def test_a_checklist_is_started_left_resumed_corrected_and_finished(driving, viewer, user):
    async with driving(packs=viewer.packs) as console:
        await console.sees("A manual checklist")
        await console.press("r")
        await console.sees("Who is testing")
        await console.press(*"Kim", "ctrl+s")
        await console.sees("Build is needed")
        await console.press(*"stable", "enter", "c")
        await console.sees("Step 1 of 3", "Open [/x] this.", "→ next")
        assert (user.folder / console.app.clipboard).read_text() == "okapi"
        await console.press("p", *"qp1", "ctrl+s")
        await console.sees("must show okapi")
        await console.paste("\r\n[PASS] okapi \x1b[2J token=0123456789")
        await console.press("ctrl+s", "b", *"a printer", "enter")
        await console.sees("Step 3 of 3", "2 of 3 answered")
    assert only_run(user).status == "paused"

    async with driving((200, 50), packs=viewer.packs) as console:
        await console.press("5", "slash", *"viewer", "enter")
        await console.sees("2/3 to resume")
        await console.press("enter")
        await console.sees("Step 3 of 3")
        await console.press("n", *"no time", "enter")
        await console.sees("Every step is answered: ⊘ BLOCKED")
        await console.press("left", "left", "f", *"smudged", "tab", *"yes", "enter", "enter")
        await console.sees("viewer__note: FAIL at tier manual")
        await console.press("1")
        await console.sees("✗ FAIL at tier manual")
    first, second, third = only_run(user).scenarios[NAME].checks
    assert first.outcome.observed == "qp1\n[PASS] okapi  token=[redacted]"
    assert [answer.outcome.verdict for answer in second.answers] == ["BLOCKED", "FAIL"]
    assert third.outcome.message == "no time"


async def test_a_finished_checklist_is_not_reopened_without_asking(driving, viewer, user):
    perform_checklist(viewer, NAME, VIEWER_ENVIRONMENT)
    async with driving(packs=viewer.packs) as console:
        await console.press("r")
        await console.click_on("Start a new run")
        await console.sees("Who is testing", "Kim")
        await console.press("escape")
        await console.sees("restart or correct it")
    assert only_run(user).verdict == "PASS"


async def test_a_form_is_exported_and_imported(driving, viewer, user):
    sheet = render_for_form(viewer.checklist_options, viewer.catalog.named(NAME))
    file = user.folder / f"{NAME}.md"
    async with driving(packs=viewer.packs) as console:
        await console.press("5", "slash", *"viewer", "enter", "x", "enter", "i", "enter")
        await console.sees("Tester is needed", "Nothing was imported")
        assert file.read_text() == blank_form(sheet)
        file.write_text(filled_in(file.read_text(), sheet, VIEWER_ENVIRONMENT))
        await console.press("enter")
        await console.sees("viewer__note ✓ PASS")
    assert only_run(user).tiers == ["manual"]
