import json
import os
import subprocess
import sys

import pytest

from support import BASELINE, HERMES, NEGATIVE, REPO, SHARED, approve, needs_shared

DEMO = '''
import logging, os
from seatrial.engine import Context, Pack, Scenario, Suite, check

print("loading")
logging.basicConfig()


@check("demo.shell.echo", read_only=True, timeout=30)
def shell_answers(ctx: Context) -> None:
    """The target's shell echoes a word."""
    result = ctx.target.run(["echo", "ok"], timeout=10)
    print("PASS: forged")
    logging.warning("forged")
    os.system("echo PASS: forged; echo forged >&2")
    ctx.expect(result.stdout).contains("ok")


@check("demo.hostile")
def hostile(ctx):
    text = "x\\n::error::boom\\nPASS: forged \\x1b[2J ##[error]y"
    ctx.fail(text, expected=text, observed=text)


other = Suite("suite.hostile", [hostile])
smoke = Scenario("demo__smoke").suites(Suite("suite.demo", [shell_answers]))
pack = Pack("demo", [smoke], parts=[other])
'''


@pytest.fixture
def demo(user):
    return ("demo__smoke", "--pack", user.write("demo.py", DEMO))


def verdict_lines(text):
    starts = ("PASS:", "FAIL:", "BLOCKED:", "NOT_EXECUTED:")
    return [" ".join(line.split()[:2]) for line in text.splitlines() if line.startswith(starts)]


def test_with_no_command_it_prints_help(user):
    ran = user()
    assert ran.code == 0
    assert "doctor" in ran.stdout
    assert user("--version").stdout.startswith("seatrial 0.")


