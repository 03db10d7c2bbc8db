"""Every sign that a gateway or a sandbox exists. A probe that cannot look raises."""

import re

from .....engine import Context
from ...support.instance import Surroundings, clients, sandbox_containers

_GATEWAY = "openshell-gateway"
_RUNS_GATEWAY = re.compile(rf"(?:\S*sh )?(?:\S*/)?{_GATEWAY}(?![\w.-])")


def gateway_traces(ctx: Context) -> list[str]:
    stack = clients(ctx)
    port = stack.instance.gateway_port
    traces = [f"the registration {name}" for name in stack.gateway.registered()]
    if ctx.target.port_is_open(port):
        traces.append(f"a listener on port {port}")
    before, own = ctx.shared(Surroundings), ctx.own_processes()
    for process in ctx.target.processes():
        # One that cleared its environment is unmarked, and shows only by being new.
        unclaimed = not process.mark and not before.had(process)
        if (process in own and _GATEWAY in process.arguments) or (
            unclaimed and _RUNS_GATEWAY.match(process.arguments)
        ):
            traces.append(f"process {process.pid}")
    return traces


def sandbox_traces(ctx: Context) -> list[str]:
    stack = clients(ctx)
    traces = [f"the registry entry {name}" for name in stack.state.names_in_any_registry()]
    traces += [f"the container {container.name}" for container in sandbox_containers(ctx)]
    if ctx.target.port_is_open(stack.instance.gateway_port):
        traces += [f"the gateway's sandbox {name}" for name in stack.gateway.sandboxes()]
    return traces
