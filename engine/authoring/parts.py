"""The parts from which scenarios are built."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, cast

from ..enums import Json, Phase, Tier
from ..errors import PlanError
from .plan_document import WalkDocument
from .steps import Probe, Step, valid_id

OPTIONAL = "optional"
"""In an expected state: this fact may be anything, so it is not probed and satisfies no suite."""


class Frozen:
    """For frozen dataclasses: copies the lists and dicts given, so that nothing can change them."""

    def __post_init__(self) -> None:
        for item in fields(cast(Any, self)):
            value = getattr(self, item.name)
            if isinstance(value, dict):
                copy = dict(cast(dict[object, object], value))
                object.__setattr__(self, item.name, MappingProxyType(copy))
            elif getattr(item.type, "__origin__", None) is Sequence:
                words = (value,) if isinstance(value, str) else cast(Iterable[object], value)
                object.__setattr__(self, item.name, tuple(words))


@dataclass(frozen=True, eq=False)
class Part(Frozen):
    """Something that a scenario can name by its ID."""

    id: str
    _: KW_ONLY
    description: str = ""
    aliases: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in (self.id, *self.aliases):
            valid_id(f"a {type(self).__name__}", name)
        for name in ("checks", "actions"):
            if given := vars(self).get(name):
                steps = (each for step in given for each in getattr(step, "cases", ()) or [step])
                object.__setattr__(self, name, tuple(steps))


@dataclass(frozen=True, eq=False)
class Group(Part):
    """Onboarding assertions that belong together."""

    checks: Sequence[Step]
    _: KW_ONLY
    phase: Phase = Phase.ONBOARDING
    """With `Phase.ENVIRONMENT` they check the base, before onboarding begins."""


@dataclass(frozen=True)
class WalkChoice:
    """The options that ask for another walk than the default one."""

    seed: int | None = None
    steps: int | None = None
    replay: Path | None = None


@dataclass(frozen=True, eq=False)
class Suite(Part):
    """Checks of one feature, run on the onboarded instance."""

    checks: Sequence[Step]
    _: KW_ONLY
    requires_state: Mapping[str, object] = field(default_factory=dict[str, object])
    """Facts that the scenario's expected state must have, or the plan is refused."""
    family: str = ""
    """The heading under which reports group it. By default it comes from the ID."""
    owner: str = ""
    """Who looks at the failures of its checks, such as a team."""
    irreversible: bool = False
    """It cannot put back what it changes, so it runs after the others."""
    incremental: bool = False
    """Its checks build on each other, so `--check` also runs those before the one that it names."""
    manual: ClassVar[bool] = False
    """True of a `Checklist`."""
    is_walk: ClassVar[bool] = False
    """True of a `Walk`."""

    def chosen(self, choice: WalkChoice) -> "Suite | None":
        """The walk that the user has asked for. None if this suite cannot be that."""
        return None

    def walk_document(self) -> WalkDocument | None:
        """What the plan says of a walk."""
        return None


@dataclass(frozen=True, eq=False)
class Base(Part):
    """What exists before onboarding: a platform, an install and a runtime.

    Its `requirements` run first, then its `actions` in order, and its `collectors` before cleanup.
    `axes` are keys for `--where`.
    """

    _: KW_ONLY
    axes: Mapping[str, str] = field(default_factory=dict[str, str])
    requirements: Sequence[Step] = ()
    actions: Sequence[Step] = ()
    collectors: Sequence[Step] = ()
    runner: Sequence[str] = ()
    """What a machine must offer to run this base, and so what its profiles can count on."""
    secrets: Sequence[str] = ()
    """The secrets that its profiles may ask for."""
    negative: bool = False
    """Onboarding cannot succeed on it."""
    existing: "Base | None" = None
    """What `--install existing` runs in its place."""
    value_aliases: Mapping[str, str] = field(default_factory=dict[str, str])
    """Other names for the values of its `axes` and `runner`, each with the value that it means."""


@dataclass(frozen=True, kw_only=True)
class Profile(Frozen):
    """A manifest as a pack's loader has read it. `secrets` and `runner` are what it needs."""

    value: object
    """Handed to steps by `ctx.shared(type(value))`."""
    document: Json
    """Shown in the plan."""
    secrets: Sequence[str] = ()
    optional_secrets: Sequence[str] = ()
    """Used only if the settings name a variable for them, and never in a rehearsal."""
    tier: Tier = Tier.LIVE
    """The most that a result with this manifest can be."""
    runner: Sequence[str] = ()
    lacks: Sequence[str] = ()
    """Why it cannot run as written."""
    warnings: Sequence[str] = ()
    """Shown by `validate`, and in the plan and the reports."""
    private: Sequence[str] = ()
    """Endpoints in it that reports must not carry."""

    def __post_init__(self) -> None:
        value = self.value
        super().__post_init__()
        object.__setattr__(self, "value", value)  # steps ask for it by its own type


@dataclass(frozen=True, eq=False)
class Onboarding(Part):
    """The choices made during onboarding, and the actions that make them.

    A check among the actions tests the flow so far, and nothing runs after one that fails.
    Where onboarding is expected to fail, such checks are left out. `runner` and `secrets` are what
    it needs of its base, and its other steps and `axes` are as in `Base`.
    """

    _: KW_ONLY
    axes: Mapping[str, str] = field(default_factory=dict[str, str])
    requirements: Sequence[Step] = ()
    actions: Sequence[Step] = ()
    collectors: Sequence[Step] = ()
    runner: Sequence[str] = ()
    secrets: Sequence[str] = ()
    manifest: Path | None = None
    """A file of choices. `--manifest` names another in its place."""
    loader: Callable[[Path], Profile] | None = None
    """Reads the manifest, for a plan or for `validate`. It raises `InputError` for a bad one."""
    on_reuse: Sequence[Step] = ()
    """Actions that a run with --reuse takes in place of all others, such as serving again."""


@dataclass(frozen=True, kw_only=True)
class ExpectedFailure(Frozen):
    """Onboarding must fail, in just this way."""

    step: str
    reason: str
    message: str
    """A regular expression that the product's output must match."""
    groups: Sequence[Group]
    """The assertions that verify this failure. The compiler adds them to every plan."""
    reads_secrets: bool = True
    """False if it fails before it uses the profile's secrets, which are then not needed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.groups:
            raise PlanError(f"The expected failure {self.reason} needs groups that verify it.")


@dataclass(frozen=True, eq=False)
class ExpectedState(Part):
    """What must be true after onboarding. Each fact comes with the probe that observes it."""

    facts: Mapping[Probe, object]
    _: KW_ONLY
    failure: ExpectedFailure | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for key in cast(Mapping[object, object], self.facts):
            if not isinstance(key, Probe):
                raise PlanError(f"{self.id}: nothing observes {key!r}. Use a @probe as the key.")

    @property
    def values(self) -> dict[str, object]:
        """Each fact's expected value, by its key."""
        return {probe.key: value for probe, value in self.facts.items()}

    @property
    def checks(self) -> list[Step]:
        """A check for each fact that is not optional."""
        return [probe.expecting(value) for probe, value in self.facts.items() if value != OPTIONAL]
