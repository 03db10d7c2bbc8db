"""Everything that the loaded packs define, by name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from ..authoring.faults import Fault
from ..authoring.pack import Pack, Secret, Setting
from ..authoring.parts import Base, ExpectedState, Group, Onboarding, Part, Suite
from ..authoring.scenario import Scenario
from ..authoring.steps import Step
from ..enums import Kind
from ..errors import PlanError, UsageError, suggest
from ..files.own_files import REPORTS
from ..journal.writer import FILE_NAME
from .loader import is_installed_pack_imported, load_installed_packs, load_pack_files

P = TypeVar("P", bound=Part)

NOUNS: dict[type[Part], str] = {
    Base: "base",
    Onboarding: "onboarding profile",
    ExpectedState: "expected state",
    Group: "onboarding assertion group",
    Suite: "suite",
}


@dataclass(frozen=True, eq=False)
class Entry:
    """A scenario whose references have been followed."""

    pack: Pack
    scenario: Scenario
    base: Base | None
    onboarding: Onboarding | None
    state: ExpectedState | None
    groups: tuple[Group, ...]
    suites: tuple[Suite, ...]
    can_be_rehearsed: bool = False
    """The packs that define its base and its onboarding have stand-ins, or else its own has."""

    @property
    def id(self) -> str:
        return self.scenario.id

    @property
    def names(self) -> tuple[str, ...]:
        return (self.id, *self.scenario.aliases)

    @property
    def manual(self) -> bool:
        """It is a checklist, which only a tester can pass."""
        return any(suite.manual for suite in self.suites)

    @property
    def steps(self) -> list[Step]:
        """Those of its parts that a whole run takes, without compiling a plan."""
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
        return {
            **(self.base.axes if self.base else {}),
            **(self.onboarding.axes if self.onboarding else {}),
            **dict(self.scenario.own_axes),
        }


class Catalog:
    """The loaded packs, with their scenarios, parts, faults and settings."""

    def __init__(self, packs: Sequence[Pack], load: Callable[[], "Catalog"] | None = None) -> None:
        """`load` makes the same catalog again in a worker that is not forked."""
        self._load = load
        self.packs = _by_name("packs", ((pack.name, pack) for pack in packs))
        self._parts: dict[str, dict[Part, Pack]] = defaultdict(dict)
        self._owners: dict[Part, Pack] = {}
        for pack in packs:
            for part in _parts_of(pack):
                owner = self._owners.setdefault(part, pack)
                for name in (part.id, *part.aliases):
                    self._parts[name.casefold()][part] = owner
        self.entries = [self._entry(pack, item) for pack in packs for item in pack.scenarios]
        self.by_name = _by_name(
            "scenarios",
            ((name.casefold(), entry) for entry in self.entries for name in entry.names),
        )
        self.cleanups: dict[str, Step] = _by_name(
            "cleanup handlers", ((step.id, step) for pack in packs for step in pack.cleanups)
        )
        self.faults: dict[str, Fault] = _by_name(
            "faults", ((fault.name, fault) for pack in packs for fault in pack.faults)
        )
        self.settings: list[Setting] = [setting for pack in packs for setting in pack.settings]

    def __reduce__(self) -> tuple[Any, ...]:
        return self._load, ()

    def has_stand_in(self, part: Part, usual: Pack) -> bool:
        """Whether the pack that defines this part, or else the `usual` one, has a stand-in."""
        pack = self._owners.get(part, usual)
        return pack.rehearsed and pack.rehearsal is not None

    def part(self, kind: type[P], reference: P | str, pack: Pack, asker: str) -> P:
        """The part that `asker` means. A pack's own parts come before those of other packs."""
        noun = NOUNS[kind]
        if isinstance(reference, kind):
            return reference
        if not isinstance(reference, str):
            raise PlanError(
                f"{asker} was given a {type(reference).__name__} as its {noun}. "
                f"Give a {kind.__name__}(...) or the ID of one."
            )
        name = reference.casefold()
        named = self._parts.get(name) or self._parts.get(f"suite.{name}", {})
        found = [part for part in named if isinstance(part, kind)]
        found = [part for part in found if named[part] is pack] or found
        if not found:
            known = (part.id for part in self._owners if isinstance(part, kind))
            raise PlanError(
                f"{asker} names the {noun} {reference!r}, which no loaded pack defines. "
                f"{suggest(reference, known)} To add one, list it in Pack(parts=...)."
            )
        if len(found) > 1:
            raise PlanError(f"{asker} names the {noun} {reference!r}, which two parts are called.")
        return found[0]

    def named(self, name: str) -> Entry | None:
        """A listed scenario, or one that a pack composes from that name."""
        folded = name.casefold()
        for pack in self.packs.values():
            if folded not in self.by_name and pack.compose and (made := pack.compose(folded)):
                self.by_name[folded] = self._entry(pack, made)
        return self.by_name.get(folded)

    def packs_of(self, entry: Entry, extra: Iterable[Part] = ()) -> list[Pack]:
        parts = (entry.base, entry.onboarding, entry.state, *entry.groups, *extra)
        owners = (self._owners.get(part, entry.pack) for part in parts if part)
        return list(dict.fromkeys([entry.pack, *owners]))

    def parts(self) -> list[Part]:
        return list(self._owners)

    def suites_for(self, entries: Iterable[Entry]) -> list[Suite]:
        """The suites of every pack that these scenarios draw on."""
        packs = {pack for entry in entries for pack in self.packs_of(entry, entry.suites)}
        return [p for p, owner in self._owners.items() if isinstance(p, Suite) and owner in packs]

    def secret(self, name: str) -> Secret:
        declared = (secret for pack in self.packs.values() for secret in pack.secrets)
        return next((s for s in declared if name in (s.name, *s.aliases)), Secret(name))

    def secret_names(self) -> set[str]:
        declared = [secret for pack in self.packs.values() for secret in pack.secrets]
        return {
            *(name for secret in declared for name in (secret.name, *secret.aliases)),
            *(name for entry in self.entries for name in entry.scenario.secret_names),
            *(n for p in self._owners if isinstance(p, Base | Onboarding) for n in p.secrets),
        }

    def fault(self, name: str) -> Fault:
        if name not in self.faults:
            raise UsageError(f"There is no fault {name!r}. {suggest(name, self.faults)}")
        return self.faults[name]

    def is_rehearsed(self, fault: Fault) -> bool:
        """Whether the fault is shown in a rehearsal, and not on a real target."""
        entry = self.named(fault.scenario)
        return entry is None or entry.can_be_rehearsed

    def _entry(self, pack: Pack, scenario: Scenario) -> Entry:
        if scenario.id.casefold() in (*REPORTS, FILE_NAME):
            raise PlanError(
                f"A scenario cannot be called {scenario.id!r}: its folder would take the place of "
                "the run's file of that name. Rename it."
            )

        def one(kind: type[P], reference: P | str) -> P:
            return self.part(kind, reference, pack, f"Scenario {scenario.id}")

        def maybe(kind: type[P], reference: P | str | None) -> P | None:
            return None if reference is None else one(kind, reference)

        base = maybe(Base, scenario.base_ref)
        onboarding = maybe(Onboarding, scenario.onboarding_ref)
        borrowed = [self.has_stand_in(part, pack) for part in (base, onboarding) if part]
        return Entry(
            pack,
            scenario,
            base,
            onboarding,
            maybe(ExpectedState, scenario.state_ref),
            tuple(dict.fromkeys(one(Group, reference) for reference in scenario.group_refs)),
            tuple(dict.fromkeys(one(Suite, reference) for reference in scenario.suite_refs)),
            can_be_rehearsed=pack.rehearsed and all(borrowed or [pack.rehearsal is not None]),
        )


def load_catalog(
    paths: Sequence[Path] = (), is_enough: Callable[[Catalog], bool] = lambda _: False
) -> Catalog:
    """The installed packs, and those in these files.

    The installed ones, which are slow to load, are left out if the files take nothing from them
    and `is_enough` holds for the files alone.
    """
    own, load = load_pack_files(paths), partial(load_catalog, [path.resolve() for path in paths])
    with suppress(UsageError):  # such as a part that only an installed pack defines
        if own and _stands_alone(alone := Catalog(own, load)) and is_enough(alone):
            return alone
    return Catalog(list(dict.fromkeys([*load_installed_packs(), *own])), load)


def _stands_alone(catalog: Catalog) -> bool:
    """An installed pack may say how a secret is found, and adds its stand-in to any rehearsal."""
    packs = catalog.packs.values()
    declared = {name for pack in packs for s in pack.secrets for name in (s.name, *s.aliases)}
    return (
        catalog.secret_names() <= declared
        and not any(pack.rehearsal or pack.compose for pack in packs)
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


T = TypeVar("T")


def _by_name(what: str, named: Iterable[tuple[str, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, item in named:
        if found.setdefault(name, item) is not item:
            raise PlanError(f"Two {what} are called {name!r}. Rename one of them.")
    return found
