"""File searches, on the host or in the sandbox, that prove that they ran to the end."""

from collections.abc import Iterable, Sequence

from ..targets import CommandResult

_GREP = ("grep", "-rls", "-D", "skip")
# 1 and 2 mean no match and an unreadable folder, but also that `openshell` itself failed.
_ENDINGS = {f"search ended with {code}" for code in (0, 1, 2)}


def with_end_marker(argv: Sequence[str]) -> list[str]:
    """Wrap a search command for `paths_found`."""
    return ["sh", "-c", '"$@"; echo "search ended with $?"', "sh", *argv]


def for_fragments(folders: Sequence[str]) -> list[str]:
    """A search for the texts that `as_lines` puts on its stdin."""
    return with_end_marker([*_GREP, "-F", "-f", "-", *folders])


def for_pattern(pattern: str, folders: Sequence[str]) -> list[str]:
    """A search for an extended regular expression."""
    return with_end_marker([*_GREP, "-E", "-e", pattern, *folders])


def as_lines(fragments: Iterable[str]) -> str:
    """The stdin of a `for_fragments` search."""
    return "".join(f"{fragment}\n" for fragment in fragments)


def paths_found(result: CommandResult) -> list[str]:
    """The matching paths. Raises `ProbeError` if the search was cut short."""
    *paths, ending = result.succeeded().stdout.splitlines() or [""]
    if ending not in _ENDINGS:
        raise result.unreadable("a search that ran to its end")
    return paths
