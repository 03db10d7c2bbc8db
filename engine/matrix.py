"""Scenarios as a face browses them: narrowed as one types, and laid out on a pack's axes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .catalog import Catalog, Entry
from .compiler import compile_plan
from .errors import UsageError, suggest
from .pack import Pack
from .parts import Base, Onboarding, Suite
from .scenario import Scenario
from .selection import matches, terms_of
from .steps import check

_ANY_SUITE = Suite("any", [check("any")(lambda _: None)])


@dataclass
class Grid:
    pack: Pack
    rows: list[str] = field(default_factory=list[str])
    columns: list[str] = field(default_factory=list[str])
    cells: dict[tuple[str, str], Entry] = field(default_factory=dict[tuple[str, str], Entry])


class Matrix:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._places = _places(catalog.entries)
        self.whole = {grid.pack: grid for grid in self._lay_out(catalog.entries)}
        """Each pack's grid before any filter."""

    def narrow(self, query: str) -> list[Entry]:
        """The scenarios that meet every word: a part of a name, a glob, or `KEY=VALUE`.

        The last value may be unfinished. An unknown key raises `UsageError`.
        """
        entries = self._catalog.entries
        words = query.casefold().split()
        for position, word in enumerate(words, 1):
            key, equals, value = word.partition("=")
            if equals:
                typing = position == len(words) and not query.endswith(" ")
                wanted = self._having(key, f"{value}*" if typing or not value else value)
                entries = [entry for entry in entries if entry in wanted]
            elif set(word) & set("*?["):
                entries = [entry for entry in entries if matches(word, entry.names)]
            else:
                entries = [entry for entry in entries if word in self._names[entry]]
        return entries

    def grids(self, entries: Sequence[Entry]) -> list[Grid]:
        everything = len(entries) == len(self._catalog.entries)
        return list(self.whole.values()) if everything else self._lay_out(entries)

    def _lay_out(self, entries: Sequence[Entry]) -> list[Grid]:
        grids: dict[Pack, Grid] = {}
        for entry in entries:
            grid = grids.get(entry.pack) or grids.setdefault(entry.pack, Grid(entry.pack))
            grid.cells[self._places[entry]] = entry
        for grid in grids.values():
            grid.rows = list(dict.fromkeys(row for row, _ in grid.cells))
            grid.columns = list(dict.fromkeys(column for _, column in grid.cells))
        return list(grids.values())

    def why_empty(self, pack: Pack, row: str, column: str) -> list[str]:
        """Why a cell has no scenario: the rules that refuse the pair, if any do."""
        catalog, place = self._catalog, (row, column)
        if any(entry.pack is pack and self._places[entry] == place for entry in catalog.entries):
            return ["The filter hides this scenario."]
        ids = {" ".join(pack.rows): row, " ".join(pack.columns): column}
        untested = ["No scenario covers this pair, so it is never tested."]
        try:
            base = catalog.part(Base, ids["base"], pack, "")
            onboarding = catalog.part(Onboarding, ids["onboarding"], pack, "")
        except (KeyError, UsageError):
            return untested
        try:
            trial = Entry(pack, Scenario("pair"), base, onboarding, None, (), (_ANY_SUITE,))
            compile_plan(catalog, [trial])
        except UsageError as refusal:
            return str(refusal).split("\n  - ")[1:] or [str(refusal)]
        return untested

    def prepare(self) -> None:
        """Build now what the first keystroke would have to."""
        self.narrow("x pack=x")

    def _having(self, key: str, patterns: str) -> set[Entry]:
        if key not in self._index:
            raise UsageError(f"No scenario has the key {key!r}. {suggest(key, self._index)}")
        return {
            entry
            for value, entries in self._index[key].items()
            if any(matches(pattern, [value]) for pattern in patterns.split(","))
            for entry in entries
        }

    @cached_property
    def _names(self) -> dict[Entry, str]:
        return {entry: " ".join(entry.names).casefold() for entry in self._catalog.entries}

    @cached_property
    def _index(self) -> dict[str, dict[str, list[Entry]]]:
        index: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in self._catalog.entries:
            for key, values in terms_of(entry).items():
                by_value = index[key]
                for value in values:
                    by_value[value].append(entry)
        return dict(index)


def _places(entries: Sequence[Entry]) -> dict[Entry, tuple[str, str]]:
    """Each scenario's row and column. One with no row, or whose cell is taken, gets its own row."""
    places: dict[Entry, tuple[str, str]] = {}
    taken: set[tuple[Pack, str, str]] = set()
    for entry in entries:
        values = entry.axes
        for key, part in (("base", entry.base), ("onboarding", entry.onboarding)):
            if part:
                values[key] = part.id
        row = " ".join([values[key] for key in entry.pack.rows if key in values])
        column = " ".join([values[key] for key in entry.pack.columns if key in values]) or "result"
        if not row or (entry.pack, row, column) in taken:
            row = entry.id
        taken.add((entry.pack, row, column))
        places[entry] = row, column
    return places
