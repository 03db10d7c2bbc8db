"""The hosts that the live policy may open: the agent's own, and those of the chosen presets."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from .....clients.nemoclaw import HOST_ALIAS
from .....clients.nemoclaw.host import programs
from .....engine import Context
from ...support.endpoints import ModelEndpoint
from ...support.instance import choices_of

# Each domain includes its subdomains.
_AGENT_DOMAINS = {
    "openclaw": "10.200.0.2 clawhub.ai openclaw.ai registry.npmjs.org",
    "hermes": "nousresearch.com pypi.org files.pythonhosted.org",
}
_INFERENCE_DOMAINS = "inference.local integrate.api.nvidia.com"
_BREW = "formulae.brew.sh github.com ghcr.io githubusercontent.com"
# The first of each is a host without which the preset is of no use.
_PRESET_DOMAINS = {
    "brave": "api.search.brave.com",
    "brew": _BREW,
    "brew-balanced": _BREW,
    "discord": "discord.com discord.gg discordapp.com discordapp.net",
    "github": "api.github.com github.com",
    "gmail": "imap.gmail.com smtp.gmail.com",
    "googlechat": "chat.googleapis.com pubsub.googleapis.com www.googleapis.com",
    "huggingface": "huggingface.co",
    "jira": "auth.atlassian.com api.atlassian.com atlassian.net",
    "local-inference": HOST_ALIAS,
    "npm": "registry.npmjs.org registry.yarnpkg.com",
    "openclaw-pricing": "raw.githubusercontent.com openrouter.ai",
    "outlook": "graph.microsoft.com login.microsoftonline.com outlook.office365.com "
    "outlook.office.com",
    "public-reference": "api.wikimedia.org wikimedia.org wikipedia.org wikidata.org "
    "nominatim.openstreetmap.org restcountries.com",
    "pypi": "pypi.org files.pythonhosted.org",
    "slack": "slack.com",
    "tavily": "api.tavily.com",
    "teams": "login.botframework.com botframework.com login.microsoftonline.com microsoft.com "
    "smba.trafficmanager.net teams.cdn.office.net sharepoint.com 1drv.ms",
    "telegram": "api.telegram.org",
    "weather": "wttr.in open-meteo.com api.weather.gov",
    "wechat": "ilinkai.weixin.qq.com ilinkai.wechat.com",
    "whatsapp": "web.whatsapp.com whatsapp.net raw.githubusercontent.com",
}
_BASE_POLICY_FILES = {
    "openclaw": "nemoclaw-blueprint/policies/openclaw-sandbox.yaml",
    "hermes": "agents/hermes/policy-additions.yaml",
}
_ANY_DOMAIN = re.compile(r"\*+(\.[^.]+)?")


def main_host(preset: str) -> str | None:
    """The host that this preset is for, if seatrial knows the preset."""
    return _PRESET_DOMAINS[preset].split()[0] if preset in _PRESET_DOMAINS else None


def expect_only_chosen_hosts(
    ctx: Context, rules: dict[str, list[str]], presets: Collection[str]
) -> None:
    """Expect that these rules open nothing beyond the agent's own hosts and these presets'."""
    tables = [_AGENT_DOMAINS[choices_of(ctx).agent], _INFERENCE_DOMAINS]
    domains = " ".join([*tables, *(_PRESET_DOMAINS.get(name, "") for name in presets)]).split()
    unknown = [
        (rule, host)
        for rule, hosts in rules.items()
        for host in hosts or ["*"]  # a rule without hosts is for address ranges
        if not any(f".{host}".endswith(f".{domain}") for domain in domains)
    ]
    own, declared = (_provider_hosts(ctx), _declared(ctx, presets)) if unknown else ((), ())
    unknown = [(rule, host) for rule, host in unknown if host not in own]
    newer = {host for _, host in unknown if host in declared and not _ANY_DOMAIN.fullmatch(host)}
    if newer:
        hosts = ", ".join(sorted(newer))
        ctx.remark(f"This release's policy files open hosts that seatrial does not know: {hosts}.")
    unchosen = [f"{host} in {rule}" for rule, host in unknown if host not in newer]
    ctx.expect(unchosen, "the open hosts that nobody chose").is_empty()


def _provider_hosts(ctx: Context) -> set[str]:
    """Where the sandbox's model is, which an attached provider's rule opens."""
    ours = ctx.shared_if_any(ModelEndpoint)
    host = urlsplit(ours.base_url if ours else choices_of(ctx).endpoint_url or "").hostname or ""
    return {host, HOST_ALIAS} if host in ("localhost", "127.0.0.1") else {host}


def _declared(ctx: Context, presets: Collection[str]) -> set[str]:
    """The hosts in the release's own files for this agent and these presets."""
    program, agent = ctx.target.which("nemoclaw"), choices_of(ctx).agent
    if not (tree := program and programs.source_tree(ctx.target, program)):
        return set()
    files = [
        _BASE_POLICY_FILES[agent],
        *(f"nemoclaw-blueprint/policies/presets/{name}.yaml" for name in presets),
        *(f"src/lib/messaging/channels/{name}/policy/{agent}.yaml" for name in presets),
    ]
    text = "\n".join(ctx.target.read_text(f"{tree}/{file}") or "" for file in files)
    return set(re.findall(r"""(?m)^[ {-]*host: *["']?([\w*.-]+)""", text))
