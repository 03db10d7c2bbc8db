"""Alterations let a fault change a target's answers without a stand-in."""

import re
from dataclasses import KW_ONLY, dataclass, replace

from .base import Target
from .models import Command, CommandResult, HttpRequest, HttpResponse


@dataclass(frozen=True)
class Alteration:
    """Changes a command's result, a file's content or an HTTP response before a check sees it.

    It applies to what goes through `ctx.target`, and not to Python's own sockets or `subprocess`.
    """

    source: str
    """A regular expression for the command line, the file's path or the URL."""
    old: str = ""
    """A regular expression for what is replaced in stdout, the file or the body."""
    new: str = ""
    _: KW_ONLY
    status: int | None = None
    """The exit code or the HTTP status."""

    def applied_to(self, content: bytes) -> bytes:
        """The content with the replacement made."""
        return re.sub(self.old.encode(), self.new.encode(), content) if self.old else content


class Alterations(list[Alteration]):
    """The active alterations. Each method calls its namesake in `Target`, and alters the result."""

    has_changed_something = False

    def execute(self, target: Target, command: Command) -> CommandResult:
        if not (self and (alterations := self._matching(" ".join(command.argv)))):
            return target.execute(command)
        result = before = target.execute(replace(command, on_output=None))
        for item in alterations:
            code = result.exit_code if item.status is None else item.status
            result = replace(result, exit_code=code, raw_stdout=item.applied_to(result.raw_stdout))
        self.has_changed_something |= result != before
        if command.on_output:  # the evidence shows what the check saw
            command.on_output("stdout", result.raw_stdout)
            command.on_output("stderr", result.raw_stderr)
        return result

    def read_file(self, target: Target, path: str) -> bytes | None:
        content = before = target.read_file(path)
        for item in self._matching(path):
            content = item.applied_to(content or b"")
        self.has_changed_something |= content != before
        return content

    def request(self, target: Target, request: HttpRequest) -> HttpResponse:
        response = before = target.request(request)
        for item in self._matching(request.url):
            text = item.applied_to(response.text.encode()).decode(errors="replace")
            response = replace(response, status=item.status or response.status, text=text)
        self.has_changed_something |= response != before
        return response

    def _matching(self, source: str) -> list[Alteration]:
        return [item for item in self if re.search(item.source, source, re.DOTALL)]
