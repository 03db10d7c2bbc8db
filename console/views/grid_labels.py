"""The labels of the matrix's grid, with the prefixes that they share factored out."""

import re
from collections import Counter
from collections.abc import Sequence

from ...engine.iterables import group_by

_AXIS_GAP = "  "


def row_labels(rows: Sequence[str], axes: Sequence[str]) -> tuple[str, dict[str, str]]:
    """The title of the labels, and each row's label, in the order in which to show the rows."""
    if axes[1:]:
        return _by_axis(rows, axes)
    counts = Counter(prefix for row in rows for prefix in _prefixes(row))

    def most_saving(row: str) -> str:
        best = max(_prefixes(row), key=lambda prefix: (counts[prefix] - 1) * len(prefix))
        return best if counts[best] > 1 else row

    labels: dict[str, str] = {}
    for group in group_by(rows, most_saving).values():
        common = set(_prefixes(group[0])).intersection(*map(_prefixes, group))
        shared = max(map(len, common))
        first, *others = sorted(group, key=lambda row: len(row) > shared)
        labels |= {first: first} | {row: f"  …{row[shared:]}" for row in others}
    return " ".join(axes), labels


def _prefixes(row: str) -> list[str]:
    return [row[: found.start()] for found in re.finditer(r"-|$", row)]


def _by_axis(rows: Sequence[str], axes: Sequence[str]) -> tuple[str, dict[str, str]]:
    """Each axis has a column of its own."""
    values = {row: words for row in rows if len(words := row.split(" ")) == len(axes)}
    widths = [max(map(len, column)) for column in zip(axes, *values.values(), strict=True)]

    def aligned(words: Sequence[str]) -> str:
        return _AXIS_GAP.join(map(str.ljust, words, widths))

    return aligned(axes), {row: aligned(values[row]) if row in values else row for row in rows}


def column_labels(columns: Sequence[str], most_lines: int) -> dict[str, list[str]]:
    """Each column's name on several lines. Those with the same first word come together."""
    labels: dict[str, list[str]] = {}
    for name in columns:
        first, *rest = re.split(r"[- ]", name)
        widths = range(max(map(len, [first, *rest])), len(name) + 1)
        stacks = (_stacked(rest, width) for width in widths)
        labels[name] = [first, *next(stack for stack in stacks if len(stack) < most_lines)]
    groups = group_by(labels, lambda name: labels[name][0]).values()
    return {name: labels[name] for group in groups for name in group}


def _stacked(words: Sequence[str], width: int) -> list[str]:
    lines: list[str] = []
    for word in words:
        if lines and len(lines[-1]) + 1 + len(word) <= width:
            lines[-1] += f"-{word}"
        else:
            lines.append(word)
    return lines
