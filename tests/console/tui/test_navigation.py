"""What every page shares: keys, the top bar, the palette, empty states and settings."""

import tomllib

import pytest

from driver import REHEARSAL
from seatrial.console.tui.app import PAGES
from seatrial.console.views.tabs import Tab, target_label_variants, top_bar
from seatrial.engine import InputError
from seatrial.engine.frontend.request import Request
from seatrial.engine.frontend.settings import user_file
from support import text_under

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


async def test_empty_states_and_a_damaged_run_say_what_to_do(driving, user):
    async with driving() as console:
        await console.click_on("2 History")
        await console.sees("No runs yet", "press r on a scenario")
        await console.press("3")
        await console.sees("Start one from the matrix")
        await console.press("r", "x", "right_square_bracket", "y", "slash", "p", "f", "n")
        (user.out / "runs/bad").mkdir(parents=True)
        (user.out / "runs/bad/events.jsonl").write_text('{"schema_version": 9}\n')
        await console.press("2")
        await console.sees("bad cannot be read", "Upgrade seatrial")


async def test_settings_are_saved_whole_or_not_at_all(driving, user):
    user_file().parent.mkdir(parents=True)
    user_file().write_text('allow_blocked = ["kept"]\n[keys]\nlaunch = "g"\n')
    before = user_file().read_text()
    async with driving() as console:
        await console.press("7")
        await console.click_on("The nemoclaw pack")
        await console.sees("nemoclaw.command")
        page = console.app.page.form
        page.fields["theme"].value, page.fields["target"].value = "light", "lab.1"
        page.targets[0][0].value, page.targets[0][1].value = "lab.1", "rehearsal://lab"
        page.fields["nemoclaw.timeout"].value = "soon"
        await console.press("ctrl+s")
        await console.sees("nemoclaw.timeout must be a number")
        assert user_file().read_text() == before
        page.fields["nemoclaw.timeout"].value = ""
        await console.press("ctrl+s")
        await console.sees("Saved.")
        assert console.app.theme == "light"
        assert console.app.request.targets == ["lab.1"]
    assert tomllib.loads(text_under(user_file().parent)) == {
        "schema_version": 1,
        "allow_blocked": ["kept"],
        "keys": {"launch": "g"},
        "theme": "light",
        "target": "lab.1",
        "targets": {"lab.1": "rehearsal://lab"},
    }
    assert Request().target.rehearsal


async def test_no_key_is_lost_as_dialogs_open_and_close(driving, large):
    async with driving(**large) as console:
        await console.press("r", "escape", "space", "?", "enter", "down", "space", "r", "up")
        await console.press("escape", "/", *"form1", "ctrl+u", *"form2", "enter", "space", "y")
        assert console.app.clipboard.count("-repo-docker__") == 3
        assert "platform2-" in console.app.clipboard


@pytest.mark.parametrize(
    ("target", "shown"),
    [
        (
            "local",
            " 1 Matrix 2 History 3 Run 4 Coverage 5 Checklists 6 State 7 Settings  local",
        ),
        ("docker://a-long-name-of-a-lab", " 1 Matrix 2 3 4 5 6 7 "),
    ],
)
def test_the_top_bar_fits_80_columns_with_the_whole_target(target, shown):
    tabs = [
        Tab(mode, str(key), page.HEADING, current=key == 1, running=False)
        for key, (mode, page) in enumerate(PAGES.items(), 1)
    ]
    row, (aside, _) = top_bar(tabs, target_label_variants(target, rehearsal=False), 80)
    text = "".join(text for tab in row.values() for text, _ in tab) + f"  {aside}"
    assert len(text) <= 80
    assert text.startswith(shown)
    assert target in text


async def test_a_rebound_key_works_and_is_shown(driving):
    async with driving(overrides=["keys.launch=g"], **REHEARSAL) as console:
        await console.sees("g run")
        await console.press("r", "question_mark")
        await console.sees("Matrix help", "Each row is a scenario")
        assert "g      Run the selection" in console.app.screen.query_one("Pager").text
        await console.press("escape", "g")
        await console.sees("Run 1 scenario")


@pytest.mark.parametrize(
    ("setting", "words"),
    [("keys.lanch=g", "Did you mean launch"), ("keys.launch=cmd+gee", "is not a key")],
)
async def test_a_bad_key_setting_is_refused(driving, setting, words):
    with pytest.raises(InputError, match=words):
        async with driving(overrides=[setting]):
            pass


async def test_the_palette_and_the_mouse_do_what_the_keys_do(driving):
    async with driving(**REHEARSAL) as console:
        await console.press("ctrl+p", *"dark and light")
        await console.sees("Switch between dark and light")
        await console.press("enter")
        await console.until(lambda: console.app.theme == "light")
        await console.click_on("cloud-nvidia-hermes")
        await console.sees("ubuntu-repo-docker__cloud-nvidia-hermes")
        await console.click_on("cloud-nvidia-hermes", times=2)
        await console.sees("Run 1 scenario")
        await console.press("escape", "ctrl+p", *"brev-launchable-cloud", "enter")
        await console.sees("brev-launchable-remote__cloud-nvidia-openclaw")
        await console.click_on("v grid")
        await console.sees("Scenarios of nemoclaw")
