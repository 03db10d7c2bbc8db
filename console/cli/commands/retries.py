"""`seatrial retries`"""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from ....engine.enums import Json
from ....engine.frontend import retry_inventory
from ...output.terminal import Terminal
from .. import options

_COLUMNS = {
    "id": "ID",
    "operation": "Operation and source",
    "signature": "Failure signature",
    "bound": "Bound and backoff",
    "basis": "Idempotence basis",
    "owner": "Owner",
    "results": "Result classification",
    "evidence": "Retained evidence",
    "disposition": "Disposition",
}
_LABELS = {
    "operation": "operation",
    "signature": "trigger",
    "bound": "bound",
    "basis": "why safe",
    "owner": "owner",
    "results": "results",
    "evidence": "evidence",
    "disposition": "summary",
}


@click.command("retries")
@options.packs
@click.option("--markdown", is_flag=True, help="Print the inventory as a Markdown page.")
@options.as_json
def command(as_json: bool, markdown: bool, **given: Any) -> None:
    """List every retry and poll. Nothing that is not listed here is ever tried again."""
    rows, terminal = retry_inventory(options.make_request(given).catalog), Terminal.stdout()
    if as_json:
        terminal.json(rows)
        return
    if markdown:
        terminal.say("\n".join(_page(rows)))
        return
    for row in rows:
        terminal.say(f"{row['kind']} {row['id']}", bold=True)
        fields = [(label, row[key]) for key, label in _LABELS.items()]
        terminal.fields([*fields, ("used by", ", ".join(row["used_by"]))])
        terminal.say()
    terminal.say(
        "A retry ends passed-first-attempt, passed-after-retry, failed-no-retry or exhausted.\n"
        "The last two fail the check. A poll only observes, and never repeats a change."
    )


def _page(rows: Sequence[Json]) -> Iterator[str]:
    yield "# Retry inventory\n\n`seatrial retries --markdown` prints this page.\n"
    yield from _table([row for row in rows if row["kind"] != "not-performed"], list(_COLUMNS))
    if others := [row for row in rows if row["kind"] == "not-performed"]:
        yield "\n## Not performed\n"
        yield from _table(others, ["id", "operation", "disposition"])


def _table(rows: Sequence[Json], keys: Sequence[str]) -> Iterator[str]:
    yield f"| {' | '.join(_COLUMNS[key] for key in keys)} |"
    yield "|---" * len(keys) + "|"
    for row in rows:
        steps = ", ".join(f"`{name}`" for name in row["used_by"])
        operation = f"{row['operation']}, in {steps}" if steps else row["operation"]
        shown = row | {"id": f"`{row['id']}`", "operation": operation}
        yield f"| {' | '.join(shown[key].replace('|', '&#124;') for key in keys)} |"
