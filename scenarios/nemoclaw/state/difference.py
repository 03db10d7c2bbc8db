"""What differs between two captures."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ....engine import Json
from ..onboarding.assertions.policy import rule_names
from .capture import PARTS, Capture, Facts
from .collection import NETWORK
from .normalisation import EMPTY, NO_MEMBERS, STRIPPED, hidden, is_hidden

SCHEMA_VERSION = 1

_NOTHING_LEFT = (EMPTY, STRIPPED, hashlib.sha256().hexdigest())
# NemoClaw widens this rule of the agent's own for as long as the preset is applied.
_ALSO_TOUCHES = {"npm": ("npm_registry",)}
_POLICY_SUMMARY = "files.workspace/POLICY.md"  # which NemoClaw rewrites for the agent to read


@dataclass(frozen=True)
class Change:
    """One fact that differs between two captures."""

    part: str
    fact: str
    before: str | None
    after: str | None
    related: tuple["Change", ...] = ()
    """The changes in other places that follow from this one."""

    @property
    def name(self) -> str:
        """The fact's name with its part, as reports show it."""
        return f"{self.part}.{self.fact}"

    @property
    def kind(self) -> Literal["lost", "added", "changed"]:
        """The kind of change. An emptied value counts as lost."""
        if self.before is None:
            return "added"
        emptied = self.after in _NOTHING_LEFT and self.before not in _NOTHING_LEFT
        return "lost" if self.after is None or emptied else "changed"

    def __str__(self) -> str:
        return f"{self.fact} {self.kind}"

    def document(self) -> Json:
        """The change as JSON."""
        return {
            "name": self.name,
            "kind": self.kind,
            "before": self.before,
            "after": self.after,
            **({"also": [change.document() for change in self.related]} if self.related else {}),
        }


@dataclass(frozen=True)
class Difference:
    """The result of comparing two captures."""

    changes: list[Change]
    unknown: dict[str, str]
    """Why each part that is missing from either side could not be compared."""

    @property
    def verdict(self) -> Literal["same", "different", "unknown"]:
        """The result. It is `same` only if every part could be compared."""
        return "different" if self.changes else "unknown" if self.unknown else "same"

    @property
    def losses(self) -> list[Change]:
        """The changes in which something was lost."""
        return [change for change in self.changes if change.kind == "lost"]

    def document(self) -> Json:
        """`state diff --json` prints `schema_version`, `verdict`, `changes` and `unknown`.

        Each change has `name`, `kind`, `before` and `after`. `also` lists the changes that follow
        from it.
        """
        return {
            "schema_version": SCHEMA_VERSION,
            "verdict": self.verdict,
            "changes": [change.document() for change in self.changes],
            "unknown": self.unknown,
        }


def compare(before: Capture, after: Capture, parts: Iterable[str] = PARTS) -> Difference:
    """List every fact that differs."""
    difference = Difference([], {})
    for part in parts:
        sides = {"the first": before.why_unknown(part), "the second": after.why_unknown(part)}
        if reasons := [f"in {side}, {why}" for side, why in sides.items() if why]:
            difference.unknown[part] = "; ".join(reasons)
        else:
            difference.changes.extend(_changes(part, before.parts[part], after.parts[part]))
    return difference


def group_changes(difference: Difference) -> Difference:
    """Nest the changes that follow from a new model, provider or preset under it."""
    causes = [change for change in difference.changes if change.part in ("inference", "presets")]
    related: dict[Change, list[Change]] = {}
    for change in difference.changes:
        cause = next((cause for cause in causes if _follows(change, cause)), None)
        if cause is None:
            related.setdefault(change, [])
        else:
            related.setdefault(cause, []).append(change)
    changes = [replace(change, related=tuple(others)) for change, others in related.items()]
    return Difference(changes, difference.unknown)


def _changes(part: str, before: Facts, after: Facts) -> Iterator[Change]:
    before, after = _revealed(before, after), _revealed(after, before)
    for fact in sorted(before.keys() | after.keys()):
        old, new = before.get(fact), after.get(fact)
        if old != new and not (_was_filled(fact, old, after) or _was_filled(fact, new, before)):
            yield Change(part, fact, old, new)


def _revealed(facts: Facts, other: Facts) -> Facts:
    """Replace the fingerprints in a run's capture with the texts that the other side shows."""
    if not any(is_hidden(text) for pair in facts.items() for text in pair):
        return facts
    known = {hidden(text): text for pair in other.items() for text in pair}
    return {known.get(name, name): known.get(value, value) for name, value in facts.items()}


def _was_filled(fact: str, value: str | None, other: Facts) -> bool:
    """Whether an empty list or map has members on the other side, which are the change."""
    return value in NO_MEMBERS and any(name.startswith((f"{fact}.", f"{fact}[")) for name in other)


def _follows(change: Change, cause: Change) -> bool:
    if cause.part == "presets":
        if change.name == _POLICY_SUMMARY:
            return change.kind != "lost"
        rule = change.fact.removeprefix(NETWORK) if change.part == "policy" else None
        if rule in _ALSO_TOUCHES.get(cause.fact, ()):
            return change.kind == "changed"
        return rule in rule_names(cause.fact) and change.kind == cause.kind
    if change.part not in ("route", "config") or not (cause.before and cause.after):
        return False
    return any(
        (change.before, change.after) == (prefix + cause.before, prefix + cause.after)
        for prefix in ("", "inference/")
    )
