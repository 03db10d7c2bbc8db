"""All output of the command line goes through `Terminal`."""

import json
import os
import re
import shutil
import textwrap
from collections.abc import Iterable
from functools import cache, cached_property
from typing import TYPE_CHECKING, TextIO

import click

from ...engine.errors import UsageError
from ...engine.redaction.escaping import no_ci_commands, one_line, plain
from ...engine.redaction.redactor import Redactor
from .streams import has_escapes, open_output

if TYPE_CHECKING:
    from ...engine.reports.tables import Table
    from ..views.text import Line

_COLOURS = {"PASS": "green", "FAIL": "red", "BLOCKED": "yellow", "NOT_EXECUTED": "bright_black"}
_STATUS_COLOURS = {
    **dict.fromkeys(("NEW", "ONGOING"), "red"),
    **dict.fromkeys(("FLAKY", "KNOWN"), "yellow"),
    **dict.fromkeys(("FIXED", "RECOVERED"), "green"),
}


class Terminal:
    """A stream that redacts secrets and defuses CI commands in what is written to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._colour = stream.isatty() and has_escapes() and not os.environ.get("NO_COLOR")
        self.ignores_write_errors = False
        """Set during a run, which must finish and clean up even if its output fails."""

    @staticmethod
    def stdout() -> "Terminal":
        """The standard output."""
        return _copy_of(1)

    @staticmethod
    def stderr() -> "Terminal":
        """The standard error."""
        return _copy_of(2)

    @staticmethod
    def for_messages(stdout_is_taken: bool) -> "Terminal":
        """The standard output, or the standard error if JSON goes to the former."""
        return _copy_of(2 if stdout_is_taken else 1)

    def say(self, text: str = "", *, bold: bool = False, verdict: str = "") -> None:
        """Print a line. The first mention of `verdict` in it is coloured."""
        self._write(self._styled(text, bold, verdict))

    def say_all(self, lines: Iterable[tuple[str, bool, str]]) -> None:
        """Print each `(text, bold, verdict)` as `say` does, in one write."""
        if styled := [self._styled(*line) for line in lines]:
            self._write("\n".join(styled))

    def _styled(self, text: str, bold: bool, verdict: str) -> str:
        text = no_ci_commands(self._redactor.redact(text))
        if self._colour and (colour := _COLOURS.get(verdict) or _STATUS_COLOURS.get(verdict)):
            text = text.replace(verdict, click.style(verdict, colour, bold=True), 1)
        return click.style(text, bold=True) if bold and self._colour else text

    def field(self, label: str, text: str, *, indent: int = 2, width: int = 9) -> None:
        """Print a labelled text. Its later lines are indented, so none can pass for a result."""
        self.say(
            "\n".join(
                f"{' ' * indent}{'' if number else label:<{width}} {line}".rstrip()
                for number, line in enumerate(plain(text).split("\n"))
            )
        )

    def fields(self, pairs: Iterable[tuple[str, str]] = (), /, **more: str) -> None:
        """Print each labelled text that is not empty as a `field`."""
        for label, text in (*pairs, *more.items()):
            if text:
                self.field(label, text)

    def lines(self, lines: Iterable["Line"], width: int = 0) -> None:
        """Print the lines of a view, wrapped at `width` if one is given."""
        self.say_all(_flattened(line, width) for line in lines)

    def table(self, table: "Table", *, indent: int = 0) -> None:
        """Print a table's headings and rows."""
        headings, *rows = (" " * indent + line for line in table.lines())
        self.say(headings, bold=True)
        for row in rows:
            words = no_ci_commands(self._redactor.redact(row)).split(" ")
            self._write(" ".join(self._styled(word, False, word) for word in words))

    def bullet(self, text: str) -> None:
        """Print an item of a list, which is wrapped on a terminal. It may begin with a verdict."""
        line = one_line(self._redactor.redact(text))
        width = shutil.get_terminal_size().columns if self._stream.isatty() else len(line) + 4
        wrapped = textwrap.fill(line, width, initial_indent="  - ", subsequent_indent="    ")
        self.say(wrapped, verdict=line.partition(" ")[0])

    def tables(self, tables: Iterable["Table"]) -> None:
        """Print each table with its title and notes."""
        for number, table in enumerate(tables):
            if number:
                self.say()
            self.say(table.title, bold=True)
            if table.rows:
                self.table(table, indent=2)
            for note in table.notes:
                self.say(f"  - {one_line(note)}")

    def annotate(self, level: str, title: str, message: str, source: str = "") -> None:
        """Print a GitHub Actions annotation, escaped so that its texts cannot break out.

        `source` is the `path:line` that it marks.
        """
        found = re.fullmatch(r"([\w./ +@-]+):(\d+)", source)
        place = f",file={found[1]},line={found[2]}" if found else ""
        title, message = (
            no_ci_commands(self._redactor.redact(text)).replace("%", "%25").replace("\n", "%0A")
            for text in (title, message)
        )
        title, message = title.replace(":", "%3A").replace(",", "%2C"), message.replace("::", ": :")
        self._write(f"::{level} title={title}{place}::{message}")

    def verbatim(self, text: str) -> None:
        """Print a file's content that is already safe, and that redaction would spoil."""
        self._write(text.removesuffix("\n"))

    def json(self, document: object) -> None:
        """Print a JSON document."""
        self._write(json.dumps(document, indent=2).replace("##[", r"#\u0023["))

    @cached_property
    def _redactor(self) -> Redactor:
        """Redacts text that did not come through a journal. Paths are kept usable."""
        redactor = Redactor()
        redactor.learn_secrets(os.environ)
        return redactor

    def _write(self, text: str) -> None:
        try:
            self._stream.write(f"{text}\n")
            self._stream.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if not (self.ignores_write_errors or isinstance(error, BrokenPipeError)):
                raise UsageError(f"Cannot write the output: {error.strerror}.") from None


def warn(text: str) -> None:
    """Print a warning on the standard error."""
    Terminal.stderr().say(f"Warning: {text}")


def _flattened(line: "Line", width: int) -> tuple[str, bool, str]:
    text, roles = line.text, [role for _, role in line.parts]
    if 0 < width < len(text) and not line.is_verbatim:
        text = textwrap.fill(text, width, subsequent_indent=" " * line.hang, break_on_hyphens=False)
    return text, "title" in roles, next((role for role in roles if role in _COLOURS), "")


@cache
def _copy_of(descriptor: int) -> Terminal:
    """Duplicate the descriptor, because the engine redirects the original while steps run."""
    return Terminal(open_output(os.dup(descriptor)))
