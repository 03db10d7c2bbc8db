"""`nemoclaw <name> doctor`"""

import json

from ..flags import Flags
from ..host import succeeds
from ..request import REFUSAL
from ..sandbox import Sandbox
from ..world import Exit, NotPlayed, say


def main(sandbox: Sandbox, args: list[str]) -> None:
    if "--json" not in Flags(args, "--json", REFUSAL):
        raise NotPlayed("`doctor` without --json")
    docker = succeeds("docker", "info") or sandbox.world.fault("doctor-overlooks-docker")
    phase = sandbox.live["summary"]["phase"] if sandbox.live else "absent"
    route = sandbox.gateway.state["route"] or {"provider": "unknown", "model": "unknown"}
    items = [
        ("Host", "Docker daemon", docker, "answers" if docker else "cannot connect"),
        (
            "Gateway",
            "OpenShell status",
            sandbox.reachable,
            f"connected to {sandbox.host.gateway_name}",
        ),
        ("Sandbox", "Live sandbox", phase == "Ready", f"{sandbox.name} present ({phase})"),
        ("Inference", "Route", True, f"{route['provider']} / {route['model']}"),
    ]
    checks = [
        {"group": group, "label": label, "status": "ok" if good else "fail", "detail": detail}
        for group, label, good, detail in items
    ]
    failed = sum(check["status"] == "fail" for check in checks)
    report = {"schemaVersion": 1, "sandbox": sandbox.name, "status": "fail" if failed else "ok"}
    say(json.dumps(report | {"failed": failed, "warnings": 0, "checks": checks}, indent=2))
    if failed:
        raise Exit
