"""The `NemoClawInstance` format. The docstrings of its sections also go into the JSON Schema."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from . import fields
from .fields import Choice
from .presets import Policy
from .providers import CHANNEL_CREDENTIALS, PROVIDERS, SEARCH_BY_AGENT, SEARCH_KEYS, Credential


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
        """List the keys as a file spells them."""
        return [field.alias or name for name, field in cls.model_fields.items()]


def _about(text: str, default: Any = None) -> Any:
    """A key's default, and what an editor shows for it. `...` makes the key required."""
    return Field(default, description=text)


class Metadata(Section):
    """The instance's identity."""

    name: fields.Text = _about("The name of the instance, and by default of its sandbox.", ...)


class Install(Section):
    """Where NemoClaw is installed from."""

    source: Choice[fields.InstallSource] | None = _about("Where NemoClaw is installed from.")


class Runtime(Section):
    """The container runtime."""

    container_engine: Choice[Literal["docker"]] | None = None
    container_daemon: Choice[Literal["running", "missing", "optional"]] | None = None
    gpu_runtime: Choice[Literal["cdi"]] | None = None


class Platform(Section):
    """The kind of machine."""

    os: Choice[Literal["ubuntu", "macos", "wsl"]] | None = None
    execution_target: Choice[Literal["local", "remote"]] | None = None


class Setup(Section):
    """The machine that the instance is meant for. Whatever is left out may be anything.

    Each key may also hold a name in place of its map, as in `platform: ubuntu-local`,
    `install: repo-current` or `runtime: docker-running`.
    """

    install: Install = Install()
    runtime: Runtime = Runtime()
    platform: Platform = Platform()


class Features(Section, extra="allow"):
    """Optional features."""

    web_search: fields.WebSearch | None = _about("true picks a service that the agent supports.")
    model: fields.ModelId | None = _about("Used if onboarding.model is not set.")
    policy_presets: tuple[fields.PresetName, ...] | None = _about(
        "Used if onboarding.policyPresets is not set."
    )


class Gateway(Section, extra="allow"):
    """Where the gateway and the dashboard listen."""

    port: fields.Port | None = _about("Each port has its own gateway, and so its own route.")
    bind_address: fields.Text | None = _about("Only 127.0.0.1 can run.")
    dashboard_bind_address: fields.Text | None = _about("127.0.0.1, or 0.0.0.0 to expose it.")


class Inference(Section):
    """The provider that answers the agent's model calls."""

    provider: Choice[Literal["nvidia", "ollama", "openai-compatible"]]
    model: fields.ModelId | None = _about("The model's ID. By default NemoClaw chooses.")
    endpoint_url: fields.EndpointUrl | None = _about("The URL of an openai-compatible endpoint.")


class Onboarding(Inference):
    """The choices for `nemoclaw onboard`."""

    agent: Choice[Literal["openclaw", "hermes", "langchain-deepagents-code"]]
    sandbox_name: fields.SandboxName | None = _about(
        "The sandbox's name for apply and state verify, of up to 19 characters."
    )
    model_route: Choice[Literal["inference-local"]] | None = None
    policy_tier: Choice[fields.PolicyTier] = _about(
        "How much of the network the sandbox may reach. custom means balanced in custom mode.",
        "balanced",
    )
    policy_mode: Choice[fields.PolicyMode] | None = _about("Where the presets come from.")
    policy_presets: tuple[fields.PresetName, ...] | None = _about(
        "Presets to use in place of those of the policy tier."
    )
    messaging: tuple[Choice[Literal["telegram", "discord", "slack"]], ...] = ()
    features: Features = Features()
    gateway: Gateway = Gateway()
    lifecycle: Choice[fields.Lifecycle] | None = _about("A flow for a test to go through.")
    switch_to: Inference | None = _about("The provider to which double-provider-switch changes.")


class State(Section, extra="allow"):
    """What the instance refers to outside this file."""

    workspace_ref: fields.Text | None = None
    credential_refs: tuple[fields.VariableName, ...] | None = _about(
        "Names of variables, never their values. Leave it out to imply the needed ones."
    )


class Spec(Section):
    """The desired instance."""

    setup: Setup = Setup()
    onboarding: Onboarding
    state: State = State()

    @property
    def model(self) -> str | None:
        """The model, in either spelling."""
        return self.onboarding.model or self.onboarding.features.model

    @property
    def switch_to(self) -> Inference | None:
        """The second provider, if the lifecycle switches to it."""
        is_switch = self.onboarding.lifecycle == "double-provider-switch"
        return self.onboarding.switch_to if is_switch else None

    @property
    def web_search(self) -> str | None:
        """The search service. For `true`, NemoClaw takes the first supported one with a key."""
        if (wanted := self.onboarding.features.web_search) is not True:
            return wanted or None
        supported = SEARCH_BY_AGENT[self.onboarding.agent] or ("brave",)
        refs = self.state.credential_refs or ()
        return next((name for name in supported if SEARCH_KEYS[name].name in refs), supported[0])

    @property
    def policy(self) -> Policy:
        """The network policy. NemoClaw has no custom tier, so that one means custom mode."""
        onboarding = self.onboarding
        if (listed := onboarding.policy_presets) is None:
            listed = onboarding.features.policy_presets or ()
        custom_tier = onboarding.policy_tier == "custom"
        return Policy(
            agent=onboarding.agent,
            tier="balanced" if custom_tier else onboarding.policy_tier,
            mode=onboarding.policy_mode or ("custom" if custom_tier else "suggested"),
            listed=tuple(dict.fromkeys(listed)),
            channels=tuple(dict.fromkeys(onboarding.messaging)),
            web_search=self.web_search,
            local_inference=PROVIDERS[onboarding.provider].path == "local",
        )

    @property
    def credentials(self) -> dict[Credential, str]:
        """Each secret that is needed, the provider's first, and what needs it."""
        providers = [each.provider for each in (self.onboarding, self.switch_to) if each]
        needs = {f"the {name} provider": PROVIDERS[name].credentials for name in providers}
        for name in self.onboarding.messaging:
            needs[f"the {name} channel"] = CHANNEL_CREDENTIALS[name]
        if search := self.web_search:
            needs[f"{search} web search"] = (SEARCH_KEYS[search],)
        return {credential: user for user, needed in needs.items() for credential in needed}


class Manifest(Section):
    """One NemoClaw instance, as the user wants it."""

    api_version: Choice[Literal["nemoclaw.io/v1"]]
    kind: Choice[Literal["NemoClawInstance"]]
    metadata: Metadata
    spec: Spec

    def document(self) -> dict[str, Any]:
        """Return JSON data, spelt as in a file, that loads again as an equal manifest."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
