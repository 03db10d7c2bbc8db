"""Finds what a valid manifest lacks before it can run, and the keys that have no effect.

- The provider `openai-compatible` needs `endpointUrl` and `model`. A test run that has no
  `endpointUrl` supplies a scripted model.
- `credentialRefs`, if it is given, must have every name that is needed.
- Hermes cannot use Brave, and `langchain-deepagents-code` has no web search and no channels.
- Custom policy mode needs presets, and each must be a known one.
- `token-rotation` needs a channel, `double-provider-switch` needs `switchTo`, and
  `invalid-provider-key-negative` needs a provider that takes a key.
- `policy-custom-missing-presets-negative` needs custom mode and no presets.
- `containerDaemon: missing` needs `lifecycle: preflight-negative`.

An unknown key under `features`, `gateway` or `state` gets a warning, and one anywhere else is an
error. `features.observability` has no effect, because NemoClaw's installer cannot pass it on.
"""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from .forbidden import mask_secret
from .manifest import Onboarding, Spec
from .providers import KNOWN_VARIABLES, MESSAGING_AGENTS, PROVIDERS, SEARCH_BY_AGENT

_AT = "spec.onboarding"
_REFS = "spec.state.credentialRefs"
_NO_PRESETS = "policy-custom-missing-presets-negative"
_SWITCH = "double-provider-switch"


def find_lacks(spec: Spec) -> Iterator[str]:
    """Yield each reason why the manifest cannot run, as a sentence that names the key."""
    yield from _inference_lacks(spec)
    yield from _credential_lacks(spec)
    yield from _agent_lacks(spec)
    yield from _policy_lacks(spec)
    yield from _lifecycle_lacks(spec)
    yield from _gateway_lacks(spec)


def find_warnings(spec: Spec) -> Iterator[str]:
    """Yield a warning for each key that has no effect, or that may block traffic."""
    yield from _unused_settings(spec)
    yield from _unused_credentials(spec)
    yield from _policy_warnings(spec)
    yield from _unknown_keys(spec)


def _inference_lacks(spec: Spec) -> Iterator[str]:
    for at, route in ((_AT, spec.onboarding), (f"{_AT}.switchTo", spec.switch_to)):
        if route and route.provider == "openai-compatible":
            if not route.endpoint_url:
                yield f"Add {at}.endpointUrl: openai-compatible has no default endpoint."
            if not (spec.model if route is spec.onboarding else route.model):
                yield f"Add {at}.model: openai-compatible has no default model."


def _credential_lacks(spec: Spec) -> Iterator[str]:
    refs = spec.state.credential_refs  # with no list at all, the needed names are implied
    for credential, user in spec.credentials.items():
        if refs is not None and not {credential.name, *credential.aliases}.intersection(refs):
            yield f"Add {credential.name} to {_REFS}: {user} needs it."


def _agent_lacks(spec: Spec) -> Iterator[str]:
    agent = spec.onboarding.agent
    search, supported = spec.web_search, SEARCH_BY_AGENT[agent]
    if search and search not in supported:
        instead = " or ".join((*supported, "false"))
        yield f"Set {_AT}.features.webSearch to {instead}: {agent} cannot search with {search}."
    if spec.onboarding.messaging and agent not in MESSAGING_AGENTS:
        yield f"Empty {_AT}.messaging: {agent} has no messaging channels."


def _policy_lacks(spec: Spec) -> Iterator[str]:
    policy, key = spec.policy, _presets_key(spec)
    if spec.onboarding.policy_tier == "custom" and policy.mode != "custom":
        yield f"Remove {_AT}.policyMode: policyTier custom already means custom mode."
    if spec.onboarding.lifecycle == _NO_PRESETS:
        if policy.mode != "custom":
            yield f"Set {_AT}.policyMode to custom: {_NO_PRESETS} fails only in that mode."
        if policy.listed:
            yield f"Empty {key}: {_NO_PRESETS} fails only when no preset is listed."
    elif policy.mode == "custom" and not policy.listed:
        yield f"List at least one preset in {key}: custom policy mode requires it."
    for name in policy.listed if policy.mode != "skip" else ():
        if name not in policy.known:
            hint = _hint(name, policy.known)
            yield f"Change {key}: {policy.agent} has no preset {mask_secret(name)}{hint}."


def _has_usable_switch(spec: Spec) -> bool:
    first, second = spec.onboarding, spec.onboarding.switch_to
    if second is None or second.provider != first.provider:
        return second is not None
    # NemoClaw refuses another endpoint for a provider that a second sandbox uses.
    same_endpoint = second.endpoint_url == first.endpoint_url
    return same_endpoint and second.model not in (None, spec.model)