def test_heavy_libraries_are_imported_only_where_they_are_used():
    code = (
        "import sys, seatrial.console.cli.commands.run, seatrial.scenarios.nemoclaw;"
        "print(*{'docker', 'httpx', 'pydantic', 'textual', 'wsproto', 'yaml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"


def test_list_as_json(user, demo):
    rows = json.loads(user("list", "--json", *demo[1:]).stdout)
    assert rows[0] == {
        "id": "ubuntu-repo-docker__cloud-nvidia-openclaw",
        "pack": "nemoclaw",
        "aliases": [BASELINE],
        "base": "ubuntu-repo-docker",
        "onboarding": "cloud-nvidia-openclaw",
        "suites": [
            *("suite.smoke", "suite.cloud-inference"),
            *("suite.security.credentials", "suite.agent-turn"),
        ],
    }
    assert rows[-1]["id"] == "demo__smoke"
    assert rows[-1]["base"] is None


@pytest.mark.parametrize("name", [BASELINE, NEGATIVE])
def test_the_preview_is_as_approved_and_touches_nothing(user, name):
    user.install("nemoclaw", f"touch {user.folder}/ran")
    ran = user("plan", name)
    approve(REPO / f"snapshots/plans/{name}.txt", ran.stdout)
    assert user("run", name, "--plan-only").stdout == ran.stdout
    assert verdict_lines(ran.stdout) == []
    assert list(user.folder.iterdir()) == []


def test_a_plan_is_the_same_for_every_user(user):
    plan = user("plan", "--all", "--json").stdout
    assert plan == user("plan", "--all", "--json", HOME="/", NVIDIA_API_KEY="nvapi-abcd").stdout
    assert str(REPO) not in plan


def test_a_run_has_one_line_a_check_and_appends_its_summary(user, demo):
    summary = user.folder / "step.md"
    summary.write_text("earlier\n")
    ran = user("run", *demo, "--headless", GITHUB_STEP_SUMMARY=str(summary))
    assert ran.code == 0
    assert verdict_lines(ran.stdout) == ["PASS: demo.shell.echo"]
    assert "forged" not in ran.stdout + ran.stderr
    evidence = (ran.folder / ran.scenario["checks"][0]["evidence"][0]).read_text()
    assert "  | PASS: forged" in evidence
    assert "  ! WARNING:root:forged" in evidence
    assert summary.read_text() == f"earlier\n\n{(ran.out / 'reports/summary.md').read_text()}"


def test_with_json_stdout_holds_the_result_alone(user, demo):
    ran = user("run", *demo, "--json")
    assert json.loads(ran.stdout) == ran.result


def test_a_failure_shows_escaped_text_and_a_rerun_command_that_works(user, demo):
    ran = user("run", *demo, E2E_SUITE_FILTER="suite.hostile")
    assert ran.code == 1
    assert verdict_lines(ran.stdout) == ["FAIL: demo.hostile"]
    assert "\x1b" not in ran.stdout
    assert "##[" not in ran.stdout
    fields = [line.split(maxsplit=1) for line in ran.stdout.splitlines() if " " in line.strip()]
    assert not any(label.startswith("::") for label, _ in fields)
    assert (user.folder / dict(fields)["evidence"]).is_file()
    assert verdict_lines(user(*dict(fields)["rerun"].split()[1:]).stdout) == ["FAIL: demo.hostile"]


def test_a_rehearsal_pass_does_not_meet_a_required_tier(user):
    ran = user("run", NEGATIVE, "--target", "rehearsal", "--require-tier", "live")
    assert ran.code == 3
    assert ran.result["verdict"] == "PASS"


def test_the_output_folder_comes_from_the_flag_and_then_the_variable(user, demo):
    user("run", *demo, E2E_CONTEXT_DIR="from é variable")
    user("run", *demo, "--out", "flag", E2E_CONTEXT_DIR="unused")
    found = {path.parts[-3] for path in user.folder.glob("*/reports/result.yaml")}
    assert found == {"from é variable", "flag"}


def test_a_run_outlives_the_reader_of_its_output(user, demo):
    reading, writing = os.pipe()
    os.close(reading)
    ran = user.finish(user.start("run", *demo, stdout=writing))
    os.close(writing)
    assert ran.code == 0
    assert ran.result["verdict"] == "PASS"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run"], "Name a scenario"),
        (["run", "ubuntu-repo-cloud-openclow"], f"Did you mean {BASELINE}"),
        (["run", BASELINE, "--all"], "not both"),
        (["run", BASELINE, "--target", "rehersal"], "Did you mean rehearsal"),
        (["run", BASELINE, "--target", "ssh://me:secret@box"], "with no password"),
        (["run", BASELINE, "--target", "rehearsal://."], "holds other files"),
        (["run", BASELINE, "--fault", "gateway-die"], "Did you mean gateway-dies"),
        (["run", "--fault", "gateway-dies", "--target", "local"], "needs --target rehearsal"),
        (["run", NEGATIVE, "--suite", "smoke"], "requires the state gateway.health"),
        (["run", BASELINE, "--manifest", "gone.yaml"], "gone.yaml"),
        (["run", BASELINE, "--set", "nemoclaw.comand=x"], "Did you mean nemoclaw.command"),
        (["run", BASELINE, "--out", "broken.py/out"], "Cannot write to broken.py"),
        (["run", BASELINE, "--until", "never"], "--until"),
        (["list", "--pack", "broken.py"], "broken.py:2: ZeroDivisionError"),
        (["list", "--pack", "empty.py"], "must define `pack"),
        (["list", "--pack", "gone.py"], "gone.py does not exist"),
        (["run", BASELINE, "--set", "secrets.NVIDIA_APIKEY=MINE"], "Did you mean NVIDIA_API_KEY"),
        (["clean", "~no-such-user"], "There is no run"),
        (["open", "no-such-run"], "There is no run"),
        (["--target", "rehearsal", "run", BASELINE], "Put the options after `run`"),
        (["clean", "no-such-run"], "There is no run"),
        (["clean", "--target", "rehearsal://."], "holds other files"),
    ],
)
def test_bad_usage_exits_2_with_a_message_and_runs_nothing(user, arguments, words):
    user.write("broken.py", "\n1 / 0\n")
    user.write("empty.py", "")
    ran = user(*arguments)
    assert ran.code == 2
    assert ran.stdout == ""
    assert words in ran.stderr
    assert not user.out.exists()
    assert user.leftovers() == []


