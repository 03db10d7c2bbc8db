"""Stops, starts, recovers and destroys a sandbox."""

from ...core import AGENTS, Exit, NotSimulated, fault, say, since
from ..sandbox import Sandbox
from ..usage import parse_flags


def stop(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> stop`"""
    parse_flags(args, "")
    container = sandbox.container
    if not fault("stop-leaves-running"):
        container.update({"stopped": True})
        # Docker stops it behind the gateway's back.
        sandbox.gateway.set_phase(sandbox.name, "Error")
        if not fault("stop-keeps-forward"):
            container.agent.stop()
    say(f"  Sandbox '{sandbox.name}' stopped. Workspace state is preserved.")


def start(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> start`"""
    parse_flags(args, "")
    container = sandbox.container
    container.update({"stopped": False, "unenforced": fault("start-drops-enforcement")})
    sandbox.gateway.set_phase(sandbox.name, "Ready")
    sandbox.ensure_agent(forwarded=not fault("start-forgets-forward"))
    if fault("start-loses-files"):
        sandbox.empty_workspace()
    say(f"  Container '{container.name}' started.")


def recover(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> recover`"""
    parse_flags(args, "")
    if sandbox.container.status != "running":
        raise NotSimulated("`recover` of a stopped container")
    if not fault("recover-leaves-agent-dead"):
        if since("0.0.127") and not sandbox.container.agent.alive:
            advice = "Restart it through the agent or restart the sandbox through OpenShell."
            raise Exit(f"  The native agent gateway is stopped. {advice}")
        sandbox.ensure_agent()
    sandbox.container.update({"approved": True})
    say(f"  Probe complete: recovered {AGENTS[sandbox.agent]} gateway in '{sandbox.name}'.")


def destroy(sandbox: Sandbox, args: list[str]) -> None:
    """`nemoclaw <name> destroy`"""
    flags = parse_flags(args, "--yes,-y --cleanup-gateway --no-cleanup-gateway")
    if "--yes" not in flags:
        raise NotSimulated("the prompt of `destroy`")
    say(f"  Deleting sandbox '{sandbox.name}'...")
    if fault("destroy-leaves-container"):
        del sandbox.gateway.state["sandboxes"][sandbox.name]
        sandbox.gateway.save()
        sandbox.host.unregister(sandbox.name)
    elif not fault("destroy-leaves-sandbox"):
        if not sandbox.reachable or (sandbox.live and not sandbox.container.remove()):
            raise Exit(f"  Failed to destroy sandbox '{sandbox.name}'.")
        sandbox.host.unregister(sandbox.name)
        if "--cleanup-gateway" in flags and not sandbox.gateway.sandboxes:
            sandbox.gateway.process.stop()
    say(f"  ✓ Sandbox '{sandbox.name}' destroyed")
