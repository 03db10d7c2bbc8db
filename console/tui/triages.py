"""What the index of the output folder says about its runs."""

from pathlib import Path

from ...engine.enums import RunStatus
from ...engine.errors import UsageError
from ...engine.frontend import Request
from ...engine.frontend.commands.triage import RunIndex, recent_results, triage, triage_indexed
from ...engine.history.triage import Triage


class Triages:
    """Reads the index when it is made, and triages a run when it is first asked for."""

    def __init__(self, request: Request) -> None:
        self._request, self._index = request, RunIndex.read(request.out_folder)
        self._found: dict[Path, Triage | None] = {}
        self.recent = recent_results(self._index)
        """Each scenario's last results, oldest first."""

    def of(self, folder: Path) -> Triage | None:
        """The triage of a run that has ended, even one from another output folder."""
        if folder not in self._found:
            ended = (run for run in self._index.runs if run.status is not RunStatus.UNFINISHED)
            try:
                if run := next((run for run in ended if run.folder == folder), None):
                    self._found[folder] = triage_indexed(self._request, self._index, run)
                else:
                    self._found[folder] = triage(self._request, str(folder))
            except UsageError:  # the page says why the run cannot be read
                self._found[folder] = None
        return self._found[folder]
