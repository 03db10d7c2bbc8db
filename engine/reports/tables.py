"""Tables and lists of plain text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..redaction.escaping import escape_markdown, one_line

Cell = str | int


@dataclass(frozen=True)
class Table:
    """A table that the terminal, the console, Markdown and HTML each lay out in their own way."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        columns = range(len(self.headings))
        return [any(isinstance(row[column], int) for row in self.rows) for column in columns]

    def lines(self) -> list[str]:
        """The headings and rows, aligned in columns."""
        rows = [[one_line(str(cell)) for cell in row] for row in (self.headings, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        aligns = [str.rjust if numeric else str.ljust for numeric in self.numeric]
        return [
            "  ".join(a(cell, w) for cell, a, w in zip(row, aligns, widths, strict=True)).rstrip()
            for row in rows
        ]

    def markdown(self) -> str:
        """The title, the table and the notes as Markdown."""
        blocks = [f"## {escape_markdown(self.title)}"] if self.title else []
        if self.rows:
            rule = "".join("|---:" if numeric else "|---" for numeric in self.numeric) + "|"
            blocks.append("\n".join([_row(self.headings), rule, *map(_row, self.rows)]))
        if self.notes:
            blocks.append("\n".join(f"- {escape_markdown(note)}" for note in self.notes))
        return "\n\n".join(blocks)


def markdown_page(tables: Iterable[Table]) -> str:
    """Several tables as one Markdown document."""
    return "\n\n".join(table.markdown() for table in tables) + "\n"


def list_briefly(names: Iterable[str], limit: int = 4, separator: str = ", ") -> str:
    """The first few distinct names, as in "a, b and 3 more"."""
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - limit} more" if names[limit:] else ""
    return separator.join(names[:limit]) + more


def _row(cells: Sequence[Cell]) -> str:
    return f"| {' | '.join(escape_markdown(str(cell)) for cell in cells)} |"
