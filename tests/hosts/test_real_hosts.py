"""Real agent hosts, as tests/real/fetch_hosts.sh installs them."""

import os
from pathlib import Path

import pytest
from hosts.checkout import SIGNATURE
from hosts.endpoint import KEY

from seatrial.engine import Verdict
from support import text_under

pytestmark = pytest.mark.real

INSTALLED = {
    "openclaw-1": ("2026.7.1", "node_modules/.bin/openclaw"),
    "openclaw-2": ("2026.8.1", "node_modules/.bin/openclaw"),
    "hermes": ("0.19.0", "bin/hermes"),
    "deepseek": ("0.2.1rc2", "bin/dsh"),
}


@pytest.fixture
def commands(run_case, operator, monkeypatch):
    """The settings that name the hosts."""
    if "SEATRIAL_REAL_HOSTS" not in os.environ:
        pytest.skip("`make test-real` provides the real hosts")
    folder = Path(os.environ["SEATRIAL_REAL_HOSTS"])
    operator.env["PATH"] = f"{folder}/tools/bin:{operator.env['PATH']}"
    monkeypatch.setenv("PATH", operator.env["PATH"])
    return [f"hosts.{name}.command={folder / name / path}" for name, (_, path) in INSTALLED.items()]


@pytest.mark.parametrize("host", INSTALLED)
def test_p1_passes_in_both_modes(commands, operator, host):
    ran = operator("run", f"{host}__*__p1", *(f"--set={setting}" for setting in commands))
    assert ran.code == 0, ran.stdout
    builds = [scenario["build"] for scenario in ran.result["scenarios"]]
    assert {build["host_version"] for build in builds} == {INSTALLED[host][0]}
    channels = [(build["auto_channel_filled"], build["tool_called"]) for build in builds]
    assert channels == [(True, False), (False, True)]
    assert list(operator.home.iterdir()) == [] == operator.leftovers()


def test_facts_that_the_agent_read_from_the_file_do_not_count(commands, run_case):
    result = run_case("deepseek__on-demand__p2", *commands, faults=["facts-only-from-file"])
    assert [step.id for step in result.failures] == ["hosts.on-demand.facts-returned"]
    assert result.build["sentinel_in_reply"]


def test_the_operator_s_plugin_with_the_operator_s_endpoint(
    commands, run_case, checkout, endpoint, operator, monkeypatch
):
    for name, value in endpoint.variables.items():
        monkeypatch.setenv(name, value)
    result = run_case("deepseek__on-demand__p2", *commands, f"hosts.plugin={checkout}")
    assert (result.verdict, result.standing) == (Verdict.PASS, "live")
    assert {(key, body["stream"]) for _, key, body in endpoint.heard} == {(f"Bearer {KEY}", True)}
    written = text_under(operator.out)
    assert SIGNATURE in written and KEY not in written and endpoint.address not in written
