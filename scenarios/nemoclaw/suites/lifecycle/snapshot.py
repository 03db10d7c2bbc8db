"""A snapshot brings the workspace back exactly as it was, and holds no credential."""

import secrets
from dataclasses import dataclass

from .....clients.nemoclaw.host.backups import Snapshot
from .....engine import Context, Suite, check
from ...boundaries import AGENT, CLI, PROVIDER, SANDBOX, STATE
from ...onboarding.expected_states import ANSWERING
from ...state.capture import Capture
from ...state.run_captures import observe, record
from ...support.features import require_command
from ...support.instance import clients
from ...support.prompts import TURN_POLICIES, expect_agent_answers
from .common import (
    backups,
    earlier,
    expect_notes,
    expect_refusal,
    expect_same_files,
    expect_success,
)
from .leaks import Credentials
from .workspace_files import Notes, fresh


@dataclass(frozen=True)
class Saved:
    snapshot: Snapshot
    texts: dict[str, str]
    capture: Capture


@dataclass(frozen=True)
class Taken:
    notes: Notes
    credentials: Credentials
    older: Saved
    newer: Saved


@check("snapshot.create.listed", timeout=1200, boundaries=[CLI, SANDBOX, STATE])
def created_and_listed(ctx: Context) -> None:
    """Two snapshots are listed, each in a folder of its own with the workspace of its time."""
    for verb in ("create", "list"):
        require_command(ctx, f"<name> snapshot {verb}")
    store, notes, credentials = backups(ctx), Notes(), Credentials.gather(ctx)
    workspaces = {
        _label(): fresh("edited", "deleted", "folder/nested"),
        _label(): fresh("edited", "deleted", "folder/nested", "between"),
    }
    captures: dict[str, Capture] = {}
    for age, (label, texts) in zip(("older", "newer"), workspaces.items(), strict=True):
        with notes.holding(ctx, texts | credentials.decoy_note):
            captures[label] = record(ctx, clients(ctx), f"snapshot-{age}")
            expect_notes(ctx, captures[label], notes, texts | credentials.decoy_note)
            expect_success(ctx, store.create(label), "snapshot create")
    listed = {row.label: row for row in store.listed()}
    ctx.expect(list(listed), "the labels in `snapshot list`").contains_all(workspaces)
    older, newer = (
        Saved(listed[name], texts, captures[name]) for name, texts in workspaces.items()
    )
    ctx.share(Taken(notes, credentials, older, newer), cite=True)
    for saved in (older, newer):
        copies = store.files_holding(saved.snapshot.folder, saved.texts.values())
        ctx.expect(len(copies), f"the number of files saved in {saved.snapshot.label}").equals(
            len(saved.texts)
        )


@check("snapshot.backup.no-credentials", timeout=300, boundaries=[CLI, STATE])
def holds_no_credentials(ctx: Context) -> None:
    """A snapshot holds no key, no stored login, and not the token of the agent's gateway."""
    taken = _taken(ctx, "create")
    saved = taken.newer
    taken.credentials.expect_none_in(ctx, saved.snapshot.folder, saved.texts["edited"])


@check("snapshot.create.repeated-label", timeout=480, boundaries=[CLI, STATE])
def repeated_label_refused(ctx: Context) -> None:
    """A label that is in use is refused, and no snapshot is added or changed."""
    label, store = _taken(ctx, "create").older.snapshot.label, backups(ctx)
    before = store.checksums()
    ctx.expect(len(before), "the number of files in the snapshots").at_least(1)
    expect_refusal(ctx, store.create(label), "a snapshot with a used label", "already exists")
    ctx.expect(store.checksums() ^ before, "the files that changed").is_empty()


@check("snapshot.restore.unknown", timeout=600, boundaries=[CLI, SANDBOX])
def unknown_restores_nothing(ctx: Context) -> None:
    """Restoring a snapshot that does not exist fails, and leaves the workspace alone."""
    notes, texts, label = _taken(ctx, "restore").notes, fresh("edited", "later"), _label()
    with notes.holding(ctx, texts):
        result = backups(ctx).restore(label)
        expect_notes(ctx, observe(ctx, clients(ctx), "files"), notes, texts)
    expect_refusal(ctx, result, "restoring an unknown snapshot", label)


@check("snapshot.restore.newest", timeout=600, boundaries=[CLI, SANDBOX])
def newest_is_restored(ctx: Context) -> None:
    """`snapshot restore` undoes edits and deletions, and removes files written since."""
    taken = _taken(ctx, "restore")
    _expect_restored(ctx, taken, "", taken.newer, "newer")


@check(
    "snapshot.restore.older",
    timeout=1200,
    boundaries=[CLI, SANDBOX, AGENT, PROVIDER],
    policies=TURN_POLICIES,
)
def older_is_restored(ctx: Context) -> None:
    """A timestamp brings back the older snapshot's workspace, and the agent still answers."""
    taken = _taken(ctx, "restore")
    _expect_restored(ctx, taken, taken.older.snapshot.timestamp, taken.older, "older")
    expect_agent_answers(ctx, clients(ctx))


def _expect_restored(ctx: Context, taken: Taken, selector: str, saved: Saved, age: str) -> None:
    with taken.notes.holding(ctx, fresh("edited", "between", "later", "folder/later")):
        expect_success(ctx, backups(ctx).restore(selector), "snapshot restore")
        restored = record(ctx, clients(ctx), f"restored-{age}")
    # A backup may drop the decoy or empty it.
    expect_same_files(ctx, saved.capture, restored, taken.notes, taken.credentials.decoy_note)


def _taken(ctx: Context, verb: str) -> Taken:
    require_command(ctx, f"<name> snapshot {verb}")
    return earlier(ctx, Taken, "a pair of snapshots")


def _label() -> str:
    return f"seatrial-{secrets.token_hex(4)}"


SNAPSHOT = Suite(
    "suite.snapshot",
    [
        *(created_and_listed, holds_no_credentials, repeated_label_refused),
        *(unknown_restores_nothing, newest_is_restored, older_is_restored),
    ],
    aliases=["snapshot", "snapshot-lifecycle"],
    family="lifecycle",
    requires_state=ANSWERING,
    description="A snapshot brings the workspace back exactly, and holds no credential.",
)
