"""The one way in which the command line writes. What passes here is inert."""

import json
import os
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import TextIO

import click

from ...engine.errors import UsageError
from ...engine.redaction.escaping import no_ci_commands, plain
from ...engine.redaction.redactor import Redactor
from .streams import has_escapes, open_output

_COLOURS = {"PASS": "green", "FAIL": "red", "BLOCKED": "yellow", "NOT_EXECUTED": "bright_black"}


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._colour = stream.isatty() and has_escapes() and not os.environ.get("NO_COLOR")
        self.must_go_on = False
        """Set for a run, which must finish and clean up whatever becomes of its output."""

    @staticmethod
    def stdout() -> "Terminal":
        return _copy_of(1)

    @staticmethod
    def stderr() -> "Terminal":
        return _copy_of(2)

    def say(self, text: str = "", *, bold: bool = False, verdict: str = "") -> None:
        """With `verdict`, the first mention of that word is coloured."""
        self._write(self._styled(text, bold, verdict))

    def say_all(self, lines: Iterable[tuple[str, bool, str]]) -> None:
        """As `say` for each `(text, bold, verdict)`, in one write."""
        if styled := [self._styled(*line) for line in lines]:
            self._write("\n".join(styled))

    def _styled(self, text: str, bold: bool, verdict: str) -> str:
        text = no_ci_commands(self._redactor.redact(text))
        if self._colour and verdict in _COLOURS:
            text = text.replace(verdict, click.style(verdict, _COLOURS[verdict], bold=True), 1)
        return click.style(text, bold=True) if bold and self._colour else text

    def field(self, label: str, text: str, *, indent: int = 2, width: int = 9) -> None:
        """A labelled text of any length. None of its lines starts at the margin."""
        self.say(labelled(label, text, indent=indent, width=width))

    def table(
        self, rows: Sequence[Sequence[str]], *, indent: int = 0, heading: bool = True
    ) -> None:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines: list[tuple[str, bool, str]] = []
        for number, row in enumerate(rows):
            cells = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
            verdict = next((cell for cell in row if cell in _COLOURS), "")
            lines.append((f"{' ' * indent}{cells}".rstrip(), heading and not number, verdict))
        self.say_all(lines)

    def annotate(self, level: str, title: str, message: str) -> None:
        """A workflow command of our own for GitHub Actions, which its texts cannot leave."""
        title, message = (
            no_ci_commands(self._redactor.redact(text)).replace("%", "%25").replace("\n", "%0A")
            for text in (title, message)
        )
        title, message = title.replace(":", "%3A").replace(",", "%2C"), message.replace("::", ": :")
        self._write(f"::{level} title={title}::{message}")

    def verbatim(self, text: str) -> None:
        """A file's content that is already safe, and that redaction would spoil."""
        self._write(text.removesuffix("\n"))

    def json(self, document: object) -> None:
        self._write(json.dumps(document, indent=2).replace("##[", r"#\u0023["))

    @cached_property
    def _redactor(self) -> Redactor:
        """For text that did not come through a journal. It keeps paths, which must be usable."""
        redactor = Redactor()
        redactor.learn_secrets(os.environ)
        return redactor

    def _write(self, text: str) -> None:
        try:
            self._stream.write(f"{text}\n")
            self._stream.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if not (self.must_go_on or isinstance(error, BrokenPipeError)):
                raise UsageError(f"Cannot write the output: {error.strerror}.") from None


def labelled(label: str, text: str, *, indent: int = 2, width: int = 9) -> str:
    """The lines that `Terminal.field` prints."""
    return "\n".join(
        f"{' ' * indent}{'' if number else label:<{width}} {line}".rstrip()
        for number, line in enumerate(plain(text).split("\n"))
    )


@cache
def _copy_of(descriptor: int) -> Terminal:
    """A copy, because the engine takes the originals away from the steps that it runs."""
    return Terminal(open_output(os.dup(descriptor)))
