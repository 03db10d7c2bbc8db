"""The network policy that onboarding must have applied."""

import re
from collections.abc import Collection

from .....engine import Context, check
from ...boundaries import CLI, GATEWAY, STATE
from ...support.instance import choices_of, clients
from .policy_hosts import expect_only_chosen_hosts, main_host

# A preset's rule in the live policy has the preset's name, with _ for -, except for these.
_RULE_NAMES = {
    "brew-balanced": ("brew_balanced", "brew-balanced", "brew"),
    "npm": ("npm_yarn",),
    "jira": ("atlassian",),
    "outlook": ("outlook_graph",),
    "gmail": ("gmail_mail",),
    "telegram": ("telegram_bot", "telegram"),
    "wechat": ("wechat_bridge",),
    "googlechat": ("googlechat", "googlechat_hermes"),
}
_PROVIDER_RULE = re.compile(r"_provider_.*|native_\w+_inference")  # the routing suite judges these
RENAMED_BREW = "brew-balanced"  # what the balanced tier of later releases has
OPEN_INTERNET = "personal-open-internet"


@check("onboarding.policy.applied", read_only=True, timeout=180, boundaries=[CLI, STATE, GATEWAY])
def presets_applied(ctx: Context) -> None:
    """The chosen presets are on every record and open their hosts, and nothing else is open."""
    stack, choices = clients(ctx), choices_of(ctx)
    required, allowed = set(choices.required_presets), set(choices.allowed_presets)
    # Hermes's base policy has a rule with a preset's name.
    built_in = {"pypi"} - required if choices.agent == "hermes" else set[str]()
    shown = stack.cli.presets()
    from_tier = required - set(choices.env.get("NEMOCLAW_POLICY_PRESETS", "").split(","))
    if RENAMED_BREW in shown and choices.policy_tier == "balanced" and "brew" in from_tier:
        required, allowed = (names - {"brew"} | {RENAMED_BREW} for names in (required, allowed))
    records = {"`policy list`": {name for name, on in shown.items() if on} - built_in}
    if (recorded := stack.state.entry().policies) is not None:
        records["the registry"] = set(recorded)
    for place, active in records.items():
        ctx.expect(required - active, f"the presets missing from {place}").is_empty()
        ctx.expect(active - allowed, f"the presets in {place} that nobody chose").is_empty()

    rules = stack.gateway.network_rules()
    opens_everything = is_live(OPEN_INTERNET, rules)
    ctx.expect(opens_everything, "whether the gateway opens the whole web").equals(
        OPEN_INTERNET in required
    )
    chosen_rules = {rule for name in allowed for rule in rule_names(name)}
    others = {name: hosts for name, hosts in rules.items() if name not in chosen_rules}
    unchosen = {name for name in shown.keys() - allowed - built_in if is_live(name, others)}
    ctx.expect(unchosen, "the gateway's rules that nobody chose").is_empty()
    narrow = {name: hosts for name, hosts in rules.items() if name not in rule_names(OPEN_INTERNET)}
    expect_only_chosen_hosts(ctx, narrow, allowed)
    ctx.expect(_open_to_all(ctx, narrow), "the rules that any program may use").is_empty()
    if not opens_everything:  # that rule takes the place of all the others
        inactive = {preset for preset in required if not is_live(preset, rules)}
        ctx.expect(inactive, "the presets with no rule on the gateway").is_empty()
        closed = {
            f"{host} of {preset}"
            for preset in required
            if (host := main_host(preset))
            and not any(host in rules.get(name, ()) for name in rule_names(preset))
        }
        ctx.expect(closed, "the hosts that their presets do not open").is_empty()
    printed = stack.gateway.policy_text()
    hosts = {host for hosts in rules.values() for host in hosts}
    omitted = sorted(text for text in {"network_policies", *hosts} if text not in printed)
    ctx.expect(omitted, "what `openshell policy get --full` leaves out").is_empty()


def _open_to_all(ctx: Context, names: Collection[str]) -> list[str]:
    rules = clients(ctx).gateway.policy().members("network_policies", optional=True)
    return [
        name
        for name, rule in rules.items()
        for program in rule.rows("binaries", optional=True)
        if name in names
        and not _PROVIDER_RULE.fullmatch(name)
        and not program.need("path", str).strip("/*")
    ]


def is_live(preset: str, rules: dict[str, list[str]]) -> bool:
    """Whether the gateway's rules include this preset's."""
    names = rule_names(preset)
    return any(name in rules and (rules[name] or preset == OPEN_INTERNET) for name in names)


def rule_names(preset: str) -> tuple[str, ...]:
    """The names that the preset's rule may have in the live policy."""
    return _RULE_NAMES.get(preset, (preset, preset.replace("-", "_")))
