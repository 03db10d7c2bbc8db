"""Network policy: presets, tiers, and what they let out of a sandbox."""

from .world import Exit, Json, setting, warn

PERSONAL = "personal-open-internet"
PRICING = "openclaw-pricing"
CURL, NODE = "/usr/bin/curl", "/usr/local/bin/node"
READ_ONLY = ["/usr", "/lib", "/proc", "/dev/urandom", "/app", "/etc", "/var/log"]
READ_WRITE = ["/tmp", "/dev/null", "/sandbox/.openclaw", "/sandbox/.nemoclaw"]

# Each preset's key in the policy, a program that it admits (curl, if it does), and its first hosts.
PRESETS = {
    "brave": ("brave", CURL, "api.search.brave.com"),
    "brew": ("brew", CURL, "formulae.brew.sh github.com"),
    "github": ("github", "/usr/bin/git", "github.com api.github.com"),
    "huggingface": ("huggingface", NODE, "huggingface.co cdn-lfs.huggingface.co"),
    "jira": ("atlassian", NODE, "*.atlassian.net auth.atlassian.com"),
    "local-inference": ("local_inference", CURL, "host.openshell.internal"),
    "npm": ("npm_yarn", NODE, "registry.npmjs.org registry.yarnpkg.com"),
    PRICING: (PRICING, NODE, "raw.githubusercontent.com openrouter.ai"),
    "outlook": ("outlook_graph", NODE, "graph.microsoft.com login.microsoftonline.com"),
    PERSONAL: ("personal_open_internet", "/**", ""),
    "public-reference": ("public_reference", CURL, "*.wikipedia.org api.wikimedia.org"),
    "pypi": ("pypi", CURL, "pypi.org files.pythonhosted.org"),
    "tavily": ("tavily", CURL, "api.tavily.com"),
    "weather": ("weather", CURL, "wttr.in api.open-meteo.com"),
    "telegram": ("telegram_bot", NODE, "api.telegram.org"),
    "discord": ("discord", NODE, "discord.com cdn.discordapp.com"),
    "wechat": ("wechat_bridge", NODE, "ilinkai.weixin.qq.com"),
    "slack": ("slack", NODE, "slack.com api.slack.com"),
    "whatsapp": ("whatsapp", NODE, "web.whatsapp.com"),
    "teams": ("teams", NODE, "login.microsoftonline.com login.botframework.com"),
}
_BALANCED = ["npm", "pypi", "huggingface", "brew", "brave"]
_MESSAGING = ["slack", "discord", "telegram", "wechat", "whatsapp", "teams"]
TIERS: dict[str, list[str]] = {
    "restricted": [],
    "balanced": _BALANCED,
    "open": [*_BALANCED, "weather", "public-reference", *_MESSAGING, "jira", "outlook"],
    "personal": [PERSONAL],
}


def key(preset: str, agent: str) -> str:
    return "telegram" if (preset, agent) == ("telegram", "hermes") else PRESETS[preset][0]


def choose(
    tier: str, agent: str, channels: list[str], search: str | None, earlier: list[str]
) -> list[str]:
    """What non-interactive onboarding settles on. A sandbox keeps its `earlier` ones by default."""
    mode = setting("NEMOCLAW_POLICY_MODE", "suggested").lower()
    named = setting("NEMOCLAW_POLICY_PRESETS").replace(",", " ").split()
    required = [PERSONAL] if tier == "personal" else []
    required += ["local-inference"] * (setting("NEMOCLAW_PROVIDER") == "ollama")
    if mode in ("skip", "none", "no"):
        return required + channels
    if mode in ("custom", "list"):
        if not named:
            raise Exit("  NEMOCLAW_POLICY_PRESETS is required when NEMOCLAW_POLICY_MODE=custom.")
    elif mode not in ("suggested", "default", "auto"):
        warn(f"  Unsupported NEMOCLAW_POLICY_MODE: {mode}")
        named = []
    if unknown := [name for name in named if name not in PRESETS]:
        raise Exit(f"  Unknown policy preset(s): {', '.join(unknown)}")

    unwanted = {"brave", "tavily"} - {search}
    if agent != "openclaw" or tier in ("restricted", "personal"):
        unwanted.add(PRICING)
    wanted = named or earlier or [*TIERS[tier], *filter(None, [search]), PRICING]
    return [name for name in dict.fromkeys(required + wanted + channels) if name not in unwanted]


def compose(agent: str, presets: list[str]) -> Json:
    """The `network_policies` of a sandbox: the agent's own, then the presets'."""
    if PERSONAL in presets:
        # It replaces every rule for ports 80 and 443, and names address ranges instead of hosts.
        endpoint = {"ports": [80, 443], "allowed_ips": ["1.0.0.0/8", "2.0.0.0/7"]}
        name = key(PERSONAL, agent)
        return {name: {"name": name, "endpoints": [endpoint], "binaries": [{"path": "/**"}]}}
    program = f"/usr/local/bin/{agent}"
    rules = {
        "nvidia": (program, "integrate.api.nvidia.com"),
        "managed_inference": (program, "inference.local"),
    }
    if agent == "hermes":
        rules["pypi"] = PRESETS["pypi"][1:]
    else:
        rules["npm_registry"] = (program, "registry.npmjs.org")
    rules |= {key(preset, agent): PRESETS[preset][1:] for preset in presets}
    return {
        name: {
            "name": name,
            "endpoints": [{"host": host, "port": 443} for host in hosts.split()],
            "binaries": [{"path": binary}],
        }
        for name, (binary, hosts) in rules.items()
    }


def allows(policies: Json, program: str, host: str, port: int, method: str = "") -> bool:
    from fnmatch import fnmatchcase

    return any(
        fnmatchcase(program, binary["path"])
        and fnmatchcase(host, endpoint.get("host", "*"))
        and port in endpoint.get("ports", [endpoint.get("port")])
        and _allows_method(endpoint, method)
        for rule in policies.values()
        for binary in rule["binaries"]
        for endpoint in rule["endpoints"]
    )


def _allows_method(endpoint: Json, method: str) -> bool:
    methods = [rule["allow"]["method"] for rule in endpoint.get("rules", [])]
    return not (method and methods) or method in methods or "*" in methods


def document(policies: Json) -> Json:
    """A sandbox's whole policy."""
    filesystem = {"include_workdir": True, "read_only": READ_ONLY, "read_write": READ_WRITE}
    rest = {"landlock": {"compatibility": "best_effort"}, "network_policies": policies}
    return {"version": 1, "filesystem_policy": filesystem} | rest
