"""The `known_failures` entries of a settings file: reading them, and adding one."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from datetime import date, datetime
from pathlib import Path
from typing import cast

from ..errors import InputError, suggest
from ..journal.known_failures import KnownFailure
from ..redaction.secret_patterns import credentials_in

KEY = "known_failures"
_FIELDS = ("check", "scenario", "matches", "issue", "owner", "expires")
_GLOB = re.compile(r"[\w.*?\[\]!-]+", re.ASCII)
_LINK = re.compile(r"https?://[^\s/@<>]+(?:[/?#][^\s<>]*)?", re.IGNORECASE)
_NAME = r"""["']?known[_-]failures["']?"""
_HEADER = re.compile(rf"(?im)^[ \t]*\[\[[ \t]*{_NAME}[ \t]*\]\]")
_INLINE = re.compile(rf"(?im)^[ \t]*{_NAME}[ \t]*=[ \t]*\[")
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*''', re.DOTALL
)


class _BadEntry(Exception):
    def __init__(self, key: str, problem: str) -> None:
        self.key, self.problem = key, problem


def read_entries(value: object, place: str, text: str = "") -> list[KnownFailure]:
    """The entries in the setting's value, which is at `place` in a file with this text.

    Raises `InputError`, which names the line of a bad entry.
    """
    if not isinstance(value, list):
        raise InputError(f"{place}: write each entry in a settings file, under [[{KEY}]].")
    entries: list[KnownFailure] = []
    for number, table in enumerate(cast(list[object], value)):
        try:
            entries.append(_entry(table))
        except _BadEntry as bad:
            if line := _line_of(text, number, bad.key):
                place = f"{place.rpartition(':')[0]}:{line}"
            raise InputError(f"{place}: in {KEY}, {bad.problem}") from None
    return entries


def with_entry(text: str, entry: KnownFailure, path: Path) -> str:
    """A settings file's text with one more entry, and with every character that it had."""
    import tomli_w

    given = asdict(entry) | {"scenario": "" if entry.scenario == "*" else entry.scenario}
    table: dict[str, object] = {key: given[key] for key in _FIELDS if given[key]}
    [checked] = read_entries([table], "Not saved")
    if checked.expires:
        table["expires"] = date.fromisoformat(checked.expires)
    lines = tomli_w.dumps(table)
    if inline := _INLINE.search(_without_text(text)):
        pairs = ", ".join(lines.rstrip("\n").split("\n"))
        text = f"{text[: inline.end()]}\n  {{ {pairs} }},{text[inline.end() :]}"
    else:
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        text = f"{text}{gap}[[{KEY}]]\n{lines}"
    try:
        tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"Not saved: {path} would no longer be TOML: {error}.") from None
    return text


def _entry(table: object) -> KnownFailure:
    if not isinstance(table, dict):
        raise _BadEntry("", "each entry must be a table with a check and an issue.")
    fields = dict(_texts(cast(dict[str, object], table)))
    for key, example in (("check", "smoke.cli.runs"), ("issue", "https://example.com/issues/12")):
        if key not in fields:
            raise _BadEntry("", f'this entry has no {key}. Add one, such as {key} = "{example}".')
    for key in ("check", "scenario"):
        if not _GLOB.fullmatch(fields.get(key, "*")):
            raise _BadEntry(key, f"{key} must be one ID, or a glob such as smoke.*")
    if not _LINK.fullmatch(fields["issue"]):
        raise _BadEntry("issue", "issue must be a link that starts with https:// and has no login.")
    try:
        entry = KnownFailure(**fields)
    except ValueError as error:
        raise _BadEntry("matches", f"{error}. Put a backslash before ( [ * + ? or .") from None
    if entry.matches and re.search(entry.matches, ""):
        raise _BadEntry("matches", "matches fits an empty text, so it would excuse any failure.")
    return entry


def _texts(table: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for written, value in table.items():
        if (key := written.casefold()) not in _FIELDS:
            hint = f"{suggest(key, _FIELDS)} Other settings go above the first [[{KEY}]]."
            raise _BadEntry(written, f"an entry has no key {written}. {hint}")
        if key != written and key in table:
            raise _BadEntry(written, f"{key} is set twice, in different spellings.")
        if key == "expires":
            yield key, _day(value)
        elif not isinstance(value, str):
            raise _BadEntry(key, f"{key} must be text in quotes.")
        elif not value.strip():
            raise _BadEntry(key, f"{key} is empty.")
        elif any(credentials_in(value)):
            raise _BadEntry(key, f"{key} holds a credential, which every report would show.")
        else:
            yield key, value if key == "matches" else value.strip()


def _day(value: object) -> str:
    try:
        day = value.date() if isinstance(value, datetime) else value
        return date.fromisoformat(str(day).strip()).isoformat()
    except ValueError:
        raise _BadEntry("expires", "expires must be a date, such as 2027-03-01.") from None


def _line_of(text: str, number: int, key: str) -> int | None:
    """The line of an entry's key, or else of the entry. tomllib keeps no positions."""
    code = _without_text(text)
    starts = [found.start() for found in _HEADER.finditer(code)]
    if inline := _INLINE.search(code):
        starts = [at for at in range(inline.end(), len(code)) if code[at] == "{"]
    if number >= len(starts):
        return None
    start, end = [*starts, len(code)][number : number + 2]
    pattern = re.compile(rf"""(?i)(?<![\w-]){re.escape(key)}["']?[ \t]*[=.\]]""")
    found = pattern.search(code, start, end) if key else None
    return code.count("\n", 0, found.start() if found else start) + 1


def _without_text(text: str) -> str:
    """TOML with blanks for its comments and strings, except the strings that may be keys."""

    def blank(found: re.Match[str]) -> str:
        is_word = re.fullmatch(r"""["'][\w-]+["']""", found[0])
        return found[0] if is_word else re.sub(r"[^\n]", " ", found[0])

    return _STRING_OR_COMMENT.sub(blank, text)
