"""Known failures: filed bugs that keep their FAIL verdict, but do not fail the run."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase, translate

from ..enums import Cause
from ..outcome import Outcome
from .events import KnownFailureEntry


@dataclass(frozen=True, kw_only=True)
class KnownFailure:
    """One entry of the `known_failures` setting. A run stores those that it was made with."""

    check: str
    """The ID of the check, or a glob. It is required."""
    issue: str
    """The link to the bug report. It is required."""
    scenario: str = "*"
    """A glob that limits the entry to some scenarios."""
    matches: str = ""
    """A regular expression to find in the failure's message or observed value."""
    owner: str = ""
    """Who is fixing the bug."""
    expires: str = ""
    """The last day on which it applies, in UTC, as YYYY-MM-DD."""
    pack: str = ""
    """The pack from whose list it comes. The user's own entries have none."""

    def __post_init__(self) -> None:
        try:
            re.compile(self.matches)
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"matches is not a regular expression: {error}") from None

    def stored(self) -> KnownFailureEntry:
        """The entry as a journal holds it."""
        return KnownFailureEntry(**asdict(self))

    def has_expired(self, when: float) -> bool:
        """Whether it no longer applied at this time."""
        day = datetime.fromtimestamp(when, UTC).date().isoformat()
        return bool(self.expires) and day > self.expires

    def names(self, scenario_names: Iterable[str], step_id: str) -> bool:
        """Whether it is about this step of the scenario that has this ID and these aliases."""
        return _fits(step_id, self.check) and any(_fits(n, self.scenario) for n in scenario_names)

    def steps_among(self, scenario_names: Iterable[str], step_ids: Iterable[str]) -> list[str]:
        """Those of a scenario's steps that it is about."""
        if not any(_fits(name, self.scenario) for name in scenario_names):
            return []
        fits = re.compile(translate(self.check), re.IGNORECASE).match
        return list(filter(fits, step_ids))

    def describes(self, failure: Outcome) -> bool:
        """Whether the failure has its symptom.

        Without a pattern, that is any defect of the product. A crashed check, a lost target or
        an outage is another problem, which a filed bug must not hide.
        """
        if not self.matches:
            return failure.cause is Cause.PRODUCT
        return any(re.search(self.matches, text) for text in (failure.message, failure.observed))


def matching_entry(
    entries: Iterable[KnownFailure],
    scenario_names: Sequence[str],
    step_id: str,
    failure: Outcome,
    failed_markers: Iterable[str] = (),
) -> KnownFailure | None:
    """The first entry that describes a failure, whether or not it has expired.

    A script can fail in several ways at once, so each of its FAIL lines needs an entry too.
    """
    named = [entry for entry in entries if entry.names(scenario_names, step_id)]
    if not all(any(re.search(e.matches, text) for e in named) for text in failed_markers):
        return None
    return next((entry for entry in named if entry.describes(failure)), None)


def unexpired(entries: Iterable[KnownFailure], when: float | None) -> list[KnownFailure]:
    """The entries that still applied at this time."""
    return [entry for entry in entries if not entry.has_expired(when or 0)]


def _fits(name: str, glob: str) -> bool:
    return fnmatchcase(name.casefold(), glob.casefold())
