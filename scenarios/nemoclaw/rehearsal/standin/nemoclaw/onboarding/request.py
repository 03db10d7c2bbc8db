"""What onboarding was asked for, read from its flags and environment."""

import re

from ...core import AGENTS, Exit, NotSimulated, fault, getenv, getenv_port, warn, world
from ...gateway.policy import PERSONAL, PRICING, TIERS, preset_names, tier_presets
from ...services.provider import DEFAULT_MODEL
from ..messaging import CHANNELS
from ..usage import ACCEPT, parse_flags

FLAGS = (
    f"{ACCEPT} --non-interactive --yes,-y --fresh --resume --recreate-sandbox --name= --agent="
    " --control-ui-port= --no-gpu --no-sandbox-gpu --no-ollama-autostart --no-observability"
)
UNSIMULATED_FLAGS = (
    "--help --gpu --sandbox-gpu --sandbox-gpu-device= --from= --host-mount= --agents= --profile="
    " --tool-disclosure= --observability --events="
)
UNSIMULATED_PROVIDERS = "install-ollama openai anthropic anthropiccompatible gemini"
RESERVED_NAMES = (
    "onboard list deploy setup setup-spark start stop status debug uninstall update credentials"
    " help sandbox"
)
KEY_VARIABLE = "NVIDIA_INFERENCE_API_KEY"


