"""The scenarios: pairs of a base and a profile, with their expected states and suites.

The full product has over 200 pairs. The list has every base with the one profile that suits
it best, and every other profile on the default base. Any other pair can be asked for by name,
and so can the key-free variants of the NVIDIA profiles.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ...engine import Base, ExpectedState, Onboarding, Scenario, Walk
from .environment import bases
from .environment.checks import BASE_INSTALLED, BY_PLATFORM
from .exploration import walks
from .onboarding import expected_states as states
from .onboarding import profiles
from .onboarding.assertions import ONBOARDED


@dataclass(frozen=True)
class _Row:
    profile: Onboarding
    state: ExpectedState
    suites: str = ""
    """The suites between smoke and agent-turn, without their `suite.` prefix."""


def _channel(profile: Onboarding, more: str = "") -> _Row:
    provider, agent, channel = (profile.axes[axis] for axis in ("provider", "agent", "messaging"))
    return _Row(
        profile, states.with_channel(provider, agent, channel), f"messaging.{channel} {more}"
    )


def _key_free(profile: Onboarding, state: ExpectedState = states.COMPATIBLE) -> _Row:
    return _Row(profiles.key_free(profile), state, _LISTED[profile].suites)


# A suite that breaks its sandbox stops those after it, so such suites are in several scenarios.
_LISTED = {
    row.profile: row
    for row in (
        _Row(profiles.OPENCLAW, states.OPENCLAW, "cloud-inference security.credentials"),
        _Row(
            profiles.HERMES,
            states.HERMES,
            "cloud-inference security.credentials hermes-health inference-switch",
        ),
        _Row(profiles.OLLAMA, states.OLLAMA, "local-ollama-inference ollama-auth-proxy"),
        _Row(
            profiles.COMPATIBLE,
            states.COMPATIBLE,
            "gateway-health sandbox-shell openai-compatible-inference inference-routing "
            "security.credentials",
        ),
        _Row(
            profiles.RESTRICTED,
            states.COMPATIBLE,
            "security.policy security.injection diagnostics docs-validation security.shields",
        ),
        _Row(
            profiles.NVIDIA_RESTRICTED,
            states.OPENCLAW,
            "cloud-inference security.injection diagnostics-full snapshot inference-switch "
            "security.shields",
        ),
        _Row(
            profiles.OPEN,
            states.COMPATIBLE,
            "snapshot inference-switch sandbox.lifecycle rebuild sandbox.operations",
        ),
        _Row(profiles.KIMI, states.KIMI, "kimi-compatibility"),
        _Row(profiles.MCP, states.COMPATIBLE, "mcp tunnel"),
        _Row(profiles.BACKUP, states.COMPATIBLE, "backup"),
        _Row(profiles.HERMES_MCP, states.HERMES, "agent-latency mcp"),
        _Row(profiles.PUBLIC_TUNNELS, states.COMPATIBLE, "mcp tunnel.public"),
        _Row(profiles.LATENCY, states.OPENCLAW, "agent-latency"),
        _Row(profiles.BRAVE, states.OPENCLAW, "web-search sandbox.lifecycle"),
        _Row(profiles.HERMES_TAVILY, states.HERMES, "web-search"),
        _Row(profiles.CUSTOM_POLICIES, states.OPENCLAW, "onboarding-state rebuild"),
        *map(_channel, (profiles.TELEGRAM, profiles.DISCORD, profiles.SLACK)),
        _channel(profiles.KEY_FREE_TELEGRAM, "openai-compatible-inference"),
        _channel(profiles.HERMES_DISCORD, "hermes-health sandbox.lifecycle"),
        _channel(profiles.HERMES_SLACK, "hermes-health rebuild"),
        _Row(profiles.RESUME, states.OPENCLAW),
        _Row(profiles.REPAIR, states.OPENCLAW),
        _Row(profiles.DOUBLE, states.OPENCLAW, "sandbox.operations"),
        _Row(profiles.RECREATE, states.COMPATIBLE),
        _Row(profiles.OLLAMA_RECREATE, states.OLLAMA, "local-ollama-inference ollama-auth-proxy"),
        _Row(profiles.SWITCH, states.COMPATIBLE, "openai-compatible-inference"),
        _Row(profiles.ROTATION, states.rotated("nvidia"), "messaging.token-rotation"),
        _Row(profiles.INVALID_KEY, states.INVALID_KEY),
        _Row(profiles.UNKNOWN_KEY, states.UNKNOWN_KEY),
        _Row(profiles.REJECTED_KEY, states.REJECTED_KEY),
        _Row(profiles.DEAD_ENDPOINT, states.DEAD_ENDPOINT),
        _Row(profiles.PORT_CONFLICT, states.PORT_CONFLICT),
        _Row(profiles.NO_PRESETS, states.NO_PRESETS),
        _Row(profiles.NO_NOTICE, states.NO_NOTICE),
    )
}
_KEY_FREE = (
    *map(_key_free, (profiles.RESUME, profiles.REPAIR, profiles.DOUBLE, profiles.SWITCH)),
    _key_free(profiles.CUSTOM_POLICIES),
    _key_free(profiles.LATENCY),
    _key_free(profiles.NO_PRESETS, states.NO_PRESETS),
    _key_free(profiles.ROTATION, states.rotated("openai-compatible")),
    *map(_channel, map(profiles.key_free, (profiles.DISCORD, profiles.SLACK))),
)
_ROWS = _LISTED | {row.profile: row for row in _KEY_FREE}
_DEFAULT_BASE = bases.UBUNTU_REPO_DOCKER
_BEST_PROFILE = dict.fromkeys(bases.BASES, profiles.OPENCLAW) | {bases.GPU_REPO: profiles.OLLAMA}
_BASE_SUITES = {
    bases.UBUNTU_UPGRADE: "upgrade",
    bases.MACOS_REPO: "platform.macos",
    bases.WSL_REPO: "platform.wsl",
    bases.GPU_REPO: "platform.gpu",
    bases.BREV_LAUNCHABLE: "platform.brev",
    bases.DGX_SPARK: "platform.spark platform.gpu",
}
_OLDER_IDS = {
    (_DEFAULT_BASE, profiles.OPENCLAW): "ubuntu-repo-cloud-openclaw",
    (_DEFAULT_BASE, profiles.HERMES): "ubuntu-repo-cloud-hermes",
    (_DEFAULT_BASE, profiles.CUSTOM_POLICIES): "ubuntu-repo-cloud-openclaw-custom-policies",
    (_DEFAULT_BASE, profiles.INVALID_KEY): "ubuntu-invalid-nvidia-key-negative",
    (_DEFAULT_BASE, profiles.PORT_CONFLICT): "ubuntu-gateway-port-conflict-negative",
    (bases.GPU_REPO, profiles.OLLAMA): "gpu-repo-local-ollama-openclaw",
    (bases.MACOS_REPO, profiles.OPENCLAW): "macos-repo-cloud-openclaw",
    (bases.WSL_REPO, profiles.OPENCLAW): "wsl-repo-cloud-openclaw",
    (bases.BREV_LAUNCHABLE, profiles.OPENCLAW): "brev-launchable-cloud-openclaw",
    (bases.UBUNTU_REPO_NO_DOCKER, profiles.OPENCLAW): "ubuntu-no-docker-preflight-negative",
}
_STATE_AFTER_UPGRADE = {row.state: states.upgraded(row.state) for row in _ROWS.values()}


def _scenario(base: Base, profile: Onboarding) -> Scenario:
    row, older = _ROWS[profile], _OLDER_IDS.get((base, profile))
    scenario = (
        Scenario(f"{base.id}__{profile.id}", f"{profile.description} {base.description}")
        .alias(*filter(None, [older]))
        .base(base)
        .onboarding(profile)
        .asserts(BASE_INSTALLED, *BY_PLATFORM.get(base.axes["platform"], ()))
    )
    state = states.NO_DOCKER if base.negative else row.state
    if state.failure:
        return scenario.expects(state)
    if base is bases.UBUNTU_UPGRADE:
        state = _STATE_AFTER_UPGRADE[state]
    return scenario.expects(state).asserts(*ONBOARDED).suites(*_suites(base, row))


def _suites(base: Base, row: _Row) -> Sequence[str]:
    # How NemoClaw was installed, and where, has no bearing on where it keeps a key.
    plain = row.profile is profiles.OPENCLAW and base is not _DEFAULT_BASE
    names = f"smoke {'cloud-inference' if plain else row.suites} {_BASE_SUITES.get(base, '')}"
    return [f"suite.{name}" for name in (*names.split(), "agent-turn")]


def _exploring(profile: Onboarding, walk: Walk, base: Base = _DEFAULT_BASE) -> Scenario:
    name = walk.id.rpartition(".")[2]
    return (
        Scenario(
            f"{base.id}__{profile.id}__explore-{name}", f"{walk.description} {profile.description}"
        )
        .base(base)
        .onboarding(profile)
        .expects(_ROWS[profile].state)
        .suites(walk)
        .axes(explore=name)
    )


def compose(name: str) -> Scenario | None:
    """Build an unlisted pair by name. The compiler refuses one that is not supported."""
    pairs = {f"{base.id}__{p.id}": (base, p) for base in bases.BASES for p in _ROWS}
    return _scenario(*pairs[name]) if name in pairs else None


_PLACED = {profile for base, profile in _BEST_PROFILE.items() if base is not _DEFAULT_BASE}
_PLACED.add(profiles.OLLAMA_RECREATE)
SCENARIOS = [
    *(_scenario(_DEFAULT_BASE, p) for p in _LISTED if p is profiles.OPENCLAW or p not in _PLACED),
    *(_scenario(base, p) for base, p in _BEST_PROFILE.items() if base is not _DEFAULT_BASE),
    _scenario(bases.GPU_REPO, profiles.OLLAMA_RECREATE),
    *(_exploring(profiles.COMPATIBLE, walk) for walk in walks.KEY_FREE),
    *(_exploring(profiles.OPENCLAW, walk) for walk in walks.LONG),
    *(_exploring(profiles.HERMES, walk) for walk in (walks.ANY_AGENT, walks.TWO_AGENTS)),
    _exploring(profiles.HERMES_TAVILY, walks.AGENT_SETTINGS),
    _exploring(profiles.MCP, walks.MCP),
    _exploring(profiles.BRAVE, walks.NEW_SHELL),
    _exploring(profiles.OLLAMA, walks.LOCAL_MODEL, bases.GPU_REPO),
]
