"""`nemoclaw <name> shields`. A timer of up to a minute skips its wait; others run until killed."""

import json
import time

from ...containers.permissions import CONFIGS, is_world_writable
from ...core import Exit, Flags, Json, fault, now, read, read_json, say, warn, write
from ..masking import mask
from ..sandbox import Sandbox
from ..usage import parse_flags, show_hidden_help

MAX_SECONDS = 1800
_MCP = "mcp_bridge_"
UNITS = {"s": 1, "m": 60, "h": 3600}
PERMISSIVE = {"endpoints": [{"host": "*.github.com", "port": 443}], "binaries": [{"path": "/**"}]}


def main(sandbox: Sandbox, args: list[str]) -> None:
    if args[1:] == ["--help"]:
        return show_hidden_help("shields", args)
    flags = parse_flags(args, "--timeout= --reason= --policy=", words=1)
    state = sandbox.host.load(f"state/shields-{sandbox.name}.json")
    if flags.words == ["status"]:
        is_untimed = state.get("shieldsDown") and not sandbox.shields_timer.alive
        if is_untimed and sandbox.live and not fault("dead-shields-timer-unnoticed"):
            warn("  Warning: the auto-restore timer is no longer live; attempting inline restore.")
            sandbox.live["policies"], state = state["snapshot"], {"shieldsDown": False}
            _save_change(sandbox, True, state, {"action": "shields_auto_restore"})
        _show_status(sandbox, state)
        return None
    sandbox.require_ready()
    if flags.words == ["up"]:
        _raise_shields(sandbox, state)
    elif flags.words == ["down"]:
        _lower_shields(sandbox, state, flags)
    else:
        raise Exit(f"  command sandbox:shields:{':'.join(flags.words)} not found", 2)


def _show_status(sandbox: Sandbox, state: Json) -> None:
    if state.get("shieldsDown"):
        minutes, seconds = divmod(int(state["until"] - time.time()), 60)
        say(f"  Shields: DOWN (temporarily unlocked)\n  Auto-lockdown in: {minutes}m {seconds}s")
        say(f"  Reason:  {state['reason']}")
    elif state and _has_drifted(sandbox) and not fault("shields-drift-unnoticed"):
        raise Exit("  Shields: UP (DRIFTED — declared locked but sandbox filesystem differs)", 2)
    elif state or fault("shields-up-but-writable"):
        say("  Shields: UP (lockdown active)")
    else:
        say("  Shields: NOT CONFIGURED (default mutable state)")


def _raise_shields(sandbox: Sandbox, state: Json) -> None:
    if state and not state["shieldsDown"]:
        if fault("second-shields-up-unlocks"):
            sandbox.container.update({"locked": False})
        return say("  Lockdown is already active.")
    if state and not fault("shields-up-keeps-open-policy"):
        sandbox.live["policies"] = _with_current_mcp_rules(sandbox, state["snapshot"])
    sandbox.shields_timer.stop()
    locked = not fault("shields-up-but-writable")
    _save_change(sandbox, locked, {"shieldsDown": False}, {"action": "shields_up"})
    say(f"  Lockdown active for {sandbox.name}")


def _with_current_mcp_rules(sandbox: Sandbox, rules: Json) -> Json:
    """A server that was added or removed while the shields were down stays so."""
    if fault("shields-up-restores-old-mcp-rules"):
        return rules
    current = {key: rule for key, rule in sandbox.live["policies"].items() if key.startswith(_MCP)}
    return {key: rule for key, rule in rules.items() if not key.startswith(_MCP)} | current


def _lower_shields(sandbox: Sandbox, state: Json, flags: Flags) -> None:
    timeout = flags.get("--timeout", "5m")
    seconds, reason = int(timeout[:-1]) * UNITS[timeout[-1]], flags.get("--reason")
    if seconds > MAX_SECONDS and not fault("shields-down-unbounded"):
        raise Exit(f"  Duration {seconds}s exceeds maximum of {MAX_SECONDS}s (30 minutes)", 2)
    if state.get("shieldsDown") and not fault("second-shields-down-accepted"):
        raise Exit(f"  Config is already unlocked for {sandbox.name}.")
    if not state and sandbox.agent == "hermes" and fault("first-shields-down-fails"):
        raise Exit("  The config's folder does not have the expected mode.")
    state = {"shieldsDown": True, "until": time.time() + seconds, "reason": reason}
    state["snapshot"] = sandbox.live["policies"]
    if "--policy" in flags and not fault("shields-down-ignores-policy"):
        sandbox.live["policies"] = read_json(flags.get("--policy"))["network_policies"]
    else:
        sandbox.live["policies"] = sandbox.live["policies"] | {"permissive": PERMISSIVE}
    audited = reason if fault("shields-audit-keeps-token") else mask(reason)
    entry = {"action": "shields_down", "reason": audited}
    _save_change(sandbox, fault("shields-down-stays-locked"), state, entry)
    say(f"  Config unlocked for {sandbox.name} (auto-lockdown in: {timeout})")
    if seconds > 60:
        sandbox.shields_timer.stop()
        sandbox.shields_timer.start_serving({}, "shields/timer.js", sandbox.name)
    elif not fault("shields-timer-dead"):
        if not fault("shields-timer-keeps-open-policy"):
            sandbox.live["policies"] = state["snapshot"]
        waited = 4 * seconds if fault("shields-timer-late") else seconds
        ended = time.time() + (0 if fault("shields-timer-early") else waited)
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(ended))
        entry = {"action": "shields_auto_restore", "timestamp": stamp}
        _save_change(sandbox, True, {"shieldsDown": False}, entry)


def _has_drifted(sandbox: Sandbox) -> bool:
    return any(is_world_writable(sandbox.container, path) for path in CONFIGS)


def _save_change(sandbox: Sandbox, locked: bool, state: Json, entry: Json) -> None:
    sandbox.gateway.set_policies(sandbox.name, sandbox.live["policies"])
    sandbox.container.update({"locked": locked})
    sandbox.host.save(f"state/shields-{sandbox.name}.json", state)
    log = f"{sandbox.host.folder}/state/shields-audit.jsonl"
    write(log, read(log) + json.dumps({"sandbox": sandbox.name, "timestamp": now()} | entry) + "\n")
