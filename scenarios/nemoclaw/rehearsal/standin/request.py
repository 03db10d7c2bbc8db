"""What an onboarding run was asked for, read from its flags and environment."""

import re

from .flags import Flags
from .inference import DEFAULT_MODEL
from .policy import TIERS
from .state import AGENTS, port_setting
from .world import Exit, NotPlayed, World, setting, warn

ACCEPT = "--yes-i-accept-third-party-software"
REFUSAL = "  Nonexistent flag: {}\nSee more help with --help"
FLAGS = (
    f"{ACCEPT} --non-interactive --yes,-y --fresh --resume --recreate-sandbox --name= --agent="
    " --control-ui-port= --no-gpu --no-sandbox-gpu --no-ollama-autostart --no-observability"
)
UNPLAYED_FLAGS = (
    "--help --gpu --sandbox-gpu --sandbox-gpu-device= --from= --host-mount= --agents= --profile="
    " --tool-disclosure= --observability --events="
)
UNPLAYED_PROVIDERS = "install-ollama openai anthropic anthropiccompatible gemini"
RESERVED_NAMES = (
    "onboard list deploy setup setup-spark start stop status debug uninstall update credentials"
    " help sandbox"
)
KEY_VARIABLE = "NVIDIA_INFERENCE_API_KEY"
# Each channel's token variables, with the suffix of the provider and the prefix of the token.
CHANNELS = {
    "telegram": {"TELEGRAM_BOT_TOKEN": ("telegram-bridge", "")},
    "discord": {"DISCORD_BOT_TOKEN": ("discord-bridge", "")},
    "slack": {
        "SLACK_BOT_TOKEN": ("slack-bridge", "xoxb-"),
        "SLACK_APP_TOKEN": ("slack-app", "xapp-"),
    },
}


class Request:
    def __init__(self, args: list[str]) -> None:
        flags = Flags(args, f"{FLAGS} {UNPLAYED_FLAGS}", REFUSAL)
        for flag in UNPLAYED_FLAGS.replace("=", "").split():
            if flag in flags:
                raise NotPlayed(f"`onboard {flag}`")
        if "--fresh" in flags and "--resume" in flags:
            raise Exit("  --fresh cannot also be provided when using --resume", 2)
        if "--non-interactive" not in flags and setting("NEMOCLAW_NON_INTERACTIVE") != "1":
            raise NotPlayed("interactive onboarding")

        self.resume = "--resume" in flags
        self.accepted = ACCEPT in flags or setting("NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE") == "1"
        self.recreate = "--recreate-sandbox" in flags or setting("NEMOCLAW_RECREATE_SANDBOX") == "1"
        self.agent = _agent(flags.get("--agent", setting("NEMOCLAW_AGENT", "openclaw")))
        usual_name = "hermes" if self.agent == "hermes" else "my-assistant"
        self.given_name = flags.get("--name", setting("NEMOCLAW_SANDBOX_NAME"))
        self.name = _name(self.given_name or usual_name)
        self.provider = setting("NEMOCLAW_PROVIDER", "build").lower().replace("cloud", "build")
        self.model = setting("NEMOCLAW_MODEL", DEFAULT_MODEL)
        own = (
            ["COMPATIBLE_API_KEY"]
            if self.provider == "custom"
            else [KEY_VARIABLE, "NVIDIA_API_KEY"]
        )
        self.key = setting(own[0]) or setting(own[-1]) or setting("NEMOCLAW_PROVIDER_KEY")
        self.tier = setting("NEMOCLAW_POLICY_TIER", "balanced").lower()
        if self.tier not in TIERS:
            raise Exit(f"  Unknown policy tier: {self.tier}. Valid: {', '.join(TIERS)}")
        dashboard_port = port_setting("NEMOCLAW_DASHBOARD_PORT", 18789)
        self.dashboard_port = flags.number("--control-ui-port", dashboard_port)
        self.channels = [
            channel
            for channel, tokens in CHANNELS.items()
            if all(
                setting(variable) and setting(variable).startswith(prefix)
                for variable, (_, prefix) in tokens.items()
            )
        ]

    def check_provider(self) -> None:
        if self.provider in UNPLAYED_PROVIDERS.split():
            raise NotPlayed(f"the provider {self.provider}")
        if self.provider not in ("build", "custom", "ollama"):
            raise Exit(f"  Unsupported NEMOCLAW_PROVIDER: {self.provider}")

    def hermes_ports(self) -> list[int]:
        if not setting("NEMOCLAW_HERMES_API_PORT"):
            return list(range(8642, 8653))
        return [port_setting("NEMOCLAW_HERMES_API_PORT", 8642, low=8642, high=8652)]

    def web_search(self, world: World) -> str | None:
        asked = setting("NEMOCLAW_WEB_SEARCH_PROVIDER").lower()
        if asked not in ("", "none", "brave", "tavily"):
            raise Exit(f"  Unsupported NEMOCLAW_WEB_SEARCH_PROVIDER: {asked}")
        for search in ["tavily"] if self.agent == "hermes" else ["brave", "tavily"]:
            label, variable = f"{search.title()} Search", search_variable(search)
            if asked == search and not setting(variable):
                raise Exit(f"  {label} requires {variable} in non-interactive mode.")
            if asked in ("", search) and setting(variable):
                if setting(variable) == world.secrets[variable]:
                    return search
                warn(f"  {label} API key validation failed. Web search will be disabled.")
                break
        return None


def search_variable(search: str) -> str:
    return f"{search.upper()}_API_KEY"


def _agent(name: str) -> str:
    if name == "langchain-deepagents-code":
        raise NotPlayed(f"the agent {name}")
    if name not in AGENTS:
        raise Exit(f"  Unknown agent '{name}'. Available: {', '.join(AGENTS)}")
    return name


def _name(name: str) -> str:
    if len(name) > 19:
        raise Exit(f"  sandbox name too long (max 19 chars): {name!r}.")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name):
        raise Exit(f"  Invalid sandbox name: {name!r}.")
    if name in RESERVED_NAMES.split():
        raise Exit(f"  Reserved name: '{name}' is a NemoClaw CLI command.")
    return name
