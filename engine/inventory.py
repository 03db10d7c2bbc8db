"""Every retry and poll that the loaded packs can perform. An undeclared one cannot run."""

from collections import defaultdict
from collections.abc import Iterator

from .catalog import Catalog
from .parts import Base, ExpectedState, Group, Onboarding, Part, Suite
from .retry import RetryPolicy
from .steps import Policy, Step
from .vocabulary import Json


def retry_inventory(catalog: Catalog) -> list[Json]:
    users: dict[Policy, dict[str, None]] = defaultdict(dict)
    steps = [step for part in catalog.parts() for step in _steps_of(part)]
    for step in (*steps, *catalog.cleanups.values()):
        for policy in step.policies:
            users[policy][step.id] = None
    rows = [_row(policy, list(used_by)) for policy, used_by in users.items()]
    return sorted(rows, key=lambda row: (row["kind"] == "poll", row["id"]))


def _row(policy: Policy, used_by: list[str]) -> Json:
    is_retry = isinstance(policy, RetryPolicy)
    return {
        "id": policy.id,
        "kind": "retry" if is_retry else "poll",
        "operation": policy.operation,
        "signature": policy.signature,
        "bound": policy.bound,
        "basis": f"{policy.idempotence}: {policy.basis}" if is_retry else "read-only observation",
        "owner": policy.owner,
        "used_by": used_by,
    }


def _steps_of(part: Part) -> Iterator[Step]:
    if isinstance(part, Group | Suite | ExpectedState):
        yield from part.checks
    if isinstance(part, Base | Onboarding):
        yield from part.actions
    if isinstance(part, Base) and part.existing:
        yield from _steps_of(part.existing)
    if isinstance(part, ExpectedState) and part.failure:
        for group in part.failure.groups:
            yield from _steps_of(group)
