"""`seatrial retries`"""

from typing import Any

import click

from ...engine.inventory import retry_inventory
from ..terminal import Terminal
from . import options

_LABELS = {
    "operation": "operation",
    "signature": "again on",
    "bound": "bound",
    "basis": "safe as",
    "owner": "owner",
}


@click.command("retries")
@options.packs
@options.as_json
def command(as_json: bool, **given: Any) -> None:
    """List every retry and poll. Nothing that is not listed here is ever tried again."""
    rows, terminal = retry_inventory(options.make_request(given).catalog), Terminal.stdout()
    if as_json:
        terminal.json(rows)
        return
    for row in rows:
        terminal.say(f"{row['kind']} {row['id']}", bold=True)
        for key, label in _LABELS.items():
            terminal.field(label, row[key])
        terminal.field("used by", ", ".join(row["used_by"]))
        terminal.say()
    terminal.say(
        "A retry ends passed-first-attempt, passed-after-retry, failed-no-retry or exhausted.\n"
        "The last two fail the check. A poll only observes, and never repeats a change."
    )
