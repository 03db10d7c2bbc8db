"""Backs up the workspace, destroys the sandbox, and onboards again. `suite.backup` restores it."""

import secrets
from dataclasses import dataclass

from .....clients.nemoclaw.host import programs
from .....clients.nemoclaw.host.backup_script import SCRIPT, BackupScriptClient
from .....clients.nemoclaw.sandbox.agent import workspace
from .....engine import (
    Cause,
    CommandResult,
    Context,
    FailureClass,
    Idempotence,
    Phase,
    RetryPolicy,
    check,
)
from ...boundaries import CLI, GATEWAY, STATE
from ...support.instance import clients
from ...support.retries import SANDBOX_GONE, provider_was_unavailable, terminal_at_last
from ..diagnosis import summarize_failure
from ..run import completed, expect_success, last_result, onboard, onboarding_env, run_onboarding
from .common import Flow, flow_action, flow_check

DESTROY = RetryPolicy(
    id="state-backup-destroy",
    operation="`nemoclaw NAME destroy`, between a backup and its restore",
    owner="openshell",
    signature="It exits with an error, and the sandbox still exists",
    basis="the registry and the gateway show whether the sandbox still exists",
    idempotence=Idempotence.RECONCILED_MUTATION,
    attempts=2,
    delay=10,
    disposition="Bounded retry; a failure is a cleanup failure",
)

WORKSPACE = workspace("openclaw")

_KEPT = (
    *("SOUL.md", "USER.md", "IDENTITY.md", "AGENTS.md", "MEMORY.md"),
    *("memory/2026-04-20.md", "memory/projects/it's a note.md"),
)
_ALSO_REQUIRED = ("TOOLS.md", "HEARTBEAT.md")
"""Later releases refuse to back up a workspace without these, and earlier ones ignore them."""


@dataclass(frozen=True)
class SavedWorkspace:
    """The text of each file that was backed up, and the source tree whose script did it."""

    tree: str
    texts: dict[str, str]

    def found_in(self, ctx: Context) -> list[str]:
        """The files that the sandbox now has with exactly that text."""
        found = clients(ctx).sandbox.read_texts([f"{WORKSPACE}/{name}" for name in self.texts])
        return [
            name for name, text in self.texts.items() if found.get(f"{WORKSPACE}/{name}") == text
        ]


@dataclass(frozen=True)
class _BackupRun:
    result: CommandResult
    sandbox_id: str


@flow_action("backup.run")
def back_up(ctx: Context) -> None:
    """Write the agent's five files and two notes of its memory, and run `backup-workspace.sh`."""
    stack = clients(ctx)
    saved = SavedWorkspace(_tree(ctx), {name: f"Note {secrets.token_hex(12)}\n" for name in _KEPT})
    for name, text in (saved.texts | dict.fromkeys(_ALSO_REQUIRED, "\n")).items():
        stack.sandbox.write_text(f"{WORKSPACE}/{name}", text)
    ctx.share(saved, lasting=True)
    result = BackupScriptClient(ctx.target, stack.instance, saved.tree).back_up()
    ctx.share(_BackupRun(result, stack.gateway.sandbox_id()), cite=True)


@flow_check("backup.saved")
def workspace_is_saved(ctx: Context) -> None:
    """The script succeeds, and the host has one backup with each file unchanged."""
    saved, result = ctx.shared(SavedWorkspace), ctx.shared(_BackupRun).result
    ending = summarize_failure(result) if result.exit_code else "exit 0"
    ctx.expect(ending, "the result of `backup-workspace.sh backup`").equals("exit 0")
    ctx.expect(result.output, "its output").contains("Backup saved")
    script = BackupScriptClient(ctx.target, clients(ctx).instance, saved.tree)
    made = sorted(script.names())
    ctx.expect(len(made), "the number of backups").equals(1)
    copies = {name: script.read(made[0], name) for name in saved.texts}
    ctx.expect(copies, "the files in the backup").equals(saved.texts)


@check(
    "onboarding.backup.destroyed",
    timeout=900,
    boundaries=[CLI, GATEWAY, STATE],
    policies=[DESTROY, SANDBOX_GONE],
    phase=Phase.ONBOARDING,
)
def sandbox_is_destroyed(ctx: Context) -> None:
    """`destroy` takes the sandbox off the gateway and out of `nemoclaw list`."""
    stack = clients(ctx)
    name = stack.instance.sandbox

    def exists() -> bool:
        return name in stack.state.entries() or stack.gateway.phase() not in (None, "Deleting")

    def classify(result: CommandResult) -> FailureClass | None:
        return FailureClass.TRANSIENT_EXTERNAL if result.exit_code and exists() else None

    result = ctx.retry(
        DESTROY,
        stack.cli.destroy,
        terminal_at_last(DESTROY, classify, FailureClass.CLEANUP),
        reconcile=exists,
        describe=CommandResult.summary,
    )
    if result.exit_code:
        ctx.warn(f"`destroy` exited {result.exit_code}, although it removed the sandbox.")
    ctx.poll(SANDBOX_GONE, stack.gateway.sandboxes, lambda phases: name not in phases)
    # With no row to show, the text still names the sandbox of a saved onboarding.
    listed = stack.operations.listing_text()
    ctx.expect(listed, "the output of `nemoclaw list`").lacks_match(rf"(?<![\w./-]){name}(?![\w-])")


@flow_action("backup.onboard-again")
def onboard_again(ctx: Context) -> None:
    """Onboard a new sandbox with the name and the choices of the destroyed one."""
    run_onboarding(ctx, onboarding_env(ctx))


@flow_check("backup.recreated")
def sandbox_is_recreated(ctx: Context) -> None:
    """The second onboarding completes, and its sandbox has none of the destroyed one's files."""
    if (result := last_result(ctx)).exit_code and provider_was_unavailable(result.output):
        observed = summarize_failure(result)
        ctx.fail("the provider was unavailable", cause=Cause.EXTERNAL, observed=observed)
    expect_success(ctx, "onboarding after `destroy`")
    old_id = ctx.shared(_BackupRun).sandbox_id
    ctx.expect(clients(ctx).gateway.sandbox_id(), "the sandbox's ID").differs_from(old_id)
    survivors = ctx.shared(SavedWorkspace).found_in(ctx)
    ctx.expect(survivors, "the destroyed sandbox's files in the new one").is_empty()


def _tree(ctx: Context) -> str:
    """Prefer the tree that `nemoclaw` runs, since a checkout may be of another release."""
    running = programs.source_tree(ctx.target, ctx.target.which("nemoclaw") or "nemoclaw")
    for tree in filter(None, (running, ctx.setting("nemoclaw.checkout"))):
        if ctx.target.read_file(f"{tree}/{SCRIPT}") is not None:
            return tree
    ctx.block(
        f"There is no NemoClaw source tree with {SCRIPT}.",
        "Clone the release under test, and add --set nemoclaw.checkout=DIR.",
        code="no-checkout",
    )


BACKUP = Flow(
    [
        *(onboard, completed, back_up, workspace_is_saved),
        *(sandbox_is_destroyed, onboard_again, sandbox_is_recreated),
    ],
    "backup-restore",
)
