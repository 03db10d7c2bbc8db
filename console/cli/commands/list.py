"""`seatrial list`"""

from typing import Any

import click

from ....engine.enums import Json
from ....engine.planning.catalog import Entry
from ....engine.reports.tables import Table
from ...output.terminal import Terminal
from .. import options

_FAULT_KEYS = ("name", "description", "scenario", "layer", "suite")


@click.command("list")
@options.selection
@options.target
@options.out
@click.option("--faults", "show_faults", is_flag=True, help="List the scenarios' faults instead.")
@options.as_json
def command(as_json: bool, show_faults: bool, **given: Any) -> None:
    """List scenarios. SELECTION is any number of IDs, aliases or globs.

    The name of a base, a platform or a profile selects every scenario that has it.
    """
    request, terminal = options.make_request(given), Terminal.stdout()
    entries = request.entries(all_by_default=True)
    if show_faults:
        chosen = {name for entry in entries for name in entry.names}
        faults = [fault for fault in request.catalog.faults.values() if fault.scenario in chosen]
        if as_json:
            terminal.json([{key: getattr(fault, key) for key in _FAULT_KEYS} for fault in faults])
        else:
            terminal.table(
                Table("", ("Fault", "What it does"), [(f.name, f.description) for f in faults])
            )
    elif as_json:
        terminal.json([_document(entry) for entry in entries])
    else:
        terminal.table(Table("", ("Scenario", "Also called", "Suites"), [*map(_cells, entries)]))


def _document(entry: Entry) -> Json:
    return {
        "id": entry.id,
        "pack": entry.pack.name,
        "aliases": list(entry.scenario.aliases),
        "base": entry.base and entry.base.id,
        "onboarding": entry.onboarding and entry.onboarding.id,
        "suites": [suite.id for suite in entry.suites],
    }


def _cells(entry: Entry) -> tuple[str, str, str]:
    suites = ", ".join(suite.id.removeprefix("suite.") for suite in entry.suites)
    return entry.id, ", ".join(entry.scenario.aliases) or "-", suites or "-"
