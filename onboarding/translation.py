"""Translates a manifest for `nemoclaw onboard`, which does not read manifests itself.

The flags are always `--non-interactive --yes --yes-i-accept-third-party-software --agent AGENT`.
The choices are passed in variables, because NemoClaw's installer takes no flags for them:
`NEMOCLAW_AGENT`, `NEMOCLAW_PROVIDER`, `NEMOCLAW_MODEL`, `NEMOCLAW_ENDPOINT_URL`,
`NEMOCLAW_POLICY_TIER`, `NEMOCLAW_POLICY_MODE`, `NEMOCLAW_POLICY_PRESETS`,
`NEMOCLAW_WEB_SEARCH_PROVIDER` and `NEMOCLAW_DASHBOARD_BIND`. A listed credential that nothing needs
is withheld, since a token alone turns its channel on.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from . import lint
from .manifest import Inference, Manifest, Spec
from .providers import PROVIDERS, Credential

_I = TypeVar("_I", bound=Inference)

_UNATTENDED_FLAGS = ("--non-interactive", "--yes", "--yes-i-accept-third-party-software")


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
    """Enough for the installer, which takes no flags. It has no secret, sandbox name or port."""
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
    if not spec.switch_to:
        return first
    features = spec.onboarding.features.model_copy(update={"model": None})
    changes = {**dict(spec.switch_to), "features": features, "lifecycle": None, "switch_to": None}
    onboarding = spec.onboarding.model_copy(update=changes)
    second = _translate(spec.model_copy(update={"onboarding": onboarding}))
    return replace(first, switch_to=replace(second, lacks=first.lacks, warnings=()))


def with_endpoint(manifest: Manifest, url: str, model: str) -> Manifest:
    """Give this endpoint and model to each openai-compatible provider that has no endpoint."""

    def filled(inference: _I, named: str | None) -> _I:
        if inference.provider != "openai-compatible" or inference.endpoint_url:
            return inference
        return inference.model_copy(update={"endpoint_url": url, "model": named or model})

    spec = manifest.spec
    onboarding = filled(spec.onboarding, spec.model)
    if second := onboarding.switch_to:
        onboarding = onboarding.model_copy(update={"switch_to": filled(second, second.model)})
    return manifest.model_copy(update={"spec": spec.model_copy(update={"onboarding": onboarding})})


def _translate(spec: Spec) -> Translation:
    onboarding, setup, policy = spec.onboarding, spec.setup, spec.policy
    provider = PROVIDERS[onboarding.provider]
    endpoint_url = onboarding.endpoint_url if onboarding.provider == "openai-compatible" else None
    env = _without_blanks(
        NEMOCLAW_NON_INTERACTIVE="1",
        NEMOCLAW_YES="1",
        NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE="1",
        NEMOCLAW_AGENT=onboarding.agent,
        # Without this the product answers a malformed NVIDIA key by changing provider.
        NEMOCLAW_PROVIDER=provider.selector,
        NEMOCLAW_MODEL=spec.model,
        NEMOCLAW_ENDPOINT_URL=endpoint_url,
        NEMOCLAW_POLICY_TIER=policy.tier,
        NEMOCLAW_POLICY_MODE=policy.mode,
        NEMOCLAW_POLICY_PRESETS=",".join(policy.listed),
        # Without `none`, a search key that the product saved earlier turns search on.
        NEMOCLAW_WEB_SEARCH_PROVIDER=policy.web_search or "none",
        NEMOCLAW_DASHBOARD_BIND=onboarding.gateway.dashboard_bind_address,
    )
    return Translation(
        agent=onboarding.agent,
        provider=onboarding.provider,
        path=provider.path,
        gateway_provider=provider.gateway_name,
        model=spec.model,
        endpoint_url=endpoint_url,
        flags=(*_UNATTENDED_FLAGS, "--agent", onboarding.agent),
        env=env,
        credentials=tuple(spec.credentials),
        channels=policy.channels,
        web_search=policy.web_search,
        policy_tier=policy.tier,
        required_presets=policy.required,
        allowed_presets=policy.allowed,
        lifecycle=onboarding.lifecycle,
        gateway_port=onboarding.gateway.port,
        setup=_without_blanks(
            install=setup.install.source,
            daemon=setup.runtime.container_daemon,
            gpu=setup.runtime.gpu_runtime,
            os=setup.platform.os,
            execution_target=setup.platform.execution_target,
        ),
        lacks=tuple(lint.find_lacks(spec)),
        warnings=tuple(lint.find_warnings(spec)),
    )


def _without_blanks(**values: str | None) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}
