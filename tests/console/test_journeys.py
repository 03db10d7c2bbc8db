"""What an operator does in the console, with the real engine behind it."""

import gc
import json
import shlex
import tomllib
import weakref
from pathlib import Path

import pytest

from seatrial.console.settings import user_file
from seatrial.console.watched import Watched
from seatrial.engine import InputError
from support import BASELINE, REPO, is_alive, text_under, wait_until

pytestmark = pytest.mark.anyio

OPENCLAW = "ubuntu-repo-docker__cloud-nvidia-openclaw"
HERMES = "ubuntu-repo-docker__cloud-nvidia-hermes"
REHEARSAL = {"targets": ["rehearsal"]}
WIDE = (200, 50)

SLOW = """
from seatrial.engine import *

SCRIPT = 'echo first words.; echo $$ > pid; while [ ! -e go ]; do sleep 0.05; done'
WIPE = 'while [ -e hold ]; do sleep 0.05; done; touch wiped'
POLICY = RetryPolicy(id="ask", operation="Asking", owner="me", signature="always", basis="reads",
                     idempotence="read-only", attempts=3, delay=200)

@check("slow.waits", timeout=200)
def waits(ctx):
    ctx.defer("wipe the board", ["sh", "-c", WIPE])
    ctx.expect(ctx.target.run(["sh", "-c", SCRIPT]).exit_code).equals(0)

@check("slow.retries", timeout=600, policies=[POLICY])
def retries(ctx):
    ctx.retry(POLICY, int, lambda _: "transient-external")

@check("slow.hostile")
def hostile(ctx):
    script = r'''printf '[/x] [PASS] [@click=quit]go[/] \\033[2J\\033]0;t\\007\\377 %s\\n' "$K"'''
    printed = ctx.target.run(["sh", "-c", script], env={"K": ctx.secret("DEMO")}).stdout
    ctx.expect(printed, "[/x] [bold]").equals("[red]")

pack = Pack("slow", [
    Scenario("slow__waits").suites(Suite("s1", [waits])),
    Scenario("slow__retries").suites(Suite("s2", [retries])),
    Scenario("slow__hostile", "[/x] \\x1b[2J").suites(Suite("s3", [hostile])).secrets("DEMO"),
])
"""

LARGE = """
from seatrial.engine import *

suites = [Suite(f"suite.s{n}", [check(f"s{n}.holds")(lambda ctx: None)]) for n in range(26)]
bases = [Base(f"platform{n}-repo-docker") for n in range(10)]
profiles = [Onboarding(f"cloud-nvidia-openclaw-resume-after-trouble{n}") for n in range(20)]
scenarios = [Scenario(f"{b.id}__{p.id}").base(b).onboarding(p).suites(suites[25])
             for p in profiles for b in bases]
faults = [Fault(f"fault-{n}", f"Breaks part {n}.", s.id) for n, s in enumerate(reversed(scenarios))]
pack = Pack("large", scenarios, parts=suites, faults=faults)
"""


@pytest.fixture
def large(operator):
    return {"packs": [Path(operator.write("large.py", LARGE))], **REHEARSAL}


@pytest.fixture
def slow(operator):
    return {"packs": [Path(operator.write("slow.py", SLOW))], **REHEARSAL}


async def start(console, name):
    await console.press("slash", *name, "enter", "r")
    await console.sees("Run 1 scenario")
    await console.press("enter")


def outcomes(result):
    return {
        scenario["id"]: [
            (c["id"], c["verdict"], c["layer"], c["cause"]) for c in scenario["checks"]
        ]
        for scenario in result["scenarios"]
    }


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_a_newcomer_is_offered_the_rehearsal_and_sees_it_pass(driving, operator, size):
    async with driving(size) as console:
        await console.sees(OPENCLAW, "Never run", "BLOCKED on local")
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
    assert wait_until(lambda: not operator.leftovers())


