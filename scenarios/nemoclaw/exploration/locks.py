"""The operations on shields and snapshots, which only older releases have."""

import re

from ....engine import CHANGED, Call, CommandResult, Context, fixture, operation
from ....engine.disturbances import kill_own_processes
from ..support.features import block_removed
from ..support.instance import clients, second_clients
from .commands import UP, WRITABLE, command, extended, nemoclaw, run
from .facts import DRAFT, MISSING, NOTE, SNAPSHOT, UPLOAD, in_workspace


@fixture
def _has_shields_and_snapshots(ctx: Context) -> None:
    if clients(ctx).shields.status() is None:
        block_removed(ctx, "This release has no shields.")


def if_supported(ctx: Context, call: Call) -> Call:
    """Block the call on a release that has neither shields nor snapshots."""
    _has_shields_and_snapshots(ctx)
    return call


def kill_shields_timer(ctx: Context) -> bool:
    """Kill the process that would raise the shields again. False if there is none."""
    return kill_own_processes(ctx, rf"shields/timer\S* {clients(ctx).instance.sandbox}")


def _without_timer(ctx: Context, call: Call) -> Call:
    ctx.expect(kill_shields_timer(ctx), "whether the lowered shields have a timer").is_true()
    return call


@operation(
    "delete-snapshot",
    needs={**WRITABLE, "snapshot": "taken"},
    effect={"snapshot": "none", DRAFT: MISSING},
    is_set_up=True,
)
def snapshot_is_deleted(ctx: Context) -> None:
    """The user deletes the snapshot's folder, since NemoClaw has no command for that."""
    folders = [each for each, label in clients(ctx).backups.labels().items() if label == SNAPSHOT]
    ctx.target.run(["rm", "-rf", "--", *folders]).succeeded()
    clients(ctx).sandbox.run(["unlink", in_workspace(ctx, DRAFT)])  # or the next one would have it


def _into_new_sandbox(ctx: Context, call: Call) -> Call:
    """The new sandbox takes the name of the run's second one, so that cleanup removes it."""
    clone = second_clients(ctx)
    name, file = clone.instance.sandbox, in_workspace(ctx, NOTE)

    def destroy_clone() -> CommandResult:
        return run(ctx, nemoclaw(ctx, f"{name} destroy --yes --no-cleanup-gateway", 15))

    def verify(_: CommandResult) -> None:
        copied = clone.sandbox.read_texts([file]).get(file, MISSING)
        destroy_clone().succeeded()
        ctx.expect(copied.strip(), f"{NOTE} in the new sandbox").equals(ctx.token)

    def verify_failure(result: CommandResult) -> None:
        if name in clone.state.records():
            destroy_clone()  # or later steps would find a sandbox too many
        elif re.search(r"managed-profile clone|managed image", result.output):
            block_removed(ctx, "NemoClaw does not clone a sandbox that has a prebuilt image.")

    return extended(call, name, verify=verify, verify_failure=verify_failure)


LOWER = "<name> shields down --reason walk --timeout"
"""The command that lowers the shields, without its duration."""
OPERATIONS = [
    snapshot_is_deleted,
    command(
        "shields-up",
        "<name> shields up",
        if_supported,
        needs=UP,
        effect={"shields": "up"},
        seconds=13,
    ),
    command(
        "shields-down",
        f"{LOWER} 30m",
        if_supported,
        needs={**UP, "shields": "up"},
        effect={"shields": "down"},
        seconds=13,
    ),
    command(
        "lower-unused-shields",
        f"{LOWER} 30m",
        if_supported,
        only_in={**UP, "shields": "unused"},
        effect={"shields": "down"},
        seconds=13,
    ),
    command(
        "shields-down-briefly",
        f"{LOWER} 20s",
        if_supported,
        needs={**UP, "shields": "up"},
        only_in={"shields": ("up", "down")},  # only a reset could make them unused again
        effect={"shields": "up", "relocks": CHANGED},
        seconds=45,
    ),
    command(
        "shields-status-after-timer-died",
        "<name> shields status",
        _without_timer,
        only_in={**UP, "shields": "down"},
        effect={"shields": "up", "relocks": CHANGED},
        seconds=13,
    ),
    command(
        "snapshot-create",
        f"<name> snapshot create --name {SNAPSHOT}",
        if_supported,
        needs={**WRITABLE, "snapshot": "none"},
        must_fail={"snapshot": "taken"},
        effect={"snapshot": "taken", "backups": CHANGED},
    ),
    command(
        "snapshot-restore",
        f"<name> snapshot restore {SNAPSHOT}",
        if_supported,
        needs={**WRITABLE, "snapshot": "taken"},
        must_fail={"snapshot": "none"},
        effect={DRAFT: MISSING},
        may_change=[UPLOAD, "skill", "subagent"],
        seconds=15,
    ),
    command(
        "restore-onto-second",
        f"<name> snapshot restore {SNAPSHOT} --to (a sandbox that exists, without --force)",
        lambda ctx, call: extended(call, second_clients(ctx).instance.sandbox),
        only_in={"installed": "yes", "snapshot": "taken", "shields": "unused"},
        must_fail={},
    ),
    command(
        "restore-to-new",
        f"<name> snapshot restore {SNAPSHOT} --to (a new sandbox)",
        _into_new_sandbox,
        only_in={**UP, "shields": "unused", "snapshot": "taken"},
        seconds=90,
    ),
]
