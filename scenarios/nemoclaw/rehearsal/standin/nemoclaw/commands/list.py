"""`nemoclaw list`"""

from ...core import NotSimulated, fault, say_json, warn, world
from ...services.provider import OTHER_MODEL
from ..sandbox import summarize
from ..state import HostState
from ..usage import parse_flags


def main(args: list[str]) -> None:
    if "--json" not in parse_flags(args, "--json"):
        raise NotSimulated("`nemoclaw list` without --json")
    host = HostState()
    entries = {} if fault("list-omits-sandbox") else host.sandboxes
    session = host.load("onboard-session.json")
    last = session["sandboxName"] if session.get("status") == "complete" else None
    rows = [
        summarize(entry)
        | {"dashboardPort": entry.get("dashboardPort"), "isDefault": name == host.default_sandbox}
        | {"gpuEnabled": False, "activeSessionCount": 0}
        for name, entry in entries.items()
    ]
    if fault("list-prints-key"):
        warn(f"[debug] key={world.secrets()['NVIDIA_INFERENCE_API_KEY']}")
    if fault("list-shows-stale-model"):
        rows = [row | {"model": OTHER_MODEL} for row in rows]
    listing = {
        "schemaVersion": 1,
        "defaultSandbox": host.default_sandbox,
        "recovery": {"recoveredFromSession": False, "recoveredFromGateway": 0},
        "lastOnboardedSandbox": last,
        "sandboxes": rows,
    }
    say_json(listing)
