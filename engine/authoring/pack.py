"""A pack: everything that the engine is told about one product."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from .faults import Fault
from .legacy import Legacy
from .parts import Frozen, Part
from .plan import ScenarioPlan
from .retry import NoRetry, RetryPolicy
from .scenario import Scenario
from .steps import Step, valid_id

if TYPE_CHECKING:
    from ..journal.results import RunResult

Rule = Callable[[ScenarioPlan], str | None]
"""Returns what is wrong with a plan and how to fix it, or None."""


@dataclass(frozen=True)
class Secret(Frozen):
    """Where a secret's value is looked for. An undeclared one is read from its own name.

    `aliases` are other variables to try. A scenario asks for it with `.secrets(NAME)`.
    """

    name: str
    _: KW_ONLY
    aliases: Sequence[str] = ()
    ambient: bool = True
    """False: only from a variable that the settings name, since a stray one may be in real use."""


@dataclass(frozen=True)
class Setting:
    """A setting that a pack declares. Steps read it with `ctx.setting(key)`.

    Begin its key with the pack's name, as in `cache.program`. Users give it in `seatrial.toml`, or
    with `--set cache.program=VALUE`.
    """

    key: str
    description: str
    _: KW_ONLY
    kind: Literal["text", "path", "program", "number", "attempts", "flag", "list"] = "text"
    """`attempts` is a whole number from 1 to 10, for a `RetryPolicy`."""
    default: object = None
    choices: Sequence[str] = ()
    """The only values that a text may have, in lower case."""


@dataclass(frozen=True, kw_only=True)
class StandIn(Frozen):
    """What a pack adds to a rehearsal machine."""

    path: Sequence[Path] = ()
    """Folders that go at the front of PATH."""
    environment: Mapping[str, str] = field(default_factory=dict[str, str])
    secrets: Mapping[str, str] = field(default_factory=dict[str, str])
    settings: Mapping[str, object] = field(default_factory=dict[str, object])
    overlay: Path | None = None
    """Files below it are read in place of the machine's own, such as `etc/os-release`."""
    asked_about: Callable[[], Iterable[str]] | None = None
    """Each fault that it has looked up so far, so that no other can have changed what it did.

    `prove` calls it before the first step, and again when the suites begin.
    """


Rehearsal = Callable[[Path, Sequence[str], Mapping[str, str]], AbstractContextManager[StandIn]]
"""Sets up a stand-in in a folder that may hold one already, for these faults and these axes.

It also gets `settings`, and the IDs of the `suites` that will run, if it has such parameters.
"""


@dataclass(frozen=True, eq=False)
class Pack(Frozen):
    """The scenarios of one product, with the parts, settings, stand-in and faults that they use.

    A pack's module defines one as `pack`. It is loaded from an entry point or with `--pack`, and
    is never changed afterwards.
    """

    name: str
    scenarios: Sequence[Scenario]
    _: KW_ONLY
    parts: Sequence[Part] = ()
    """Parts that scenarios name by ID, or that only `--suite` uses."""
    rows: Sequence[str] = ("onboarding",)
    columns: Sequence[str] = ("base",)
    """With `rows`, the `--where` keys that lay its scenarios out as the console's grid."""
    compose: Callable[[str], Scenario | None] | None = None
    """Makes a scenario that is not listed from its name, so that any pair can be asked for."""
    rules: Sequence[Rule] = ()
    """Functions that return what is wrong with a plan, which is then refused, or None."""
    cleanups: Sequence[Step] = ()
    """Its `@cleanup` handlers."""
    secrets: Sequence[Secret] = ()
    settings: Sequence[Setting] = ()
    pass_env: Sequence[str] = ()
    """Variables of the user's that the product may see."""
    cleanups_need_pass_env: bool = True
    """False if no cleanup depends on those, so that it can run where their values are unknown."""
    env: Mapping[str, str] = field(default_factory=dict[str, str])
    """Variables that the product always gets."""
    public_hosts: Sequence[str] = ()
    """Names that look private, but are the same in every install."""
    rehearsal: Rehearsal | None = None
    """Sets up its stand-in. Without one, its scenarios are BLOCKED on a rehearsal target.

    It takes a folder, the faults and the axes, and is a context manager that gives a `StandIn`.
    With parameters named `settings` or `suites`, it gets the run's settings or suite IDs too.
    """
    rehearsed: bool = True
    """False: its runs are slow, so `prove` runs only the scenarios that show one of its faults."""
    side_by_side: bool = False
    """Each scenario keeps to a folder of its own, so several can share a target with no lock."""
    faults: Sequence[Fault] = ()
    no_retries: Sequence[NoRetry] = ()
    """Operations that the retry inventory lists as never repeated."""
    offered_retries: Sequence[RetryPolicy] = ()
    """Policies for other packs' steps, which the inventory lists even if no step uses them."""
    release_report: Callable[[Sequence["RunResult"], Mapping[str, object]], str] | None = None
    """Joins runs into Markdown, given the settings, for `seatrial report --release`."""
    legacy: Legacy | None = None
    """Which assertions of older scripts its checks replace."""
    known_failures: Path | None = None
    """A TOML file of its product's filed bugs, for the setting `include_known_failures`."""
    build_facts: Mapping[str, str] = field(default_factory=dict[str, str])
    """The build facts that say what was tested, each with the axis along which it may vary.

    `merge` refuses runs that differ in one. By default that is every fact, within a base.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        valid_id("a pack", self.name)
