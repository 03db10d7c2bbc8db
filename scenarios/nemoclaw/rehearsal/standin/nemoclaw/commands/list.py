"""`nemoclaw list`"""

from ...core import Exit, Json, fault, say, say_json, warn, world
from ...services.provider import OTHER_MODEL
from ..sandbox import summarize
from ..state import HostState
from ..usage import parse_flags


def main(args: list[str]) -> None:
    as_json, host = "--json" in parse_flags(args, "--json"), HostState()
    entries = {} if fault("list-omits-sandbox") else host.sandboxes
    if not (host.load("sandboxes.json") or fault("list-needs-registry")):
        found = host.gateway.sandboxes if host.gateway.process.alive else {}
        entries = {name: {"name": name} for name in found}
    session = host.load("onboard-session.json")
    last = session["sandboxName"] if session.get("status") == "complete" else None
    rows = [
        summarize(entry)
        | {"dashboardPort": entry.get("dashboardPort"), "isDefault": name == host.default_sandbox}
        | {"gpuEnabled": False, "activeSessionCount": 0}
        for name, entry in entries.items()
        if not entry.get("hidden")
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
    say_json(listing) if as_json else say(_as_text(rows))


def _as_text(rows: list[Json]) -> str:
    if fault("list-text-crashes"):
        raise Exit("TypeError: Cannot read properties of undefined (reading 'length')")
    lines = ["", "  Sandboxes:"]
    for row in rows:
        port = (rows[0] if fault("list-repeats-first-dashboard") else row)["dashboardPort"]
        shown = [f"{field}: {row[field] or 'unknown'}" for field in ("agent", "model", "provider")]
        lines += [f"    {row['name']}{' *' * row['isDefault']}", f"      {'  '.join(shown)}"]
        lines += [f"      dashboard: http://127.0.0.1:{port}/"] if port else []
    return "\n".join(lines)
