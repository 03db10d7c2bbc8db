"""`nemoclaw <name> policy`"""

import json

from .. import policy
from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..world import Exit, Json, NotPlayed, load, say, setting

FLAGS = "--yes,-y --dry-run --from-file= --trusted-private-host="


def main(sandbox: Sandbox, args: list[str]) -> None:
    flags = Flags(args, FLAGS, REFUSAL, words=2)
    if flags.words == ["list"]:
        return _list(sandbox)
    if not sandbox.live:
        raise Exit(f"  Failed to retrieve base policy for sandbox '{sandbox.name}'.")
    match flags.words:
        case ["get"]:  # JSON, which is YAML too
            say(json.dumps(policy.document(sandbox.live["policies"]), indent=2))
        case ["add"] if "--from-file" in flags:
            preset = load(flags.get("--from-file"))
            name, rules = preset["preset"]["name"], preset["network_policies"]
            _add(sandbox, sandbox.live, name, rules, "--dry-run" in flags)
        case ["add", name] if name in policy.PRESETS:
            key = policy.key(name, sandbox.agent)
            rules = {key: policy.compose(sandbox.agent, [name])[key]}
            _add(sandbox, sandbox.live, name, rules, "--dry-run" in flags)
        case ["add", name]:
            status = 0 if sandbox.world.fault("unknown-preset-exit-zero") else 1
            raise Exit(f"  Unknown preset '{name}'.", status)
        case ["remove", name] if "--dry-run" not in flags:
            _remove(sandbox, sandbox.live, name)
        case _:
            raise NotPlayed(f"`policy {' '.join(args)}`")


def _add(sandbox: Sandbox, live: Json, name: str, rules: Json, dry_run: bool) -> None:
    fault, entry = sandbox.world.fault, sandbox.entry
    say("  Effective egress that would be opened:")
    for endpoint in (endpoint for rule in rules.values() for endpoint in rule["endpoints"]):
        say(f"      - {endpoint.get('host', '*')}:{endpoint.get('port', 443)}")
    if dry_run and not fault("dry-run-applies-preset"):
        return
    if name in policy.PRESETS:
        record = {"policies": list(dict.fromkeys([*entry["policies"], name]))}
    else:
        record = {"customPolicies": [*_custom(sandbox, name), {"name": name, "keys": list(rules)}]}
    if fault("refused-preset-recorded"):
        sandbox.host.register(sandbox.name, record)
    _ask_chosen_openshell(sandbox)
    if not fault("preset-never-reaches-gateway"):
        live["policies"] |= rules
        sandbox.gateway.save()
    if fault("preset-restarts-sandbox"):
        container = sandbox.gateway.container(sandbox.name)
        container.update({"restarts": container.record.get("restarts", 0) + 1})
    sandbox.host.register(sandbox.name, record)
    say(f"  Applied preset: {name}")


def _remove(sandbox: Sandbox, live: Json, name: str) -> None:
    entry = sandbox.entry
    custom = {each["name"]: each["keys"] for each in entry.get("customPolicies", [])}
    if name not in (*custom, *entry["policies"]):
        raise Exit(f"  Preset '{name}' is not applied.")
    if not sandbox.world.fault("removed-preset-stays-open"):
        for key in custom.get(name) or [policy.key(name, sandbox.agent)]:
            live["policies"].pop(key, None)
        sandbox.gateway.save()
    rest = [other for other in entry["policies"] if other != name]
    sandbox.host.register(
        sandbox.name, {"policies": rest, "customPolicies": _custom(sandbox, name)}
    )
    say(f"  Removed preset: {name}")


def _custom(sandbox: Sandbox, without: str) -> list[Json]:
    return [each for each in sandbox.entry.get("customPolicies", []) if each["name"] != without]


def _ask_chosen_openshell(sandbox: Sandbox) -> None:
    """The stand-in's own gateway is changed directly, but a program in its place may refuse."""
    if program := setting("NEMOCLAW_OPENSHELL_BIN"):
        import subprocess

        from ..masking import mask

        argv = [program, "policy", "set", sandbox.name]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise Exit(f"  OpenShell rejected the policy: {mask(sandbox.world, done.stderr)}")


def _list(sandbox: Sandbox) -> None:
    say(f"\n  Policy presets for sandbox '{sandbox.name}':")
    for preset in policy.PRESETS:
        if preset != policy.PRICING or sandbox.agent == "openclaw":
            say(f"    {_preset_row(sandbox, preset)}")
    if not sandbox.live:
        say("\n  ⚠ Could not query gateway — showing local state only.")


def _preset_row(sandbox: Sandbox, preset: str) -> str:
    recorded = preset in sandbox.entry.get("policies", [])
    about = f"— Access for {preset}"
    # As in the real CLI, a key of the agent's base policy passes for the preset of that name.
    active = (
        policy.key(preset, sandbox.agent) in sandbox.live["policies"] if sandbox.live else recorded
    )
    if not active:
        note = " (recorded locally, not active on gateway)" if recorded else ""
        return f"○ {preset} {about}{note}"
    if not sandbox.live:
        return f"● {preset} [source unverified (gateway unreachable)] {about}"
    if not recorded:
        note = "(active on gateway, missing from local state)"
        return f"● {preset} [source unverified] {about} {note}"
    tier = sandbox.entry["policyTier"]
    source = "from openclaw agent" if preset == policy.PRICING else "user-added"
    source = f"from {tier} tier" if preset in policy.TIERS[tier] else source
    return f"● {preset} [{source}] {about}"
