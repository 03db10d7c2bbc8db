"""A manifest in the terms of `nemoclaw onboard`, which does not read manifests itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from . import defaults, lint
from .manifest import Inference, Manifest, Setup, Spec
from .presets import Policy
from .providers import PROVIDERS, Credential

_I = TypeVar("_I", bound=Inference)

_UNATTENDED_FLAGS = ("--non-interactive", "--yes", "--yes-i-accept-third-party-software")
_UNATTENDED_ENV = {
    "NEMOCLAW_NON_INTERACTIVE": "1",
    "NEMOCLAW_YES": "1",
    "NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE": "1",
}


@dataclass(frozen=True)
class Translation:
    """How to onboard a manifest, and what must be true afterwards."""

    agent: str
    provider: str
    path: str
    """`cloud` or `local`."""
    gateway_provider: str
    """The provider's name in the registry and the gateway."""
    model: str | None
    """`None` leaves the choice to the product."""
    endpoint_url: str | None
    flags: tuple[str, ...]
    """The arguments after `nemoclaw onboard`."""
    env: Mapping[str, str]
    """Complete without `flags`, for the installer. No secret, sandbox name or port."""
    credentials: tuple[Credential, ...]
    """The provider's key, if it takes one, comes first."""
    channels: tuple[str, ...]
    web_search: str | None
    policy_tier: str
    """As the product records it, so never `custom`."""
    required_presets: tuple[str, ...]
    """Each must be active afterwards."""
    allowed_presets: tuple[str, ...]
    """The required ones and what the product may add. Any other active preset is a defect."""
    lifecycle: str | None
    gateway_port: int | None
    setup: Mapping[str, str]
    """What the file states of `install`, `daemon`, `gpu`, `os` and `execution_target`."""
    lacks: tuple[str, ...]
    """Why it cannot run as written. Do not onboard unless this is empty."""
    warnings: tuple[str, ...]
    switch_to: "Translation | None" = None
    """The second onboarding of the `double-provider-switch` lifecycle."""


def translate(manifest: Manifest) -> Translation:
    """Work out the flags, variables and expected policy. This touches no machine."""
    spec = manifest.spec
    first = _translate(spec)
    if spec.onboarding.switch_to and first.lifecycle == "double-provider-switch":
        second = _translate(_switched(spec, spec.onboarding.switch_to))
        return replace(first, switch_to=replace(second, lacks=first.lacks, warnings=()))
    return first


def with_endpoint(manifest: Manifest, url: str, model: str) -> Manifest:
    """Gives this endpoint to each openai-compatible provider that names none, and a model too."""

    def filled(inference: _I, named: str | None) -> _I:
        if inference.provider != "openai-compatible" or inference.endpoint_url:
            return inference
        return inference.model_copy(update={"endpoint_url": url, "model": named or model})

    spec = manifest.spec
    onboarding = filled(spec.onboarding, defaults.model(spec))
    if second := onboarding.switch_to:
        onboarding = onboarding.model_copy(update={"switch_to": filled(second, second.model)})
    return manifest.model_copy(update={"spec": spec.model_copy(update={"onboarding": onboarding})})


def _translate(spec: Spec) -> Translation:
    onboarding = spec.onboarding
    provider = PROVIDERS[onboarding.provider]
    policy = defaults.policy(spec)
    return Translation(
        agent=onboarding.agent,
        provider=onboarding.provider,
        path=provider.path,
        gateway_provider=provider.gateway_name,
        model=defaults.model(spec),
        endpoint_url=_endpoint_url(onboarding),
        flags=(*_UNATTENDED_FLAGS, "--agent", onboarding.agent),
        env=_environment(spec, policy),
        credentials=tuple(defaults.credentials(spec)),
        channels=policy.channels,
        web_search=policy.web_search,
        policy_tier=policy.tier,
        required_presets=policy.required,
        allowed_presets=policy.allowed,
        lifecycle=onboarding.lifecycle,
        gateway_port=onboarding.gateway.port,
        setup=_setup(spec.setup),
        lacks=tuple(lint.lacks(spec)),
        warnings=tuple(lint.warnings(spec)),
    )


def _switched(spec: Spec, to: Inference) -> Spec:
    features = spec.onboarding.features.model_copy(update={"model": None})
    changes = {**dict(to), "features": features, "lifecycle": None, "switch_to": None}
    return spec.model_copy(update={"onboarding": spec.onboarding.model_copy(update=changes)})


def _endpoint_url(inference: Inference) -> str | None:
    return inference.endpoint_url if inference.provider == "openai-compatible" else None


def _environment(spec: Spec, policy: Policy) -> dict[str, str]:
    onboarding = spec.onboarding
    return _UNATTENDED_ENV | _stated(
        NEMOCLAW_AGENT=onboarding.agent,
        # Without this the product answers a malformed NVIDIA key by changing provider.
        NEMOCLAW_PROVIDER=PROVIDERS[onboarding.provider].selector,
        NEMOCLAW_MODEL=defaults.model(spec),
        NEMOCLAW_ENDPOINT_URL=_endpoint_url(onboarding),
        NEMOCLAW_POLICY_TIER=policy.tier,
        NEMOCLAW_POLICY_MODE=policy.mode,
        NEMOCLAW_POLICY_PRESETS=",".join(policy.listed),
        # Without `none`, a search key that the product saved earlier turns search on.
        NEMOCLAW_WEB_SEARCH_PROVIDER=policy.web_search or "none",
        NEMOCLAW_DASHBOARD_BIND=onboarding.gateway.dashboard_bind_address,
    )


def _setup(setup: Setup) -> dict[str, str]:
    return _stated(
        install=setup.install.source,
        daemon=setup.runtime.container_daemon,
        gpu=setup.runtime.gpu_runtime,
        os=setup.platform.os,
        execution_target=setup.platform.execution_target,
    )


def _stated(**values: str | None) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}
