"""The targets that the console offers."""

from collections.abc import Sequence

from ...engine.errors import UsageError
from ...engine.frontend import Request, TargetSpec, parse_target
from ..views import labels


def find_target(request: Request, name: str) -> TargetSpec | None:
    """The target of that name, or None if the name is not valid."""
    try:
        return parse_target(name, request.settings.targets)
    except UsageError:
        return None


def are_valid(request: Request, names: Sequence[str]) -> bool:
    """Whether each name is that of a target."""
    return all(find_target(request, name) for name in names)


def pools_on_offer(request: Request, given: Sequence[str]) -> dict[str, Sequence[str]]:
    """By label: each known target, the pool that was `given` at the start, and the current one."""
    named = (name for name in request.settings.targets if find_target(request, name))
    pools: list[Sequence[str]] = [[name] for name in ("local", "rehearsal", *named)]
    pools += [given] if are_valid(request, given) else []
    return {labels.pool_label(names): names for names in (*pools, request.targets)}


def pin_targets(request: Request) -> Request:
    """Name the targets in the request, so that a later change of settings leaves them alone."""
    return request.with_options(targets=[target.name for target in request.pool])
