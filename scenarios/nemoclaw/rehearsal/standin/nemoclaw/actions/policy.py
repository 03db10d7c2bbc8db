"""`nemoclaw <name> policy`"""

import json

from ...core import (
    Exit,
    Json,
    NotSimulated,
    fault,
    read,
    say,
    say_json,
    since,
    world,
    write_json,
)
from ...gateway import policy
from ..calls import openshell, openshell_json
from ..sandbox import Sandbox
from ..usage import parse_flags

FLAGS = "--yes,-y,--force --dry-run --from-file= --trusted-private-host="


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
            _add(sandbox, *_read_preset(flags.get("--from-file")), "--dry-run" in flags)
        case ["add", name] if name in policy.PRESETS:
            key = policy.rule_key(name, sandbox.agent)
            rules = {key: policy.compose(sandbox.agent, [name])[key]}
            _add(sandbox, name, rules, "--dry-run" in flags)
        case ["add", name]:
            status = 0 if fault("unknown-preset-exit-zero") else 1
            raise Exit(f"  Unknown preset '{name}'.", status)
        case ["remove" | "exclude" | "restore", _] if "--dry-run" in flags:
            say("  --dry-run: no changes applied.")
        case ["remove", name]:
            _remove(sandbox, name)
        case ["exclude" | "restore" as action, key]:
            _exclude(sandbox, key, action == "exclude")
        case _:
            raise NotSimulated(f"`policy {' '.join(args)}`")


def _read_preset(file: str) -> tuple[str, Json]:
    """The name and the rules. Of YAML, it knows only keys whose values are JSON on one line."""
    if not (text := read(file)):
        raise Exit(f"  Preset file not found: {file}")
    heading, _, entries = text.partition("\nnetwork_policies:\n")
    if not entries:
        raise Exit(f"  Preset {file} has no network_policies section.")
    rules = (line.strip().split(": ", 1) for line in entries.splitlines())
    name = json.loads(heading.removeprefix("preset:"))["name"]
    return name, {key: json.loads(rule) for key, rule in rules}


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
        preset = {"name": name, "keys": list(rules), "rules": rules}
        record = {"customPolicies": [*_custom_presets(sandbox, name), preset]}
    if fault("refused-preset-recorded"):
        sandbox.update(record)
    if not fault("preset-never-reaches-gateway"):
        change_rules(sandbox, rules, [])
    if fault("preset-restarts-sandbox"):
        container = sandbox.container
        container.update({"restarts": container.record.get("restarts", 0) + 1})
    sandbox.update(record)
    say(f"  Applied preset: {name}")


def _remove(sandbox: Sandbox, name: str) -> None:
    entry = sandbox.entry
    custom = {each["name"]: each["keys"] for each in entry.get("customPolicies", [])}
    # Later releases know a preset only from the live policy.
    is_live = (
        name in policy.PRESETS and policy.rule_key(name, sandbox.agent) in sandbox.live["policies"]
    )
    if name not in (*custom, *entry["policies"]) and not (is_live and since("0.0.117")):
        raise Exit(f"  Preset '{name}' is not applied.")
    if not fault("removed-preset-stays-open"):
        change_rules(sandbox, {}, custom.get(name) or [policy.rule_key(name, sandbox.agent)])
    rest = [other for other in entry["policies"] if other != name]
    sandbox.update({"policies": rest, "customPolicies": _custom_presets(sandbox, name)})
    say(f"  Removed preset: {name}")


def _custom_presets(sandbox: Sandbox, without: str) -> list[Json]:
    return [each for each in sandbox.entry.get("customPolicies", []) if each["name"] != without]


def _exclude(sandbox: Sandbox, key: str, is_excluded: bool) -> None:
    earlier = [each["key"] for each in sandbox.entry.get("baselineExclusions", [])]
    if key not in (own := policy.compose(sandbox.agent, [])) or not (is_excluded or key in earlier):
        raise Exit(f"  '{key}' is not {'in the baseline' if is_excluded else 'excluded'}.")
    change_rules(sandbox, {} if is_excluded else {key: own[key]}, [key] * is_excluded)
    keys = [other for other in earlier if other != key] + [key] * is_excluded
    sandbox.update({"baselineExclusions": [{"key": each} for each in keys]})
    say(f"  {'Excluded' if is_excluded else 'Restored'} baseline entry: {key}")


def change_rules(sandbox: Sandbox, added: Json, removed: list[str]) -> None:
    """Read the live policy, and set it again with these changes."""
    live = openshell_json("policy", "get", sandbox.name, "--base")["policy"]["network_policies"]
    rules = {key: rule for key, rule in (live | added).items() if key not in removed}
    write_json(file := world.path("policy-to-set.json"), {"network_policies": rules})
    openshell("policy", "set", "--policy", file, "--wait", sandbox.name)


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
