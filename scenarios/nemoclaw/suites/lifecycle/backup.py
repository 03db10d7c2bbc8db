"""A backup restores the workspace of a destroyed sandbox.

A suite may not onboard, so the backup, the `destroy` and the new sandbox are an onboarding flow.
"""

from dataclasses import dataclass

from .....clients.nemoclaw.host.backup_script import BackupScriptClient
from .....engine import Context, Suite, check
from ...boundaries import HOST, SANDBOX
from ...onboarding.expected_states import SANDBOX_UP
from ...onboarding.flows.backup import WORKSPACE, SavedWorkspace
from ...support.earlier_checks import require_earlier
from ...support.instance import clients
from .common import expect_success


@dataclass(frozen=True)
class _MissingNotes:
    names: list[str]


@check("backup.workspace.restored", timeout=600, boundaries=[HOST, SANDBOX])
def workspace_is_restored(ctx: Context) -> None:
    """`backup-workspace.sh restore` gives the new sandbox the agent's five files, unchanged."""
    if (saved := ctx.shared_if_any(SavedWorkspace)) is None:
        remedy = "Choose a scenario whose name ends in backup-restore."
        ctx.block("This scenario's onboarding made no backup.", remedy, code="no-backup")
    stack = clients(ctx)
    # A kept instance has them from its last run, and the check would pass with no restore.
    restored = [f"{WORKSPACE}/{name}" for name in saved.found_in(ctx)]
    stack.sandbox.run(["rm", "-f", *restored]).succeeded()
    result = BackupScriptClient(ctx.target, stack.instance, saved.tree).restore()
    expect_success(ctx, result, "backup-workspace.sh restore")
    ctx.expect(result.output, "its output").contains("Restored")
    missing = sorted(saved.texts.keys() - saved.found_in(ctx))
    notes = [name for name in missing if name.startswith("memory/")]
    ctx.share(_MissingNotes(notes), cite=True)
    files = [name for name in missing if name not in notes]
    ctx.expect(files, "the files that are missing or changed").is_empty()


@check("backup.memory.restored", read_only=True, boundaries=[SANDBOX])
def memory_is_restored(ctx: Context) -> None:
    """The restore also brought back both notes in the memory folder, unchanged."""
    missing = require_earlier(ctx, _MissingNotes, "a restore").names
    ctx.expect(missing, "the notes that are missing or changed").is_empty()


BACKUP = Suite(
    "suite.backup",
    [workspace_is_restored, memory_is_restored],
    aliases=["backup", "state-backup-restore"],
    family="lifecycle",
    requires_state=SANDBOX_UP,
    description="The backup of a destroyed sandbox's workspace can be restored to a new one.",
    incremental=True,
)
