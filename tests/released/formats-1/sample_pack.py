from seatrial.engine import Base, Checklist, Pack, Scenario, Suite, action, check, manual_step


@action("sample.sets-up")
def sets_up(ctx):
    ctx.defer("remove the thing", ["rm", "-f", "thing"])
    ctx.record_build(version="1.0")


@check("sample.passes")
def passes(ctx):
    ctx.expect(ctx.target.run(["echo", "ok"]).stdout).contains("ok")


@check("sample.fails")
def fails(ctx):
    ctx.expect(1, "the count").equals(2)


@check("sample.blocks")
def blocks(ctx):
    ctx.block("It is dark.", "Wait.")


LOOKS = manual_step("sample.looks", "The lamp is lit.", do="Look.", look_for="Light.")
BASE = Base("sample", actions=[sets_up])

pack = Pack(
    "sample",
    [
        Scenario("sample__mixed").base(BASE).suites(Suite("suite.mixed", [passes, fails, blocks])),
        Scenario("sample__plain").base(BASE).suites(Suite("suite.plain", [passes])),
        Scenario("sample__by-hand").suites(Checklist("suite.by-hand", [LOOKS])),
    ],
)
