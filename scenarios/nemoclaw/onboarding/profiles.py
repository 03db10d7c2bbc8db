"""Onboarding profiles, and the loader that turns a manifest into what a plan needs."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ....clients.nemoclaw.instance import DEFAULT_GATEWAY_PORT
from ....engine import Onboarding, Profile, Secret, Tier
from ..support import private_ca
from ..support.channels import TOKEN_PREFIXES
from ..support.endpoints import DEFAULT_MODEL, KEY, PLACEHOLDER_URL, serve_model_again
from ..support.ollama import ollama_installed, ollama_unshared
from ..support.public_tunnels import tunnels_allowed
from .flows import backup, refusals, reonboarding, resume, rotation
from .flows.common import PLAIN, Flow

if TYPE_CHECKING:
    from ....onboarding import Manifest, Translation

_SCRIPTED = "The manifest names no endpoint, so seatrial serves a scripted model."

SECRETS = [
    Secret("NVIDIA_INFERENCE_API_KEY", aliases=["NVIDIA_API_KEY"]),
    Secret("COMPATIBLE_API_KEY", aliases=["OPENAI_COMPATIBLE_API_KEY"]),
    Secret("BRAVE_API_KEY"),
    Secret("TAVILY_API_KEY"),
    # A token in the shell may belong to a bot that people use, and a test would answer them.
    Secret("TELEGRAM_BOT_TOKEN", ambient=False),
    Secret("DISCORD_BOT_TOKEN", ambient=False),
    Secret("SLACK_BOT_TOKEN", ambient=False),
    Secret("SLACK_APP_TOKEN", ambient=False),
]


def load_profile(path: Path) -> Profile:
    """Read a manifest, and work out the secrets, tier and warnings of its plan."""
    from ....onboarding import load_manifest, translate, with_endpoint

    manifest = load_manifest(path)
    choices = translate(with_endpoint(manifest, PLACEHOLDER_URL, DEFAULT_MODEL))
    if path == _bundled(f"{_OPENCLAW}-brave"):
        # This scenario tests that the key is enough. The one for Tavily names the service.
        env = {k: v for k, v in choices.env.items() if k != "NEMOCLAW_WEB_SEARCH_PROVIDER"}
        choices = replace(choices, env=env)
    urls = {each.endpoint_url for each in (choices, choices.switch_to) if each} - {None}
    scripted = PLACEHOLDER_URL in urls
    names = [item.name for item in choices.credentials if not (scripted and item.name == KEY)]
    # A real token cannot be rotated by a test.
    tokens = [] if choices.lifecycle == "token-rotation" else list(TOKEN_PREFIXES)
    return Profile(
        value=choices,
        document={
            "config": manifest.document(),
            "command": ["nemoclaw", "onboard", *choices.flags],
            "environment": dict(choices.env),
        },
        secrets=[name for name in names if name not in TOKEN_PREFIXES],
        optional_secrets=[name for name in names if name in tokens],
        tier=Tier.WIRING if scripted else Tier.LIVE,
        lacks=choices.lacks,
        warnings=[*choices.warnings, *_warnings(manifest, choices), *[_SCRIPTED] * scripted],
        private=[urlsplit(url).hostname or "" for url in urls if url and url != PLACEHOLDER_URL],
    )


def _warnings(manifest: "Manifest", choices: "Translation") -> Iterator[str]:
    if manifest.spec.onboarding.sandbox_name:
        yield "The manifest's sandboxName is not used: a run makes a sandbox with a unique name."
    if choices.gateway_port == DEFAULT_GATEWAY_PORT:
        yield "The manifest's gateway port is not used: the default port is the user's."
    if search := choices.web_search:
        yield f"For {search}, its policy and the secrecy of its key are checked; its use is not."


def _profile(
    id: str,
    description: str,
    *,
    alias: str = "",
    manifest: str = "",
    flow: Flow = PLAIN,
    **axes: str,
) -> Onboarding:
    """The ID says the provider and the agent, and by default names the bundled manifest."""
    provider = next(name for name in ("nvidia", "ollama", "openai-compatible") if name in id)
    local, agent = provider == "ollama", "hermes" if "hermes" in id else "openclaw"
    axes = {"path": "local" if local else "cloud", "provider": provider, "agent": agent, **axes}
    return Onboarding(
        id,
        description=description,
        aliases=[f"onboard-{id}", *filter(None, [alias])],
        axes=axes | ({"lifecycle": flow.lifecycle} if flow.lifecycle else {}),
        requirements=[*flow.requirements, *((ollama_installed, ollama_unshared) if local else ())],
        actions=flow.steps,
        on_reuse=[serve_model_again],
        runner=["nvidia-gpu"] if local else [],
        manifest=_bundled(manifest or id),
        loader=load_profile,
    )


def _bundled(name: str) -> Path:
    # Found without importing the package, whose models take long to load.
    spec = find_spec("....onboarding", __package__)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).with_name("profiles") / f"{name}.yaml"


def _on_nvidia(name: str, description: str, flow: Flow) -> Onboarding:
    """The plain manifest, taken through a flow."""
    return _profile(f"{_OPENCLAW}-{name}", description, manifest=_OPENCLAW, flow=flow)


def key_free(nvidia: Onboarding) -> Onboarding:
    """The same profile on the scripted model."""
    assert nvidia.manifest is not None
    id = nvidia.id.replace(_OPENCLAW, _KEY_FREE)
    return replace(
        nvidia,
        id=id,
        description=f"{nvidia.description} It needs no key.",
        aliases=[f"onboard-{id}"],
        axes={**nvidia.axes, "provider": "openai-compatible"},
        manifest=_bundled(Path(nvidia.manifest).stem.replace(_OPENCLAW, _KEY_FREE)),
    )


def _with_channel(parent: str, agent: str, channel: str) -> Onboarding:
    return _profile(f"{parent}-{channel}", f"{agent} with {channel.title()}.", messaging=channel)


_OPENCLAW, _HERMES = "cloud-nvidia-openclaw", "cloud-nvidia-hermes"
_KEY_FREE = "openai-compatible-openclaw"

OPENCLAW = _profile(_OPENCLAW, "OpenClaw on NVIDIA's hosted models.", alias="cloud-openclaw")
HERMES = _profile(_HERMES, "Hermes on NVIDIA's hosted models.", alias="cloud-hermes")
OLLAMA = _profile("local-ollama-openclaw", "OpenClaw on the machine's own Ollama.")
COMPATIBLE = _profile(_KEY_FREE, "OpenClaw on an OpenAI-compatible endpoint. It needs no key.")
RESTRICTED = _profile(f"{_KEY_FREE}-restricted", "OpenClaw with no key and no policy presets.")
NVIDIA_RESTRICTED = _profile(f"{_OPENCLAW}-restricted", "OpenClaw with no policy presets.")
OPEN = _profile(f"{_KEY_FREE}-open", "OpenClaw with no key, on the open policy tier.")
KIMI = _profile(f"{_KEY_FREE}-kimi", "OpenClaw on a scripted Kimi model.")
BRAVE = _profile(
    f"{_OPENCLAW}-brave",
    "OpenClaw with Brave web search, turned on by its key alone.",
    alias=f"{_OPENCLAW}-with-brave",
    search="brave",
)
HERMES_TAVILY = _profile(f"{_HERMES}-tavily", "Hermes with Tavily web search.", search="tavily")
CUSTOM_POLICIES = _profile(f"{_OPENCLAW}-custom-policies", "OpenClaw with two chosen presets.")
TELEGRAM, DISCORD, SLACK = (
    _with_channel(_OPENCLAW, "OpenClaw", channel) for channel in ("telegram", "discord", "slack")
)
KEY_FREE_TELEGRAM = key_free(TELEGRAM)
HERMES_DISCORD, HERMES_SLACK = (_with_channel(_HERMES, "Hermes", c) for c in ("discord", "slack"))
MCP = _profile(
    f"{_KEY_FREE}-mcp",
    "OpenClaw with no key, trusting the certificate of a recording MCP server.",
    manifest=_KEY_FREE,
    trusts=private_ca.TRUSTED,
)
HERMES_MCP = _profile(
    f"{_HERMES}-mcp",
    "Hermes, trusting the certificate of a recording MCP server.",
    manifest=_HERMES,
    trusts=private_ca.TRUSTED,
)
PUBLIC_TUNNELS = _profile(
    f"{_KEY_FREE}-public-tunnels",
    "OpenClaw with no key, on a machine that may open tunnels to the internet.",
    manifest=_KEY_FREE,
    flow=replace(PLAIN, requirements=[tunnels_allowed]),
)
BACKUP = _profile(
    f"{_KEY_FREE}-backup-restore",
    "A workspace is backed up, and its sandbox destroyed and onboarded again. It needs no key.",
    manifest=_KEY_FREE,
    flow=backup.BACKUP,
)
LATENCY = _profile(
    f"{_OPENCLAW}-latency",
    "OpenClaw, whose first turn is timed.",
    manifest=_OPENCLAW,
    timed="first-turn",
)

RESUME = _on_nvidia("resume-after-interrupt", "An interrupted onboarding resumes.", resume.RESUME)
REPAIR = _on_nvidia("repair-existing-config", "Onboarding replaces a lost sandbox.", resume.REPAIR)
DOUBLE = _on_nvidia(
    "double-same-provider", "Onboarding again leaves another sandbox alone.", reonboarding.DOUBLE
)
RECREATE, OLLAMA_RECREATE = (
    _profile(
        f"{plain.id}-recreate",
        f"Onboarding again recreates the only sandbox, on {model}.",
        manifest=plain.id,
        flow=reonboarding.RECREATE,
    )
    for plain, model in ((COMPATIBLE, "an OpenAI-compatible endpoint"), (OLLAMA, "Ollama"))
)
SWITCH = _profile(
    f"{_OPENCLAW}-double-provider-switch",
    "Onboarding again changes provider.",
    flow=reonboarding.SWITCH,
)
ROTATION = _profile(
    f"{_OPENCLAW}-token-rotation",
    "Onboarding again replaces each bot's token.",
    flow=rotation.ROTATION,
    messaging="telegram",
)

INVALID_KEY = _on_nvidia("invalid-key", "The API key is malformed.", refusals.MALFORMED_KEY)
UNKNOWN_KEY = _on_nvidia("unknown-key", "NVIDIA does not know the API key.", refusals.UNKNOWN_KEY)
PORT_CONFLICT = _on_nvidia(
    "gateway-port-conflict", "The gateway's port is taken.", refusals.PORT_TAKEN
)
NO_NOTICE = _on_nvidia("notice-not-accepted", "The notice is not accepted.", refusals.NO_NOTICE)
NO_PRESETS = _profile(
    f"{_OPENCLAW}-policy-custom-missing-presets",
    "A custom policy has no presets.",
    flow=refusals.REFUSED,
)
REJECTED_KEY = _profile(
    f"{_KEY_FREE}-rejected-key",
    "The endpoint refuses the key.",
    manifest=_KEY_FREE,
    flow=refusals.BAD_KEY,
)
DEAD_ENDPOINT = _profile(
    f"{_KEY_FREE}-dead-endpoint",
    "The endpoint is down.",
    manifest=_KEY_FREE,
    flow=refusals.DEAD_ENDPOINT,
)
