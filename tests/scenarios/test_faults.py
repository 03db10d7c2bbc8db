"""Each fault is caught where it should be, and every check is failed by some fault."""

import json

import pytest

from seatrial.scenarios.nemoclaw import pack
from support import BASELINE

BASE, FLOW, NEGATIVE = "base-environment", "onboarding-flow", "negative-failure-mode"
STATE, SUITE = "expected-state", "post-onboard-suite"

CAUGHT = {
    "install-fails": (BASE, "base.install.repo-current"),
    "install-links-nothing": (BASE, "base.cli.installed"),
    "wrong-binary-on-path": (BASE, "base.openshell.installed"),
    "does-nothing": (BASE, "base.cli.installed"),
    "help-crashes": (BASE, "base.cli.help"),
    "docker-down-exit-zero": (NEGATIVE, "onboarding.failure.exit-code"),
    "preflight-wrong-reason": (NEGATIVE, "onboarding.failure.reason"),
    "preflight-stack-trace": (NEGATIVE, "onboarding.failure.no-stack-trace"),
    "failure-at-wrong-step": (NEGATIVE, "onboarding.failure.step"),
    "ghost-sandbox-after-failure": (NEGATIVE, "onboarding.sandbox.absent"),
    "ghost-gateway-after-interrupt": (NEGATIVE, "onboarding.gateway.absent"),
    "credentials-written-on-failure": (NEGATIVE, "onboarding.credentials.absent"),
    "preflight-skipped": (FLOW, "onboarding.preflight.passed"),
    "onboard-fails": (FLOW, "onboarding.run"),
    "onboard-hangs": (FLOW, "onboarding.run"),
    "key-rejected": (FLOW, "onboarding.run"),
    "provider-down": (FLOW, "onboarding.run"),
    "onboard-exit-zero-incomplete": (FLOW, "onboarding.session.complete"),
    "onboard-prints-key": (FLOW, "onboarding.secrets.not-in-output"),
    "gateway-dies": (FLOW, "onboarding.gateway.created"),
    "gateway-wrong-port": (FLOW, "onboarding.gateway.created"),
    "sandbox-not-ready": (FLOW, "onboarding.sandbox.created"),
    "sandbox-unregistered": (FLOW, "onboarding.sandbox.created"),
    "list-omits-sandbox": (FLOW, "onboarding.sandbox.created"),
    "wrong-agent": (FLOW, "onboarding.secrets.not-in-sandbox-files"),
    "exec-loses-output": (FLOW, "onboarding.secrets.not-in-sandbox-arguments"),
    "route-differs-from-registry": (FLOW, "onboarding.provider.configured"),
    "route-to-other-provider": (FLOW, "onboarding.provider.configured"),
    "provider-not-in-gateway": (FLOW, "onboarding.credentials.gateway-managed"),
    "credentials-list-empty": (FLOW, "onboarding.credentials.gateway-managed"),
    "plaintext-credentials-file": (FLOW, "onboarding.credentials.gateway-managed"),
    "api-key-in-host-argv": (FLOW, "onboarding.secrets.not-in-host-arguments"),
    "key-in-passing-argv": (FLOW, "onboarding.secrets.not-in-host-arguments"),
    "catch-all-rule": (FLOW, "onboarding.policy.applied"),
    "key-in-sandbox-env": (FLOW, "onboarding.credentials.not-in-sandbox-env"),
    "key-in-agent-env": (FLOW, "onboarding.credentials.not-in-sandbox-env"),
    "key-in-sandbox-argv": (FLOW, "onboarding.secrets.not-in-sandbox-arguments"),
    "key-in-sandbox-file": (FLOW, "onboarding.secrets.not-in-sandbox-files"),
    "tier-presets-missing": (FLOW, "onboarding.policy.applied"),
    "presets-not-on-gateway": (FLOW, "onboarding.policy.applied"),
    "extra-preset-applied": (FLOW, "onboarding.policy.applied"),
    "policy-dropped": (FLOW, "onboarding.policy.applied"),
    "container-stopped": (STATE, "state.sandbox.status"),
    "agent-gateway-down": (STATE, "state.gateway.health"),
    "agent-ignores-onboarded-provider": (STATE, "state.inference.route", "state.inference.mode"),
    "status-healthy-route-broken": (STATE, "state.inference.expected"),
    "cli-replaced": (SUITE, "smoke.cli.version"),
    "forward-missing": (SUITE, "smoke.gateway.health"),
    "exec-swallows-status": (SUITE, "smoke.sandbox.shell"),
    "list-shows-stale-model": (SUITE, "smoke.sandbox.listed"),
    "status-misreports": (SUITE, "smoke.sandbox.status"),
    "status-kills-agent": (SUITE, "suite.smoke.state-intact"),
    "models-list-empty": (SUITE, "inference.models.listed"),
    "model-echoes-prompt": (SUITE, "inference.route.chat", "inference.agent.turn"),
    "key-in-host-state": (SUITE, "credentials.host.no-plaintext"),
    "key-in-host-log": (SUITE, "credentials.host.no-plaintext"),
    "list-prints-key": (SUITE, "credentials.output.no-secret"),
    "auth-profiles-in-sandbox": (SUITE, "credentials.sandbox.no-profile-keys"),
    "foreign-token-in-sandbox": (SUITE, "credentials.sandbox.no-tokens"),
    "credentials-list-shows-value": (SUITE, "credentials.list.names-only"),
}
WITH_MANIFEST = {
    "bot-token-in-sandbox-env": ("messaging: [slack]", "onboarding.credentials.not-in-sandbox-env"),
    "brave-key-in-agent-config": (
        "features: {webSearch: brave}",
        "onboarding.secrets.not-in-sandbox-files",
    ),
}
# An onboarding assertion sees these first, so they are put to a scenario that has none.
BEHIND_ASSERTIONS = {
    "does-nothing": ["state.cli.installed", "state.gateway.expected", "state.sandbox.expected"],
    "wrong-agent": ["state.sandbox.agent"],
    "route-to-other-provider": ["state.inference.provider"],
    "provider-not-in-gateway": ["state.credentials.expected"],
    "plaintext-credentials-file": ["state.credentials.storage"],
    "policy-dropped": ["state.security.policy_engine"],
}
STATE_ONLY = """
from seatrial.engine import Pack, Scenario
pack = Pack("mine", [Scenario("state-only").base("ubuntu-repo-docker")
                     .onboarding("cloud-nvidia-openclaw").expects("cloud-openclaw-ready")])
"""