async def test_the_preview_follows_the_cursor_and_an_empty_cell_says_why(driving):
    async with driving(WIDE, **REHEARSAL) as console:
        await console.press("down")
        await console.sees(HERMES, "Ready to run on rehearsal")
        plan = " ".join(console.app.page.preview.text.split())
        for part in (
            "Runtime phase within",
            "inference.agent.turn The agent itself",
            "agent, gateway, provider · read-only · within 11 min",
            "retry agent-turn-probe.hermes (3 attempts, fixed 5 s)",
            "scenarios/nemoclaw/suites/inference/cloud.py:",
            "agent: hermes",
        ):
            assert part in plan
        await console.press(*["right"] * 9)
        await console.sees("ubuntu-repo-no-docker is negative")
        await console.press("r")
        await console.sees("There is no scenario here")


async def test_filtering_selecting_and_copying_the_command(driving, operator):
    async with driving(**REHEARSAL) as console:
        await console.press("slash", *"agent=her")
        await console.sees("3 of 33 scenarios", HERMES)
        await console.press("enter", "space", "escape", "slash", *"agnt=x")
        await console.sees("Nothing matches", "Did you mean agent?")
        await console.press("escape", "v", "home", "space", "y")
        await console.sees("33 scenarios, 2 selected")
        command = shlex.split(console.app.clipboard)
        assert command == [
            "seatrial",
            "run",
            HERMES,
            OPENCLAW,
            "--target",
            "rehearsal",
            "--headless",
        ]
        await console.press("a")
        assert len(console.app.page.selected) == 33
        await console.press("a")
        assert not console.app.page.selected


async def test_a_pack_lays_out_its_own_grid(driving):
    async with driving(WIDE, packs=[REPO / "tests/engine/host_pack.py"]) as console:
        await console.press("n")
        await console.sees("sketch", "toy on-demand", "p1", "toy__auto__p1")


async def test_a_large_grid_fits_a_wide_terminal_and_scrolls_on_a_narrow_one(driving, large):
    async with driving(WIDE, **large) as console:
        await console.press("n")
        await console.sees("cloud-nvidia-openclaw-resume-after-trouble19" + " never" * 10)
    async with driving(**large) as console:
        await console.press("n")
        await console.sees("columns 1-5 of 10", "trouble6 never", "Ready to run")
        await console.press("end", *["right"] * 9)
        await console.sees("columns 6-10 of 10", "platform9-repo-docker__cloud", "trouble19")


async def test_filtering_stays_in_the_pack_even_from_an_empty_cell(driving, operator):
    sparse = operator.write("sparse.py", LARGE.replace("b in bases]", "b in bases][:11]"))
    async with driving(packs=[Path(sparse)], **REHEARSAL) as console:
        await console.press("n", "down", "right")
        await console.sees("No scenario covers this pair")
        await console.press("slash", *"cloud")
        await console.sees("large (n: next", "enter done esc clear")
        await console.press("down")
        await console.sees("space select")


async def test_the_launch_puts_a_scenarios_own_suites_and_faults_first(driving, large):
    async with driving(**large) as console:
        await console.press("n", "r")
        await console.sees("Only these of its suites:")
        assert console.words.index("[ ] s25") < console.words.index("[ ] s0")
        await console.press("up", "down", "down", "down", "enter")
        await console.sees("none fault-199 fault-0 may not show here")
        await console.press(*"part 150")
        await console.sees("Breaks part 150.")
        await console.press("enter")
        await console.sees("Fault: Breaks part 150.", "shows it;")
        await console.press("right", "right", "enter")
        assert "--fault fault-150" in console.app.clipboard


async def test_a_failure_opens_on_its_cause_and_matches_the_headless_run(driving, operator):
    async with driving(**REHEARSAL) as console:
        await console.press("r")
        await console.click_on("none")
        await console.sees("type to filter")
        await console.press(*"route-differs", "enter")
        await console.sees("Fault: The gateway routes")
        await console.click("#copy")
        command = shlex.split(console.app.clipboard)[1:]
        await console.click("#run")
        first = await console.finished()
        await console.sees("✗ FAIL onboarding.provider.configured", "layer onboarding-flow")
        assert any("Expected" in row and "Observed" in row for row in console.screen.split("\n"))
        await console.press("slash", *"workspace", "enter")
        await console.sees("match 1 of 1", "Workspace: default")
        await console.press("escape", "r")
        await console.until(lambda: console.app.watched.result is not first)
        second = await console.finished()
        assert (list(second.scenarios), second.faults) == ([OPENCLAW], first.faults)
    in_console = operator("list").result
    headless = operator(*command)
    assert headless.result["run_id"] != in_console["run_id"]
    assert outcomes(headless.result) == outcomes(in_console)


