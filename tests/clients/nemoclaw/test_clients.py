"""The clients' parsers, on output captured from the real programs."""

import json

import pytest

from seatrial.clients.nemoclaw import Clients, Fields, Instance, Reply, Route
from seatrial.clients.nemoclaw.capture import CaptureClient
from seatrial.clients.nemoclaw.host import programs
from seatrial.clients.nemoclaw.host.presets import CustomPreset, PresetClient
from seatrial.clients.nemoclaw.replies import chat_text
from seatrial.clients.nemoclaw.sandbox.messaging import MessagingClient
from seatrial.clients.openclaw import parse_answer
from seatrial.clients.targets import CommandResult, LocalTarget, ProbeError
from support import SHARED, needs_shared


class Replay(LocalTarget):
    def __init__(self, exit_code=0, stdout="", stderr="", **_):
        super().__init__()
        self.answer = exit_code, stdout.encode(), stderr.encode()

    def execute(self, command):
        return CommandResult(command.argv, *self.answer)


def captured(name):
    return json.loads((SHARED / "transcripts" / f"{name}.json").read_text())


def replaying(name):
    return Clients(Replay(**captured(name)), Instance("my-assistant", 8080, "/nowhere"))


MODEL = "nvidia/nemotron-3-super-120b-a12b"
READINGS = {
    "nemoclaw/version": (lambda c: c.cli.version(), "0.1.0"),
    "nemoclaw/help": (lambda c: "nemoclaw onboard" in c.cli.help(), True),
    "nemoclaw/empty-list-json": (lambda c: c.cli.sandboxes(), {}),
    "nemoclaw/standin-list-json": (lambda c: c.cli.sandboxes()["my-assistant"].model, MODEL),
    "nemoclaw/standin-credentials-list": (
        lambda c: c.cli.credentials().providers,
        ["compatible-endpoint", "nvidia-prod"],
    ),
    "nemoclaw/standin-policy-list": (lambda c: c.cli.presets()["npm"], False),
    "nemoclaw/standin-sandbox-status-json": (
        lambda c: (c.cli.status().exit_code, c.cli.status().gateway_state),
        (1, "sandbox_recovery_failed"),
    ),
    "openshell/version": (lambda c: c.gateway.cli_version(), "0.0.106"),
    "openshell/no-gateway-gateway-list-json": (lambda c: c.gateway.registered(), []),
    "openshell/standin-gateway-list-json": (lambda c: c.gateway.registered(), ["nemoclaw"]),
    "openshell/no-gateway-status-json": (lambda c: c.gateway.status().status, "not_configured"),
    "openshell/gateway-down-status-json": (lambda c: c.gateway.status().status[:11], "unreachable"),
    "openshell/standin-status-json": (
        lambda c: vars(c.gateway.status()),
        {"status": "connected", "name": "nemoclaw", "port": 8080},
    ),
    "openshell/standin-sandbox-list-json": (
        lambda c: c.gateway.sandboxes(),
        {"my-assistant": "Ready", "broken": "Error"},
    ),
    "openshell/standin-sandbox-get-json": (
        lambda c: c.gateway.network_rules(),
        {"nvidia": ["integrate.api.nvidia.com"]},
    ),
    "openshell/standin-provider-list-json": (
        lambda c: c.gateway.providers(),
        {"nvidia-prod": ["NVIDIA_INFERENCE_API_KEY"]},
    ),
    "openshell/standin-inference-get": (lambda c: c.gateway.route(), Route("nvidia-prod", MODEL)),
}


@needs_shared
@pytest.mark.parametrize("name", READINGS)
def test_real_output_is_read(name):
    read, expected = READINGS[name]
    assert read(replaying(name)) == expected


@needs_shared
def test_the_session_of_a_real_failed_onboarding_is_read(tmp_path):
    for path, file in captured("nemoclaw/onboard-docker-socket-missing")["files"].items():
        LocalTarget().write_file(path.replace("~", str(tmp_path)), file["content"].encode())
    state = Clients(LocalTarget(), Instance("my-assistant", 8080, str(tmp_path))).state
    assert state.session().status == "failed"
    assert state.session().failed_step == "preflight"
    assert state.names_in_any_registry() == []


OBSERVATIONS = [
    "cli.version",
    "cli.sandboxes",
    "cli.credentials",
    "cli.presets",
    "cli.status",
    "gateway.cli_version",
    "gateway.registered",
    "gateway.sandboxes",
    "gateway.network_rules",
    "gateway.providers",
    "gateway.route",
]


@pytest.mark.parametrize("method", OBSERVATIONS)
@pytest.mark.parametrize(
    "answer",
    [{}, {"exit_code": 1, "stderr": "transport error"}, {"stdout": "null"}, {"stdout": "7"}],
)
def test_silence_or_an_error_is_never_read_as_nothing_there(method, answer):
    client, name = method.split(".")
    clients = Clients(Replay(**answer), Instance("a", 8080, "/nowhere"))
    with pytest.raises(ProbeError):
        getattr(getattr(clients, client), name)()


def test_a_damaged_registry_is_not_an_empty_one(tmp_path):
    instance = Instance("a", 20001, str(tmp_path))
    LocalTarget().write_file(f"{tmp_path}/.nemoclaw/gateways/20001/sandboxes.json", b'{"sandbo')
    with pytest.raises(ProbeError, match=r"sandboxes\.json is not JSON"):
        Clients(LocalTarget(), instance).state.entries()


