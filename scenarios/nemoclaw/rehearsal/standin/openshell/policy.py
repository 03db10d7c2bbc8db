"""`openshell policy`"""

from ..core import Exit, Flags, NotSimulated, fault, read_json, say, say_json, warn
from ..gateway import Gateway
from ..gateway.attachments import attachment_of, profile_rules
from ..gateway.channel_rules import full_rules


def get_policy(gateway: Gateway, name: str, flags: Flags) -> None:
    """Print a sandbox's policy."""
    if "--base" not in flags and "--full" not in flags:
        raise NotSimulated("`openshell policy get` without --base or --full")
    rules = full_rules(gateway, name)
    if "--full" in flags:
        rules |= profile_rules(attachment_of(gateway, gateway.container(name)))
    policy = {"version": 1, "network_policies": rules}
    if flags.get("-o") == "json":
        return say_json({"scope": "sandbox", "sandbox": name, "policy": policy})
    say("Status:       Effective\nSource:       sandbox\n---")
    if not fault("policy-get-prints-only-header"):
        say_json(policy)  # JSON is also YAML


def set_policy(gateway: Gateway, name: str, flags: Flags) -> None:
    """Replace a sandbox's policy with a file, which must be written as JSON."""
    if not (policy := read_json(flags.get("--policy"))):
        raise Exit("Error: failed to read sandbox policy")
    sandbox, shown = gateway.state["sandboxes"][name], full_rules(gateway, name)
    stored = sandbox["policies"]
    rules = {
        key: stored[key] if rule == shown.get(key) else rule
        for key, rule in policy.get("network_policies", {}).items()
    }
    sandbox["policies"] = stored | rules if fault("policy-set-only-adds") else rules
    sandbox["summary"]["current_policy_version"] += 1
    gateway.save()
    warn(f"✓ Policy version {sandbox['summary']['current_policy_version']} loaded")
