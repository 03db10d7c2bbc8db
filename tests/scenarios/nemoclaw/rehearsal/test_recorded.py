"""Compares both the parsers and the stand-in with what a real sandbox answered.

The recording keeps just the fields and the markers that the parsers read.
"""

import json
import re
from contextlib import closing

import pytest

from seatrial.clients.nemoclaw import Clients, Instance, Route
from seatrial.clients.nemoclaw.replies import chat_text
from seatrial.clients.targets import CommandResult, LocalTarget
from seatrial.clients.targets.output import strip_escapes
from seatrial.clients.wire import Recorder, ScriptedModel
from seatrial.scenarios.nemoclaw.rehearsal.standin.machine import build, serve_docker
from support import REPO

RECORDED = json.loads((REPO / "tests/recorded/nemoclaw-a5486894c.json").read_text())["outputs"]
PROVIDER, MODEL, SUM = "compatible-endpoint", "seatrial/scripted", "What is 40 plus 2?"

# For each recording: the call that reads it, and the result that the call must give.
CASES = {
    "openshell status -o json": (lambda c: c.gateway.status().status, "connected"),
    "openshell sandbox list -o json": (lambda c: c.gateway.sandboxes(), {"first": "Ready"}),
    "openshell sandbox get first -o json": (
        lambda c: c.gateway.network_rules()["npm_yarn"][0],
        "registry.npmjs.org",
    ),
    "openshell provider list -o json": (
        lambda c: c.gateway.providers(),
        {PROVIDER: ["COMPATIBLE_API_KEY"]},
    ),
    "openshell inference get": (lambda c: c.gateway.route(), Route(PROVIDER, MODEL)),
    "nemoclaw list --json": (
        lambda c: vars(c.cli.sandboxes()["first"]),
        {"agent": "openclaw", "provider": PROVIDER, "model": MODEL},
    ),
    "nemoclaw first status --json": (
        lambda c: list(vars(c.cli.status()).values())[:6],  # the routes were not recorded
        [0, "Ready", "present", None, True, None],
    ),
    "nemoclaw credentials list": (lambda c: c.cli.credentials().providers, [PROVIDER]),
    "nemoclaw first policy list": (
        lambda c: [on for name, on in c.cli.presets().items() if name in ("github", "npm")],
        [False, True],
    ),
    "openclaw agent": (lambda c: c.agent.turn("openclaw", MODEL, SUM, "s1").body, "42"),
    "curl chat": (lambda c: chat_text(c.provider.chat(MODEL, "Reply with PONG").body), "PONG"),
    "sandboxes.json": (
        lambda c: (c.state.entry().agent, c.state.entry().provider),
        ("openclaw", PROVIDER),
    ),
    "onboard-session.json": (
        lambda c: (c.state.session().status, c.state.session().steps["agent_setup"]),
        ("complete", "skipped"),
    ),
}


class Replay(LocalTarget):
    def __init__(self, name):
        super().__init__()
        recorded = RECORDED[name]
        self.text = recorded if isinstance(recorded, str) else json.dumps(recorded, indent=2)
        self.text += "\n200" if name.startswith("curl") else ""

    def execute(self, command):
        return CommandResult(command.argv, 0, self.text.encode())

    def read_file(self, path):
        return json.dumps(RECORDED[path.rpartition("/")[2]]).encode()


class Spy(LocalTarget):
    last = ""

    def execute(self, command):
        result = super().execute(command)
        self.last = result.stdout.removesuffix("\n200")
        return result

    def read_file(self, path):
        content = super().read_file(path)
        self.last = content.decode()
        return content


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    root = tmp_path_factory.mktemp("recorded")
    machine, model = build(root / "machine", []), Recorder(ScriptedModel("a-key", [MODEL]))
    ports = LocalTarget().free_ports(2)
    with serve_docker(machine), closing(LocalTarget().listen("127.0.0.1", model.serve)) as endpoint:
        env = {"HOME": str(root), "PATH": f"{machine.bin}:/usr/bin:/bin"}
        env |= {"DOCKER_HOST": machine.docker_host, "NEMOCLAW_GATEWAY_PORT": str(ports[0])}
        clients = Clients(Spy(env), Instance("first", ports[0], str(root)))
        choices = {
            "NEMOCLAW_PROVIDER": "custom",
            "NEMOCLAW_MODEL": MODEL,
            "NEMOCLAW_ENDPOINT_URL": f"http://127.0.0.1:{endpoint.port}/{model.token}/v1",
            "NEMOCLAW_DASHBOARD_PORT": str(ports[1]),
            "COMPATIBLE_API_KEY": "a-key",
        }
        flags = ["--non-interactive", "--yes-i-accept-third-party-software"]
        clients.cli.onboard(flags, choices, 60).succeeded()
        clients.agent.turn("openclaw", MODEL, SUM, "s0")  # the first is refused, until it is paired
        yield clients
    (machine.root / "secrets.json").unlink()  # this ends the machine's daemons


def shape(value, like):
    """The types in `value`, for only the keys that `like` has."""
    if isinstance(like, dict):
        return {key: shape(value[key], like[key]) for key in like}
    return [shape(value[0], like[0])] if isinstance(like, list) else type(value)


def test_every_recording_is_used():
    assert set(CASES) == set(RECORDED)


@pytest.mark.parametrize("name", CASES)
def test_the_parsers_read_the_real_output(name):
    read, expected = CASES[name]
    assert read(Clients(Replay(name), Instance("first", 8080, "/nowhere"))) == expected


@pytest.mark.parametrize("name", CASES)
def test_the_stand_in_answers_in_the_same_form(stand_in, name):
    (read, expected), recorded = CASES[name], RECORDED[name]
    assert read(stand_in) == expected
    answer = stand_in.cli.target.last
    if isinstance(recorded, str):
        markers = [
            re.sub(r"\d+s$", "", line).strip() for line in strip_escapes(recorded).splitlines()
        ]
        assert [marker for marker in markers if marker not in strip_escapes(answer)] == []
    else:
        assert shape(json.loads(answer), recorded) == shape(recorded, recorded)
