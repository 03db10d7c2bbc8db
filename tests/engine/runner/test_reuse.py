"""--keep, --keep-on-failure and --reuse"""

import json
import signal

import pytest

from support import BASELINE, KEY_FREE, text_under, wait_until

PACK = """
import os, pathlib, time
from dataclasses import dataclass
from seatrial.engine import *

@dataclass(frozen=True)
class Made:
    path: str

@action("make")
def make(ctx):
    path = f"{ctx.scratch()}/thing"
    ctx.defer("remove it", ["rm", path])
    ctx.target.write_file(path, b"made")
    ctx.share(Made(path), lasting=True)
    with open("makes", "a") as file:
        file.write("x")

@check("early")
def early(ctx):
    ctx.expect(pathlib.Path("break-early").exists()).is_false()

@check("late")
def late(ctx):
    ctx.defer("undo the suite", ["touch", "undone"])
    pathlib.Path("begun").touch()
    while pathlib.Path("hold").exists():
        time.sleep(0.02)
    ctx.expect(ctx.target.read_text(ctx.shared(Made).path)).equals("made")
    ctx.expect(pathlib.Path("break-late").exists()).is_false()

def scenario(name):
    return (Scenario(name).onboarding(Onboarding(f"{name}-plain", actions=[make]))
            .asserts(Group(f"{name}-group", [early])).suites(Suite(f"suite.{name}", [late])))

pack = Pack("mine", [scenario("mine"), scenario("other")])
"""


@pytest.fixture
def run(user):
    user.write("mine.py", PACK)
    return lambda *options: user("run", "mine", "--pack", "mine.py", *options)


@pytest.mark.slow
def test_a_lasting_value_outlives_a_move_of_its_class(user):
    package = user.folder / "mine"
    package.mkdir()
    start, end = PACK.index("@dataclass"), PACK.index("@action")
    made = f"from dataclasses import dataclass\n{PACK[start:end]}"

    def put_class_in(module):
        (package / f"{module}.py").write_text(made)
        source = PACK.replace(PACK[start:end], f"from .{module} import Made\n")
        (package / "__init__.py").write_text(source)

    put_class_in("here")
    run_id = user("run", "mine", "--pack", "mine", "--keep").result["run_id"]
    put_class_in("elsewhere")
    assert user("run", "--reuse", run_id).code == 0
    assert user("clean", run_id).code == 0


@pytest.mark.slow
def test_a_kept_instance_is_reused_without_being_made_again(user, run):
    kept = run("--keep")
    run_id = kept.result["run_id"]
    assert kept.code == 0
    assert (user.folder / "undone").exists()
    assert f"seatrial clean {run_id}" in kept.stdout
    again = user("run", "--reuse", run_id)
    assert again.code == 0
    assert again.stderr == ""
    assert (user.folder / "makes").read_text() == "x"
    assert {c["id"]: c.get("inherited") for c in again.scenario["checks"]} == {
        "early": run_id,
        "late": None,
    }
    assert (
        json.loads((again.folder / "mine/onboarding.result.json").read_text())["inherited"]
        == run_id
    )
    second_id = again.result["run_id"]
    assert user("run", "--reuse", again.folder).code == 0
    assert "was kept" in user("clean").stdout and user.leftovers() != []
    assert user("clean", second_id).code == 0
    assert user.leftovers() == []
    assert "has no instance up" in user("run", "--reuse", run_id).stderr


@pytest.mark.slow
def test_an_output_folder_stands_for_its_newest_run(user, run):
    assert run("--keep", "--out", "elsewhere").code == 0
    assert user("run", "--reuse", "elsewhere", "--out", "elsewhere").code == 0
    assert user("shell", "elsewhere", "-c", "exit 7").code == 7
    assert user("clean", "elsewhere").code == 0 and user.leftovers() == []
    assert user("clean", "elsewhere").code == 0
    assert "has no instance up" in user("run", "--reuse", "elsewhere").stderr


