"""Prints tables for the commands that look back on runs."""

from collections.abc import Iterable

from ...engine.enums import Verdict
from ...engine.redaction.escaping import one_line
from ...engine.reports.tables import Table
from .terminal import Terminal


def print_tables(tables: Iterable[Table]) -> None:
    terminal = Terminal.stdout()
    for number, table in enumerate(tables):
        if number:
            terminal.say()
        terminal.say(table.title, bold=True)
        for line in table.lines() if table.rows else ():
            verdict = next((word for word in Verdict if f" {word}" in line), "")
            terminal.say(f"  {line}", verdict=verdict)
        for note in table.notes:
            terminal.say(f"  - {one_line(note)}")
