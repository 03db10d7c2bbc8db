"""Every sign that a gateway or a sandbox exists. A probe that cannot look raises."""

from ....engine import Context
from ..instance import clients, sandbox_containers


def gateway_traces(ctx: Context) -> list[str]:
    stack = clients(ctx)
    port = stack.instance.gateway_port
    traces = [f"the registration {name}" for name in stack.gateway.registered()]
    if ctx.target.port_is_open(port):
        traces.append(f"a listener on port {port}")
    return traces + [
        f"process {process.pid}"
        for process in ctx.own_processes()
        if "openshell-gateway" in process.arguments
    ]


def sandbox_traces(ctx: Context) -> list[str]:
    stack = clients(ctx)
    traces = [f"the registry entry {name}" for name in stack.state.names_in_any_registry()]
    traces += [f"the container {container.name}" for container in sandbox_containers(ctx)]
    if ctx.target.port_is_open(stack.instance.gateway_port):
        traces += [f"the gateway's sandbox {name}" for name in stack.gateway.sandboxes()]
    return traces
