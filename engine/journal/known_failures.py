"""Known failures: filed bugs that keep their FAIL verdict, but do not fail the run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from ..enums import Cause
from ..outcome import Outcome


@dataclass(frozen=True, kw_only=True)
class KnownFailure:
    """One entry of the `known_failures` setting. A run stores those that it was made with."""

    check: str
    issue: str
    scenario: str = "*"
    matches: str = ""
    owner: str = ""
    expires: str = ""
    """The last day on which it applies, in UTC, as YYYY-MM-DD."""

    def has_expired(self, when: float) -> bool:
        """Whether it no longer applied at this time."""
        day = datetime.fromtimestamp(when, UTC).date().isoformat()
        return bool(self.expires) and day > self.expires

    def names(self, scenario_names: Iterable[str], step_id: str) -> bool:
        """Whether it is about this step of the scenario that has this ID and these aliases."""
        return _fits(step_id, self.check) and any(_fits(n, self.scenario) for n in scenario_names)

    def describes(self, failure: Outcome) -> bool:
        """Whether the failure has its symptom.

        Without a pattern, that is any defect of the product. A crashed check, a lost target or
        an outage is another problem, which a filed bug must not hide.
        """
        if not self.matches:
            return failure.cause is Cause.PRODUCT
        return any(re.search(self.matches, text) for text in (failure.message, failure.observed))


def _fits(name: str, glob: str) -> bool:
    return fnmatchcase(name.casefold(), glob.casefold())