@pytest.mark.parametrize(
    ("code", "stdout", "ok", "status"),
    [
        (0, "{}\n200", True, 200),
        (0, "200\n503", False, 503),
        (28, "{\n200", False, 200),
        (7, "\n000", False, None),
        (0, "", False, None),
    ],
)
def test_an_http_status_comes_from_curl_and_not_from_the_body(code, stdout, ok, status):
    reply = Reply.from_curl(CommandResult(("curl",), code, stdout.encode()))
    assert reply.ok == ok
    assert reply.status == status


def test_an_answer_is_only_what_the_model_said():
    message = {"content": "no", "reasoning_content": "777"}
    assert chat_text(json.dumps({"choices": [{"message": message}], "usage": 777})) == "no"
    turn = {"result": {"payloads": [{"text": "no"}], "meta": {"durationMs": 777}}}
    assert parse_answer(f"[plugins] loaded\n{json.dumps(turn, indent=2)}") == "no"


def test_a_local_turn_is_read_after_a_log_in_json():
    turn = {"payloads": [{"text": "a"}, {"mediaUrl": "b.png"}, {"text": "c"}]}
    assert parse_answer(f'{{"level": "info"}}\n{json.dumps(turn)}\ndone') == "a\n\nc"


@pytest.mark.parametrize("payloads", ["null", "{}", '["42"]', '[{"text": 42}]', '[{"text": "4'])
def test_a_turn_without_text_payloads_is_no_answer(payloads):
    with pytest.raises(ProbeError):
        parse_answer(f'{{"payloads": {payloads}}}')


def test_a_shim_and_a_link_are_followed_to_the_source_tree(tmp_path):
    target, tree = LocalTarget(), tmp_path / "my checkout"
    target.write_file(f"{tree}/package.json", b'{"name": "nemoclaw"}')
    target.write_file(f"{tree}/bin/nemoclaw.js", b"#!/usr/bin/env node\n")
    (tmp_path / "nemoclaw").symlink_to(tree / "bin/nemoclaw.js")
    target.write_file(f"{tmp_path}/shim", f'#!/bin/sh\nexec "{tmp_path}/nemoclaw" "$@"\n'.encode())
    target.write_file(f"{tmp_path}/other", b"#!/bin/sh\nexit 0\n")
    assert programs.source_tree(target, f"{tmp_path}/shim") == str(tree.resolve())
    assert programs.source_tree(target, f"{tmp_path}/other") is None


ROWS = "  Policy presets for sandbox 'a':\n    ○ npm — npm registry\n"


def answering(stdout="", **answer):
    return Clients(Replay(stdout=stdout, **answer), Instance("a", 8080, "/nowhere"))


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize(
    "notice",
    [
        "  ⚠ Could not query gateway — showing local state only.",
        "  \x1b[33m⚠ Could not query gateway\x1b[0m",
        "  Failure layer: docker_unreachable — no daemon\n" + "  advice\n" * 8,
        "  Failure stage: socket — Podman is not ready",
        "    ● pypi [source unverified (gateway unreachable)] — Python packages",
    ],
)
def test_presets_from_the_registry_alone_are_not_the_live_ones(notice, stream):
    answer = {"stdout": ROWS, "stderr": ""}
    answer[stream] += f"\n{notice}\n"
    with pytest.raises(ProbeError, match="did not read the live policy") as refusal:
        answering(**answer).cli.presets()
    assert refusal.value.observed


def test_presets_on_which_the_registry_and_the_gateway_differ_are_read():
    rows = [
        "    ● pypi [source unverified] — Python (active on gateway, missing from local state)",
        "    ○ brew — Homebrew (recorded locally, not active on gateway)",
        "    ○ own — Could not query its host before. Failure layer: none",
    ]
    shown = answering(ROWS + "\n".join(rows)).cli.presets()
    assert shown == {"npm": False, "pypi": True, "brew": False, "own": False}


YAML_READERS = {
    "route": lambda target, instance: Clients(target, instance).agent.route("hermes"),
    "channel": lambda *where: MessagingClient(*where).config("hermes", "slack"),
    "policy": lambda *where: PresetClient(*where).filesystem(),
    "capture": lambda *where: CaptureClient(*where).config("hermes"),
}


@pytest.mark.parametrize("reader", YAML_READERS)
@pytest.mark.parametrize(
    "value",
    ["[hunter2", "2026-13-45", "!!bool hunter2", "!!timestamp hunter2", "[" * 600],
    ids=["unclosed", "no-date", "no-bool", "no-timestamp", "too-deep"],
)
def test_yaml_that_cannot_be_read_is_refused_and_not_quoted(reader, value):
    target = Replay(stdout=f"---\nkey: {value}\n# read to the end\n")
    with pytest.raises(ProbeError, match="is not YAML") as refusal:
        YAML_READERS[reader](target, Instance("a", 8080, "/nowhere"))
    assert "hunter2" not in f"{refusal.value} {refusal.value.observed}"


def test_the_live_route_does_not_pass_for_the_recorded_one():
    live = {"provider": "p", "model": "live"}
    status = {"name": "a", **live, "liveRoute": live, "recordedRoute": {**live, "model": "old"}}
    health = answering(json.dumps(status)).cli.status()
    assert health.recorded == Route("p", "old")
    assert health.live == Route("p", "live")


def test_a_custom_preset_is_yaml_with_the_line_that_nemoclaw_looks_for():
    text = CustomPreset("own", "example.test", {80: "/usr/bin/curl", 81: "/usr/bin/git"}).document
    assert "\nnetwork_policies:\n" in text
    rules = Fields.parse_yaml(text, "the preset").members("network_policies")
    assert list(rules) == ["own-80", "own-81"]
