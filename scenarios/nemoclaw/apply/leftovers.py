"""Lists what exists after a failed `apply`, which removes none of it."""

from collections.abc import Callable

from ....clients.nemoclaw import Clients
from ....clients.nemoclaw.host.registry import is_pending
from ....clients.targets import DockerEngine
from ....engine import Context, TargetError
from .lookup import home_of
from .steps import ApplyPlan


def describe_leftovers(ctx: Context, apply_plan: ApplyPlan) -> dict[str, str]:
    """One line for each part of the instance, by label."""
    instance = apply_plan.instance(home_of(ctx))
    stack, name = Clients(ctx.target, instance), instance.sandbox

    def gateway() -> str:
        if not ctx.target.port_is_open(instance.gateway_port):
            return f"{instance.gateway} is not running"
        return f"{instance.gateway} is {stack.gateway.status().status}"

    def sandbox() -> str:
        phase = stack.gateway.phase()
        return f"{name} is {phase} on the gateway" if phase else f"the gateway has no {name}"

    def route() -> str:
        live = stack.inference().facts()
        if attached := live.get("attached"):
            return f"{attached} is attached"
        return f"{live['model']} on {live['provider']}" if live else "none"

    def registry() -> str:
        if (record := stack.state.records().get(name)) is None:
            return f"lacks {name}"
        return f"has {name}{', marked as unfinished' if is_pending(record) else ''}"

    def containers() -> str:
        found = DockerEngine(ctx.target).containers(instance.container_labels)
        return ", ".join(f"{item.name} ({item.state})" for item in found) or "none"

    def session() -> str:
        if (saved := stack.state.session()) is None:
            return "none"
        step = f" at its {saved.failed_step} step" if saved.failed_step else ""
        return f"{saved.status.replace('_', ' ')}{step}"

    queries: dict[str, Callable[[], str]] = {"gateway": gateway}
    if ctx.target.port_is_open(instance.gateway_port):
        queries |= {"sandbox": sandbox, "route": route}
        queries["keys"] = lambda: ", ".join(stack.gateway.providers()) or "none"
    queries |= {"registry": registry, "container": containers, "session": session}
    return {label: _answer(query) for label, query in queries.items()}


def _answer(query: Callable[[], str]) -> str:
    try:
        return query()
    except TargetError as error:
        return f"unknown: {error}"
