"""`nemoclaw <name> doctor`"""

from ...core import Exit, NotSimulated, fault, say_json, succeeds
from ..sandbox import Sandbox
from ..usage import parse_flags


def main(sandbox: Sandbox, args: list[str]) -> None:
    flags = parse_flags(args, "--json --fix")
    if "--json" not in flags and "--fix" not in flags:
        raise NotSimulated("`doctor` without --json or --fix")
    docker = succeeds("docker", "info") or fault("doctor-overlooks-docker")
    phase = sandbox.live["summary"]["phase"] if sandbox.live else "absent"
    route = sandbox.route or {"provider": "unknown", "model": "unknown"}
    connected = f"connected to {sandbox.host.gateway_name}"
    items = [
        ("Host", "Docker daemon", docker, "answers" if docker else "cannot connect"),
        ("Gateway", "OpenShell status", sandbox.reachable, connected),
        ("Sandbox", "Live sandbox", phase == "Ready", f"{sandbox.name} present ({phase})"),
        ("Inference", "Route", True, f"{route['provider']} / {route['model']}"),
    ]
    checks = [
        {"group": group, "label": label, "status": "ok" if good else "fail", "detail": detail}
        for group, label, good, detail in items
    ]
    failed = sum(check["status"] == "fail" for check in checks)
    report = {"schemaVersion": 1, "sandbox": sandbox.name, "status": "fail" if failed else "ok"}
    say_json(report | {"failed": failed, "warnings": 0, "checks": checks})
    if failed and (sandbox.reachable or not fault("doctor-overlooks-dead-gateway")):
        raise Exit
