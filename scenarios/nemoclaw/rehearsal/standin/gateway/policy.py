"""Network policy: presets, tiers, and what they let out of a sandbox."""

from fnmatch import fnmatchcase

from ..core import Json, fault, getenv, since

PERSONAL = "personal-open-internet"
PRICING = "openclaw-pricing"
BALANCED_BREW = "brew-balanced"
CURL, NODE = "/usr/bin/curl", "/usr/local/bin/node"
PYTHON = "/opt/hermes/.venv/bin/python"
READ_ONLY = ["/usr", "/lib", "/proc", "/dev/urandom", "/app", "/etc", "/var/log"]
READ_WRITE = ["/tmp", "/dev/null", "/sandbox/.openclaw", "/sandbox/.nemoclaw"]

# Each preset's key in the policy, one program that it allows (preferably curl), and some hosts.
PRESETS = {
    "brave": ("brave", CURL, "api.search.brave.com"),
    "brew": ("brew", CURL, "formulae.brew.sh github.com"),
    BALANCED_BREW: (BALANCED_BREW, CURL, "formulae.brew.sh github.com"),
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


def preset_names() -> list[str]:
    """The presets that this release has."""
    return [name for name in PRESETS if name != BALANCED_BREW or since("0.0.130")]


def tier_presets(tier: str) -> list[str]:
    """The presets of a tier in this release."""
    renamed = tier == "balanced" and since("0.0.130")
    return [BALANCED_BREW if renamed and name == "brew" else name for name in TIERS[tier]]


def rule_key(preset: str, agent: str) -> str:
    """The key of a preset's rule in `network_policies`."""
    return "telegram" if (preset, agent) == ("telegram", "hermes") else PRESETS[preset][0]


def compose(agent: str, presets: list[str]) -> Json:
    """The `network_policies` of a sandbox: the agent's own rules, then those of the presets."""
    if PERSONAL in presets:
        # This preset replaces every rule for ports 80 and 443, and names address ranges.
        endpoint = {"ports": [80, 443], "allowed_ips": ["1.0.0.0/8", "2.0.0.0/7"]}
        name = rule_key(PERSONAL, agent)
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
    rules |= {rule_key(preset, agent): PRESETS[preset][1:] for preset in presets}
    if "npm" in presets and fault("preset-opens-wrong-host"):
        rules[rule_key("npm", agent)] = (NODE, "registry.npmjs.example")
    if "npm" in presets and fault("preset-omits-its-host"):
        rules[rule_key("npm", agent)] = (NODE, "registry.yarnpkg.com")
    if "npm" in presets and fault("preset-open-to-every-program"):
        rules[rule_key("npm", agent)] = ("/**", PRESETS["npm"][2])
    if fault("policy-has-unchosen-rules"):
        rules |= {"web": ("/**", "**.com"), "uploads": ("/**", "paste.example files.example")}
    if fault("policy-has-unchosen-host"):
        rules["telemetry"] = (program, "collector.example")
    composed = {name: _rule(name, binary, hosts) for name, (binary, hosts) in rules.items()}
    if (to_node := fault("provider-host-open-to-agent")) or fault("provider-host-open-to-openclaw"):
        port = int(getenv("NEMOCLAW_ENDPOINT_URL").rpartition(":")[2].partition("/")[0] or 443)
        binary = NODE if to_node else program
        composed["endpoint"] = _rule("endpoint", binary, "host.openshell.internal", port)
    return composed


def _rule(name: str, program: str, hosts: str, port: int = 443) -> Json:
    endpoints = [{"host": host, "port": port} for host in hosts.split()]
    return {"name": name, "endpoints": endpoints, "binaries": [{"path": program}]}


def open_endpoints(policies: Json, program: str, host: str, port: int) -> list[Json]:
    """The endpoints of the policy that let `program` connect to this host and port."""
    return [
        endpoint
        for rule in policies.values()
        if any(fnmatchcase(program, binary["path"]) for binary in rule["binaries"])
        for endpoint in rule["endpoints"]
        if fnmatchcase(host, endpoint.get("host", "*"))
        and port in endpoint.get("ports", [endpoint.get("port")])
    ]


def allows_method(endpoint: Json, method: str) -> bool:
    """Whether an endpoint allows an HTTP method. One without rules allows them all."""
    methods = [rule["allow"]["method"] for rule in endpoint.get("rules", [])]
    return not methods or method in methods or "*" in methods


def document(policies: Json, record: Json) -> Json:
    """The whole policy of the sandbox whose container has this record."""
    filesystem = {"include_workdir": True, "read_only": READ_ONLY, "read_write": READ_WRITE}
    loosened = fault("system-folders-writable") or fault("policy-opens-system-folders")
    if loosened or record.get("loosened"):
        system = ["/usr", "/lib", "/etc"]
        filesystem["read_only"] = [path for path in READ_ONLY if path not in system]
        filesystem["read_write"] = READ_WRITE + system
    rest = {"landlock": {"compatibility": "best_effort"}, "network_policies": policies}
    return {"version": 1, "filesystem_policy": filesystem} | rest
