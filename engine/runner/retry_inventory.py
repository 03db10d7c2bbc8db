"""Every retry and poll that the loaded packs can perform. An undeclared one cannot run."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ..authoring.parts import Base, ExpectedState, Group, Onboarding, Part, Suite
from ..authoring.retry import NoRetry, RetryPolicy
from ..authoring.steps import Policy, Step
from ..enums import Json
from ..planning.assert_rewriting import pack_source_files, parse_source
from ..planning.catalog import Catalog
from .cleanup import BUILT_IN

_ORDER = ("retry", "poll", "no-retry", "not-performed")
_POLL: Json = {
    "kind": "poll",
    "basis": "read-only observation",
    "results": "Ready, terminal, aborted or exhausted",
    "evidence": "Each probe's output, and a file with its value",
    "disposition": "A poll; it repeats no change",
}


def retry_inventory(catalog: Catalog) -> list[Json]:
    """One row for each retry and poll of the loaded packs, and for each `NoRetry`."""
    offered = (policy for pack in catalog.packs.values() for policy in pack.offered_retries)
    users = defaultdict[Policy, dict[str, None]](dict, {policy: {} for policy in offered})
    steps = [step for part in catalog.parts() for step in _steps_of(part)]
    for step in (*steps, *catalog.cleanups.values(), *BUILT_IN.values()):
        for policy in step.policies:
            users[policy][step.id] = None
    rows = [_row(policy, list(used_by)) for policy, used_by in users.items()]
    rows += [_declined(item) for pack in catalog.packs.values() for item in pack.no_retries]
    rows += _waits()
    return sorted(rows, key=lambda row: (_ORDER.index(row["kind"]), row["id"]))


def _row(policy: Policy, used_by: list[str]) -> Json:
    shared = {name: getattr(policy, name) for name in ("id", "operation", "signature", "bound")}
    shared |= {"owner": policy.owner, "used_by": used_by}
    if isinstance(policy, RetryPolicy):
        files = f", and {policy.evidence_file}" if policy.evidence_file else ""
        return shared | {
            "kind": "retry",
            "basis": f"{policy.idempotence}: {policy.basis}",
            "results": "The four retry outcomes",
            "evidence": f"Each attempt's output, the retry record{files}",
            "disposition": policy.disposition
            or "Bounded retry; fails when the attempts are used up",
        }
    return shared | _POLL


def _waits() -> Iterator[Json]:
    """`ctx.wait_until` and `ctx.start` need no policy, so they are found in the packs' source."""
    for module, file in pack_source_files().items():
        source = file.read_bytes().replace(b"\0", b"")
        has_waits = b".wait_until(" in source or b"ready=" in source
        for call in ast.walk(parse_source(file)) if has_waits else ():
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
                given = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
                if call.func.attr == "wait_until":
                    given |= zip(("ready", "timeout"), map(ast.unparse, call.args), strict=False)
                    given = {"ready": given.get("condition"), "timeout": "10"} | given
                if call.func.attr in ("wait_until", "start") and given.get("ready"):
                    yield _POLL | {
                        "id": f"{file.name}:{call.lineno}",
                        "operation": f"ctx.{call.func.attr}, for `{given['ready']}`",
                        "signature": "It is not true yet",
                        "bound": f"{given.get('timeout', 30)} s",
                        "owner": module.removeprefix("pack_"),
                        "used_by": [],
                    }


def _declined(item: NoRetry) -> Json:
    return dict.fromkeys(("signature", "basis", "owner", "results", "evidence"), "") | {
        "id": item.id,
        "kind": "no-retry" if item.performed else "not-performed",
        "operation": item.operation,
        "bound": "1 attempt" if item.performed else "",
        "disposition": item.why,
        "used_by": [],
    }


def _steps_of(part: Part) -> Iterator[Step]:
    if isinstance(part, Group | Suite | ExpectedState):
        yield from part.checks
    if isinstance(part, Base | Onboarding):
        yield from part.actions
    if isinstance(part, Onboarding):
        yield from part.on_reuse
    if isinstance(part, Base) and part.existing:
        yield from _steps_of(part.existing)
    if isinstance(part, ExpectedState) and part.failure:
        for group in part.failure.groups:
            yield from _steps_of(group)
