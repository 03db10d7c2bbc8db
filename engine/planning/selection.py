"""Turns IDs, aliases, globs and `KEY=VALUE` terms into scenarios."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from ..errors import UsageError, suggest
from .catalog import Catalog, Entry


def select(catalog: Catalog, names: Sequence[str], where: Sequence[str] = ()) -> list[Entry]:
    """The named scenarios, or all if none is named, that meet every term. Never an empty list."""
    chosen = [entry for name in names for entry in _named(catalog, name)]
    chosen = list(dict.fromkeys(chosen)) if names else catalog.entries
    for term in where:
        chosen = _narrow(catalog, chosen, term)
    if not chosen:
        raise UsageError("The loaded packs define no scenario.")
    return chosen


def without_unset(
    catalog: Catalog, chosen: Sequence[Entry], names: Sequence[str], settings: Mapping[str, object]
) -> list[Entry]:
    """Leave out the scenarios whose `only_with` settings are unset, unless only they are named."""

    def is_set_up(entry: Entry) -> bool:
        keys = entry.scenario.needed_settings
        return not keys or any(settings.get(key) for key in keys)

    if all(map(is_set_up, chosen)):
        return list(chosen)
    groups = [set(_named(catalog, name)).intersection(chosen) for name in names] or [set(chosen)]
    meant = {entry for group in groups if not any(map(is_set_up, group)) for entry in group}
    return [entry for entry in chosen if entry in meant or is_set_up(entry)]


def terms_of(entry: Entry) -> dict[str, list[str]]:
    """The values that `--where` can match in a scenario, by key."""
    terms = {key.casefold(): [value] for key, value in entry.axes.items()}
    terms["pack"] = [entry.pack.name]
    for key, part in (("base", entry.base), ("onboarding", entry.onboarding)):
        terms[key] = [part.id, *part.aliases] if part else []
    failure = entry.state and entry.state.failure
    groups = (*entry.groups, *(failure.groups if failure else ()))
    for key, parts in (("expected_state", filter(None, [entry.state])), ("assertion", groups)):
        terms.setdefault(key, [name for part in parts for name in (part.id, *part.aliases)])
    if base := entry.base:
        terms.setdefault("runner", list(base.runner))
        for values in (terms[key.casefold()] for key in (*base.axes, "runner")):
            values += [alias for alias, value in base.value_aliases.items() if value in values]
    terms["suite"] = [
        name
        for suite in entry.suites
        for name in (suite.id, suite.id.removeprefix("suite."), *suite.aliases)
    ]
    owned = (*entry.suites, *(check for suite in entry.suites for check in suite.checks))
    terms["owner"] = list({each.owner: None for each in owned if each.owner})
    return terms


def matches(pattern: str, values: Iterable[str]) -> bool:
    """Whether a glob matches any of the values, ignoring case."""
    return any(fnmatchcase(value.casefold(), pattern.casefold()) for value in values)


def _named(catalog: Catalog, name: str) -> list[Entry]:
    if exact := catalog.named(name):
        return [exact]
    for glob in dict.fromkeys([name, catalog.without_aliases(name)]):
        if found := [entry for entry in catalog.entries if matches(glob, entry.names)]:
            return found
    for pack in catalog.disabled:
        if matches(name, (known for each in pack.scenarios for known in (each.id, *each.aliases))):
            raise UsageError(
                f"{name} is in the pack {pack.name}, which the setting disabled_packs turns off. "
                "Add `--set disabled_packs=` to use it."
            )
    having = _having(catalog, name)
    # `dgx-spark` is both a platform and what its runner must be, and selects the same either way.
    if len({tuple(found) for found in having.values()}) == 1:
        for key, found in having.items():
            if key in ("base", "onboarding") or (found[0].base and key in found[0].base.axes):
                return found
    if having:
        options = " or ".join(f"--where {key}={name}" for key in having)
        raise UsageError(f"No scenario is called {name!r}. To select by it, use {options}.")
    known = (known for entry in catalog.entries for known in entry.names)
    raise UsageError(f"No scenario matches {name!r}. {suggest(name.strip('*'), known)}")


def _having(catalog: Catalog, value: str) -> dict[str, list[Entry]]:
    """The scenarios that have exactly this value, by its `--where` key."""
    having: dict[str, list[Entry]] = {}
    for entry in catalog.entries:
        for key, values in terms_of(entry).items():
            if value.casefold() in map(str.casefold, values):
                having.setdefault(key, []).append(entry)
    return having


def _narrow(catalog: Catalog, entries: list[Entry], term: str) -> list[Entry]:
    key, _, wanted = (word.strip() for word in term.partition("="))
    if not key or not wanted:
        raise UsageError(f"--where takes KEY=VALUE, such as agent=hermes; got {term!r}.")
    is_negated, key = key.endswith("!"), key.removesuffix("!").strip().casefold()
    known = [terms_of(entry) for entry in catalog.entries]
    everywhere = {value for terms in known for value in terms.get(key, ())}
    patterns = [pattern.strip() for pattern in wanted.split(",")]
    for pattern in patterns:
        if everywhere and not matches(pattern, everywhere):
            hint = suggest(pattern, everywhere)
            raise UsageError(f"--where {term}: no scenario has the {key} {pattern!r}. {hint}")
    values = {entry: terms_of(entry).get(key, []) for entry in entries}
    if key not in (keys := {name for terms in known for name in terms}):
        raise UsageError(f"--where {term}: no scenario has the key {key!r}. {suggest(key, keys)}")
    matching = {e for e in entries if any(matches(pattern, values[e]) for pattern in patterns)}
    if kept := [entry for entry in entries if (entry in matching) != is_negated]:
        return kept
    if is_negated:
        raise UsageError(f"--where {term} leaves out all of the selected scenarios.")
    present = {value for found in values.values() for value in found}
    hint = suggest(wanted, present) if present else f"None of them has a {key}."
    raise UsageError(f"--where {term} matches none of the selected scenarios. {hint}")
