"""The options that a run stored, and what a rerun must know before it trusts them."""

from collections.abc import Sequence
from dataclasses import dataclass

_REDACTIONS = ("[user]", "[private-host]", "[redacted")


@dataclass(frozen=True)
class StoredOptions:
    """A journal may come from anywhere, so these may name any target, or any pack to import."""

    words: Sequence[str]

    @property
    def by_option(self) -> dict[str, list[str]]:
        """The values of each option."""
        found: dict[str, list[str]] = {}
        for option, value in zip(self.words[::2], self.words[1::2], strict=False):
            found.setdefault(option, []).append(value)
        return found

    @property
    def targets(self) -> list[str]:
        """The targets, or none unless they all come first, which is how a run records them."""
        found, rest = list[str](), self.words
        while rest[1:] and rest[0] == "--target":
            found, rest = [*found, rest[1]], rest[2:]
        return [] if any(word.startswith("--target") for word in rest) else found

    @property
    def imports_packs(self) -> bool:
        """Whether using them would run code that they name."""
        return any(word.startswith("--pack") for word in self.words)

    @property
    def is_redacted(self) -> bool:
        """Whether a value was replaced when the run was recorded."""
        return any(mark in word for word in self.words for mark in _REDACTIONS)

    def for_another_target(self) -> "StoredOptions":
        """Without the targets, and without the permission to replace their install."""
        return self.without("--target", "--disposable")

    def for_check(self, check: str) -> "StoredOptions":
        """For one run of only this check."""
        kept = self.without("--check", "--repeat", "--shard", "--rerun-failed")
        return StoredOptions([*kept.words, "--check", check])

    def without(self, *unwanted: str) -> "StoredOptions":
        """Without these options and their values."""
        kept, words = list[str](), iter(self.words)
        for word in words:
            if word in unwanted:
                next(words, None)
            elif word.partition("=")[0] not in unwanted:
                kept.append(word)
        return StoredOptions(kept)