@pytest.mark.slow
def test_keep_on_failure_keeps_only_a_failure_which_can_then_be_mended(user, run):
    assert run("--keep-on-failure").code == 0 and user.leftovers() == []
    user.write("break-late", "")
    run_id = run("--keep-on-failure").result["run_id"]
    (user.folder / "break-late").unlink()
    assert user("run", "--reuse", run_id).code == 0


@pytest.mark.slow
def test_an_inherited_failure_stays_one(user, run):
    user.write("break-early", "")
    run_id = run("--keep").result["run_id"]
    (user.folder / "break-early").unlink()
    again = user("run", "--reuse", run_id)
    assert again.code == 1
    assert list(again.checks("FAIL")) == ["early"]
    assert list(again.checks("PASS")) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["other"], "kept mine, and not other"),
        (["--target", "rehearsal"], "is on local"),
        (["--install", "existing"], "--install cannot change"),
    ],
)
def test_reuse_refuses_to_pass_the_instance_off_as_another(user, run, options, message):
    ran = user("run", "--reuse", run("--keep").result["run_id"], *options)
    assert ran.code == 2
    assert message in ran.stderr


@pytest.mark.slow
def test_an_interrupted_run_keeps_nothing(user, run):
    user.write("hold", "")
    running = user.start("run", "mine", "--pack", "mine.py", "--keep")
    wait_until((user.folder / "begun").exists)
    running.send_signal(signal.SIGINT)
    assert user.finish(running).code == 130
    assert user.leftovers() == []


@pytest.mark.slow
def test_what_a_killed_reuse_changed_is_undone_before_the_next(user, run):
    run_id = run("--keep").result["run_id"]
    for name in ("begun", "undone"):
        (user.folder / name).unlink()
    user.write("hold", "")
    running = user.start("run", "--reuse", run_id)
    wait_until((user.folder / "begun").exists)
    running.kill()
    running.communicate()
    (user.folder / "hold").unlink()
    assert "its cleanup has not finished" in user("run", "--reuse", run_id).stderr
    assert user("clean").code == 0
    assert (user.folder / "undone").exists()
    assert user("run", "--reuse", run_id).code == 0


@pytest.mark.slow
def test_a_kept_sandbox_finds_its_scripted_model_again(user):
    run_id = user(
        "run", KEY_FREE, "--target", "rehearsal", "--keep", "--until", "onboarding"
    ).result["run_id"]
    reuse = ("run", "--reuse", run_id, "--suite", "openai-compatible-inference")
    again = user(*reuse)
    assert again.code == 0
    assert "compatible.agent.arrives" in again.checks("PASS")
    assert again.scenario["build"]["inherited"] == run_id
    assert user(*reuse, BASELINE).code == 2
    assert user("clean", reuse[2]).code == 0
    assert user.leftovers() == []


WITH_A_SECRET = """
from seatrial.engine import *

@action("log-in")
def log_in(ctx):
    ctx.set_env(LOGIN=f"me:{ctx.secret('MY_KEY')}")

@check("knows")
def knows(ctx):
    script = 'test "$LOGIN" = "me:$WANTED"'
    result = ctx.target.run(["sh", "-c", script], env={"WANTED": ctx.secret("MY_KEY")})
    ctx.expect(result.exit_code).equals(0)

pack = Pack("mine", [
    Scenario("mine").secrets("MY_KEY").onboarding(Onboarding("plain", actions=[log_in]))
    .suites(Suite("suite.mine", [knows]))
])
"""


@pytest.mark.slow
def test_a_kept_instance_stores_no_secret_and_has_it_again_when_reused(user):
    key = "s3cret-of-the-operator"
    kept = user("run", "mine", "--pack", user.write("mine.py", WITH_A_SECRET), "--keep", MY_KEY=key)
    assert kept.code == 0 and key not in text_under(user.home.parent)
    assert user("run", "--reuse", kept.result["run_id"], MY_KEY=key).code == 0
