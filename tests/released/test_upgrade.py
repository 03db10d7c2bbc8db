"""The first release, taken from git history, makes things. Today's seatrial must use them."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest

from seatrial.console.cli import seatrial
from support import KEY_FREE, REPO, wait_until

pytestmark = pytest.mark.slow

RELEASE = "70927ef"
SAMPLES = Path(__file__).with_name("formats-1")
LAB = ("--target", "rehearsal://lab")
HANGS = """
from seatrial.engine import Pack, Scenario, Suite, check

@check("demo.first")
def first(ctx):
    ctx.defer("remove the thing", ["rm", "-f", "thing"])
    ctx.expect(ctx.target.run(["touch", "thing"]).exit_code).equals(0)

@check("demo.hangs", timeout=300)
def hangs(ctx):
    ctx.target.run(["sh", "-c", "touch begun; sleep 300", ctx.scratch()], timeout=200)

pack = Pack("demo", [Scenario("demo").suites(Suite("suite.demo", [first, hangs]))])
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder that holds the release's files as the package `seatrial`."""
    package = tmp_path_factory.mktemp("release") / "seatrial"
    package.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=REPO, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the commit {RELEASE} is not in this clone")
    subprocess.run(["tar", "-x"], cwd=package, input=archive.stdout, check=True)
    (package / "__init__.py").touch()
    return package


@pytest.fixture
def start_release(release, user):
    def start(*arguments):
        code = (
            f"import sys; sys.path.insert(0, {str(release.parent)!r}); "
            "import seatrial.engine.station; from seatrial.console.cli import main; main()"
        )
        return subprocess.Popen(
            [sys.executable, "-c", code, *map(str, arguments)],
            cwd=user.folder,
            env=user.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def verdicts(result):
    return [(c["id"], c["verdict"]) for s in result["scenarios"] for c in s["checks"]]


@pytest.mark.parametrize(
    "command",
    [("run", "sample__mixed"), ("checklist", "sample__by-hand", "--import", SAMPLES / "form.md")],
    ids=["run", "checklist"],
)
def test_a_run_opens_with_the_same_verdicts(user, start_release, command):
    then = user.finish(start_release(*command, "--pack", SAMPLES / "sample_pack.py")).result
    now = json.loads(user("report", then["run_id"], "--json").stdout)
    assert verdicts(then) != []
    assert verdicts(now) == verdicts(then)
    assert now["verdict"] == then["verdict"]


def test_a_killed_run_opens_and_is_cleaned_up(user, start_release):
    process = start_release("run", "demo", "--pack", user.write("demo.py", HANGS))
    wait_until((user.folder / "begun").exists)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    cleaned = user("clean")
    assert cleaned.code == 0
    assert not (user.folder / "thing").exists()
    assert user.leftovers() == []
    assert cleaned.result["status"] == "killed"
    assert verdicts(cleaned.result) == [("demo.first", "PASS"), ("demo.hangs", "NOT_EXECUTED")]


def test_a_kept_nemoclaw_instance_is_reused_and_cleaned_up(user, start_release):
    kept = user.finish(start_release("run", KEY_FREE, *LAB, "--until", "onboarding", "--keep"))
    assert kept.code == 0
    run_id = kept.result["run_id"]
    # Both suites read values that the release stored under its own module names.
    suites = "suite.openai-compatible-inference,suite.security.credentials"
    reused = user("run", "--reuse", run_id, "--suite", suites)
    assert reused.code == 0, reused.stdout
    assert "compatible.agent.arrives" in reused.checks("PASS")
    assert "onboarding.secrets.not-in-image" in reused.checks("PASS"), "the release lacked it"
    cleaned = user("clean", run_id)
    assert cleaned.code == 0, cleaned.stdout
    assert user.leftovers() == []


def test_an_applied_sandbox_matches_its_capture(user, start_release):
    assert user.finish(start_release("new", "manifest", "team")).code == 0
    assert user.finish(start_release("apply", "team.yaml", "--yes", *LAB)).code == 0
    assert user.finish(start_release("state", "capture", "-o", "then.json", *LAB)).code == 0
    assert user("state", "verify", "team.yaml", "--capture", "then.json").code == 0
    assert user("state", "capture", "-o", "now.json", *LAB).code == 0
    # The release's stand-in printed no such sections of the policy, and today's does.
    now = (user.folder / "now.json").read_text()
    user.write("now.json", re.sub(r'"(filesystem_policy|landlock)": "#\w+",', "", now))
    assert user("state", "diff", "then.json", "now.json").code == 0
    assert user("clean", *LAB).code == 0


def test_the_forms_that_it_exported_are_still_current(user, start_release):
    """A form is refused once its instructions have changed, and so is a checklist in progress."""
    for case in ("workbuddy__auto__p1", "workbuddy__on-demand__p5", "workbuddy__auto__p6"):
        export = ("checklist", case, "--export", "-")
        then = user.finish(start_release(*export))
        assert then.code == 0
        refusals = []
        for form in (then, user(*export)):
            refused = user("checklist", case, "--import", user.write("form.md", form.stdout))
            refusals.append(re.sub(r"\d+", "N", refused.stderr))
        assert "Tester is needed" in refusals[1]
        assert refusals[0] == refusals[1], "an empty form is refused only for being empty"


def blocks(release, language):
    pages = [release / "README.md", *sorted(release.glob("docs/*.md"))]
    found = (re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text()) for page in pages)
    return [block for page in found for block in page]


def test_the_packs_in_its_manual_pass(user, release):
    (user.folder / "scripts").mkdir()
    user.write("scripts/health.sh", "echo 'PASS: gateway.up'\n")
    packs = [code for code in blocks(release, "(?:py|python)") if 'Scenario("mine__' in code]
    assert len(packs) >= 5
    for code in packs:
        pack = ("--pack", user.write("mine.py", code))
        target = ("--target", "rehearsal" if "nemoclaw" in code else "local")
        command = "plan" if "Checklist(" in code else "run"
        ran = user(command, "mine__*", *pack, *target)
        assert ran.code == 0, ran.stdout + ran.stderr
        if "Fault(" in code:
            assert user("prove", "mine__*", *pack).code == 0
        shutil.rmtree(user.folder / "__pycache__", ignore_errors=True)


def test_the_commands_in_its_manual_still_parse(release):
    lines = [
        shlex.split(line, comments=True)
        for block in blocks(release, "sh")
        for line in block.replace("\\\n", "").splitlines()
    ]
    commands = [words[words.index("seatrial") + 1 :] for words in lines if "seatrial" in words[:2]]
    assert len(commands) >= 30
    for words in commands:
        command = seatrial
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command, words = command.get_command(None, words[0]), words[1:]
        command.make_context("seatrial", words)  # raises for an option that is gone