async def test_the_choices_of_the_launch_reach_the_run(driving):
    async with driving(**REHEARSAL) as console:
        await console.press("r")
        await console.click_on("Test the existing install")
        await console.click_on("cloud-inference")
        await console.click("#run")
        [scenario] = (await console.finished()).scenarios.values()
        assert {check.suite for check in scenario.checks} == {None, "suite.cloud-inference"}
        assert scenario.build["install"] == "existing"
        await console.press("1")
        await console.sees("✓ reh*")


async def test_nothing_touches_a_real_machine_until_it_is_confirmed(driving, operator, slow):
    (operator.folder / "go").touch()
    async with driving(packs=slow["packs"]) as console:
        await console.press("r")
        await console.click("#run")
        await console.sees("Run on a real machine?", "Installs - NemoClaw", "Removes afterwards")
        await console.press("enter")
        await start(console, "slow__waits")
        await console.sees("Run on a real machine?")
        assert not console.app.started and not operator.out.exists()
        await console.press("right", "enter")
        assert (await console.finished()).tiers == ["live"]


async def test_a_live_run_streams_while_browsing_goes_on_and_cancel_shows_the_cleanup(
    driving, operator, slow
):
    (operator.folder / "hold").touch()
    async with driving(**slow) as console:
        await start(console, "slow__waits")
        await console.sees("Running", "Scenario 1 of 1: slow.waits", "| first words")
        await console.press("1", "escape", "v", "home")
        await console.sees(OPENCLAW, "3 Run ▸")
        await console.press("3", "x")
        await console.sees("Cancelling, and cleaning up", "▸ wipe the board")
        (operator.folder / "hold").unlink()
        result = await console.finished()
        await console.sees("○ NOT_EXECUTED", "interrupted")
    assert (result.status, console.app.watched.job.exit_code) == ("interrupted", 130)
    assert (operator.folder / "wiped").exists() and wait_until(lambda: not operator.leftovers())
    assert not is_alive((operator.folder / "pid").read_text())


async def test_output_is_tailed_until_the_reader_scrolls_up(driving, operator, slow):
    counts = "seq -f line-%g 99; until [ -e more ]; do sleep 0.05; done; seq -f more-%g 99"
    operator.write("slow.py", SLOW.replace("echo first words.", counts))
    async with driving(**slow) as console:
        await start(console, "slow__waits")
        await console.sees("line-99")
        await console.press("tab", "up", "up")
        await console.until(lambda: "line-99" not in console.words)
        (operator.folder / "more").touch()
        await console.until(lambda: "more-99" in console.app.page.details.text)
        await console.sees("line-97")
        await console.press("end")
        await console.sees("more-99")


async def test_a_second_run_has_an_estimate(driving, operator, slow):
    (operator.folder / "go").touch()
    operator("run", "slow__waits", "--pack", "slow.py", "--target", "rehearsal")
    (operator.folder / "go").unlink()
    async with driving(**slow) as console:
        await start(console, "slow__waits")
        await console.sees("of about")


async def test_a_retry_counts_down(driving, slow):
    async with driving(**slow) as console:
        await start(console, "slow__retries")
        await console.until(lambda: "slow.retries, attempt 2 of 3 in" in console.words)
        assert console.app.watched.going


