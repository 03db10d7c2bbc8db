"""The scenarios: which base meets which onboarding, and what must then hold.

The full product has over 200 pairs. Those listed put every base with the one profile that suits
it best, and every other profile on the commonest base. Any other pair can be asked for by name,
and so can the key-free twins of the NVIDIA profiles.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ...engine import Base, ExpectedState, Onboarding, Scenario
from .environment import bases
from .environment.platform_checks import BY_PLATFORM
from .onboarding import expected_states, profiles
from .onboarding.assertions import BASE_INSTALLED, ONBOARDED


@dataclass(frozen=True)
class _Row:
    profile: Onboarding
    state: ExpectedState
    suites: str = ""
    """Beside smoke, without their `suite.`."""


def _channel(profile: Onboarding) -> _Row:
    provider, agent, channel = (profile.axes[axis] for axis in ("provider", "agent", "messaging"))
    return _Row(
        profile, expected_states.with_channel(provider, agent, channel), f"messaging.{channel}"
    )


def _twin(profile: Onboarding, state: ExpectedState = expected_states.COMPATIBLE) -> _Row:
    return _Row(profiles.key_free(profile), state, _LISTED[profile].suites)


_LISTED = {
    row.profile: row
    for row in (
        _Row(profiles.OPENCLAW, expected_states.OPENCLAW, "cloud-inference security.credentials"),
        _Row(
            profiles.HERMES,
            expected_states.HERMES,
            "cloud-inference security.credentials hermes-health",
        ),
        _Row(profiles.OLLAMA, expected_states.OLLAMA, "local-ollama-inference ollama-auth-proxy"),
        _Row(
            profiles.COMPATIBLE,
            expected_states.COMPATIBLE,
            "gateway-health sandbox-shell openai-compatible-inference inference-routing "
            "security.credentials",
        ),
        _Row(
            profiles.RESTRICTED,
            expected_states.COMPATIBLE,
            "security.policy security.injection diagnostics docs-validation security.shields",
        ),
        _Row(
            profiles.OPEN,
            expected_states.COMPATIBLE,
            "inference-switch sandbox.lifecycle snapshot rebuild sandbox.operations",
        ),
        _Row(profiles.KIMI, expected_states.KIMI, "kimi-compatibility"),
        _Row(profiles.BRAVE, expected_states.OPENCLAW),
        _Row(profiles.CUSTOM_POLICIES, expected_states.OPENCLAW, "onboarding-state"),
        *map(_channel, (profiles.TELEGRAM, profiles.DISCORD, profiles.SLACK)),
        *map(_channel, (profiles.HERMES_DISCORD, profiles.HERMES_SLACK)),
        _Row(profiles.RESUME, expected_states.OPENCLAW),
        _Row(profiles.REPAIR, expected_states.OPENCLAW),
        _Row(profiles.DOUBLE, expected_states.OPENCLAW),
        _Row(profiles.SWITCH, expected_states.COMPATIBLE, "openai-compatible-inference"),
        _Row(profiles.ROTATION, expected_states.rotated("nvidia"), "messaging.token-rotation"),
        _Row(profiles.INVALID_KEY, expected_states.INVALID_KEY),
        _Row(profiles.REJECTED_KEY, expected_states.REJECTED_KEY),
        _Row(profiles.DEAD_ENDPOINT, expected_states.DEAD_ENDPOINT),
        _Row(profiles.PORT_CONFLICT, expected_states.PORT_CONFLICT),
        _Row(profiles.NO_PRESETS, expected_states.NO_PRESETS),
        _Row(profiles.NO_NOTICE, expected_states.NO_NOTICE),
    )
}
_TWINS = (
    *map(_twin, (profiles.RESUME, profiles.REPAIR, profiles.DOUBLE, profiles.SWITCH)),
    _twin(profiles.CUSTOM_POLICIES),
    _twin(profiles.NO_PRESETS, expected_states.NO_PRESETS),
    _twin(profiles.ROTATION, expected_states.rotated("openai-compatible")),
    *map(_channel, map(profiles.key_free, (profiles.TELEGRAM, profiles.DISCORD, profiles.SLACK))),
)
_ROWS = _LISTED | {row.profile: row for row in _TWINS}
_COMMONEST = bases.UBUNTU_REPO_DOCKER
_BEST_PROFILE = dict.fromkeys(bases.BASES, profiles.OPENCLAW) | {bases.GPU_REPO: profiles.OLLAMA}
_BASE_SUITES = {
    bases.UBUNTU_UPGRADE: "upgrade",
    bases.MACOS_REPO: "platform.macos",
    bases.WSL_REPO: "platform.wsl",
}
_OLDER_IDS = {
    (_COMMONEST, profiles.OPENCLAW): "ubuntu-repo-cloud-openclaw",
    (_COMMONEST, profiles.HERMES): "ubuntu-repo-cloud-hermes",
    (_COMMONEST, profiles.CUSTOM_POLICIES): "ubuntu-repo-cloud-openclaw-custom-policies",
    (_COMMONEST, profiles.INVALID_KEY): "ubuntu-invalid-nvidia-key-negative",
    (_COMMONEST, profiles.PORT_CONFLICT): "ubuntu-gateway-port-conflict-negative",
    (bases.GPU_REPO, profiles.OLLAMA): "gpu-repo-local-ollama-openclaw",
    (bases.MACOS_REPO, profiles.OPENCLAW): "macos-repo-cloud-openclaw",
    (bases.WSL_REPO, profiles.OPENCLAW): "wsl-repo-cloud-openclaw",
    (bases.BREV_LAUNCHABLE, profiles.OPENCLAW): "brev-launchable-cloud-openclaw",
    (bases.UBUNTU_REPO_NO_DOCKER, profiles.OPENCLAW): "ubuntu-no-docker-preflight-negative",
}
_STATE_AFTER_UPGRADE = {row.state: expected_states.upgraded(row.state) for row in _ROWS.values()}


def _scenario(base: Base, profile: Onboarding) -> Scenario:
    row, older = _ROWS[profile], _OLDER_IDS.get((base, profile))
    scenario = (
        Scenario(f"{base.id}__{profile.id}", f"{profile.description} {base.description}")
        .alias(*filter(None, [older]))
        .base(base)
        .onboarding(profile)
        .asserts(BASE_INSTALLED, *BY_PLATFORM.get(base.axes["platform"], ()))
    )
    state = expected_states.NO_DOCKER if base.negative else row.state
    if state.failure:
        return scenario.expects(state)
    if base is bases.UBUNTU_UPGRADE:
        state = _STATE_AFTER_UPGRADE[state]
    return scenario.expects(state).asserts(*ONBOARDED).suites(*_suites(base, row))


def _suites(base: Base, row: _Row) -> Sequence[str]:
    # How NemoClaw was installed, and where, has no bearing on where it keeps a key.
    plain = row.profile is profiles.OPENCLAW and base is not _COMMONEST
    names = f"smoke {'cloud-inference' if plain else row.suites} {_BASE_SUITES.get(base, '')}"
    return [f"suite.{name}" for name in names.split()]


def compose(name: str) -> Scenario | None:
    """The compiler refuses a pair that is not supported, and says why."""
    pairs = {f"{base.id}__{p.id}": (base, p) for base in bases.BASES for p in _ROWS}
    return _scenario(*pairs[name]) if name in pairs else None


_PLACED = {profile for base, profile in _BEST_PROFILE.items() if base is not _COMMONEST}
SCENARIOS = [
    *(_scenario(_COMMONEST, p) for p in _LISTED if p is profiles.OPENCLAW or p not in _PLACED),
    *(_scenario(base, p) for base, p in _BEST_PROFILE.items() if base is not _COMMONEST),
]
