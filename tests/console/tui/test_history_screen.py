"""Earlier runs, their triage, and what can be done about a failure."""

import tomllib

import pytest

from driver import WIDE
from fixtures.nights import FIRST_NIGHT, commit_of, plan_of, write_night

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

ISSUE = "https://example.com/issues/7"
NIGHTS = {
    "api.new": ("......x", "[b]the login[/] is refused"),
    "api.old": ("....xxx", "the list is empty"),
    "api.flaky": (".x..x.x", "it timed out"),
}


@pytest.fixture
def nights(user):
    plan = plan_of(api=list(NIGHTS))

    def outcomes(night):
        return lambda _, step: NIGHTS[step][0][night] == "x" and NIGHTS[step][1]

    return [write_night(user.out, night, plan, outcomes(night)) for night in range(7)]


async def test_what_is_new_is_marked_known_and_the_command_line_agrees(driving, user, nights, cli):
    async with driving() as console:
        console.app.now = lambda: FIRST_NIGHT + 6.25 * 86_400
        await console.press("2")
        await console.sees("✗ 6 h ago 0/3 3 1 c060bee [b]the login[/] is refused")
        await console.sees("✗ 1 day ago 2/3 1 0 c050bee the list is empty")
        await console.sees("Triage: 1 new, 1 ongoing, 1 flaky", "NEW [b]the login[/] is refused")
        await console.sees("✓✓✓✓✗✗✗ first failed 2 days ago (c040bee), last passed 3 days ago")
        await console.press("m", "ctrl+s")
        await console.sees("Give the link to the issue")
        await console.press(*ISSUE, "enter", "enter", *"soon", "enter")
        await console.sees("expires must be a date")
        assert not (user.folder / "seatrial.toml").exists()
        await console.press("ctrl+u", "enter")
        await console.sees("Triage: 1 ongoing, 1 flaky, 1 known", "0/3 3 0 c060bee")
    [entry] = tomllib.loads((user.folder / "seatrial.toml").read_text())["known_failures"]
    assert (entry["check"], entry["issue"]) == ("api.new", ISSUE)
    assert "1 ongoing, 1 flaky, 1 known" in cli("triage").stdout


async def test_a_failure_is_opened_reported_and_bisected(driving, nights, monkeypatch):
    commands = []
    monkeypatch.setattr("subprocess.call", commands.append)
    async with driving(WIDE) as console:
        await console.press("2")
        await console.sees("Triage: 1 new")
        await console.press("tab", "down", "enter")
        await console.sees("✗ FAIL api.old", "history ONGOING ✓✓✓✓✗✗✗", "owner api-team")
        await console.press("b")
        await console.sees("Copied this bug report")
        assert console.app.clipboard.startswith("# api.old")
        await console.press("escape", "escape")
        await console.sees("It failed before this run too.")
        await console.press("B")
        await console.sees("Find the first bad commit")
        await console.press("ctrl+s")
        await console.until(lambda: commands)
    good, bad = f"--good={commit_of(3)[:12]}", f"--bad={commit_of(4)[:12]}"
    assert {"bisect", good, bad, "--target=local", "api"} <= set(commands[0])


async def test_runs_are_compared_and_escape_goes_back_one_step(driving, nights):
    async with driving((140, 34)) as console:
        await console.press("4", "2")
        await console.sees("7 runs")
        await console.press("c")
        await console.sees(f"before {nights[5]}", "Newly failing (2)", "[b]the login[/]")
        await console.press("end")
        await console.sees("No earlier run shares a scenario")
        await console.press("space", "home")
        await console.sees(f"before {nights[0]}", "Newly failing (3)")
        await console.press("ctrl+p", *nights[1][-13:], "enter")
        await console.sees("✗ FAIL api.flaky")
        for shown in ("Newly failing (3)", "Triage: 1 new", "Test next", "Environment phase"):
            await console.press("escape")
            await console.sees(shown)
