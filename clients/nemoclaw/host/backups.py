"""A sandbox's snapshots, and the backups that a rebuild makes. One folder holds both."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...targets import CommandResult, Target, mutates
from ..instance import Instance
from ..sandbox import search

_MANIFEST = "rebuild-manifest.json"
_ROW = re.compile(r"(?m)^ *v\d+ +(?:(\S+) +)?(\d{4}-\d\d-\d\dT\S+) +(/.*?) *$")


@dataclass(frozen=True)
class Snapshot:
    label: str
    timestamp: str
    folder: str


class BackupClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._sandbox = instance.sandbox
        self._root = f"{instance.state_folder}/rebuild-backups/{instance.sandbox}"

    @mutates
    def create(self, label: str) -> CommandResult:
        return self._run("create", "--name", label)

    @mutates
    def restore(self, selector: str = "") -> CommandResult:
        """By version, label or timestamp. With none, the newest."""
        return self._run("restore", *filter(None, [selector]))

    def listed(self) -> list[Snapshot]:
        result = self._run("list").succeeded()
        rows = [Snapshot(*row) for row in _ROW.findall(result.output)]
        if not rows and "No snapshots found" not in result.output:
            raise result.unreadable("a table of snapshots, or word that there are none")
        return rows

    def folders(self) -> set[str]:
        """The backups that have a manifest, as the disk has them."""
        files = map(posixpath.split, self.target.files_under(self._root))
        return {folder for folder, name in files if name == _MANIFEST}

    def checksums(self) -> set[str]:
        """A line for each file of each backup."""
        argv = ["find", self._root, "-type", "f", "-exec", "cksum", "{}", "+"]
        return set(self.target.run(argv, log_output=False).succeeded().stdout.splitlines())

    def files_holding(self, folder: str, fragments: Iterable[str]) -> list[str]:
        argv = search.for_fragments([folder])
        return search.paths_found(self.target.run(argv, stdin=search.as_lines(fragments)))

    def _run(self, *arguments: str) -> CommandResult:
        return self.target.run(["nemoclaw", self._sandbox, "snapshot", *arguments], timeout=300)
