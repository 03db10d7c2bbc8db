"""`seatrial retries`"""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from ....engine.enums import Json
from ....engine.frontend import retry_inventory
from ....engine.iterables import group_by
from ...output.terminal import Terminal
from .. import options

_MOST_USERS = 6
_SECTIONS = {
    "retry": "Retries",
    "poll": "Polls",
    "no-retry": "Never repeated",
    "not-performed": "Not performed",
}
_FIELDS = {
    "operation": "Operation",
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
        terminal.say("\n\n".join(markdown_page(rows)))
        return
    for row in rows:
        terminal.say(f"{row['kind']} {row['id']}", bold=True)
        fields = [(label, row[key]) for key, label in _LABELS.items()]
        terminal.fields([*fields, ("used by", _name_some(row["used_by"]))])
        terminal.say()
    terminal.say(
        "A retry ends passed-first-attempt, passed-after-retry, failed-no-retry or exhausted.\n"
        "The last two fail the check. A poll only observes, and never repeats a change."
    )


def markdown_page(rows: Sequence[Json]) -> Iterator[str]:
    """The blocks of the inventory's page, which has a heading and a list for each row."""
    yield "# Retry inventory"
    for kind, found in group_by(rows, lambda row: row["kind"]).items():
        yield f"## {_SECTIONS.get(kind, kind.capitalize())}"
        for row in found:
            fields = {label: row[key] for key, label in _FIELDS.items()}
            fields["Used by"] = _name_some([f"`{name}`" for name in row["used_by"]])
            yield f"### `{row['id']}`"
            yield "\n".join(f"- **{label}:** {text}" for label, text in fields.items() if text)


def _name_some(steps: Sequence[str]) -> str:
    """A walk's policy has hundreds of steps, which only `--json` lists."""
    more = len(steps) - _MOST_USERS
    return ", ".join(steps[:_MOST_USERS]) + (f" and {more} more" if more > 0 else "")
