"""`seatrial shell`, on an instance that a run has kept."""

import shlex
import subprocess

from seatrial.clients.targets.kinds import KINDS

PACK = """
from seatrial.engine import *

@action("demo.sets-up")
def sets_up(ctx):
    ctx.set_env(FLAVOUR="two words")

base = Base("demo", actions=[sets_up])
suite = Suite("suite.demo", [check("demo.holds")(lambda ctx: ctx.expect(1).equals(1))])
pack = Pack("demo", [Scenario(name).base(base).suites(suite) for name in ("one", "two")])
"""


def test_a_command_gets_the_variables_of_the_kept_scenario(user):
    user("run", "one", "two", "--pack", user.write("demo.py", PACK), "--keep", "--run-id", "kept")
    ran = user("shell", "kept", "two", "-c", 'echo "$FLAVOUR/$E2E_SCENARIO/$OWN"; exit 7', OWN="x")
    assert (ran.code, ran.stdout) == (7, "two words/two/\n")
    assert "kept one, two. Name one." in user("shell", "kept").stderr
    assert user("clean", "kept").code == 0
    assert "has no instance up" in user("shell", "kept").stderr


def test_the_command_for_another_machine_keeps_each_word_whole():
    env, argv = {"A": "it's $HOME"}, ["sh", "-c", 'echo "$A"']
    *login, remote = KINDS["ssh"].terminal_command("kim@lab:2222", env, argv)
    assert login == ["ssh", "-T", "-l", "kim", "-p", "2222", "--", "lab"]
    assert subprocess.check_output(["sh", "-c", remote], text=True) == "it's $HOME\n"
    docker = KINDS["docker"].terminal_command("lab", env, argv)
    assert docker == ["docker", "exec", "-i", "lab", *shlex.split(remote)]
