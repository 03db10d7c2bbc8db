"""Describes how two values differ: as a unified diff for text, and by path for structures."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import cast

_CONTEXT_LINES = 2
_CONTEXT_CHARACTERS = 60
_MOST_COMPARED = 2000
"""Lines or items, from the first difference on. The comparison's time grows with their square."""
_MISSING = "(missing)"


@dataclass(frozen=True)
class Change:
    """One place in which two structures differ, with each side as it is shown."""

    path: str
    expected: str
    observed: str

    def __str__(self) -> str:
        return f"{self.path}: {self.expected} -> {self.observed}"


def around_difference(expected: str, observed: str) -> tuple[str, str]:
    """Both texts, quoted, and cut down to their first difference and what surrounds it."""
    same = _same_start(expected, observed)
    start, end = max(0, same - _CONTEXT_CHARACTERS), same + 2 * _CONTEXT_CHARACTERS

    def excerpt(text: str) -> str:
        return f"{'... ' * bool(start)}{_quoted(text[start:end])}{' ...' * (len(text) > end)}"

    return excerpt(expected), excerpt(observed)


def text_diff(expected: str, observed: str) -> list[str]:
    """The lines of a unified diff."""
    old, new = expected.split("\n"), observed.split("\n")
    skipped = max(0, _same_start(old, new) - _CONTEXT_LINES)
    is_cut = max(len(old), len(new)) > skipped + _MOST_COMPARED
    old, new = old[skipped : skipped + _MOST_COMPARED], new[skipped : skipped + _MOST_COMPARED]
    lines = ["--- expected", "+++ observed"]
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        lines.append(
            f"@@ -{skipped + old_start + 1},{old_end - old_start} "
            f"+{skipped + new_start + 1},{new_end - new_start} @@"
        )
        for tag, a, b, c, d in hunk:
            if tag == "equal":
                lines += [f" {_visible(line, line)}" for line in old[a:b]]
            else:
                lines += [*_side("-", old[a:b], new[c:d]), *_side("+", new[c:d], old[a:b])]
    return lines + [f"(only {_MOST_COMPARED} lines were compared)"] * is_cut


def _side(sign: str, lines: Sequence[str], others: Sequence[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield sign + _visible(line, others[number] if number < len(others) else line)


def _visible(line: str, other: str) -> str:
    """Quoted if it has characters that cannot be seen, and cut around its difference if long."""
    if len(line) > 3 * _CONTEXT_CHARACTERS:
        return around_difference(line, "" if line == other else other)[0]
    return line if line.isprintable() and line == line.rstrip() else _quoted(line)


def changes(expected: object, observed: object, path: str = "") -> Iterator[Change]:
    """Where two values of plain data differ."""
    if isinstance(expected, dict) and isinstance(observed, dict):
        old, new = cast(dict[str, object], expected), cast(dict[str, object], observed)
        for key in {**old, **new}:
            is_plain = key.replace("-", "_").isidentifier()
            inner = f"{path}{'.' * bool(path)}{key}" if is_plain else f"{path}[{_quoted(key)}]"
            if key in old and key in new:
                yield from changes(old[key], new[key], inner)
            else:
                sides = (_brief(side[key]) if key in side else _MISSING for side in (old, new))
                yield Change(inner, *sides)
    elif isinstance(expected, list) and isinstance(observed, list):
        yield from _list_changes(cast(list[object], expected), cast(list[object], observed), path)
    elif isinstance(expected, str) and isinstance(observed, str):
        if expected != observed:
            yield Change(path, *around_difference(expected, observed))
    elif expected != observed:
        yield Change(path, _brief(cast(object, expected)), _brief(observed))


def _list_changes(old: list[object], new: list[object], path: str) -> Iterator[Change]:
    """Aligned first, so that one missing item does not make all the later ones differ."""
    old_keys, new_keys = (
        [json.dumps(item, sort_keys=True) for item in side] for side in (old, new)
    )
    first = _same_start(old_keys, new_keys)
    window = slice(first, first + _MOST_COMPARED)
    old, new = old[window], new[window]
    for tag, a, b, c, d in SequenceMatcher(None, old_keys[window], new_keys[window]).get_opcodes():
        paired = min(b - a, d - c)
        for n in range(paired if tag != "equal" else 0):
            yield from changes(old[a + n], new[c + n], f"{path}[{first + a + n}]")
        for n in range(a + paired, b):
            yield Change(f"{path}[{first + n}]", _brief(old[n]), _MISSING)
        for n in range(c + paired, d):
            yield Change(f"{path}[{first + n}]", _MISSING, _brief(new[n]))


def _same_start(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _brief(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return (
        text if len(text) <= 3 * _CONTEXT_CHARACTERS else f"{text[: 3 * _CONTEXT_CHARACTERS]} ..."
    )


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return quoted if quoted.isprintable() else json.dumps(text)
