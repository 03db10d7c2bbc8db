"""`nemoclaw <name> shields`. A timer of up to a minute runs out at once, and others never."""

import json
import time

from ..flags import Flags
from ..masking import mask
from ..permissions import CONFIGS, is_loosened
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..usage import show_hidden
from ..world import Exit, Json, load, now, read, say, write

LONGEST = 1800
UNITS = {"s": 1, "m": 60, "h": 3600}
PERMISSIVE = {"endpoints": [{"host": "*.github.com", "port": 443}], "binaries": [{"path": "/**"}]}


def main(sandbox: Sandbox, args: list[str]) -> None:
    if args[1:] == ["--help"]:
        return show_hidden("shields", args)
    flags = Flags(args, "--timeout= --reason= --policy=", REFUSAL, words=1)
    state = sandbox.host.load(f"state/shields-{sandbox.name}.json")
    if flags.words == ["status"]:
        _status(sandbox, state)
    elif not sandbox.live:
        raise Exit(f"  Sandbox '{sandbox.name}' is not running.")
    elif flags.words == ["up"]:
        _up(sandbox, sandbox.live, state)
    elif flags.words == ["down"]:
        _down(sandbox, sandbox.live, state, flags)
    else:
        raise Exit(f"  command sandbox:shields:{':'.join(flags.words)} not found", 2)


def _status(sandbox: Sandbox, state: Json) -> None:
    if state.get("shieldsDown"):
        minutes, seconds = divmod(int(state["until"] - time.time()), 60)
        say(f"  Shields: DOWN (temporarily unlocked)\n  Auto-lockdown in: {minutes}m {seconds}s")
        say(f"  Reason:  {state['reason']}")
    elif state and _loosened(sandbox) and not sandbox.world.fault("shields-drift-unnoticed"):
        raise Exit("  Shields: UP (DRIFTED — declared locked but sandbox filesystem differs)", 2)
    elif state or sandbox.world.fault("shields-up-but-writable"):
        say("  Shields: UP (lockdown active)")
    else:
        say("  Shields: NOT CONFIGURED (default mutable state)")


def _up(sandbox: Sandbox, live: Json, state: Json) -> None:
    fault = sandbox.world.fault
    if state and not state["shieldsDown"]:
        return say("  Lockdown is already active.")
    if state and not fault("shields-up-keeps-open-policy"):
        live["policies"] = state["snapshot"]
    locked = not fault("shields-up-but-writable")
    _change(sandbox, locked, {"shieldsDown": False}, {"action": "shields_up"})
    say(f"  Lockdown active for {sandbox.name}")


def _down(sandbox: Sandbox, live: Json, state: Json, flags: Flags) -> None:
    fault, timeout = sandbox.world.fault, flags.get("--timeout", "5m")
    seconds, reason = int(timeout[:-1]) * UNITS[timeout[-1]], flags.get("--reason")
    if seconds > LONGEST and not fault("shields-down-unbounded"):
        raise Exit(f"  Duration {seconds}s exceeds maximum of {LONGEST}s (30 minutes)", 2)
    if state.get("shieldsDown"):
        raise Exit(f"  Config is already unlocked for {sandbox.name}.")
    state = {"shieldsDown": True, "until": time.time() + seconds, "reason": reason}
    state["snapshot"] = live["policies"]
    if "--policy" in flags:
        live["policies"] = load(flags.get("--policy"))["network_policies"]
    else:
        live["policies"] = live["policies"] | {"permissive": PERMISSIVE}
    audited = reason if fault("shields-audit-keeps-token") else mask(sandbox.world, reason)
    entry = {"action": "shields_down", "reason": audited}
    _change(sandbox, fault("shields-down-stays-locked"), state, entry)
    say(f"  Config unlocked for {sandbox.name} (auto-lockdown in: {timeout})")
    if seconds <= 60 and not fault("shields-timer-dead"):
        if not fault("shields-timer-keeps-open-policy"):
            live["policies"] = state["snapshot"]
        _change(sandbox, True, {"shieldsDown": False}, {"action": "shields_auto_restore"})


def _loosened(sandbox: Sandbox) -> bool:
    return any(is_loosened(sandbox.container, path) for path in CONFIGS)


def _change(sandbox: Sandbox, locked: bool, state: Json, entry: Json) -> None:
    sandbox.gateway.save()
    sandbox.gateway.container(sandbox.name).update({"locked": locked})
    sandbox.host.save(f"state/shields-{sandbox.name}.json", state)
    log = f"{sandbox.host.folder}/state/shields-audit.jsonl"
    write(log, read(log) + json.dumps(entry | {"sandbox": sandbox.name, "timestamp": now()}) + "\n")
