"""File searches, on the host or in the sandbox, that show that they ran to their end."""

from collections.abc import Iterable, Sequence

from ...targets import CommandResult

_GREP = ("grep", "-rls", "-D", "skip")
# 1 and 2 mean no match and an unreadable folder, but also that `openshell` itself failed.
_ENDINGS = {f"search ended with {code}" for code in (0, 1, 2)}


def finishing(argv: Sequence[str]) -> list[str]:
    return ["sh", "-c", '"$@"; echo "search ended with $?"', "sh", *argv]


def for_fragments(folders: Sequence[str]) -> list[str]:
    """Reads the fragments from stdin, one on each line."""
    return finishing([*_GREP, "-F", "-f", "-", *folders])


def for_pattern(pattern: str, folders: Sequence[str]) -> list[str]:
    return finishing([*_GREP, "-E", "-e", pattern, *folders])


def as_lines(fragments: Iterable[str]) -> str:
    return "".join(f"{fragment}\n" for fragment in fragments)


def paths_found(result: CommandResult) -> list[str]:
    *paths, ending = result.succeeded().stdout.splitlines() or [""]
    if ending not in _ENDINGS:
        raise result.unreadable("a search that ran to its end")
    return paths
