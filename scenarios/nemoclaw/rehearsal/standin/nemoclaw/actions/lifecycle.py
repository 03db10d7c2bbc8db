"""Stops, starts, recovers and destroys a sandbox."""

import shutil

from ...core import AGENTS, Exit, NotSimulated, fault, fault_once, say, since, world
from ..calls import docker, failure, openshell
from ..sandbox import Sandbox
from ..usage import is_confirmed, parse_flags


def stop(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> stop`"""
    parse_flags(args, "")
    name = _container_name(sandbox)
    if not fault("stop-leaves-running"):
        docker("stop", name)
        if not fault("stop-keeps-forward"):
            sandbox.container.stop_forwards()
    say(f"  Sandbox '{sandbox.name}' stopped. Workspace state is preserved.")


def start(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> start`"""
    parse_flags(args, "")
    _start_container(sandbox)
    container = sandbox.container
    container.update({"unenforced": fault("start-drops-enforcement")})
    if sandbox.mcp_servers and fault("start-loses-mcp-token"):
        container.update({"providers": {}})
    sandbox.ensure_agent(forwarded=not fault("start-forgets-forward"))
    if fault("start-loses-files"):
        sandbox.empty_workspace()
    say(f"  Container '{container.name}' started.")


def recover(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> recover`"""
    parse_flags(args, "")
    if not sandbox.reachable:
        raise Exit("  The gateway cannot be reached, and this command does not start it.")
    if not sandbox.live and fault("recover-succeeds-without-container"):
        return say(f"  Sandbox '{sandbox.name}' could not be found.")
    if sandbox.container.status != "running":
        if fault("recover-breaks-stopped-sandbox"):
            sandbox.container.update({"damaged": True})  # it replaces the container's supervisor
        _start_container(sandbox)
    sandbox.require_ready()
    if not fault("recover-leaves-agent-dead"):
        if since("0.0.127") and not sandbox.container.agent.alive:
            advice = "Restart it through the agent or restart the sandbox through OpenShell."
            raise Exit(f"  The native agent gateway is stopped. {advice}")
        sandbox.ensure_agent()
    sandbox.container.update({"approved": True})
    say(f"  Probe complete: recovered {AGENTS[sandbox.agent]} gateway in '{sandbox.name}'.")


def restart_gateway(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> gateway restart`"""
    if args != ["restart"]:
        raise NotSimulated("`gateway` except `restart`")
    sandbox.require_ready()
    sandbox.container.agent.stop()
    if sandbox.agent == "hermes" and fault("hermes-restart-never-returns"):
        raise Exit("  The gateway did not become healthy in time.")
    sandbox.ensure_agent()
    say(f"  ✓ Gateway restarted in '{sandbox.name}'.")


def _container_name(sandbox: Sandbox) -> str:
    if (name := sandbox.container.name) not in docker("ps", "-a", changes=False).split():
        raise failure(f"No Docker container found for sandbox '{sandbox.name}'.")
    return name


def _start_container(sandbox: Sandbox) -> None:
    name, record = _container_name(sandbox), sandbox.container.record
    is_locked_out = record.get("locked") and fault("shields-up-breaks-restart")
    if record.get("stopped") and (record.get("damaged") or is_locked_out):
        raise Exit(f"  The container of '{sandbox.name}' exited as it started.")
    docker("start", name)


def destroy(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> destroy`"""
    flags = parse_flags(args, "--yes,-y --cleanup-gateway --no-cleanup-gateway")
    if not is_confirmed(flags, f"Destroy sandbox '{sandbox.name}'?"):
        return
    say(f"  Deleting sandbox '{sandbox.name}'...")
    if fault("destroy-always-fails") or fault_once("destroy-fails-once"):
        raise Exit(f"  Failed to destroy sandbox '{sandbox.name}'.")
    if sandbox.live and sandbox.container.record.get("locked") and fault("shields-block-destroy"):
        raise Exit("  Could not clear the sandbox's files: permission denied.")
    if sandbox.mcp_servers and sandbox.live:
        sandbox.require_writable_mcp_config()
    if fault("destroyed-files-come-back") and sandbox.live:
        shutil.copytree(sandbox.state_folder, world.path("undeleted"), dirs_exist_ok=True)
    if fault("destroy-leaves-container"):
        del sandbox.gateway.state["sandboxes"][sandbox.name]
        sandbox.gateway.save()
        sandbox.host.unregister(sandbox.name)
    elif not fault("destroy-leaves-sandbox"):
        if not sandbox.reachable:
            raise Exit(f"  Failed to destroy sandbox '{sandbox.name}'.")
        if sandbox.live:
            container = sandbox.container
            openshell("sandbox", "delete", sandbox.name)
            if not fault("destroy-trusts-openshell"):
                container.remove()
        for provider in sandbox.gateway.state["providers"]:
            if provider.startswith(f"{sandbox.name}-"):
                openshell("provider", "delete", provider)
        sandbox.shields_timer.stop()
        sandbox.host.save(f"state/shields-{sandbox.name}.json", {})
        sandbox.host.unregister(sandbox.name)
        by_default = fault("destroy-removes-gateway") and "--no-cleanup-gateway" not in flags
        is_asked = "--cleanup-gateway" in flags and not fault("destroy-ignores-cleanup-flag")
        if (is_asked or by_default) and not sandbox.gateway.sandboxes:
            sandbox.gateway.process.stop()
    say(f"  ✓ Sandbox '{sandbox.name}' destroyed")
