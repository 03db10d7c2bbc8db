"""Cuts a failing sequence of moves down to a short one that fails in the same way."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .planner import Move

Moves = tuple[Move, ...]


class Shrunk(NamedTuple):
    """The result of a search."""

    moves: Moves | None
    """The shortest failing sequence that was found, if any was."""
    was_cut_short: bool
    """Whether a sequence was left untried for lack of time."""


def shrink(
    history: Moves,
    route_to: Callable[[int], Moves | None],
    fails: Callable[[Moves], bool],
    has_time: Callable[[], bool],
) -> Shrunk:
    """Search for a short sequence that `fails`. One is always tried, however little time there is.

    `history` ends with the move that failed. `route_to` gives the quickest way from the start to
    the state before the move at an index. Most failures need only the last few moves, so those
    are tried first, and then each move and each disturbance is left out in turn.
    """
    tried: set[Moves] = set()
    untried: set[Moves] = set()

    def is_failing(moves: Moves) -> bool:
        if moves in tried:
            return False
        if tried and not has_time():
            untried.add(moves)
            return False
        tried.add(moves)
        return fails(moves)

    best = next(filter(is_failing, _endings(history, route_to)), None)
    size = len(best) // 2 if best else 0
    while best and size:
        if shorter := next(filter(is_failing, _without_runs(best, size)), None):
            best = shorter
        else:
            size //= 2
    for n in range(len(best or ())):
        if best and best[n].disturbance and is_failing(plain := _undisturbed(best, n)):
            best = plain
    return Shrunk(best, bool(untried))


def _undisturbed(moves: Moves, index: int) -> Moves:
    return (*moves[:index], Move(moves[index].operation), *moves[index + 1 :])


def _endings(history: Moves, route_to: Callable[[int], Moves | None]) -> Iterator[Moves]:
    count = 1
    while count < len(history):
        if (route := route_to(len(history) - count)) is not None:
            yield route + history[-count:]
        count *= 2
    yield history


def _without_runs(moves: Sequence[Move], size: int) -> Iterator[Moves]:
    """The sequence without each run of that many moves. The last move always stays."""
    for start in range(0, len(moves) - size, size):
        yield (*moves[:start], *moves[start + size :])
