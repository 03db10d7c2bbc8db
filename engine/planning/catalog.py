"""Everything that the loaded packs define, by name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from ..authoring.faults import Fault
from ..authoring.pack import Pack, Secret
from ..authoring.parts import Base, ExpectedState, Group, Onboarding, Part, Suite
from ..authoring.scenario import Scenario
from ..authoring.steps import Step
from ..enums import Kind
from ..errors import PlanError, UsageError, suggest
from ..files.ownership import REPORTS
from ..journal.writer import FILE_NAME
from .loader import is_installed_pack_imported, load_installed_packs, load_pack_files

P = TypeVar("P", bound=Part)
T = TypeVar("T")

_NOUNS: dict[type[Part], str] = {
    Base: "base",
    Onboarding: "onboarding profile",
    ExpectedState: "expected state",
    Group: "onboarding assertion group",
    Suite: "suite",
}
_REPEAT = re.compile(r"(.+)\.repeat-([1-9]\d*)")


@dataclass(frozen=True, eq=False)
class Entry:
    """A scenario in the catalog, with its references to parts resolved."""

    pack: Pack
    scenario: Scenario
    base: Base | None
    onboarding: Onboarding | None
    state: ExpectedState | None
    groups: tuple[Group, ...]
    suites: tuple[Suite, ...]
    can_be_rehearsed: bool = False
    """Whether the packs of its base and onboarding, or else its own pack, have a stand-in."""
    repeat_of: str = ""

    def repeated(self, attempt: int) -> "Entry":
        """This scenario under the ID of a further attempt. Its own names become aliases."""
        renamed = replace(self.scenario, id=f"{self.id}.repeat-{attempt}", aliases=self.names)
        return replace(self, scenario=renamed, repeat_of=self.id)

    @property
    def id(self) -> str:
        return self.scenario.id

    @property
    def names(self) -> tuple[str, ...]:
        """Its ID and aliases."""
        return (self.id, *self.scenario.aliases)

    @property
    def manual(self) -> bool:
        """Whether it is a checklist."""
        return any(suite.manual for suite in self.suites)

    @property
    def is_all_manual(self) -> bool:
        """Whether it is a checklist with no automatic step."""
        is_automatic = self.scenario.secret_names or any(not step.manual for step in self.steps)
        return self.manual and not is_automatic

    @property
    def steps(self) -> list[Step]:
        """The steps of a full run. This is quicker than compiling a plan."""
        failure = self.state and self.state.failure
        parts = [part for part in (self.base, self.onboarding) if part]
        flow = self.onboarding.actions if self.onboarding else ()
        groups = (*self.groups, *(failure.groups if failure else ()), *self.suites)
        return [
            *(step for part in parts for step in part.requirements),
            *(self.base.actions if self.base else ()),
            *(step for step in flow if not (failure and step.kind is Kind.CHECK)),
            *(self.state.checks if self.state else ()),
            *(step for group in groups for step in group.checks),
        ]

    @property
    def axes(self) -> dict[str, str]:
        """The axes of its base and its onboarding, and then its own."""
        return {
            **(self.base.axes if self.base else {}),
            **(self.onboarding.axes if self.onboarding else {}),
            **dict(self.scenario.own_axes),
        }


class Catalog:
    """The loaded packs, with their scenarios, parts, faults and settings.

    A command loads it once. A worker that is not forked calls `load` to get its own copy.
    """

    def __init__(
        self,
        packs: Sequence[Pack],
        load: Callable[[], "Catalog"] | None = None,
        disabled: Sequence[str] = (),
    ) -> None:
        """The `disabled` packs have no scenarios or faults here, but others can use their parts."""
        self._load = load
        self.packs = _by_name("packs", ((pack.name, pack) for pack in packs))
        self._parts: dict[str, dict[Part, Pack]] = defaultdict(dict)
        self._owners: dict[Part, Pack] = {}
        for pack in packs:
            for part in _parts_of(pack):
                owner = self._owners.setdefault(part, pack)
                for name in (part.id, *part.aliases):
                    self._parts[name.casefold()][part] = owner
        self.disabled = [pack for pack in packs if pack.name in disabled]
        self._enabled = [pack for pack in packs if pack.name not in disabled]
        self.entries = [self._entry(p, item) for p in self._enabled for item in p.scenarios]
        self.by_name = _by_name(
            "scenarios",
            ((name.casefold(), entry) for entry in self.entries for name in entry.names),
        )
        self.cleanups = _by_name(
            "cleanup handlers", ((step.id, step) for pack in packs for step in pack.cleanups)
        )
        self.faults = _by_name(
            "faults", ((fault.name, fault) for pack in self._enabled for fault in pack.faults)
        )
        self.settings = [setting for pack in packs for setting in pack.settings]
        self.declared_secrets: dict[str, Secret] = {}
        for secret in (secret for pack in packs for secret in pack.secrets):
            for name in (secret.name, *secret.aliases):
                self.declared_secrets.setdefault(name, secret)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._load, ()

    def has_stand_in(self, part: Part, default: Pack) -> bool:
        """Whether the pack that defines this part, or else `default`, has a stand-in."""
        pack = self._owners.get(part, default)
        return pack.rehearsed and pack.rehearsal is not None

    def part(self, kind: type[P], reference: P | str, pack: Pack, referrer: str) -> P:
        """Resolve a reference, preferring the parts of `pack`. Errors name the `referrer`."""
        noun = _NOUNS[kind]
        if isinstance(reference, kind):
            return reference
        if not isinstance(reference, str):
            raise PlanError(
                f"{referrer} was given a {type(reference).__name__} as its {noun}. "
                f"Give a {kind.__name__}(...) or the ID of one."
            )
        name = reference.casefold()
        named = self._parts.get(name) or self._parts.get(f"suite.{name}", {})
        found = [part for part in named if isinstance(part, kind)]
        found = [part for part in found if named[part] is pack] or found
        if not found:
            known = (part.id for part in self._owners if isinstance(part, kind))
            raise PlanError(
                f"{referrer} names the {noun} {reference!r}, which no loaded pack defines. "
                f"{suggest(reference, known)} To add one, list it in Pack(parts=...)."
            )
        if len(found) > 1:
            raise PlanError(f"{referrer} names the {noun} {reference!r}, but two have that name.")
        return found[0]

    def named(self, name: str) -> Entry | None:
        """A listed scenario, one that a pack composes from that name, or an attempt at one."""
        folded = name.casefold()
        attempt = folded not in self.by_name and _REPEAT.fullmatch(folded)
        if attempt and (first := self.named(attempt[1])):
            self.by_name[folded] = first.repeated(int(attempt[2]))
        for pack in self._enabled:
            if folded not in self.by_name and pack.compose and (made := pack.compose(folded)):
                self.by_name[folded] = self._entry(pack, made)
        if folded not in self.by_name and (spelt_out := self.without_aliases(folded)) != folded:
            return self.named(spelt_out)
        return self.by_name.get(folded)

    def without_aliases(self, name: str) -> str:
        """A name or glob of the form BASE__ONBOARDING, with the ID of each in place of an alias."""
        words = name.casefold().split("__")
        for place, kind in enumerate((Base, Onboarding)[: len(words)] if words[1:] else ()):
            ids = {
                p.id.casefold() for p in self._parts.get(words[place], ()) if isinstance(p, kind)
            }
            if len(ids) == 1:
                [words[place]] = ids
        return "__".join(words)

    def packs_of(self, entry: Entry, extra: Iterable[Part] = ()) -> list[Pack]:
        """The scenario's own pack, then the packs whose parts it uses."""
        parts = (entry.base, entry.onboarding, entry.state, *entry.groups, *extra)
        owners = (self._owners.get(part, entry.pack) for part in parts if part)
        return list(dict.fromkeys([entry.pack, *owners]))

    def parts(self) -> list[Part]:
        """Every part of every pack."""
        return list(self._owners)

    def suites_for(self, entries: Iterable[Entry]) -> list[Suite]:
        """The suites of every pack that these scenarios use."""
        packs = {pack for entry in entries for pack in self.packs_of(entry, entry.suites)}
        return [p for p, owner in self._owners.items() if isinstance(p, Suite) and owner in packs]

    def secret(self, name: str) -> Secret:
        """The declaration of a secret by its name or alias, or else a default one."""
        return self.declared_secrets.get(name) or Secret(name)

    def secret_names(self) -> set[str]:
        """The name of every secret that a pack declares or uses."""
        return {
            *self.declared_secrets,
            *(name for entry in self.entries for name in entry.scenario.secret_names),
            *(n for p in self._owners if isinstance(p, Base | Onboarding) for n in p.secrets),
        }

    def fault(self, name: str) -> Fault:
        """The fault with this name. Raises `UsageError` if there is none."""
        if name not in self.faults:
            raise UsageError(f"There is no fault {name!r}. {suggest(name, self.faults)}")
        return self.faults[name]

    def is_rehearsed(self, fault: Fault) -> bool:
        """Whether the fault is injected into a stand-in, and not into a real target."""
        entry = self.named(fault.scenario)
        return entry is None or entry.can_be_rehearsed

    def _with_parent(self, scenario: Scenario, children: Sequence[Scenario]) -> Scenario:
        """The scenario with all that it takes from the one that it extends."""
        if scenario in children:
            raise PlanError(f"Scenario {scenario.id} extends itself, by way of {scenario.parent}.")
        listed = {
            name.casefold(): (pack, each)
            for pack in self.packs.values()
            for each in pack.scenarios
            for name in (each.id, *each.aliases)
        }
        name = scenario.parent.casefold()
        name = name if name in listed else self.without_aliases(name)
        composed = (
            (p, made) for p in self.packs.values() if p.compose and (made := p.compose(name))
        )
        if not (found := listed.get(name) or next(composed, None)):
            raise PlanError(
                f"Scenario {scenario.id} extends {scenario.parent!r}, which no loaded pack "
                f"defines. {suggest(name, listed)}"
            )
        parent = self._entry(*found, [*children, scenario])
        return replace(
            scenario,
            description=scenario.description or parent.scenario.description,
            base_ref=scenario.base_ref or parent.base,
            onboarding_ref=scenario.onboarding_ref or parent.onboarding,
            state_ref=scenario.state_ref or parent.state,
            group_refs=parent.groups + scenario.group_refs,
            suite_refs=parent.suites + scenario.suite_refs,
            secret_names=parent.scenario.secret_names + scenario.secret_names,
            own_axes=parent.scenario.own_axes + scenario.own_axes,
            tier_limits=(*parent.scenario.tier_limits, *scenario.tier_limits),
        )

    def _entry(self, pack: Pack, scenario: Scenario, children: Sequence[Scenario] = ()) -> Entry:
        if scenario.parent:
            scenario = self._with_parent(scenario, children)
        if scenario.id.casefold() in (*REPORTS, FILE_NAME):
            raise PlanError(
                f"A scenario cannot be called {scenario.id!r}: every run has a file of that name, "
                "which would clash with the scenario's folder. Rename it."
            )

        def resolve(kind: type[P], reference: P | str) -> P:
            return self.part(kind, reference, pack, f"Scenario {scenario.id}")

        def optional(kind: type[P], reference: P | str | None) -> P | None:
            return None if reference is None else resolve(kind, reference)

        base = optional(Base, scenario.base_ref)
        onboarding = optional(Onboarding, scenario.onboarding_ref)
        stand_ins = [self.has_stand_in(part, pack) for part in (base, onboarding) if part]
        return Entry(
            pack,
            scenario,
            base,
            onboarding,
            optional(ExpectedState, scenario.state_ref),
            tuple(dict.fromkeys(resolve(Group, reference) for reference in scenario.group_refs)),
            tuple(dict.fromkeys(resolve(Suite, reference) for reference in scenario.suite_refs)),
            can_be_rehearsed=pack.rehearsed and all(stand_ins or [pack.rehearsal is not None]),
        )


