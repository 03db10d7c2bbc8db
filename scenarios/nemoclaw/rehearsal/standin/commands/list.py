"""`nemoclaw list`"""

import json

from .. import inference
from ..flags import Flags
from ..request import REFUSAL
from ..sandbox import summary
from ..state import Host
from ..world import NotPlayed, World, say, warn


def main(world: World, args: list[str]) -> None:
    if "--json" not in Flags(args, "--json", REFUSAL):
        raise NotPlayed("`nemoclaw list` without --json")
    host = Host()
    entries = {} if world.fault("list-omits-sandbox") else host.sandboxes
    default = host.load("sandboxes.json").get("defaultSandbox")
    session = host.load("onboard-session.json")
    last = session["sandboxName"] if session.get("status") == "complete" else None
    rows = [
        summary(entry)
        | {"dashboardPort": entry.get("dashboardPort"), "isDefault": name == default}
        | {"gpuEnabled": False, "activeSessionCount": 0}
        for name, entry in entries.items()
    ]
    if world.fault("list-prints-key"):
        warn(f"[debug] key={world.secrets['NVIDIA_INFERENCE_API_KEY']}")
    if world.fault("list-shows-stale-model"):
        rows = [row | {"model": inference.OTHER_MODEL} for row in rows]
    listing = {
        "schemaVersion": 1,
        "defaultSandbox": default,
        "recovery": {"recoveredFromSession": False, "recoveredFromGateway": 0},
        "lastOnboardedSandbox": last,
        "sandboxes": rows,
    }
    say(json.dumps(listing, indent=2))
