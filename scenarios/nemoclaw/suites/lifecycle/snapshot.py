"""A snapshot brings the workspace back exactly as it was, and holds no credential."""

import posixpath
import secrets
from dataclasses import dataclass

from .....clients.nemoclaw.host.backups import Snapshot
from .....engine import Context, Suite, check
from ...boundaries import AGENT, CLI, PROVIDER, SANDBOX, STATE
from ...onboarding.expected_states import ANSWERING
from ...state.capture import Capture
from ...state.run_captures import read_parts, save_capture
from ...support.earlier_checks import require_earlier
from ...support.features import require_command
from ...support.instance import clients
from ...support.prompts import TURN_POLICIES, expect_agent_answers
from .backup_secrets import BackupSecrets
from .common import expect_refusal, expect_success
from .workspace_files import WorkspaceFiles, expect_files, expect_same_files, random_texts


@dataclass(frozen=True)
class _SavedSnapshot:
    snapshot: Snapshot
    texts: dict[str, str]
    capture: Capture


@dataclass(frozen=True)
class _SnapshotPair:
    files: WorkspaceFiles
    credentials: BackupSecrets
    older: _SavedSnapshot
    newer: _SavedSnapshot


@check("snapshot.create.listed", timeout=1200, boundaries=[CLI, SANDBOX, STATE])
def created_and_listed(ctx: Context) -> None:
    """Two snapshots are listed, each in its own folder with the workspace as it was then."""
    for verb in ("create", "list"):
        require_command(ctx, f"<name> snapshot {verb}")
    store, files, credentials = clients(ctx).backups, WorkspaceFiles(), BackupSecrets.gather(ctx)
    workspaces = {
        "older": random_texts("edited", "deleted", "folder/nested", "early"),
        "newer": random_texts("edited", "deleted", "folder/nested", "between"),
    }
    captures, rows = dict[str, Capture](), list[Snapshot]()
    known = {posixpath.basename(folder) for folder in store.folders()}
    for age, texts in workspaces.items():
        with files.holding(ctx, texts | credentials.fake_login):
            captures[age] = save_capture(ctx, clients(ctx), f"snapshot-{age}")
            expect_files(ctx, captures[age], files, texts | credentials.fake_login)
            expect_success(ctx, result := store.create(), "snapshot create")
            ctx.expect(result.output, "its output").matches(r"Snapshot v\d+.*created")
        rows = [row for row in store.listed() if posixpath.basename(row.folder) not in known]
        ctx.expect(len(rows), "the number of new rows in `snapshot list`").equals(len(captures))
    older, newer = (
        _SavedSnapshot(row, workspaces[age], captures[age])
        for age, row in zip(workspaces, sorted(rows, key=lambda row: row.timestamp), strict=True)
    )
    ctx.share(_SnapshotPair(files, credentials, older, newer), cite=True)
    for age, saved in zip(workspaces, (older, newer), strict=True):
        copies = store.files_holding(saved.snapshot.folder, saved.texts.values())
        ctx.expect(len(copies), f"the number of files saved in the {age} snapshot").equals(
            len(saved.texts)
        )


@check("snapshot.backup.no-credentials", timeout=300, boundaries=[CLI, STATE])
def holds_no_credentials(ctx: Context) -> None:
    """A snapshot holds no key, no stored login, and not the token of the agent's gateway."""
    pair = _require_pair(ctx, "create")
    saved = pair.newer
    pair.credentials.expect_none_in(ctx, saved.snapshot.folder, saved.texts["edited"])


@check("snapshot.create.repeated-label", timeout=1000, boundaries=[CLI, STATE])
def repeated_label_refused(ctx: Context) -> None:
    """A label is listed. A second use of it is refused, and no snapshot is added or changed."""
    label, store = _label(), require_command(ctx, "<name> snapshot create").backups
    expect_success(ctx, store.create(label), "snapshot create --name")
    ctx.expect([row.label for row in store.listed()], "the labels listed").contains(label)
    before = store.checksums()
    ctx.expect(len(before), "the number of files in the snapshots").at_least(1)
    expect_refusal(ctx, store.create(label), "a snapshot with a used label", "already exists")
    ctx.expect(store.checksums() ^ before, "the files that changed").is_empty()


@check("snapshot.restore.unknown", timeout=600, boundaries=[CLI, SANDBOX])
def unknown_restores_nothing(ctx: Context) -> None:
    """Restoring a snapshot that does not exist fails, and leaves the workspace alone."""
    files, texts, label = (
        _require_pair(ctx, "restore").files,
        random_texts("edited", "later"),
        _label(),
    )
    with files.holding(ctx, texts):
        result = clients(ctx).backups.restore(label)
        expect_files(ctx, read_parts(ctx, clients(ctx), "files"), files, texts)
    expect_refusal(ctx, result, "restoring an unknown snapshot", label)


@check("snapshot.restore.newest", timeout=600, boundaries=[CLI, SANDBOX])
def newest_is_restored(ctx: Context) -> None:
    """`snapshot restore` undoes edits and deletions, and removes files written since."""
    pair = _require_pair(ctx, "restore")
    _expect_restored(ctx, pair, "", pair.newer, "newer")


@check(
    "snapshot.restore.older",
    timeout=1200,
    boundaries=[CLI, SANDBOX, AGENT, PROVIDER],
    policies=TURN_POLICIES,
)
def older_is_restored(ctx: Context) -> None:
    """A timestamp brings back the older snapshot's workspace, and the agent still answers."""
    pair = _require_pair(ctx, "restore")
    _expect_restored(ctx, pair, pair.older.snapshot.timestamp, pair.older, "older")
    expect_agent_answers(ctx, clients(ctx))


@check("snapshot.usage.complete", timeout=360, boundaries=[CLI])
def usage_is_complete(ctx: Context) -> None:
    """`snapshot` by itself exits 0, and shows how to create, list and restore."""
    result = require_command(ctx, "<name> snapshot create").backups.usage()
    expect_success(ctx, result, "snapshot")
    missing = [v for v in ("create", "list", "restore") if f"snapshot {v}" not in result.output]
    ctx.expect(missing, "the commands missing from the usage").is_empty()


def _expect_restored(
    ctx: Context, pair: _SnapshotPair, selector: str, saved: _SavedSnapshot, age: str
) -> None:
    with pair.files.holding(ctx, random_texts("edited", "between", "later", "folder/later")):
        expect_success(ctx, result := clients(ctx).backups.restore(selector), "snapshot restore")
        ctx.expect(result.output, "its output").contains("Restored")
        restored = save_capture(ctx, clients(ctx), f"restored-{age}")
    # A backup may drop the fake login or empty it.
    expect_same_files(ctx, saved.capture, restored, pair.files, pair.credentials.fake_login)


def _require_pair(ctx: Context, verb: str) -> _SnapshotPair:
    require_command(ctx, f"<name> snapshot {verb}")
    return require_earlier(ctx, _SnapshotPair, "a pair of snapshots")


def _label() -> str:
    return f"seatrial-{secrets.token_hex(4)}"


SNAPSHOT = Suite(
    "suite.snapshot",
    [
        *(created_and_listed, holds_no_credentials, unknown_restores_nothing),
        *(newest_is_restored, older_is_restored),
        # After the restores, because it makes a newer snapshot.
        *(repeated_label_refused, usage_is_complete),
    ],
    aliases=["snapshot", "snapshot-lifecycle"],
    family="lifecycle",
    requires_state=ANSWERING,
    description="A snapshot brings the workspace back exactly, and holds no credential.",
    incremental=True,
)