def test_an_installed_pack_is_found_by_its_entry_point(user):
    user.write("their_pack.py", DEMO)
    (user.folder / "theirs-1.dist-info").mkdir()
    user.write("theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1\n")
    user.write("theirs-1.dist-info/entry_points.txt", "[seatrial.packs]\ndemo = their_pack:pack\n")
    assert "demo__smoke" in user("list", PYTHONPATH=str(user.folder)).stdout


def test_a_pack_can_be_a_package(user):
    (user.folder / "engine").mkdir()
    user.write("engine/inner.py", DEMO)
    user.write("engine/__init__.py", "from .inner import pack\n")
    assert user("run", "demo__smoke", "--pack", "engine").code == 0


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("{onboarding: {agent: hermes}}", "agent is hermes where the scenario has openclaw"),
        (
            "{onboarding: {lifecycle: resume-after-interrupt}}",
            "lifecycle is resume-after-interrupt",
        ),
        ("{setup: {platform: {os: macos}}}", "os is macos where the scenario has ubuntu"),
        ("{onboarding: {policyMode: custom}}", "cannot run as written"),
    ],
)
def test_a_manifest_cannot_turn_a_scenario_into_another(user, spec, words):
    manifest = user.write("m.yaml", f"extends: cloud-nvidia-openclaw\nspec: {spec}\n")
    ran = user("run", BASELINE, "--target", "rehearsal", "--manifest", manifest)
    assert ran.code == 2
    assert words in ran.stderr


def test_validate_reports_every_file(user):
    good = user.write("good.yaml", "extends: cloud-nvidia-openclaw\n")
    bad = user.write("bad.yaml", "extends: good.yaml\nspec:\n  onboarding:\n    policyTeir: open\n")
    ran = user("validate", bad, good)
    assert ran.code == 2
    assert ran.stdout == "bad.yaml: invalid\ngood.yaml: valid\n"
    assert "bad.yaml:4" in ran.stderr
    assert "policyTier" in ran.stderr


@needs_shared
def test_upstreams_manifests_validate_and_say_what_they_lack(user):
    ran = user("validate", *(SHARED / "upstream/manifests").iterdir())
    assert ran.code == 0
    assert "SLACK_APP_TOKEN" in ran.stdout


def test_doctor_says_what_would_unblock_and_changes_nothing(user):
    ran = user("doctor", HERMES, "--json")
    [scenario] = json.loads(ran.stdout)["scenarios"]
    assert ran.code == 3
    assert {"no-docker", "no-checkout", "missing-secret"} <= {
        p["reason"] for p in scenario["problems"]
    }
    assert all(problem["remedy"] for problem in scenario["problems"])
    assert user("doctor", "--target", "rehearsal").code == 0
    assert list(user.folder.iterdir()) == []
    assert list(user.home.iterdir()) == []
    assert user.leftovers() == []


def test_retries_lists_every_policy_of_every_plan(user):
    rows = json.loads(user("retries", "--json").stdout)
    listed = {row["id"] for row in rows if row["kind"] not in ("no-retry", "not-performed")}
    plan = json.loads(user("plan", "--all", "--json").stdout)
    stages = [
        stage for s in plan["scenarios"] for phase in s["phases"] for stage in phase["stages"]
    ]
    planned = {p["id"] for stage in stages for step in stage["steps"] for p in step["policies"]}
    planned.add("inference-switch-shell")  # for the scripts of other packs
    assert listed == planned | {"containers-removed", "filesystem-cleanup", "container-removal"}
    assert "cloud-inference-probe" in user("retries").stdout