class Request:
    """The choices for one onboarding. Some are validated at once, and others at their step."""

    def __init__(self, args: list[str]) -> None:
        flags = parse_flags(args, f"{FLAGS} {UNSIMULATED_FLAGS}")
        for flag in UNSIMULATED_FLAGS.replace("=", "").split():
            if flag in flags:
                raise NotSimulated(f"`onboard {flag}`")
        if "--fresh" in flags and "--resume" in flags:
            raise Exit("  --fresh cannot also be provided when using --resume", 2)
        if "--non-interactive" not in flags and getenv("NEMOCLAW_NON_INTERACTIVE") != "1":
            raise NotSimulated("interactive onboarding")

        self.resume = "--resume" in flags
        self.accepted = ACCEPT in flags or getenv("NEMOCLAW_ACCEPT_THIRD_PARTY_SOFTWARE") == "1"
        self.recreate = "--recreate-sandbox" in flags or getenv("NEMOCLAW_RECREATE_SANDBOX") == "1"
        self.agent = _check_agent(flags.get("--agent", getenv("NEMOCLAW_AGENT", "openclaw")))
        default_name = "hermes" if self.agent == "hermes" else "my-assistant"
        self.agent_field = None if self.agent == "openclaw" else self.agent
        self.given_name = flags.get("--name", getenv("NEMOCLAW_SANDBOX_NAME"))
        self.name = _check_name(self.given_name or default_name)
        self.provider = getenv("NEMOCLAW_PROVIDER", "build").lower().replace("cloud", "build")
        self.model = getenv("NEMOCLAW_MODEL", DEFAULT_MODEL)
        if self.provider == "custom":
            key = getenv("COMPATIBLE_API_KEY")
        else:
            key = getenv(KEY_VARIABLE, getenv("NVIDIA_API_KEY"))
        self.key = key or getenv("NEMOCLAW_PROVIDER_KEY")
        self.tier = getenv("NEMOCLAW_POLICY_TIER", "balanced").lower()
        if self.tier not in TIERS:
            raise Exit(f"  Unknown policy tier: {self.tier}. Valid: {', '.join(TIERS)}")
        dashboard_port = getenv_port("NEMOCLAW_DASHBOARD_PORT", 18789)
        self.dashboard_port = flags.number("--control-ui-port", dashboard_port)
        self.search: str | None = None
        self.channels = [
            channel
            for channel, tokens in CHANNELS.items()
            if all(
                getenv(variable) and getenv(variable).startswith(prefix)
                for variable, (_, prefix) in tokens.items()
            )
        ]

    def check_provider(self) -> None:
        """Exit if the provider is not supported."""
        if self.provider in UNSIMULATED_PROVIDERS.split():
            raise NotSimulated(f"the provider {self.provider}")
        if self.provider not in ("build", "custom", "ollama"):
            raise Exit(f"  Unsupported NEMOCLAW_PROVIDER: {self.provider}")

    def hermes_ports(self) -> list[int]:
        """The ports that the Hermes API may use."""
        if not getenv("NEMOCLAW_HERMES_API_PORT"):
            # Not the real 8642 to 8652, since a parallel rehearsal would take a stopped one's port.
            return [0]
        return [getenv_port("NEMOCLAW_HERMES_API_PORT", 8642, low=8642, high=8652)]

    def choose_web_search(self) -> None:
        """Set `search` to the web search provider that has a valid key, if any."""
        asked = getenv("NEMOCLAW_WEB_SEARCH_PROVIDER").lower()
        if asked not in ("", "none", "brave", "tavily"):
            raise Exit(f"  Unsupported NEMOCLAW_WEB_SEARCH_PROVIDER: {asked}")
        for search in ["tavily"] if self.agent == "hermes" else ["brave", "tavily"]:
            label, variable = f"{search.title()} Search", search_variable(search)
            if asked == search and not getenv(variable):
                raise Exit(f"  {label} requires {variable} in non-interactive mode.")
            detected = not asked and not fault("search-key-overlooked")
            if (detected or asked == search) and getenv(variable):
                if getenv(variable) == world.secrets()[variable]:
                    self.search = search
                elif fault("bad-search-key-ends-onboarding"):
                    raise Exit(f"  {label} API key validation failed.")
                else:
                    warn(f"  {label} API key validation failed. Web search will be disabled.")
                break

    def choose_presets(self, search: str | None, earlier: list[str]) -> list[str]:
        """The policy presets to apply. By default, a sandbox keeps its `earlier` presets."""
        tier, agent, channels = self.tier, self.agent, self.channels
        mode = getenv("NEMOCLAW_POLICY_MODE", "suggested").lower()
        named = getenv("NEMOCLAW_POLICY_PRESETS").replace(",", " ").split()
        required = [PERSONAL] if tier == "personal" else []
        required += ["local-inference"] * (getenv("NEMOCLAW_PROVIDER") == "ollama")
        if mode in ("skip", "none", "no"):
            return required + channels
        if mode in ("custom", "list"):
            if not named:
                raise Exit(
                    "  NEMOCLAW_POLICY_PRESETS is required when NEMOCLAW_POLICY_MODE=custom."
                )
        elif mode not in ("suggested", "default", "auto"):
            warn(f"  Unsupported NEMOCLAW_POLICY_MODE: {mode}")
            named = []
        if unknown := [name for name in named if name not in preset_names()]:
            raise Exit(f"  Unknown policy preset(s): {', '.join(unknown)}")

        unwanted = {"brave", "tavily"} - {search}
        if agent != "openclaw" or tier in ("restricted", "personal"):
            unwanted.add(PRICING)
        if fault("onboard-restores-removed-preset"):
            earlier = [*earlier, *tier_presets(tier)] if earlier else []
        if fault("onboard-ignores-shorter-preset-list") and named:
            named += earlier
        wanted = named or earlier or [*tier_presets(tier), *filter(None, [search]), PRICING]
        return [
            name for name in dict.fromkeys(required + wanted + channels) if name not in unwanted
        ]


def search_variable(search: str) -> str:
    """The variable that holds a web search provider's key."""
    return f"{search.upper()}_API_KEY"


def _check_agent(name: str) -> str:
    if name == "langchain-deepagents-code":
        raise NotSimulated(f"the agent {name}")
    if name not in AGENTS:
        raise Exit(f"  Unknown agent '{name}'. Available: {', '.join(AGENTS)}")
    return name


def _check_name(name: str) -> str:
    if len(name) > 19:
        raise Exit(f"  sandbox name too long (max 19 chars): {name!r}.")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name):
        raise Exit(f"  Invalid sandbox name: {name!r}.")
    if name in RESERVED_NAMES.split():
        raise Exit(f"  Reserved name: '{name}' is a NemoClaw CLI command.")
    return name
