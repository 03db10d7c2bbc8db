"""The scenario matrix of a front end: filtered as the user types, and laid out on axes."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property

from ..authoring.pack import Pack
from ..authoring.parts import Base, Onboarding, Suite
from ..authoring.scenario import Scenario
from ..authoring.steps import check
from ..errors import UsageError, suggest
from ..iterables import group_by
from .catalog import Catalog, Entry
from .compiler import compile_plan
from .loader import installed_pack_names
from .selection import matches, select, terms_of

Place = tuple[str, str]
"""A row and a column."""

_ANY_SUITE = Suite("any", [check("any")(lambda _: None)])


@dataclass(frozen=True, eq=False)
class Family:
    """The scenarios of one pack whose IDs are the same up to the first `__`."""

    title: str
    entries: Sequence[Entry]


def name_in_family(entry: Entry) -> str:
    """The rest of a scenario's ID."""
    return entry.id.partition("__")[2] or entry.id


def own_packs_first(entries: Sequence[Entry]) -> list[Entry]:
    """These scenarios, with those of the installed packs last."""
    installed = set(installed_pack_names())
    return sorted(entries, key=lambda entry: entry.pack.name in installed)


def _family_title(entry: Entry) -> str:
    family, _, rest = entry.id.partition("__")
    return (
        f"{entry.pack.name} / {family}" if rest and family != entry.pack.name else entry.pack.name
    )


class Grid:
    """One pack's scenarios by row and column."""

    def __init__(self, pack: Pack, cells: dict[Place, Entry]) -> None:
        self.pack, self.cells = pack, cells
        self.rows = list(dict.fromkeys(row for row, _ in cells))
        self.columns = list(dict.fromkeys(column for _, column in cells))

    def only(self, kept: set[Entry]) -> "Grid":
        """The grid of only these scenarios."""
        if kept.issuperset(self.cells.values()):
            return self
        return Grid(self.pack, {at: entry for at, entry in self.cells.items() if entry in kept})


class Matrix:
    """The scenarios by family and as each pack's grid, and the filter over them."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._titles = {entry: _family_title(entry) for entry in catalog.entries}
        entries = own_packs_first(catalog.entries)
        self.entries = [entry for family in self.families(entries) for entry in family.entries]
        """With the user's own packs first, and each family together."""

    @cached_property
    def unfiltered(self) -> dict[Pack, Grid]:
        """Each pack's whole grid."""
        return _lay_out(self._catalog.entries)

    @property
    def owners(self) -> list[str]:
        """Those of the scenarios' suites and checks."""
        return sorted(self._index.get("owner", ()))

    def families(self, entries: Sequence[Entry]) -> list[Family]:
        """These scenarios, grouped."""
        return [Family(*group) for group in group_by(entries, self._titles.__getitem__).items()]

    def narrow(self, query: str, facts: Mapping[str, Callable[[Entry], str]] = {}) -> list[Entry]:
        """The scenarios that meet every word: a part of a name, a glob, or `KEY=VALUE`.

        A key is one of `--where`, or one of `facts`, which tell what is not in a scenario itself.
        The last value may be unfinished. An unknown key raises `UsageError`.
        """
        entries, by_name = self.entries, self._catalog.by_name
        words = query.casefold().split()
        for position, word in enumerate(words, 1):
            key, equals, value = word.partition("=")
            if equals:
                typing = position == len(words) and not query.endswith(" ")
                index = {**self._index, **{k: {} for k in facts}}
                index |= {key: group_by(entries, facts[key])} if key in facts else {}
                wanted = _having(index, key, f"{value}*" if typing or not value else value)
            elif set(word) & set("*?["):
                fits = re.compile(translate(word)).match
                wanted = {entry for name, entry in by_name.items() if fits(name)}
            else:
                wanted = {entry for name, entry in by_name.items() if word in name}
                wanted = wanted or self._selected_by(word)
            entries = [entry for entry in entries if entry in wanted]
        return entries

    def _selected_by(self, word: str) -> set[Entry]:
        """What the command line would select, as for the name of a platform."""
        try:
            return set(select(self._catalog, [word]))
        except UsageError:
            return set()

    def grids(self, entries: Sequence[Entry]) -> list[Grid]:
        """A grid for each pack that has any of these, with only their rows and columns."""
        kept = set(entries)
        narrowed = (grid.only(kept) for grid in self.unfiltered.values())
        return [grid for grid in narrowed if grid.cells]

    def why_empty(self, pack: Pack, row: str, column: str) -> list[str]:
        """Why a cell has no scenario: the rules that refuse the pair, if any do."""
        catalog = self._catalog
        if (row, column) in self.unfiltered[pack].cells:
            return ["The filter hides this scenario."]
        ids = {" ".join(pack.rows): row, " ".join(pack.columns): column}
        untested = ["No scenario covers this pair, so it is never tested."]
        try:
            base = catalog.part(Base, ids["base"], pack, "")
            onboarding = catalog.part(Onboarding, ids["onboarding"], pack, "")
        except (KeyError, UsageError):
            return untested
        try:
            pair = Entry(pack, Scenario("pair"), base, onboarding, None, (), (_ANY_SUITE,))
            compile_plan(catalog, [pair])
        except UsageError as refusal:
            return str(refusal).split("\n  - ")[1:] or [str(refusal)]
        return untested

    def prepare(self) -> None:
        """Build the index now, so that the first `KEY=VALUE` filter is quick."""
        self.narrow("pack=x")

    @cached_property
    def _index(self) -> dict[str, dict[str, list[Entry]]]:
        index: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in self._catalog.entries:
            for key, values in terms_of(entry).items():
                by_value = index[key]
                for value in values:
                    by_value[value].append(entry)
        return dict(index)


def _having(index: Mapping[str, Mapping[str, list[Entry]]], key: str, patterns: str) -> set[Entry]:
    if key not in index:
        raise UsageError(f"No scenario has the key {key!r}. {suggest(key, index)}")
    return {
        entry
        for value, entries in index[key].items()
        if any(matches(pattern, [value]) for pattern in patterns.split(","))
        for entry in entries
    }


def _lay_out(entries: Sequence[Entry]) -> dict[Pack, Grid]:
    """A scenario with no row, or whose cell is taken, gets a row of its own."""
    cells: dict[Pack, dict[Place, Entry]] = defaultdict(dict)
    for entry in entries:
        values = entry.axes
        for key, part in (("base", entry.base), ("onboarding", entry.onboarding)):
            if part:
                values[key] = part.id
        row = " ".join([values[key] for key in entry.pack.rows if key in values])
        column = " ".join([values[key] for key in entry.pack.columns if key in values]) or "result"
        if not row or (row, column) in cells[entry.pack]:
            row = entry.id
        cells[entry.pack][row, column] = entry
    return {pack: Grid(pack, own) for pack, own in cells.items()}