def load_catalog(
    paths: Sequence[Path] = (),
    is_enough: Callable[[Catalog], bool] = lambda _: False,
    disabled: Sequence[str] = (),
) -> Catalog:
    """Load the installed packs, and the packs in these files.

    Installed packs are slow to load, so they are left out if the files use nothing of theirs and
    `is_enough` accepts the catalog of the files alone.
    """
    own = load_pack_files(paths)
    load = partial(load_catalog, [path.resolve() for path in paths], disabled=disabled)
    with suppress(UsageError):  # such as a part that only an installed pack defines
        if own and _is_self_contained(alone := Catalog(own, load, disabled)) and is_enough(alone):
            return alone
    return Catalog(list(dict.fromkeys([*load_installed_packs(), *own])), load, disabled)


def _is_self_contained(catalog: Catalog) -> bool:
    """An installed pack may say how a secret is found, and adds its stand-in to any rehearsal."""
    return (
        catalog.secret_names() <= catalog.declared_secrets.keys()
        and not any(pack.rehearsal or pack.compose for pack in catalog.packs.values())
        and not any(part.loader for part in catalog.parts() if isinstance(part, Onboarding))
        and not is_installed_pack_imported()
    )


def _parts_of(pack: Pack) -> Iterator[Part]:
    given: list[object] = [*pack.parts]
    for item in cast(Sequence[object], pack.scenarios):
        if not isinstance(item, Scenario):
            raise PlanError(f"Pack {pack.name} lists a {type(item).__name__} as a scenario.")
        given += [item.base_ref, item.onboarding_ref, item.state_ref]
        given += [*item.group_refs, *item.suite_refs]
    return (part for part in given if isinstance(part, Part))


def _by_name(what: str, named: Iterable[tuple[str, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, item in named:
        if found.setdefault(name, item) is not item:
            raise PlanError(f"Two {what} are called {name!r}. Rename one of them.")
    return found
