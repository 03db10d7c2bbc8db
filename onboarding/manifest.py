"""The `NemoClawInstance` format."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from . import values


class Section(BaseModel):
    """A map with a fixed set of keys, written in camelCase."""

    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", frozen=True, hide_input_in_errors=True
    )

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class OpenSection(Section):
    """A map that also keeps keys which mean nothing to us."""

    model_config = ConfigDict(extra="allow")


class Metadata(Section):
    name: values.Text


class Install(Section):
    source: values.InstallSource | None = None


class Runtime(Section):
    container_engine: values.ContainerEngine | None = None
    container_daemon: values.ContainerDaemon | None = None
    gpu_runtime: values.GpuRuntime | None = None


class Platform(Section):
    os: values.OperatingSystem | None = None
    execution_target: values.ExecutionTarget | None = None


class Setup(Section):
    """The machine that the instance is meant for. Whatever is left out may be anything."""

    install: Install = Install()
    runtime: Runtime = Runtime()
    platform: Platform = Platform()


class Features(OpenSection):
    web_search: values.WebSearch | None = None
    model: values.ModelId | None = None
    policy_presets: tuple[values.PresetName, ...] | None = None


class Gateway(OpenSection):
    port: values.Port | None = None
    bind_address: values.Text | None = None
    dashboard_bind_address: values.Text | None = None


class Inference(Section):
    """Who answers the agent's model calls."""

    provider: values.ProviderName
    model: values.ModelId | None = None
    endpoint_url: values.EndpointUrl | None = None


class Onboarding(Inference):
    agent: values.Agent
    sandbox_name: values.SandboxName | None = None
    model_route: values.ModelRoute | None = None
    policy_tier: values.PolicyTier = "balanced"
    policy_mode: values.PolicyMode | None = None
    policy_presets: tuple[values.PresetName, ...] | None = None
    messaging: tuple[values.Channel, ...] = ()
    features: Features = Features()
    gateway: Gateway = Gateway()
    lifecycle: values.Lifecycle | None = None
    switch_to: Inference | None = None


class State(OpenSection):
    workspace_ref: values.Text | None = None
    credential_refs: tuple[values.VariableName, ...] | None = None


class Spec(Section):
    setup: Setup = Setup()
    onboarding: Onboarding
    state: State = State()


class Manifest(Section):
    """One NemoClaw instance as its operator wants it. Make one with `load_manifest`."""

    api_version: values.ApiVersion
    kind: values.Kind
    metadata: Metadata
    spec: Spec

    def document(self) -> dict[str, Any]:
        """JSON-able data, spelt as in a file, that loads again as an equal manifest."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