async def test_quitting_during_a_run_asks_first(driving, operator, slow):
    async with driving(**slow) as console:
        await start(console, "slow__waits")
        await console.sees("first words")
        await console.press("q")
        await console.sees("A run is still going")
        await console.press("enter")
        assert console.app.watched.cancellable
        await console.press("ctrl+q")
        await console.click_on("Stop it and quit")
        await console.until(lambda: console.app.return_code is not None)
    assert (operator.folder / "wiped").exists() and wait_until(lambda: not operator.leftovers())


async def test_hostile_output_is_harmless_text(driving, slow, monkeypatch):
    monkeypatch.setenv("DEMO", "hunter2-hunter2")
    async with driving(WIDE, **slow) as console:
        await start(console, "slow__hostile")
        await console.finished()
        await console.sees(
            "[/x] [bold]: not as expected",
            "| [/x] [PASS] [@click=quit]go[/] \ufffd [redacted DEMO]",
        )
        for keys in ("3", "2", "1", "r"):
            await console.press(keys)
            assert "hunter2" not in console.screen and "\x1b" not in console.screen


async def test_a_run_of_another_terminal_is_followed_and_a_killed_one_is_not_shown_as_going(
    driving, operator, slow
):
    process = operator.start("run", "slow__waits", "--pack", "slow.py", "--target", "rehearsal")
    wait_until((operator.folder / "pid").exists)
    [folder] = operator.out.glob("runs/*")
    async with driving(watched=Watched(folder)) as console:
        await console.sees("Running", "| first words")
        await console.press("x")
        assert process.poll() is None
        process.kill()
        operator.finish(process)
        await console.sees("○ NOT_EXECUTED", "killed; run `seatrial clean`")
        assert operator("clean").code == 0
        await console.sees("stand-in product) killed Checks")


async def test_a_journal_from_elsewhere_gets_no_more_trust_than_text(driving, operator):
    ran = operator("run", "--fault", "install-fails")
    private = operator.write("private.txt", "not for this screen")
    journal = ran.folder / "events.jsonl"
    events = [json.loads(line) for line in journal.read_text().splitlines()]
    events[0]["options"] += ["--pack", "theirs.py"]
    for event in events:
        if event.get("verdict") == "FAIL":
            event |= {"message": "[/x] \x1b[2J", "evidence": [f"../../../{private}"]}
    journal.write_text("".join(f"{json.dumps(event)}\n" for event in events))
    async with driving(WIDE, watched=Watched(ran.folder)) as console:
        await console.sees("✗ FAIL base.install.repo-current", "[/x]")
        assert "not for this screen" not in console.words and "\x1b" not in console.screen
        await console.press("r")
        await console.sees("--pack theirs.py --headless", "Do not run")
        assert not console.app.started


def recorded_with(operator, *options):
    """A failed run's folder, as if it had been started with these options."""
    journal = operator("run", "--fault", "install-fails").folder / "events.jsonl"
    first, rest = journal.read_text().split("\n", 1)
    started = json.loads(first) | {"target": options[1], "options": options}
    journal.write_text(f"{json.dumps(started)}\n{rest}")
    return Watched(journal.parent)


@pytest.mark.parametrize("target", ["ssh://[user]@[private-host]", "their-lab"])
async def test_a_rerun_asks_for_a_target_that_is_hidden_or_unknown(driving, operator, target):
    options = "--target", target, "--until", "environment", "--disposable", target
    async with driving(watched=recorded_with(operator, *options), **REHEARSAL) as console:
        await console.sees("Checks:")
        await console.press("r")
        await console.sees("Rerun on which target?", target)
        await console.press("up", "enter")
        await console.sees("Run on a real machine?", "Target local")
        await console.press("escape", "r")
        await console.sees("Rerun on which target?")
        assert not console.app.started
        await console.press("enter")
        await console.until(lambda: console.app.started)
        result = await console.finished()
        assert result.options == ["--target", "rehearsal", "--until", "environment"]


async def test_a_rerun_never_uses_a_redacted_value(driving, operator):
    options = "--target", "rehearsal", "--manifest", "/srv/[user]/own.yaml"
    async with driving(watched=recorded_with(operator, *options)) as console:
        await console.sees("Checks:", "target rehearsal (stand-in)")
        await console.press("r")
        await console.sees("This cannot be rerun from here", "/srv/[user]/own.yaml")
        assert not console.app.started


