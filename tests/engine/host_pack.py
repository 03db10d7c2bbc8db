"""A second product on the same engine: a plugin for an agent host, in its two modes.

The host is a few lines that write down what they would send to a model. The point is the shape:
its own axes, settings, typed client, blocked case and tier, with nothing of NemoClaw's.
"""

import json
import sys
from dataclasses import dataclass

from seatrial.engine import (
    Base,
    ExpectedState,
    Onboarding,
    Pack,
    Scenario,
    Setting,
    Suite,
    Tier,
    action,
    check,
    mutates,
    probe,
    requirement,
)

FACT = "Vireo-CSV-3"
HOST = """
import json, sys
config = json.load(open(sys.argv[1]))
skill = open(config["skill"]).read()
auto = config["mode"] == "auto"
print(json.dumps({"injected": skill if auto else "", "tools": [] if auto else ["skill_search"],
                  "results": [] if auto else [skill]}))
"""


@dataclass(frozen=True)
class Wire:
    injected: str
    tools: list
    results: list


class Host:
    def __init__(self, ctx):
        self.target, self.command = ctx.target, ctx.setting("sketch.command")
        self.profile = ctx.facts["PROFILE"]

    @mutates
    def converse(self):
        return Wire(**self.target.run([self.command, "-c", HOST, self.profile]).succeeded().json())


@requirement("host.present")
def host_present(ctx):
    command = ctx.setting("sketch.command")
    if not ctx.target.which(command):
        ctx.block("The host is not installed.", "Install it.", code="no-host")
    ctx.record_build(host=ctx.target.run([command, "--version"]).stdout.strip())


def profile(mode):
    @action("profile.write")
    def write(ctx):
        folder = ctx.scratch()
        config = {"mode": ctx.setting("sketch.mode") or mode, "skill": f"{folder}/SKILL.md"}
        ctx.target.write_file(config["skill"], f"Tables go through {FACT}.".encode())
        ctx.target.write_file(f"{folder}/profile.json", json.dumps(config).encode())
        ctx.export(PROFILE=f"{folder}/profile.json")

    return Onboarding(mode, axes={"mode": mode}, actions=[write])


@probe("corpus.present")
def corpus_present(ctx):
    return (
        ctx.target.read_file(json.loads(ctx.target.read_text(ctx.facts["PROFILE"]))["skill"])
        is not None
    )


@check("p1.conversation")
def conversation(ctx):
    wire = Host(ctx).converse()
    ctx.share(wire, cite=True)
    ctx.expect(wire.injected + "".join(wire.results), "what retrieval delivered").contains(FACT)


@check("p1.tool-hidden", read_only=True)
def tool_hidden(ctx):
    ctx.expect(ctx.shared(Wire).tools, "the tool surface").lacks("skill_search")


@check("p1.nothing-injected", read_only=True)
def nothing_injected(ctx):
    ctx.expect(ctx.shared(Wire).injected, "the injected text").is_empty()


pack = Pack(
    "sketch",
    [
        Scenario(f"toy__{mode}__p1")
        .base(Base("toy", axes={"host": "toy"}, requirements=[host_present]))
        .onboarding(profile(mode))
        .expects(ExpectedState("configured", {corpus_present: True}))
        .suites(Suite("suite.p1", [conversation, other_mode_inert]))
        .axes(case="p1")
        .tier(Tier.WIRING)
        for mode, other_mode_inert in (("auto", tool_hidden), ("on-demand", nothing_injected))
    ],
    rows=["host", "mode"],
    columns=["case"],
    settings=[
        Setting("sketch.command", "The host's program.", kind="program", default=sys.executable),
        Setting("sketch.mode", "Makes the plugin run in this mode, whatever was asked for."),
    ],
)
