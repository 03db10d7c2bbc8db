"""Whatever the product prints, a parser reads it or says that it cannot. A crash would blame us."""

import json
import random

import pytest

from fuzzing import any_text, spoiled
from seatrial.clients.nemoclaw import Clients, Instance
from seatrial.clients.nemoclaw.replies import chat_text
from seatrial.clients.targets import CommandResult, LocalTarget, ProbeError
from support import REPO

RECORDED = json.loads((REPO / "tests/recorded/nemoclaw-a5486894c.json").read_text())["outputs"]
PARSERS = {
    "openshell status -o json": lambda c: c.gateway.status(),
    "openshell sandbox list -o json": lambda c: c.gateway.sandboxes(),
    "openshell sandbox get first -o json": lambda c: c.gateway.network_rules(),
    "openshell provider list -o json": lambda c: c.gateway.providers(),
    "openshell inference get": lambda c: c.gateway.route(),
    "nemoclaw list --json": lambda c: c.cli.sandboxes(),
    "nemoclaw first status --json": lambda c: c.cli.status(),
    "nemoclaw credentials list": lambda c: c.cli.credentials(),
    "nemoclaw first policy list": lambda c: c.cli.presets(),
    "openclaw agent": lambda c: c.agent.turn("openclaw", "m", "Hello?", "s1"),
    "curl chat": lambda c: chat_text(c.sandbox.http("https://inference.local").body),
    "sandboxes.json": lambda c: c.state.entry(),
    "onboard-session.json": lambda c: c.state.session(),
}


class FixedOutput(LocalTarget):
    def __init__(self, text):
        super().__init__({})
        self.text = text.encode()

    def execute(self, command):
        return CommandResult(command.argv, 0, self.text)

    def read_file(self, path):
        return self.text


def spoiled_text(rng, recorded):
    if not isinstance(recorded, str) and rng.random() < 0.7:
        return json.dumps(spoiled(rng, recorded))
    text = recorded if isinstance(recorded, str) else json.dumps(recorded)
    at = rng.randrange(len(text))
    return text[:at] + any_text(rng) + text[at + rng.choice([0, 3, 40, 4000]) :]


@pytest.mark.parametrize("name", PARSERS)
def test_spoiled_output_crashes_no_parser(name):
    rng, readings = random.Random(name), set()
    for _ in range(400):
        text = spoiled_text(rng, RECORDED[name]) + ("\n200" if name.startswith("curl") else "")
        try:
            readings.add(
                repr(PARSERS[name](Clients(FixedOutput(text), Instance("first", 1, "/none"))))
            )
        except ProbeError:
            readings.add("refused")
    assert len(readings) > 1, "the damage never reached the parser"
