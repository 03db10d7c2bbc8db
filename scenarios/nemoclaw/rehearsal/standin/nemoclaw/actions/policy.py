"""`nemoclaw <name> policy`"""

from ...core import Exit, Json, NotSimulated, fault, getenv, read_json, run_captured, say, say_json
from ...gateway import policy
from ..masking import mask
from ..sandbox import Sandbox
from ..usage import parse_flags

FLAGS = "--yes,-y --dry-run --from-file= --trusted-private-host="


def main(sandbox: Sandbox, args: list[str]) -> None:
    flags = parse_flags(args, FLAGS, words=2)
    if flags.words == ["list"]:
        return _list(sandbox)
    if not sandbox.live:
        raise Exit(f"  Failed to retrieve base policy for sandbox '{sandbox.name}'.")
    match flags.words:
        case ["get"]:  # JSON, which is YAML too
            say_json(policy.document(sandbox.live["policies"], sandbox.container.record))
        case ["add"] if "--from-file" in flags:
            preset = read_json(flags.get("--from-file"))
            name, rules = preset["preset"]["name"], preset["network_policies"]
            _add(sandbox, name, rules, "--dry-run" in flags)
        case ["add", name] if name in policy.PRESETS:
            key = policy.rule_key(name, sandbox.agent)
            rules = {key: policy.compose(sandbox.agent, [name])[key]}
            _add(sandbox, name, rules, "--dry-run" in flags)
        case ["add", name]:
            status = 0 if fault("unknown-preset-exit-zero") else 1
            raise Exit(f"  Unknown preset '{name}'.", status)
        case ["remove", name] if "--dry-run" not in flags:
            _remove(sandbox, name)
        case _:
            raise NotSimulated(f"`policy {' '.join(args)}`")


def _add(sandbox: Sandbox, name: str, rules: Json, dry_run: bool) -> None:
    entry = sandbox.entry
    say("  Effective egress that would be opened:")
    for endpoint in (endpoint for rule in rules.values() for endpoint in rule["endpoints"]):
        say(f"      - {endpoint.get('host', '*')}:{endpoint.get('port', 443)}")
    if dry_run and not fault("dry-run-applies-preset"):
        return
    if name in policy.PRESETS:
        record = {"policies": list(dict.fromkeys([*entry["policies"], name]))}
    else:
        preset = {"name": name, "keys": list(rules)}
        record = {"customPolicies": [*_custom_presets(sandbox, name), preset]}
    if fault("refused-preset-recorded"):
        sandbox.update(record)
    _run_custom_openshell(sandbox)
    if not fault("preset-never-reaches-gateway"):
        sandbox.gateway.set_policies(sandbox.name, sandbox.live["policies"] | rules)
    if fault("preset-restarts-sandbox"):
        container = sandbox.container
        container.update({"restarts": container.record.get("restarts", 0) + 1})
    sandbox.update(record)
    say(f"  Applied preset: {name}")


def _remove(sandbox: Sandbox, name: str) -> None:
    entry = sandbox.entry
    custom = {each["name"]: each["keys"] for each in entry.get("customPolicies", [])}
    if name not in (*custom, *entry["policies"]):
        raise Exit(f"  Preset '{name}' is not applied.")
    if not fault("removed-preset-stays-open"):
        for key in custom.get(name) or [policy.rule_key(name, sandbox.agent)]:
            sandbox.live["policies"].pop(key, None)
        sandbox.gateway.save()
    rest = [other for other in entry["policies"] if other != name]
    sandbox.update({"policies": rest, "customPolicies": _custom_presets(sandbox, name)})
    say(f"  Removed preset: {name}")


def _custom_presets(sandbox: Sandbox, without: str) -> list[Json]:
    return [each for each in sandbox.entry.get("customPolicies", []) if each["name"] != without]


def _run_custom_openshell(sandbox: Sandbox) -> None:
    """Let a replacement for `openshell` refuse the change. The fake gateway is changed directly."""
    if program := getenv("NEMOCLAW_OPENSHELL_BIN"):
        done = run_captured(program, "policy", "set", sandbox.name)
        if done.returncode:
            raise Exit(f"  OpenShell rejected the policy: {mask(done.stderr)}")


def _list(sandbox: Sandbox) -> None:
    say(f"\n  Policy presets for sandbox '{sandbox.name}':")
    for preset in policy.preset_names():
        if preset != policy.PRICING or sandbox.agent == "openclaw":
            say(f"    {_preset_row(sandbox, preset)}")
    if not sandbox.live:
        say("\n  ⚠ Could not query gateway — showing local state only.")


def _preset_row(sandbox: Sandbox, preset: str) -> str:
    recorded = preset in sandbox.entry.get("policies", [])
    about = f"— Access for {preset}"
    # As in the real CLI, a key of the agent's base policy counts as the preset of that name.
    key = policy.rule_key(preset, sandbox.agent)
    active = key in sandbox.live["policies"] if sandbox.live else recorded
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
    source = f"from {tier} tier" if preset in policy.tier_presets(tier) else source
    return f"● {preset} [{source}] {about}"
