import pytest

from seatrial.onboarding import Credential, load_manifest, translate

DEVELOPMENT = "npm pypi huggingface brew"
DEEP_AGENTS = "langchain-deepagents-code"
NO_PRESETS = "policy-custom-missing-presets-negative"
COMPATIBLE = {"provider": "openai-compatible", "model": "m", "endpointUrl": "http://a.test/v1"}
BRAVE = {"features": {"webSearch": "brave"}}


def refs(*names):
    return {"state": {"credentialRefs": list(names)}}


@pytest.fixture
def translated(variant):
    return lambda **keys: translate(load_manifest(variant(**keys)))


def test_the_environment_is_complete_without_the_flags(translated):
    found = translated(agent="hermes", sandboxName="mine", gateway={"port": 9000})
    assert " ".join(found.flags) == (
        "--non-interactive --yes --yes-i-accept-third-party-software --agent hermes"
    )
    assert found.env == {
        "NEMOCLAW_NON_INTERACTIVE": "1",
        "NEMOCLAW_YES": "1",
        "NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE": "1",
        "NEMOCLAW_AGENT": "hermes",
        "NEMOCLAW_PROVIDER": "build",
        "NEMOCLAW_POLICY_TIER": "balanced",
        "NEMOCLAW_POLICY_MODE": "suggested",
        "NEMOCLAW_WEB_SEARCH_PROVIDER": "none",
    }
    assert found.gateway_provider == "nvidia-prod"
    assert found.model is None
    assert found.gateway_port == 9000


def test_a_compatible_endpoint_gets_its_key_under_the_products_name(translated):
    found = translated(**COMPATIBLE, **refs("OPENAI_COMPATIBLE_API_KEY"))
    assert found.env["NEMOCLAW_PROVIDER"] == "custom"
    assert found.env["NEMOCLAW_ENDPOINT_URL"] == "http://a.test/v1"
    assert found.endpoint_url == "http://a.test/v1"
    assert found.credentials == (
        Credential("COMPATIBLE_API_KEY", ("OPENAI_COMPATIBLE_API_KEY",), ("COMPATIBLE_API_KEY",)),
    )
    assert found.lacks == ()
    assert found.warnings == ()


def test_ollama_is_local_and_keyless(translated):
    found = translated(provider="ollama", setup={"runtime": {"gpuRuntime": "cdi"}})
    assert found.path == "local"
    assert found.gateway_provider == "ollama-local"
    assert found.credentials == ()
    assert found.setup == {"gpu": "cdi"}


def test_only_needed_credentials_are_passed_and_the_providers_is_first(translated):
    listed = refs("DISCORD_BOT_TOKEN", "TELEGRAM_BOT_TOKEN", "NVIDIA_API_KEY")
    found = translated(messaging=["telegram", "telegram"], **listed)
    assert [credential.pass_as for credential in found.credentials] == [
        ("NVIDIA_INFERENCE_API_KEY", "NVIDIA_API_KEY"),
        ("TELEGRAM_BOT_TOKEN",),
    ]
    assert found.channels == ("telegram",)
    assert found.lacks == ()


def test_the_custom_tier_is_custom_mode_on_the_default_tier(translated):
    found = translated(
        policyTier="custom", features={"model": "m", "policyPresets": ["npm", "jira"]}
    )
    assert found.policy_tier == "balanced"
    assert found.env["NEMOCLAW_POLICY_TIER"] == "balanced"
    assert found.env["NEMOCLAW_POLICY_MODE"] == "custom"
    assert found.env["NEMOCLAW_POLICY_PRESETS"] == "npm,jira"
    assert found.model == "m"
    assert found.env["NEMOCLAW_MODEL"] == "m"


@pytest.mark.parametrize(
    ("wanted", "keys", "service"),
    [
        (True, {}, "brave"),
        ("Yes", {"agent": "hermes"}, "tavily"),
        (True, refs("TAVILY_API_KEY"), "tavily"),
        ("no", {}, None),
    ],
)
def test_web_search_becomes_a_named_service(translated, wanted, keys, service):
    found = translated(features={"webSearch": wanted}, **keys)
    assert found.web_search == service
    assert found.env["NEMOCLAW_WEB_SEARCH_PROVIDER"] == (service or "none")


def test_a_provider_switch_is_translated_twice(translated):
    found = translated(
        lifecycle="double-provider-switch", features={"model": "a"}, switchTo={"provider": "ollama"}
    )
    assert found.provider == "nvidia"
    assert found.model == "a"
    assert found.lacks == ()
    assert found.switch_to.env["NEMOCLAW_PROVIDER"] == "ollama"
    assert found.switch_to.model is None


