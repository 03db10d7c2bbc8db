"""`nemoclaw <name> status`"""

import json

from ...core import AGENTS, Exit, Json, fault, getenv, say
from ...gateway.attachments import attachment_of, handle
from ...gateway.proxy import call_attached, route_inference
from ...services.provider import CHAT, chat_body
from ..calls import openshell_json
from ..sandbox import Sandbox, has_attachment, summarize
from ..usage import parse_flags


def main(sandbox: Sandbox, args: list[str]) -> None:
    flags = parse_flags(args, "--json")
    was_reachable = sandbox.reachable
    sandbox.ensure_gateway()
    if not was_reachable and fault("status-calls-reconnecting-sandbox-stuck"):
        raise Exit(f"  Sandbox '{sandbox.name}' is stuck in 'Provisioning' phase.")
    recorded = sandbox.recorded_route
    route = sandbox.route if sandbox.live and not has_attachment(sandbox.entry) else None
    route = recorded if route and fault("status-hides-changed-route") else route
    phase = openshell_json("sandbox", "get", sandbox.name).get("phase") if sandbox.live else None
    stopped = sandbox.live and sandbox.container.status != "running"
    stopped = stopped or fault("status-misreports")
    health = _inference_health(sandbox) if phase == "Ready" and not stopped else None
    absence = "missing" if sandbox.reachable else "gateway_unreachable_after_restart"
    drifted = route and route != recorded
    report = summarize(sandbox.entry) | {
        "schemaVersion": 1,
        "found": True,
        "agentDisplayName": AGENTS[sandbox.agent],
        "agentRuntime": "gateway",
        "recordedRoute": recorded,
        "liveRoute": route,
        "routeDrift": {"live": route, "recorded": recorded} if drifted else None,
        "phase": phase,
        "gatewayState": "present" if sandbox.live else absence,
        "inferenceHealth": health,
        "rpcIssue": None,
        "failureLayer": "sandbox_container_stopped" if stopped else None,
        "dockerPaused": False,
    }
    if fault("status-overlooks-stop"):
        report["failureLayer"] = None
    say(json.dumps(report, indent=2) if "--json" in flags else _as_text(report))
    if fault("status-kills-agent"):
        sandbox.container.agent.stop()
    if fault("status-ends-forward"):
        sandbox.container.stop_forwards()
    if not (health and health["ok"]):
        raise Exit


def _as_text(report: Json) -> str:
    route, health = report["liveRoute"] or report["recordedRoute"], report["inferenceHealth"]
    lines = [
        f"  Sandbox: {report['name']}",
        f"    Model:    {route['model']}",
        f"    Provider: {route['provider']}",
        f"    Inference: {health.get('failureLabel', 'healthy') if health else 'not verified'}",
        f"    Host GPU: {'yes' if report['hostGpuDetected'] else 'no'}",
        f"    Sandbox GPU: {'enabled' if report['sandboxGpuEnabled'] else 'disabled'} (auto)",
        f"    Policies: {', '.join(report['policies']) or 'none'}",
        f"\n  Phase: {report['phase']}",
    ]
    if fault("status-text-says-offline"):
        lines.append(f"    {report['agentDisplayName']}: Offline")
    if getenv("SSH_CONNECTION") and health and not fault("status-ignores-ssh-session"):
        lines.append(f"    Remote access: run `nemoclaw {report['name']} dashboard-url`.")
    if layer := report["failureLayer"]:
        lines.insert(0, f"Failure layer: {layer}")
    return "\n".join(lines)


def _inference_health(sandbox: Sandbox) -> Json:
    status = _probe_inference(sandbox)
    health: Json = {"ok": True, "probed": True, "providerLabel": "Inference route"}
    if fault("status-degraded"):
        return health | {"probed": False, "degraded": True}
    if status == 200 or fault("status-healthy-route-broken"):
        return health
    if status in (401, 403) and fault("status-overlooks-refused-key"):
        return health
    label = "unauthorized" if status == 401 else "unhealthy"
    return health | {"ok": False, "failureLabel": label, "detail": f"HTTP {status}"}


def _probe_inference(sandbox: Sandbox) -> int:
    gateway, body = sandbox.gateway, chat_body("Hello")
    if not has_attachment(sandbox.entry):
        return route_inference(gateway, CHAT, body)[0]
    if not (attachment := attachment_of(gateway, sandbox.container)):
        return 0
    body = json.dumps(json.loads(body) | {"model": sandbox.entry["model"]})
    url, bearer = f"{attachment['url']}/chat/completions", handle(attachment["variable"])
    return call_attached(gateway, attachment, url, body, bearer)[0]