def _lifecycle_lacks(spec: Spec) -> Iterator[str]:
    onboarding, lifecycle = spec.onboarding, spec.onboarding.lifecycle
    if lifecycle == "token-rotation" and not onboarding.messaging:
        yield f"Add a channel to {_AT}.messaging: {lifecycle} needs a token to rotate."
    if lifecycle == _SWITCH and not _has_usable_switch(spec):
        yield (
            f"Name a second provider in {_AT}.switchTo.provider, or another model of the same "
            f"endpoint: {lifecycle} switches to it."
        )
    keyless = not PROVIDERS[onboarding.provider].credentials
    if lifecycle == "invalid-provider-key-negative" and keyless:
        yield f"Change {_AT}.provider: {onboarding.provider} takes no key that could be invalid."
    if spec.setup.runtime.container_daemon == "missing" and lifecycle != "preflight-negative":
        yield (
            f"Change spec.setup.runtime.containerDaemon, or set {_AT}.lifecycle to "
            "preflight-negative: onboarding cannot succeed without Docker."
        )


def _gateway_lacks(spec: Spec) -> Iterator[str]:
    gateway = spec.onboarding.gateway
    if gateway.bind_address not in (None, "127.0.0.1"):
        yield (
            f"Remove {_AT}.gateway.bindAddress, or rename it dashboardBindAddress to expose the "
            "dashboard: the OpenShell gateway binds only to 127.0.0.1."
        )
    if gateway.dashboard_bind_address not in (None, "127.0.0.1", "0.0.0.0"):
        yield f"Set {_AT}.gateway.dashboardBindAddress to 127.0.0.1 or 0.0.0.0: no other works."


def _unused_settings(spec: Spec) -> Iterator[str]:
    onboarding, features = spec.onboarding, spec.onboarding.features
    for at, route in ((_AT, onboarding), (f"{_AT}.switchTo", onboarding.switch_to)):
        if route and route.endpoint_url and route.provider != "openai-compatible":
            yield f"{at}.endpointUrl has no effect: {route.provider} has its own endpoint."
    for key, winner, loser in (
        ("model", onboarding.model, features.model),
        ("policyPresets", onboarding.policy_presets, features.policy_presets),
    ):
        if winner is not None and loser not in (None, winner):
            yield f"{_AT}.features.{key} has no effect: {_AT}.{key} overrides it."
    if onboarding.switch_to and not spec.switch_to:
        yield f"{_AT}.switchTo has no effect unless the lifecycle is {_SWITCH}."
    if (spec.state.workspace_ref or "default").casefold() != "default":
        yield "spec.state.workspaceRef has no effect: onboarding uses the default workspace."


def _unused_credentials(spec: Spec) -> Iterator[str]:
    # They are withheld, because a token alone makes the product turn its channel on.
    used = {name for found in spec.credentials for name in (found.name, *found.aliases)}
    for name in dict.fromkeys(spec.state.credential_refs or ()):
        if name not in used:
            hint = "" if name in KNOWN_VARIABLES else _hint(name, KNOWN_VARIABLES)
            yield f"{name} in {_REFS} has no effect: nothing here needs it{hint}."


def _policy_warnings(spec: Spec) -> Iterator[str]:
    policy, key = spec.policy, _presets_key(spec)
    required = policy.required
    if policy.mode == "skip" and policy.listed:
        yield f"{key} has no effect: policyMode is skip."
    for name in policy.listed if policy.mode != "skip" else ():
        if name in policy.known and name not in required:
            yield f"{name} in {key} has no effect: this agent, tier or web search excludes it."
    if (policy.mode == "skip" or policy.listed) and policy.tier != "personal":
        for name in policy.needed:
            if name not in (*required, *policy.listed):
                culprit = f"{_AT}.policyMode" if policy.mode == "skip" else key
                yield f"{culprit} leaves out the {name} preset, so that traffic may be blocked."


def _unknown_keys(spec: Spec) -> Iterator[str]:
    for at, section in (
        (f"{_AT}.features", spec.onboarding.features),
        (f"{_AT}.gateway", spec.onboarding.gateway),
        ("spec.state", spec.state),
    ):
        for key in section.model_extra or ():
            misplaced = f" (did you mean {_AT}.{key}?)" if key in Onboarding.known_keys() else ""
            hint = misplaced or _hint(key, section.known_keys())
            yield f"{at}.{mask_secret(key)} has no effect{hint}."


def _presets_key(spec: Spec) -> str:
    onboarding = spec.onboarding
    in_features = onboarding.policy_presets is None and onboarding.features.policy_presets
    return f"{_AT}.features.policyPresets" if in_features else f"{_AT}.policyPresets"


def _hint(word: str, known: Iterable[str]) -> str:
    """Unlike `suggest`, this is silent with no near match, as the word may be intended."""
    by_folded = {name.casefold(): name for name in known}
    near = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7)
    return f" (did you mean {by_folded[near[0]]}?)" if near else ""
