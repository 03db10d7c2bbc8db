"""Reading a manifest for `apply`, and the variables that onboarding then gets."""

import pytest

from seatrial.engine import InputError
from seatrial.onboarding.loader import PROFILES
from seatrial.scenarios.nemoclaw.apply.desired_state import DesiredState
from seatrial.scenarios.nemoclaw.apply.lookup import passed_variables
from seatrial.scenarios.nemoclaw.apply.preflight import CurrentState
from seatrial.scenarios.nemoclaw.apply.steps import ApplyPlan


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("lifecycle: preflight-negative", "describes no working instance"),
        ("provider: openai-compatible", "endpointUrl"),
    ],
)
def test_a_manifest_that_only_a_test_could_use_is_refused(manifest, more, words):
    with pytest.raises(InputError, match=words):
        DesiredState.read(manifest(more))


def test_falling_back_to_the_default_name_gives_a_warning(manifest):
    desired = DesiredState.read(manifest(), sandbox="Other")
    assert desired.sandbox == "other"
    assert desired.warnings == ()
    desired = DesiredState.read(PROFILES / "cloud-nvidia-openclaw.yaml")
    assert desired.sandbox == "my-assistant"
    assert "my-assistant" in desired.warnings[0]


@pytest.mark.parametrize(
    ("action", "more", "mode", "presets"),
    [
        ("create", "", "suggested", None),
        ("replace", "", "suggested", "npm,pypi,huggingface,brew,openclaw-pricing"),
        ("replace", "policyPresets: [github]", "suggested", "github"),
        ("replace", "policyTier: restricted", "skip", None),
    ],
)
def test_a_replacement_does_not_inherit_the_old_presets(manifest, action, more, mode, presets):
    current = CurrentState(8080, action, frozenset(), installed=True, unfinished=False)
    env = ApplyPlan(DesiredState.read(manifest(more)), current).choices.env
    assert env["NEMOCLAW_POLICY_MODE"] == mode
    assert env.get("NEMOCLAW_POLICY_PRESETS") == presets


@pytest.mark.parametrize(
    ("remote", "rehearsal", "passed"),
    [(False, False, True), (True, False, False), (False, True, False)],
)
def test_this_shells_ports_reach_only_this_machine(monkeypatch, remote, rehearsal, passed):
    monkeypatch.setenv("NEMOCLAW_GATEWAY_PORT", "9000")
    names = passed_variables(remote=remote, rehearsal=rehearsal)
    assert ("NEMOCLAW_GATEWAY_PORT" in names) is passed
