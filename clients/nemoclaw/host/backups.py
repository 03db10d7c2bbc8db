"""A sandbox's snapshots and rebuild backups, which share one folder."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...targets import CommandResult, mutates
from .. import search
from ..fields import Fields
from ..instance import InstanceClient

_MANIFEST = "rebuild-manifest.json"
_ROW = re.compile(r"(?m)^ *v\d+ +(?:(\S+) +)?(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d+Z) +(/.*?) *$")


@dataclass(frozen=True)
class Snapshot:
    """A row of `snapshot list`."""

    label: str
    timestamp: str
    folder: str


def parse_snapshots(result: CommandResult) -> list[Snapshot]:
    """The rows in the output of `snapshot list`."""
    rows = [Snapshot(*row) for row in _ROW.findall(result.output)]
    summary = f"{len(rows)} snapshot(s)" if rows else "No snapshots found"
    if summary not in result.output:
        raise result.unreadable("the snapshots and their number, or that there are none")
    return rows


class BackupClient(InstanceClient):
    """Runs `nemoclaw NAME snapshot`, and inspects the backups on disk."""

    @property
    def _root(self) -> str:
        return f"{self._instance.state_folder}/rebuild-backups/{self._instance.sandbox}"

    @mutates
    def create(self, label: str = "") -> CommandResult:
        """Take a snapshot, with or without a label."""
        return self._run("create", *(["--name", label] if label else []))

    @mutates
    def restore(self, selector: str = "") -> CommandResult:
        """Restore a snapshot by version, label or timestamp, or else the newest."""
        return self._run("restore", *filter(None, [selector]))

    def usage(self) -> CommandResult:
        """Run `snapshot` with no subcommand."""
        return self._run()

    def listed(self) -> list[Snapshot]:
        """The rows of `snapshot list`."""
        return parse_snapshots(self._run("list").succeeded())

    def folders(self) -> set[str]:
        """The backup folders that have a manifest."""
        files = map(posixpath.split, self.target.files_under(self._root))
        return {folder for folder, name in files if name == _MANIFEST}

    def all_folders(self) -> set[str]:
        """The backup folders, including those that are empty or unfinished."""
        script = 'for each in "$1"/*/; do [ ! -d "$each" ] || echo "${each%/}"; done'
        listing = self.target.run(["sh", "-c", script, "sh", self._root])
        return set(listing.succeeded().stdout.splitlines())

    def labels(self) -> dict[str, str]:
        """The label of each backup that can be restored, by its folder. Most have none."""
        texts = {each: self.target.read_text(f"{each}/{_MANIFEST}") for each in self.folders()}
        manifests = {folder: Fields.parse(text or "", _MANIFEST) for folder, text in texts.items()}
        # Later releases keep a backup that failed, and mark it.
        whole = {f: m for f, m in manifests.items() if m.maybe("backupComplete", bool) is not False}
        return {folder: manifest.maybe("name", str) or "" for folder, manifest in whole.items()}

    def checksums(self) -> set[str]:
        """One `cksum` line for each file of each backup."""
        argv = ["find", self._root, "-type", "f", "-exec", "cksum", "{}", "+"]
        return set(self.target.run(argv, log_output=False).succeeded().stdout.splitlines())

    def files_holding(self, folder: str, fragments: Iterable[str]) -> list[str]:
        """The files in a backup's folder that hold any of these texts."""
        argv = search.for_fragments([folder])
        return search.paths_found(self.target.run(argv, stdin=search.as_lines(fragments)))

    def _run(self, *arguments: str) -> CommandResult:
        return self._nemoclaw("snapshot", *arguments, timeout=300)
