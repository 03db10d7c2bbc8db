"""The parity and gap reports, from a map's counts. Without a map they say that there is none."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress

from ..enums import Json, Layer
from ..journal.writer import shorten
from .documents import SCHEMA_VERSION
from .tables import Cell, Table, list_briefly, markdown_page

NO_MAP = "No parity map was given. Name one with --parity-map FILE, or the setting parity_map."
NO_PARITY: Json = {"schema_version": SCHEMA_VERSION, "map": None, "note": NO_MAP}
TOP_GAPS = 10

_MOST_DOMAINS = 100
_TITLES: Mapping[str, str] = {
    Layer.BASE: "Base environment",
    Layer.ONBOARDING: "Onboarding flow",
    Layer.STATE: "Expected state",
    Layer.SUITE: "Post-onboard suite",
    Layer.NEGATIVE: "Negative/failure mode",
    "retired": "Retired",
    "other": "Off-list layers",
}


def gap_document(parity: Json) -> Json:
    if not parity["map"]:
        return parity
    return {
        "schema_version": SCHEMA_VERSION,
        "map": parity["map"],
        "labelled": parity["labelled"],
        "declared_deferred": parity["declared"]["deferred"],
        "deferred": parity["effective"]["deferred"],
        "by_layer": _left(parity["effective_by_layer"]),
        "by_domain": _left(parity["effective_by_domain"]),
        "other_statuses": parity["other_statuses"],
        "gaps": parity["gaps"],
    }


def gap_markdown(parity: Json) -> str:
    if not parity["map"]:
        return markdown_page([Table("Gaps", [], [], [NO_MAP])])
    tables = [gap_table(parity), domain_table(parity), *parity_tables(parity)]
    return markdown_page(tables)


def parity_tables(parity: Json) -> list[Table]:
    """The map's own counts, and then what the packs' claims make of them."""
    if not parity["map"]:
        return [Table("Parity Coverage", [], [], [NO_MAP])]
    declared = _layer_table("Parity Coverage", parity["by_layer"], list(_map_notes(parity)))
    notes = list(claim_notes(parity))
    if parity["effective"] == parity["declared"]:
        return [replace(declared, notes=[*declared.notes, *notes])]
    return [declared, _layer_table("Effective Parity", parity["effective_by_layer"], notes)]


def domain_table(parity: Json) -> Table:
    declared: Json = parity["by_domain"]
    left = {name: parity["effective_by_domain"][name]["deferred"] for name in declared}
    names = sorted((n for n in declared if declared[n]["deferred"]), key=lambda n: -left[n])
    rows: list[list[Cell]] = [
        [
            shorten(name, 80),
            declared[name]["deferred"],
            declared[name]["deferred"] - left[name],
            left[name],
        ]
        for name in names[:_MOST_DOMAINS]
    ]
    headings = ["Domain", "Declared", "Replaced", "Left"]
    return Table("Deferred by Domain", headings, rows, _rest(len(names), _MOST_DOMAINS))


def gap_table(parity: Json, most: int | None = None) -> Table:
    gaps: list[Json] = parity["gaps"]
    rows: list[list[Cell]] = [
        [gap["deferred"], shorten(gap["layer"], 80), shorten(gap["domain"], 80), needs(gap)]
        for gap in gaps[:most]
    ]
    notes = _rest(len(gaps), most or len(gaps)) if gaps else ["Nothing is deferred."]
    inferred = [gap["inferred"] for gap in gaps[:most]]
    if any(inferred) and all(inferred):
        notes.append("These layers and domains are inferred, since the map gives none.")
    elif any(inferred):
        for row in compress(rows, inferred):
            row[2] = f"{row[2]} (inferred)"
    title = "Top Gaps" if most else "Gaps"
    return Table(title, ["Deferred", "Layer", "Domain", "Needs"], rows, notes)


def needs(gap: Json) -> str:
    """The commonest first."""
    counts = [*gap["runners"].items(), *gap["secrets"].items()]
    ranked = sorted(counts, key=lambda pair: -pair[1])
    return (
        list_briefly((f"{shorten(need, 120)} ({count})" for need, count in ranked), 5, "; ")
        or "not stated"
    )


def claim_notes(parity: Json) -> Iterator[str]:
    if closed := parity["declared"]["deferred"] - parity["effective"]["deferred"]:
        labelled = (
            f" The mapping is {' and '.join(parity['labelled'])}." if parity["labelled"] else ""
        )
        yield (
            f"Checks claim to replace {closed} deferred assertions.{labelled} "
            "A claim says that a check exists, not that it has passed."
        )
    if unbacked := parity["mapped_without_check"]:
        yield f"{unbacked} that the map calls mapped are claimed by no check that is loaded."
    if idle := parity["idle_claims"]:
        yield f"No scenario runs {list_briefly(idle)}, so those claims do not count."


def _map_notes(parity: Json) -> Iterator[str]:
    yield f"As {parity['map']} declares its {parity['total']} assertions."
    inferred = parity["inferred"]
    if any(inferred.values()):
        yield f"Inferred: the layer of {inferred['layer']}, the domain of {inferred['gap_domain']}."
    for key, what in (
        ("other_statuses", "Not in the table, for their status"),
        ("other_layers", "Off-list layers"),
    ):
        if parity[key]:
            counts = (f"{shorten(name, 80)} ({count})" for name, count in parity[key].items())
            yield f"{what}: {list_briefly(counts)}."
    if parity["errors"] or parity["warnings"]:
        yield (
            f"The map has {parity['errors']} errors and {parity['warnings']} warnings. "
            "`seatrial parity check` lists them."
        )


def _layer_table(title: str, by_layer: Json, notes: list[str]) -> Table:
    counts = [[row["mapped"], row["deferred"], row["retired"]] for row in by_layer.values()]
    rows = [[_TITLES[layer], *row] for layer, row in zip(by_layer, counts, strict=True)]
    total: list[Cell] = ["Total", *(sum(column) for column in zip(*counts, strict=True))]
    return Table(title, ["Layer", "Mapped", "Deferred", "Retired"], [*rows, total], notes)


def _left(counts: Json) -> dict[str, int]:
    left = {name: row["deferred"] for name, row in counts.items() if row["deferred"]}
    return dict(sorted(left.items(), key=lambda pair: -pair[1]))


def _rest(count: int, shown: int) -> list[str]:
    return [f"{count - shown} smaller ones are in gap-report.json."] if count > shown else []
