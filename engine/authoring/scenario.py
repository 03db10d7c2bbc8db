"""The scenario builder."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

from ..enums import Tier
from .parts import Base, ExpectedState, Group, Onboarding, Suite
from .plan_document import CellDocument
from .steps import valid_id


@dataclass(frozen=True, eq=False)
class Scenario:
    """Builds a scenario from parts, each given as itself or by its ID.

    Every method returns a new builder.
    """

    id: str
    description: str = ""
    _: KW_ONLY
    aliases: tuple[str, ...] = ()
    parent: str = ""
    base_ref: Base | str | None = None
    onboarding_ref: Onboarding | str | None = None
    state_ref: ExpectedState | str | None = None
    group_refs: tuple[Group | str, ...] = ()
    suite_refs: tuple[Suite | str, ...] = ()
    secret_names: tuple[str, ...] = ()
    own_axes: tuple[tuple[str, str], ...] = ()
    tier_limits: tuple[Callable[[], Tier], ...] = ()
    table_cell: CellDocument | None = None
    needed_settings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in (self.id, *self.aliases):
            valid_id("a scenario", name)
        for name in self.secret_names:
            valid_id("a secret", name)

    def alias(self, *names: str) -> Self:
        """Add other names by which it can be selected."""
        return replace(self, aliases=self.aliases + names)

    def extends(self, scenario: str) -> Self:
        """Start from the scenario of this name in any loaded pack, and add to it."""
        return replace(self, parent=scenario)

    def base(self, base: Base | str) -> Self:
        """Set what exists before onboarding."""
        return replace(self, base_ref=base)

    def onboarding(self, onboarding: Onboarding | str) -> Self:
        """Set the onboarding profile."""
        return replace(self, onboarding_ref=onboarding)

    def expects(self, state: ExpectedState | str) -> Self:
        """Set the state that onboarding must leave."""
        return replace(self, state_ref=state)

    def asserts(self, *groups: Group | str) -> Self:
        """Add onboarding assertion groups."""
        return replace(self, group_refs=self.group_refs + groups)

    def suites(self, *suites: Suite | str) -> Self:
        """Add suites."""
        return replace(self, suite_refs=self.suite_refs + suites)

    def secrets(self, *names: str) -> Self:
        """Declare secrets that its steps may ask for."""
        return replace(self, secret_names=self.secret_names + names)

    def axes(self, **axes: str) -> Self:
        """Add keys for `--where`, beside those of the base and the onboarding."""
        return replace(self, own_axes=self.own_axes + tuple(axes.items()))

    def cell(self, table: str, row: str, column: str) -> Self:
        """Give its result a place in a table, which the reports show beside the scenarios.

        The table lists failures and warnings too. Under `--repeat` each cell has a pass rate.
        """
        return replace(self, table_cell=CellDocument(table=table, row=row, column=column))

    def only_with(self, *settings: str) -> Self:
        """While none of these settings is set, leave it out of a run's wider globs and --where."""
        return replace(self, needed_settings=settings)

    def tier(self, tier: Tier | Callable[[], Tier]) -> Self:
        """Set the strongest tier that its results can have, even on a real target.

        If you give a function, it is called when the run is planned.
        """
        if callable(tier):
            return replace(self, tier_limits=(tier,))
        fixed = Tier(tier)
        return replace(self, tier_limits=(lambda: fixed,))
