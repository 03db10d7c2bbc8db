"""Mistakes in what the user or a pack's author gave us. Each ends in exit code 2."""

from collections.abc import Iterable
from difflib import get_close_matches


class UsageError(Exception):
    """Bad usage, input or plan. Its message is complete, and is shown without a traceback."""


class InputError(UsageError):
    """A file could not be read, or its content is not valid."""


class PlanError(UsageError):
    """A pack or a selection does not compile into a plan."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names what `word` was probably meant to be, or else the choices."""
    by_folded = {name.casefold(): name for name in sorted(known)}
    folded = word.casefold()
    near = get_close_matches(folded, by_folded, n=3, cutoff=0.7)
    near = near or [name for name in by_folded if len(folded) > 2 and folded in name][:3]
    if near:
        return f"Did you mean {' or '.join(by_folded[name] for name in near)}?"
    if not by_folded:
        return "None is defined."
    names = list(by_folded.values())
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f"Choose from {', '.join(names[:12])}{more}."