@pytest.mark.parametrize(
    ("keys", "required", "optional"),
    [
        ({}, DEVELOPMENT, "openclaw-pricing"),
        (BRAVE, f"{DEVELOPMENT} brave", "openclaw-pricing"),
        ({"provider": "ollama"}, f"{DEVELOPMENT} local-inference", "openclaw-pricing"),
        ({"agent": "hermes", "messaging": ["discord"]}, f"{DEVELOPMENT} discord", ""),
        ({"policyTier": "restricted"}, "", ""),
        ({"policyTier": "restricted", **BRAVE}, "brave", ""),
        ({"policyTier": "personal"}, "personal-open-internet", ""),
        ({"policyTier": "personal", "policyMode": "skip"}, "personal-open-internet", ""),
        ({"policyMode": "skip", "messaging": ["slack", "discord"]}, "slack", "discord"),
        ({"policyPresets": ["npm", "brave"], "messaging": ["slack"]}, "npm slack", ""),
        ({"policyMode": "custom", "policyPresets": ["npm", "brave"]}, "npm brave", ""),
        ({"policyMode": "custom", "policyPresets": ["npm"], **BRAVE}, "npm", ""),
        (
            {"agent": DEEP_AGENTS, "policyTier": "open"},
            f"{DEVELOPMENT} weather public-reference jira outlook",
            "",
        ),
        (
            {"agent": "hermes", "policyTier": "open", "features": {"webSearch": "tavily"}},
            f"{DEVELOPMENT} weather public-reference jira outlook tavily",
            "slack discord telegram wechat whatsapp teams "
            "nous-image nous-audio nous-browser nous-code",
        ),
        (
            {"policyTier": "open", "messaging": ["slack"]},
            f"{DEVELOPMENT} weather public-reference jira outlook slack",
            "openclaw-pricing discord telegram wechat whatsapp teams",
        ),
    ],
)
def test_presets_follow_the_products_selection(translated, keys, required, optional):
    found = translated(**keys)
    assert list(found.required_presets) == required.split()
    assert list(found.allowed_presets) == required.split() + optional.split()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (COMPATIBLE | {"endpointUrl": None}, "Add spec.onboarding.endpointUrl"),
        (COMPATIBLE | {"model": None}, "Add spec.onboarding.model"),
        (refs(), "Add NVIDIA_INFERENCE_API_KEY"),
        ({"messaging": ["slack"], **refs("NVIDIA_API_KEY", "SLACK_BOT_TOKEN")}, "SLACK_APP_TOKEN"),
        ({"lifecycle": "token-rotation"}, "spec.onboarding.messaging"),
        ({"lifecycle": "double-provider-switch"}, "spec.onboarding.switchTo"),
        (
            {"lifecycle": "double-provider-switch", "switchTo": COMPATIBLE | {"model": None}},
            "Add spec.onboarding.switchTo.model",
        ),
        ({"gateway": {"bindAddress": "0.0.0.0"}}, "Remove spec.onboarding.gateway.bindAddress"),
        ({"gateway": {"dashboardBindAddress": "::"}}, "dashboardBindAddress to 127.0.0.1"),
        ({"agent": "hermes", **BRAVE}, "webSearch to tavily or false"),
        ({"agent": DEEP_AGENTS, "features": {"webSearch": True}}, "webSearch to false"),
        ({"agent": DEEP_AGENTS, "messaging": ["slack"]}, "Empty spec.onboarding.messaging"),
        ({"policyMode": "custom"}, "at least one preset in spec.onboarding.policyPresets"),
        ({"policyTier": "custom", "policyMode": "skip"}, "Remove spec.onboarding.policyMode"),
        ({"policyPresets": ["pipy", "npm"]}, "no preset pipy"),
        ({"features": {"policyPresets": ["githb"]}}, "(did you mean github?)"),
        ({"lifecycle": NO_PRESETS}, "Set spec.onboarding.policyMode to custom"),
        ({"lifecycle": NO_PRESETS, "policyMode": "custom", "policyPresets": ["npm"]}, "Empty"),
        ({"lifecycle": "invalid-provider-key-negative", "provider": "ollama"}, "takes no key"),
        ({"setup": {"runtime": {"containerDaemon": "missing"}}}, "preflight-negative"),
    ],
)
def test_what_cannot_run_says_what_it_lacks(translated, keys, expected):
    [lack] = translated(**keys).lacks
    assert expected in lack


def test_the_missing_presets_lifecycle_runs_without_presets(translated):
    found = translated(lifecycle=NO_PRESETS, policyMode="custom", policyPresets=[])
    assert found.lacks == ()
    assert found.env["NEMOCLAW_POLICY_MODE"] == "custom"
    assert "NEMOCLAW_POLICY_PRESETS" not in found.env


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"features": {"web_search": "brave"}}, "(did you mean webSearch?)"),
        ({"features": {"messaging": ["slack"]}}, "(did you mean spec.onboarding.messaging?)"),
        ({"gateway": {"prot": 9000}}, "(did you mean port?)"),
        ({"state": {"credentialRef": []}}, "(did you mean credentialRefs?)"),
        ({"features": {"colour": "teal"}}, "spec.onboarding.features.colour has no effect."),
        ({"state": {"workspaceRef": "other"}}, "workspaceRef has no effect"),
        (refs("NVIDIA_API_KEY", "DISCORD_BOT_TOKEN"), "DISCORD_BOT_TOKEN in spec.state"),
        ({"endpointUrl": "http://a.test"}, "endpointUrl has no effect"),
        ({"model": "a", "features": {"model": "b"}}, "features.model has no effect"),
        ({"switchTo": {"provider": "ollama"}}, "switchTo has no effect"),
        ({"policyMode": "skip", "policyPresets": ["npm"]}, "policyMode is skip"),
        ({"policyPresets": ["nous-web"]}, "nous-web in spec.onboarding.policyPresets has no"),
        ({"policyPresets": ["npm"], **BRAVE}, "leaves out the brave preset"),
    ],
)
def test_what_has_no_effect_is_a_warning(translated, keys, expected):
    found = translated(**keys)
    [warning] = found.warnings
    assert expected in warning
    assert found.lacks == ()
