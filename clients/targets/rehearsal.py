"""This machine, dressed as another: a private home, stand-in programs and stand-in system files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

from .local import LocalTarget
from .messages import Command, CommandResult, HttpRequest, HttpResponse


@dataclass(frozen=True)
class Alteration:
    """Changes one observation on its way back from a rehearsal."""

    source: str
    """A regular expression for the command line, the file's path or the URL."""
    old: str = ""
    """A regular expression for what is replaced in stdout, the file or the body."""
    new: str = ""
    _: KW_ONLY
    status: int | None = None
    """The exit code or the HTTP status."""

    def applied_to(self, content: bytes) -> bytes:
        return re.sub(self.old.encode(), self.new.encode(), content) if self.old else content


class RehearsalTarget(LocalTarget):
    def __init__(self, environment: Mapping[str, str], overlays: Sequence[Path]) -> None:
        super().__init__(environment)
        self.alterations: tuple[Alteration, ...] = ()
        self._overlays = overlays

    def execute(self, command: Command) -> CommandResult:
        if not (alterations := self._altering(" ".join(command.argv))):
            return super().execute(command)
        result = super().execute(replace(command, on_output=None))
        for item in alterations:
            code = result.exit_code if item.status is None else item.status
            result = replace(result, exit_code=code, raw_stdout=item.applied_to(result.raw_stdout))
        if command.on_output:  # the evidence shows what the check saw
            command.on_output("stdout", result.raw_stdout)
            command.on_output("stderr", result.raw_stderr)
        return result

    def read_file(self, path: str) -> bytes | None:
        places = [*(f"{overlay}/{path}" for overlay in self._overlays), path]
        content = next((c for c in map(super().read_file, places) if c is not None), None)
        for item in self._altering(path):
            content = item.applied_to(content or b"")
        return content

    def request(self, request: HttpRequest) -> HttpResponse:
        response = super().request(request)
        for item in self._altering(request.url):
            text = item.applied_to(response.text.encode()).decode(errors="replace")
            response = replace(response, status=item.status or response.status, text=text)
        return response

    def _altering(self, source: str) -> list[Alteration]:
        return [item for item in self.alterations if re.search(item.source, source, re.DOTALL)]
