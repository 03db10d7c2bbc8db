"""The order in which the runs of an output folder began, whatever the clock did.

Each run stores a time that is the clock's, or just past that of every earlier run if the clock
has gone back. So runs that were copied in from elsewhere still sort among them by date.
"""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ..files.text import read_start
from .writer import FILE_NAME

ORDER_FILE = ".order"
"""In a run's folder: its sort time, and the clock's time, in milliseconds since the epoch."""

_STORED = re.compile(r"(\d{1,15}) (\d{1,15})\n")
_STARTED = re.compile(r'"time": ?(\d{1,11}(?:\.\d+)?)[,}]')


def record_order(folder: Path) -> None:
    """Sorts a new run after every run beside it."""
    now = int(time.time() * 1000)
    latest = max(
        (order_of(other) for other in folder.parent.iterdir() if other != folder), default=0
    )
    (folder / ORDER_FILE).write_text(f"{max(now, latest + 1)} {now}\n", encoding="ascii")


def order_of(folder: Path) -> int:
    """Greater for a run that was made later. With none stored, its ID and journal decide."""
    if stored := _STORED.fullmatch(read_start(folder / ORDER_FILE)):
        return int(stored[1])
    started = _STARTED.search(read_start(folder / FILE_NAME))
    times = [float(started[1]) if started else 0]
    with suppress(ValueError):
        named = datetime.strptime(folder.name[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
        times.append(named.timestamp())
    return round(max(times) * 1000)


def order_of_results(folder: Path, started: float | None) -> int:
    """As `order_of`, except that a merged run is as old as its first shard, which is `started`."""
    if started is None:
        return order_of(folder)
    if stored := _STORED.fullmatch(read_start(folder / ORDER_FILE)):
        return int(stored[1]) - max(0, int(stored[2]) - round(started * 1000))
    return round(started * 1000)
