"""NemoClaw's names for providers and for the variables that carry their keys."""

from dataclasses import dataclass
from itertools import chain


@dataclass(frozen=True)
class Credential:
    """A secret that onboarding needs. It holds names of variables, never a value."""

    name: str
    """The product's own name for the variable."""
    aliases: tuple[str, ...]
    """Other variables in which the user may keep the value."""
    pass_as: tuple[str, ...]
    """The variables to set for the product."""


@dataclass(frozen=True)
class Provider:
    """An inference provider. Its `path` is `cloud` or `local`."""

    selector: str  # the value of NEMOCLAW_PROVIDER
    gateway_name: str
    path: str
    credentials: tuple[Credential, ...]


def _plain(name: str) -> Credential:
    return Credential(name, aliases=(), pass_as=(name,))


_NVIDIA_KEY = Credential(
    "NVIDIA_INFERENCE_API_KEY",
    aliases=("NVIDIA_API_KEY",),
    pass_as=("NVIDIA_INFERENCE_API_KEY", "NVIDIA_API_KEY"),  # older releases read only the second
)
_COMPATIBLE_KEY = Credential(
    "COMPATIBLE_API_KEY", aliases=("OPENAI_COMPATIBLE_API_KEY",), pass_as=("COMPATIBLE_API_KEY",)
)

PROVIDERS = {
    "nvidia": Provider("build", "nvidia-prod", "cloud", (_NVIDIA_KEY,)),
    "openai-compatible": Provider("custom", "compatible-endpoint", "cloud", (_COMPATIBLE_KEY,)),
    "ollama": Provider("ollama", "ollama-local", "local", ()),
}
CHANNEL_CREDENTIALS = {
    "telegram": (_plain("TELEGRAM_BOT_TOKEN"),),
    "discord": (_plain("DISCORD_BOT_TOKEN"),),
    "slack": (_plain("SLACK_BOT_TOKEN"), _plain("SLACK_APP_TOKEN")),
}
SEARCH_KEYS = {"brave": _plain("BRAVE_API_KEY"), "tavily": _plain("TAVILY_API_KEY")}

_ALL = chain([_NVIDIA_KEY, _COMPATIBLE_KEY], *CHANNEL_CREDENTIALS.values(), SEARCH_KEYS.values())
KNOWN_VARIABLES = frozenset(name for each in _ALL for name in (each.name, *each.aliases))

# In the order in which the product prefers them.
SEARCH_BY_AGENT: dict[str, tuple[str, ...]] = {
    "openclaw": ("brave", "tavily"),
    "hermes": ("tavily",),
    "langchain-deepagents-code": (),
}
MESSAGING_AGENTS = ("openclaw", "hermes")

RESERVED_SANDBOX_NAMES = frozenset({
    "credentials", "debug", "deploy", "help", "list", "onboard", "sandbox",
    "setup", "setup-spark", "start", "status", "stop", "uninstall", "update",
})  # fmt: skip
