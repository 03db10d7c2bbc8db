"""What the agent's own output says about its turn and its channel clients."""

import json

import pytest

from seatrial.clients.nemoclaw import Clients, Instance
from seatrial.clients.targets import CommandResult, LocalTarget
from seatrial.scenarios.nemoclaw.support.retries import classify_turn


def answering(stdout, stderr=""):
    class Fixed(LocalTarget):
        def execute(self, command):
            return CommandResult(command.argv, 0, stdout.encode(), stderr.encode())

    return Clients(Fixed(), Instance("one", 8080, "/nowhere"))


@pytest.mark.parametrize(
    ("meta", "stderr", "failure"),
    [
        ({}, "", None),
        ({"transport": "embedded"}, "", "deterministic"),
        ({"fallbackFrom": "gateway"}, "", "deterministic"),
        ({}, "EMBEDDED FALLBACK: gateway timeout after 10000ms", "deterministic"),
        ({}, "gateway closed (1008): pairing required", "deterministic"),
    ],
)
def test_an_answer_counts_only_if_it_came_through_the_gateway(meta, stderr, failure):
    stack = answering(json.dumps({"payloads": [{"text": "42"}], "meta": meta}), stderr)
    assert classify_turn(stack.agent.turn("openclaw", "", "sum", "session")) == failure


START, READY, EXIT = "starting provider", "provider ready", "channel exited: boom"


@pytest.mark.parametrize(
    ("lines", "connected", "ended"),
    [
        ([START], False, False),
        ([START, READY], True, False),
        ([START, READY, EXIT], False, True),
        ([START, EXIT, START], False, True),
        ([START, EXIT, START, READY], True, False),
    ],
)
def test_a_client_has_ended_unless_it_has_connected_since(lines, connected, ended):
    log = "".join(f"12:00:00.401 [telegram] [default] {line}\n" for line in lines)
    progress = answering(log).messaging.progress("openclaw", "telegram")
    assert (progress.connected, bool(progress.ended)) == (connected, ended)