@pytest.mark.parametrize("fault", CAUGHT)
def test_a_fault_is_caught_in_its_layer_and_nothing_is_left(operator, fault):
    layer, *catchers = CAUGHT[fault]
    ran = operator("run", "--fault", fault)
    assert (ran.code, ran.scenario["failure_layer"]) == (1, layer)
    failed = ran.checks("FAIL")
    assert set(catchers) <= set(failed)
    cause = "external" if fault == "provider-down" else "product"
    assert {check["cause"] for check in failed.values()} == {cause}
    assert operator.leftovers() == []


@pytest.mark.parametrize("fault", WITH_MANIFEST)
def test_every_secret_of_a_manifest_is_searched_for(operator, fault):
    choice, catcher = WITH_MANIFEST[fault]
    spec = f"{{onboarding: {{{choice}}}, state: {{credentialRefs: null}}}}"
    manifest = operator.write("m.yaml", f"extends: cloud-nvidia-openclaw\nspec: {spec}")
    ran = operator("run", BASELINE, "--manifest", manifest, "--fault", fault)
    assert list(ran.checks("FAIL")) == [catcher]


@pytest.mark.parametrize("fault", BEHIND_ASSERTIONS)
def test_the_expected_state_is_really_probed(operator, fault):
    ran = operator(
        "run", "state-only", "--pack", operator.write("mine.py", STATE_ONLY), "--fault", fault
    )
    assert ran.scenario["failure_layer"] == STATE
    assert {ran.checks("FAIL")[name]["cause"] for name in BEHIND_ASSERTIONS[fault]} == {"product"}


def test_cleanup_removes_a_sandbox_that_the_product_only_says_it_destroyed(operator):
    kept = operator.folder / "kept"
    options = ("--fault", "destroy-leaves-sandbox", "--until", "environment")
    assert operator("run", BASELINE, "--target", f"rehearsal://{kept}", *options).code == 0
    assert list((kept / "nemoclaw/containers").iterdir()) == []


def test_the_tables_above_leave_out_no_fault_and_no_check(operator):
    elsewhere = {"inference-flaky-once", "destroy-leaves-sandbox", "sandbox-undeletable"}
    assert {fault.name for fault in pack.faults} == {*CAUGHT, *WITH_MANIFEST, *elsewhere}
    plan = json.loads(operator("plan", "--all", "--json").stdout)
    stages = [
        stage for s in plan["scenarios"] for phase in s["phases"] for stage in phase["stages"]
    ]
    checks = {step["id"] for stage in stages for step in stage["steps"] if step["kind"] == "check"}
    failed = {name for row in (*CAUGHT.values(), *BEHIND_ASSERTIONS.values()) for name in row}
    # This one runs the same probes as suite.smoke.state-intact.
    assert checks - failed == {"suite.security.credentials.state-intact"}
