"""Onboarding profiles, and the loader that turns a manifest into what a plan needs."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ...clients.nemoclaw.instance import DEFAULT_GATEWAY_PORT
from ...engine import Onboarding, Profile, Secret
from .onboard import onboard

if TYPE_CHECKING:
    from ...onboarding import Manifest, Translation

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
    from ...onboarding import load_manifest, translate

    manifest = load_manifest(path)
    choices = translate(manifest)
    endpoint = urlsplit(choices.endpoint_url or "").hostname
    return Profile(
        value=choices,
        document={
            "config": manifest.document(),
            "command": ["nemoclaw", "onboard", *choices.flags],
            "environment": dict(choices.env),
        },
        secrets=[credential.name for credential in choices.credentials],
        lacks=choices.lacks,
        warnings=[*choices.warnings, *_not_honoured(manifest, choices)],
        private=[endpoint] if endpoint else [],
    )


def _not_honoured(manifest: "Manifest", choices: "Translation") -> Iterator[str]:
    if manifest.spec.onboarding.sandbox_name:
        yield "The manifest's sandboxName is not used: a run makes a sandbox with a unique name."
    if choices.gateway_port == DEFAULT_GATEWAY_PORT:
        yield "The manifest's gateway port is not used: the default port is the operator's."
    for feature in (*choices.channels, *filter(None, [choices.web_search])):
        yield f"For {feature}, its policy and the secrecy of its key are checked; its use is not."


def _cloud_nvidia(agent: str, name: str) -> Onboarding:
    return Onboarding(
        f"cloud-nvidia-{agent}",
        description=f"{name} on NVIDIA's hosted models.",
        axes={"path": "cloud", "provider": "nvidia", "agent": agent},
        actions=[onboard],
        manifest=_bundled(f"cloud-nvidia-{agent}"),
        loader=load_profile,
    )


def _bundled(name: str) -> Path:
    # Found without importing the package, whose models take long to load.
    spec = find_spec("...onboarding", __package__)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).with_name("profiles") / f"{name}.yaml"


CLOUD_NVIDIA_OPENCLAW = _cloud_nvidia("openclaw", "OpenClaw")
CLOUD_NVIDIA_HERMES = _cloud_nvidia("hermes", "Hermes")