async def test_the_consoles_own_run_is_rerun_as_it_was_given(driving, operator, slow, monkeypatch):
    monkeypatch.setenv("USER", "alice")
    monkeypatch.setenv("DEMO", "hunter2-hunter2")
    async with driving(packs=slow["packs"], targets=["rehearsal://alice"]) as console:
        await start(console, "slow__hostile")
        first = await console.finished()
        assert first.target == "rehearsal://[user]"
        await console.press("r")
        await console.until(lambda: console.app.watched.result is not first)
        assert (await console.finished()).verdict == "FAIL"
    assert (operator.folder / "alice").exists() and not (operator.folder / "[user]").exists()


async def test_empty_states_and_a_damaged_run_say_what_to_do(driving, operator):
    async with driving() as console:
        await console.click_on("2 Runs")
        await console.sees("No runs yet", "press r on a scenario")
        await console.press("3")
        await console.sees("No run is open")
        await console.press("r", "x", "right_square_bracket", "y", "slash", "p", "f", "n")
        (operator.out / "runs/bad").mkdir(parents=True)
        (operator.out / "runs/bad/events.jsonl").write_text('{"schema_version": 9}\n')
        await console.press("2")
        await console.sees("bad cannot be read", "Upgrade seatrial")


async def test_a_run_that_cannot_begin_says_why(driving, operator):
    async with driving(out=Path(operator.write("file", "")) / "out", **REHEARSAL) as console:
        await console.press("r", "enter")
        await console.sees("Cannot write to file")


async def test_settings_are_saved_whole_or_not_at_all(driving, operator):
    user_file().parent.mkdir(parents=True)
    user_file().write_text('allow_blocked = ["kept"]\n[keys]\nlaunch = "g"\n')
    before = user_file().read_text()
    async with driving() as console:
        await console.press("7")
        await console.sees("Your settings")
        page = console.app.page.form
        page.fields["theme"].value, page.fields["target"].value = "light", "lab.1"
        page.targets[0][0].value, page.targets[0][1].value = "lab.1", "rehearsal://lab"
        page.fields["nemoclaw.timeout"].value = "soon"
        await console.press("ctrl+s")
        await console.sees("nemoclaw.timeout must be a number")
        assert user_file().read_text() == before
        page.fields["nemoclaw.timeout"].value = ""
        await console.press("ctrl+s")
        await console.sees("target lab.1 (stand-in)")
        assert console.app.theme == "light"
    assert tomllib.loads(text_under(user_file().parent)) == {
        "schema_version": 1,
        "allow_blocked": ["kept"],
        "keys": {"launch": "g"},
        "theme": "light",
        "target": "lab.1",
        "targets": {"lab.1": "rehearsal://lab"},
    }
    assert operator("doctor", BASELINE).code == 0


async def test_the_footer_frees_the_keys_that_it_no_longer_shows(driving):
    async with driving(**REHEARSAL) as console:
        ever_shown = weakref.WeakSet()
        for _ in range(6):
            for key, shown in (("slash", "esc clear"), ("escape", "q quit")):
                await console.press(key)
                await console.sees(shown)
                ever_shown.update(console.app.screen.query("FooterKey"))
        gc.collect()
        assert len(ever_shown) < 30


async def test_a_rebound_key_works_and_is_shown(driving):
    async with driving(overrides=["keys.launch=g"], **REHEARSAL) as console:
        await console.sees("g run")
        await console.press("r", "question_mark")
        await console.sees("Matrix help", "g Run the selection")
        await console.press("escape", "g")
        await console.sees("Run 1 scenario")


@pytest.mark.parametrize(
    ("setting", "words"),
    [("keys.lanch=g", "Did you mean launch"), ("keys.launch=cmd+gee", "is no key")],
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
        await console.sees(HERMES)
        await console.click_on("never", times=2)
        await console.sees("Run 1 scenario", OPENCLAW[:18])
