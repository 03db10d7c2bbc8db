"""The `NemoClawInstance` format."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from . import fields


class Section(BaseModel):
    """A map with a fixed set of keys, written in camelCase."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        protected_namespaces=(),  # before 2.10, pydantic warns of any field called model_*
    )

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class OpenSection(Section):
    """A map that also keeps keys which mean nothing to us."""

    model_config = ConfigDict(extra="allow")


def _about(text: str, default: Any = None) -> Any:
    """A key's default, and what an editor shows for it. `...` makes the key required."""
    return Field(default, description=text)


class Metadata(Section):
    name: fields.Text = _about(
        "Also the sandbox's name, if it can be one and sandboxName is not given.", ...
    )


class Install(Section):
    source: fields.InstallSource | None = _about("Where NemoClaw is installed from.")


class Runtime(Section):
    container_engine: fields.ContainerEngine | None = None
    container_daemon: fields.ContainerDaemon | None = None
    gpu_runtime: fields.GpuRuntime | None = None


class Platform(Section):
    os: fields.OperatingSystem | None = None
    execution_target: fields.ExecutionTarget | None = None


class Setup(Section):
    """The machine that the instance is meant for. Whatever is left out may be anything."""

    install: Install = Install()
    runtime: Runtime = Runtime()
    platform: Platform = Platform()


class Features(OpenSection):
    web_search: fields.WebSearch | None = _about(
        "true takes the first service that the agent supports."
    )
    model: fields.ModelId | None = None
    policy_presets: tuple[fields.PresetName, ...] | None = None


class Gateway(OpenSection):
    port: fields.Port | None = _about("Each port has a gateway, and so a route, of its own.")
    bind_address: fields.Text | None = _about("Only 127.0.0.1 can run.")
    dashboard_bind_address: fields.Text | None = _about("127.0.0.1, or 0.0.0.0 to expose it.")


class Inference(Section):
    """Who answers the agent's model calls."""

    provider: fields.ProviderName
    model: fields.ModelId | None = _about("Without one, NemoClaw chooses.")
    endpoint_url: fields.EndpointUrl | None = _about("For openai-compatible.")


class Onboarding(Inference):
    agent: fields.Agent
    sandbox_name: fields.SandboxName | None = _about("A test run names its own.")
    model_route: fields.ModelRoute | None = None
    policy_tier: fields.PolicyTier = _about("What the sandbox may reach.", "balanced")
    policy_mode: fields.PolicyMode | None = _about("Where the presets come from.")
    policy_presets: tuple[fields.PresetName, ...] | None = _about("They replace the tier's.")
    messaging: tuple[fields.Channel, ...] = ()
    features: Features = Features()
    gateway: Gateway = Gateway()
    lifecycle: fields.Lifecycle | None = _about("A flow for a test to go through.")
    switch_to: Inference | None = _about("Where double-provider-switch goes.")


class State(OpenSection):
    workspace_ref: fields.Text | None = None
    credential_refs: tuple[fields.VariableName, ...] | None = _about(
        "Names of variables, never their values. Leave it out to imply the needed ones."
    )


class Spec(Section):
    setup: Setup = Setup()
    onboarding: Onboarding
    state: State = State()


class Manifest(Section):
    """One NemoClaw instance as its operator wants it. Make one with `load_manifest`."""

    api_version: fields.ApiVersion
    kind: fields.Kind
    metadata: Metadata
    spec: Spec

    def document(self) -> dict[str, Any]:
        """JSON-able data, spelt as in a file, that loads again as an equal manifest."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
