"""Real agent hosts, as tests/real/fetch_hosts.sh installs them."""

import json
import os
import sys
from pathlib import Path

import pytest

from fixtures.model_endpoint import KEY, called, tool_call
from fixtures.plugin_checkout import SIGNATURE
from fixtures.skills import write_skills
from seatrial.engine import Verdict
from support import REPO, text_under

pytestmark = pytest.mark.real

INSTALLED = {
    "openclaw-1": ("2026.7.1", "node_modules/.bin/openclaw"),
    "openclaw-2": ("2026.8.1", "node_modules/.bin/openclaw"),
    "hermes": ("0.19.0", "bin/hermes"),
    "deepseek": ("0.2.1rc2", "bin/dsh"),
}
WITHOUT_PLUGINS = {
    "opencode": ("1.19.5", "bin/opencode"),
    "codex": ("0.177.3", "node_modules/.bin/codex"),
    "gemini": ("0.72.0", "node_modules/.bin/gemini"),
}
SERVER = f"hosts.mcp.command={sys.executable} -S {REPO}/tests/fixtures/mcp_server.py"


@pytest.fixture
def commands(run_case, user, monkeypatch):
    """The settings that name the hosts."""
    if "SEATRIAL_REAL_HOSTS" not in os.environ:
        pytest.skip("`make test-real` provides the real hosts")
    folder = Path(os.environ["SEATRIAL_REAL_HOSTS"])
    user.env["PATH"] = f"{folder}/tools/bin:{folder}/servers/node_modules/.bin:{user.env['PATH']}"
    monkeypatch.setenv("PATH", user.env["PATH"])
    paths = {name: path for name, (_, path) in (INSTALLED | WITHOUT_PLUGINS).items()}
    return [f"hosts.{name}.command={folder / name / path}" for name, path in paths.items()]


@pytest.mark.parametrize("host", INSTALLED)
def test_p1_passes_in_both_modes(commands, user, host):
    ran = user("run", f"{host}__*__p1", *(f"--set={setting}" for setting in commands))
    assert ran.code == 0, ran.stdout
    builds = [scenario["build"] for scenario in ran.result["scenarios"]]
    assert {build["host_version"] for build in builds} == {INSTALLED[host][0]}
    channels = [(build["auto_channel_filled"], build["tool_called"]) for build in builds]
    assert channels == [(True, False), (False, True)]
    assert list(user.home.iterdir()) == []
    assert user.leftovers() == []


@pytest.mark.parametrize("host", ["hermes", *WITHOUT_PLUGINS])
def test_a_result_of_the_reference_server_and_a_skill_s_body_reach_the_model(commands, user, host):
    write_skills(user.folder / "skills", "plain")
    server = ["hosts.mcp.command=mcp-server-everything", "hosts.mcp.tool=get-sum"]
    call = ['hosts.mcp.arguments={"a": 4000, "b": 471}', "hosts.mcp.expect=4471"]
    settings = [f"--set={each}" for each in (*commands, *server, *call, "hosts.skills=skills")]
    ran = user("run", f"{host}__mcp__call", f"{host}__skill__body", *settings)
    assert ran.code == 0, ran.stdout
    versions = {scenario["build"]["host_version"] for scenario in ran.result["scenarios"]}
    assert versions == {(INSTALLED | WITHOUT_PLUGINS)[host][0]}
    assert list(user.home.iterdir()) == []
    assert user.leftovers() == []


@pytest.mark.parametrize(
    ("scenario", "quirk", "topic", "loss"),
    [
        ("hermes__mcp__tools", "odd", "", "dropped the parameters `either.id`"),
        ("codex__mcp__call", "", "mixed", "only the structuredContent"),
        ("codex__mcp__call", "", "large", "and the last 5,982 of its 201,600 characters"),
    ],
)
def test_a_silent_loss_is_reported(commands, run_case, scenario, quirk, topic, loss):
    call = "hosts.mcp.tool=lookup", f"hosts.mcp.arguments={json.dumps({'topic': topic})}"
    [failure] = run_case(scenario, *commands, f"{SERVER} {quirk}", *call).failures
    assert loss in failure.outcome.message


@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-6.3-astra"], ids=["search", "script"])
def test_a_tool_that_codex_defers_is_found_and_called(commands, run_case, model):
    call = "hosts.mcp.tool=lookup", 'hosts.mcp.arguments={"topic": "a"}', "hosts.mcp.expect=shelf 7"
    result = run_case("codex__mcp__call", *commands, SERVER, *call, f"hosts.codex.model={model}")
    assert result.verdict is Verdict.PASS


def test_facts_that_the_agent_read_from_the_file_do_not_count(commands, run_case):
    result = run_case("deepseek__on-demand__p2", *commands, faults=["facts-only-from-file"])
    assert [step.id for step in result.failures] == ["hosts.on-demand.facts-returned"]
    assert result.build["sentinel_in_reply"]


def test_a_user_plugin_passes_with_a_user_endpoint(
    commands, user_model, run_case, checkout, endpoint, user
):
    result = run_case("deepseek__on-demand__p2", *commands, f"hosts.plugin={checkout}")
    assert result.verdict == Verdict.PASS
    assert result.tier_label == "live"
    assert {(key, body["stream"]) for _, key, body in endpoint.requests} == {
        (f"Bearer {KEY}", True)
    }
    written = text_under(user.out)
    assert SIGNATURE in written
    assert KEY not in written
    assert endpoint.address not in written


SHELLS = {"openclaw-1": "exec", "openclaw-2": "exec", "hermes": "terminal", "deepseek": "bash"}


def run_asking_for_shell(run_case, commands, endpoint, host, message, disposable):
    def script(body):
        is_first = not any(m["role"] == "assistant" for m in body["messages"])
        return message if body.get("tools") and is_first else None

    endpoint.script = script
    return run_case(f"{host}__on-demand__p2", *commands, disposable=["local"] * disposable)


@pytest.mark.parametrize("disposable", [False, True])
@pytest.mark.parametrize("host", INSTALLED)
def test_a_model_gets_the_shell_only_on_a_disposable_target(
    commands, user_model, run_case, endpoint, tmp_path, host, disposable
):
    call = tool_call(SHELLS[host], command=f"touch {tmp_path}/ran", description="Make a file")
    message = {"tool_calls": [call]}
    result = run_asking_for_shell(run_case, commands, endpoint, host, message, disposable)
    assert result.verdict is Verdict.PASS
    results = [m["content"] for m in endpoint.requests[-1][2]["messages"] if m["role"] == "tool"]
    assert ("This call was not run" in results[0]) != disposable
    if not (disposable and host == "deepseek"):  # its own sandbox may refuse the command
        assert (tmp_path / "ran").exists() == disposable
    assert result.build.get("tools_withheld") == (None if disposable else [SHELLS[host]])
    assert called(endpoint.requests[-1][2]) == [SHELLS[host], "skill_search"]


@pytest.mark.parametrize("disposable", [False, True])
def test_openclaw_runs_a_call_written_as_text_only_on_a_disposable_target(
    commands, user_model, run_case, endpoint, tmp_path, disposable
):
    message = {"content": f"[tool:exec] {json.dumps({'command': f'touch {tmp_path}/ran'})}"}
    result = run_asking_for_shell(run_case, commands, endpoint, "openclaw-2", message, disposable)
    assert result.verdict is Verdict.PASS
    assert (tmp_path / "ran").exists() == disposable
