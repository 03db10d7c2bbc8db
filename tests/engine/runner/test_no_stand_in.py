"""A pack with no stand-in never runs as a rehearsal, and is proven on the real target."""

import pytest

PACK = """
import pathlib
from seatrial.engine import *

asks = requirement("mine.asks")(lambda ctx: pathlib.Path("asked").touch())

@check("mine.named")
def named(ctx):
    ctx.expect(ctx.target.run(["uname"]).stdout).matches("Linux|Darwin")

@check("mine.careful")
def careful(ctx):
    ctx.expect(ctx.disposable).is_false()

suite = Suite("suite.mine", [named])
pack = Pack("mine", [
    Scenario("mine").base(Base("own", requirements=[asks])).suites(suite),
    Scenario("on-nemoclaw").base("ubuntu-repo-docker").onboarding("cloud-nvidia-openclaw")
    .asserts(Group("mine", [careful], phase=Phase.ENVIRONMENT)),
], faults=[Fault("unnamed", "", "mine", alters=[Alteration("^uname", ".+", "unknown")])])
"""


@pytest.fixture
def pack(user):
    return "--pack", user.write("mine.py", PACK)


@pytest.mark.parametrize("command", ["run", "doctor"])
def test_none_of_its_steps_runs_in_a_rehearsal(user, pack, command):
    ran = user(command, "mine", *pack, "--target", "rehearsal")
    assert ran.code == 3
    assert "no-rehearsal" in ran.stdout
    assert not (user.folder / "asked").exists()


def test_its_checks_on_another_packs_stand_in_are_not_told_that_the_machine_is_disposable(
    user, pack
):
    ran = user("run", "on-nemoclaw", *pack, "--target", "rehearsal", "--until", "environment")
    assert "mine.careful" in ran.checks("PASS")


def test_its_faults_alter_the_real_target(user, pack):
    ran = user("run", "--fault", "unnamed", *pack)
    assert list(ran.checks("FAIL")) == ["mine.named"]
    assert ran.result["target"] == "local"
    proof = user("prove", "mine", *pack)
    assert proof.code == 0
    assert "1 of 1 faults were caught, and 1 of 1 checks were seen to fail" in proof.stdout
