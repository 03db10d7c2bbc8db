"""`openshell policy set`, for a policy that is written as JSON."""

from ..channel_rules import in_full
from ..flags import Flags
from ..gateway import Gateway
from ..world import Exit, load, warn
from . import named_sandbox

FLAGS = "--policy= --wait --timeout="


def main(gateway: Gateway, flags: Flags) -> None:
    name = named_sandbox(gateway, flags.words)
    if not (policy := load(flags.get("--policy"))):
        raise Exit("Error: failed to read sandbox policy")
    sandbox, shown = gateway.sandboxes[name], in_full(gateway, name)
    stored = sandbox["policies"]
    rules = {
        key: stored[key] if rule == shown.get(key) else rule
        for key, rule in policy.get("network_policies", {}).items()
    }
    sandbox["policies"] = stored | rules if gateway.world.fault("policy-set-only-adds") else rules
    sandbox["summary"]["current_policy_version"] += 1
    gateway.save()
    warn(f"✓ Policy version {sandbox['summary']['current_policy_version']} loaded")
