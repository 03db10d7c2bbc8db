"""The source tree's script that copies OpenClaw's workspace to the host, and back."""

from ...targets import CommandResult, Target, mutates
from ..instance import Instance, InstanceClient

SCRIPT = "scripts/backup-workspace.sh"


class BackupScriptClient(InstanceClient):
    """Runs the script of one source tree, and reads its backups."""

    def __init__(self, target: Target, instance: Instance, tree: str) -> None:
        super().__init__(target, instance)
        self._script = f"{tree}/{SCRIPT}"
        self._root = f"{instance.state_root}/backups"

    @mutates
    def back_up(self) -> CommandResult:
        """Make a new backup."""
        return self._run("backup")

    @mutates
    def restore(self) -> CommandResult:
        """Restore the newest backup."""
        return self._run("restore")

    def names(self) -> set[str]:
        """The backups that have any file."""
        files = self.target.files_under(self._root)
        return {path.removeprefix(f"{self._root}/").partition("/")[0] for path in files}

    def read(self, backup: str, file: str) -> str | None:
        """A backup's copy of a file of the workspace, or None if it has none."""
        return self.target.read_text(f"{self._root}/{backup}/{file}")

    def _run(self, action: str) -> CommandResult:
        argv = ["bash", self._script, action, self._instance.sandbox]
        return self.target.run(argv, env={"OPENSHELL_GATEWAY": self._instance.gateway}, timeout=300)
