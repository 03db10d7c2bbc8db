"""The faults that can go with some scenarios, and whether those scenarios show them."""

from collections.abc import Sequence

from ...engine.authoring.pack import Fault
from ...engine.planning.catalog import Catalog, Entry


def faults_for(catalog: Catalog, entries: Sequence[Entry]) -> list[tuple[Fault, str]]:
    """Each with a caveat, if it needs one. Those that need none come first."""
    packs = {pack for entry in entries for pack in catalog.packs_of(entry)}
    names = {name for entry in entries for name in entry.names}
    found = [(fault, _caveat(fault, names)) for pack in packs for fault in pack.faults]
    return sorted(found, key=lambda pair: (bool(pair[1]), pair[0].name))


def _caveat(fault: Fault, selected: set[str]) -> str:
    if fault.scenario in selected:
        return ""
    where = f"{fault.scenario} shows it" if fault.scenario else "No scenario shows it by itself"
    return f"{where}; this run may pass all the same."
