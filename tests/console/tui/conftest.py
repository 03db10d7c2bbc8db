"""Small packs for the console to show and run."""

from pathlib import Path

import pytest

from driver import REHEARSAL

SLOW = """
from contextlib import nullcontext
from seatrial.engine import *
from seatrial.engine.machine import machine

machine._REHEARSAL_WAIT_SCALE = 1  # or the countdown would be over before a busy machine showed it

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
], rehearsal=lambda *_: nullcontext(StandIn()))
"""

LARGE = """
from contextlib import nullcontext
from seatrial.engine import *

suites = [Suite(f"suite.s{n}", [check(f"s{n}.holds")(lambda ctx: None)]) for n in range(26)]
bases = [Base(f"platform{n}-repo-docker") for n in range(10)]
profiles = [Onboarding(f"cloud-nvidia-openclaw-resume-after-trouble{n}") for n in range(20)]
scenarios = [Scenario(f"{b.id}__{p.id}").base(b).onboarding(p).suites(suites[25])
             for p in profiles for b in bases]
faults = [Fault(f"fault-{n}", f"Breaks part {n}.", s.id) for n, s in enumerate(reversed(scenarios))]
pack = Pack("large", scenarios, parts=suites, faults=faults,
            rehearsal=lambda *_: nullcontext(StandIn()))
"""


QUICK = """
from contextlib import nullcontext
from seatrial.engine import *

@check("quick.builds")
def builds(ctx):
    "It builds."
    ctx.set_env(FLAVOUR="okapi")
    ctx.expect(ctx.target.run(["echo", "needle one"]).exit_code).equals(0)

@check("quick.agrees", owner="text team")
def agrees(ctx):
    "The text is as it was."
    ctx.target.run(["echo", "needle two"])
    lines = [f"line {n}" for n in range(300)]
    ctx.expect("|".join(lines).replace("250", "lost").replace("|", chr(10)), "the text").equals(
        chr(10).join(lines))

@requirement("quick.gpu")
def gpu(ctx):
    ctx.block("There is no GPU.", "Plug one in.", code="no-gpu")

builds_only = Suite("suite.builds", [builds])
pack = Pack("quick", [
    Scenario("text__differs").suites(Suite("suite.text", [builds, agrees])),
    Scenario("text__builds").suites(builds_only),
    Scenario("gpu__builds").base(Base("gpu", requirements=[gpu])).suites(builds_only),
], rehearsal=lambda *_: nullcontext(StandIn()))
"""


@pytest.fixture
def quick(user):
    packs, only = [Path(user.write("quick.py", QUICK))], ["disabled_packs=nemoclaw,hosts"]
    return {"packs": packs, "overrides": only, **REHEARSAL}


@pytest.fixture
def large(user):
    return {"packs": [Path(user.write("large.py", LARGE))], **REHEARSAL}


@pytest.fixture
def slow(user):
    return {"packs": [Path(user.write("slow.py", SLOW))], **REHEARSAL}
