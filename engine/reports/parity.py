"""The parity and gap reports, made from the content of `parity-report.json`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sized
from dataclasses import replace
from itertools import compress

from ..enums import Json, Layer
from ..iterables import group_by
from ..journal.writer import shorten
from .documents import SCHEMA_VERSION
from .tables import Cell, Table, list_briefly, markdown_page

_NO_MAP = "No parity map was given. Name one with --parity-map FILE, or the setting parity_map."
NO_PARITY: Json = {"schema_version": SCHEMA_VERSION, "map": None, "note": _NO_MAP}
TOP_GAPS = 10

_MAX_DOMAINS = 100
_STATUSES = ("mapped", "deferred", "retired")
_TITLES: Mapping[str, str] = {
    Layer.BASE: "Base environment",
    Layer.ONBOARDING: "Onboarding flow",
    Layer.STATE: "Expected state",
    Layer.SUITE: "Post-onboard suite",
    Layer.NEGATIVE: "Negative/failure mode",
    "retired": "Retired",
    "other": "Unknown layers",
}


def gap_document(parity: Json) -> Json:
    """The content of `gap-report.json`.

    Each gap lists its deferred `assertions` by ID. `checks` lists each check's ID, with the legacy
    assertions that it `replaces`.
    """
    if not parity["map"]:
        return parity
    return {
        "schema_version": SCHEMA_VERSION,
        "map": parity["map"],
        "labelled": parity["labelled"],
        "declared_deferred": parity["declared"]["deferred"],
        "deferred": parity["effective"]["deferred"],
        "by_layer": _count_deferred(parity["effective_by_layer"]),
        "by_domain": _count_deferred(parity["effective_by_domain"]),
        "other_statuses": parity["other_statuses"],
        "gaps": [gap | {"assertions": found} for gap, found in _gaps_with_assertions(parity)],
        "checks": _mapped_checks(parity),
    }


def gap_markdown(parity: Json) -> str:
    """The content of `gap-report.md`."""
    if not parity["map"]:
        return markdown_page([Table("Gaps", [], [], [_NO_MAP])])
    counts = [gap_table(parity), domain_table(parity), *parity_tables(parity)]
    return markdown_page([*counts, *_id_tables(parity)])


def _gaps_with_assertions(parity: Json) -> Iterator[tuple[Json, list[Json]]]:
    deferred = (each for each in parity["assertions"] if each["effective"] == "deferred")
    groups = group_by(deferred, lambda each: (each["layer"], each["gap_domain"]))
    for gap in parity["gaps"]:
        found = groups.get((gap["layer"], gap["domain"]), [])
        yield (
            gap,
            [{key: each[key] for key in ("id", "script", "line", "legacy")} for each in found],
        )


def _mapped_checks(parity: Json) -> list[Json]:
    """Each ID that the map or a claim gives for legacy assertions, with those assertions."""
    checks: dict[str, list[Json]] = {}
    for each in (each for each in parity["assertions"] if each["effective"] == "mapped"):
        ids: list[str] = [each["mapped_to"], *(claim["check"] for claim in each["replaced_by"])]
        for check in dict.fromkeys(filter(None, ids)):
            checks.setdefault(check, []).append({"id": each["id"], "script": each["script"]})
    return [{"id": check, "replaces": checks[check]} for check in sorted(checks)]


def _id_tables(parity: Json) -> Iterator[Table]:
    """The IDs of the deferred assertions of each gap, and those that the others are mapped to."""
    rows: list[list[Cell]] = [
        [shorten(gap["layer"], 80), shorten(gap["domain"], 80), each["script"], each["id"]]
        for gap, found in _gaps_with_assertions(parity)
        for each in found
    ]
    if rows:
        yield Table("Deferred Assertions", ["Layer", "Domain", "Script", "Assertion ID"], rows)
    rows = [
        [check["id"], len(found), list_briefly(each["script"] for each in found)]
        for check in _mapped_checks(parity)
        if (found := check["replaces"])
    ]
    if rows:
        yield Table("Mapped Assertions", ["Check ID", "Legacy assertions", "Scripts"], rows)


def parity_summary(parity: Json) -> list[Table]:
    """The tables that end `summary.md` and `report.html`."""
    return [*parity_tables(parity), *([gap_table(parity, TOP_GAPS)] if parity["map"] else [])]


def parity_tables(parity: Json) -> list[Table]:
    """The counts by layer as the map declares them, and then with the packs' claims applied."""
    if not parity["map"]:
        return [Table("Parity Coverage", [], [], [_NO_MAP])]
    declared = _layer_table("Parity Coverage", parity["by_layer"], list(_map_notes(parity)))
    notes = list(_claim_notes(parity))
    if parity["effective"] == parity["declared"]:
        return [replace(declared, notes=[*declared.notes, *notes])]
    return [declared, _effective_table(parity, notes)]


def domain_table(parity: Json) -> Table:
    """How many deferred assertions each domain declares, and how many no check replaces."""
    declared = {name: row["deferred"] for name, row in parity["by_domain"].items()}
    left = {name: parity["effective_by_domain"][name]["deferred"] for name in declared}
    names = sorted(filter(declared.get, declared), key=lambda name: -left[name])
    rows = [[shorten(n, 80), declared[n], declared[n] - left[n], left[n]] for n in names]
    headings = ["Domain", "Declared", "Replaced", "Left"]
    return Table("Deferred by Domain", headings, rows[:_MAX_DOMAINS], _rest(rows[_MAX_DOMAINS:]))


def gap_table(parity: Json, limit: int | None = None) -> Table:
    """The gaps, largest first, with the runners and secrets that each needs."""
    gaps: list[Json] = parity["gaps"][:limit]
    rows: list[list[Cell]] = [
        [gap["deferred"], shorten(gap["layer"], 80), shorten(gap["domain"], 80), _needs(gap)]
        for gap in gaps
    ]
    notes = _rest(parity["gaps"][len(gaps) :]) if gaps else ["Nothing is deferred."]
    inferred = [gap["inferred"] for gap in gaps]
    if gaps and all(inferred):
        notes.append("These layers and domains are inferred, since the map gives none.")
    else:
        for row in compress(rows, inferred):
            row[2] = f"{row[2]} (inferred)"
    title = "Top Gaps" if limit else "Gaps"
    return Table(title, ["Deferred", "Layer", "Domain", "Needs"], rows, notes)


def _needs(gap: Json) -> str:
    counts = sorted([*gap["runners"].items(), *gap["secrets"].items()], key=lambda pair: -pair[1])
    needs = (f"{shorten(need, 120)} ({count})" for need, count in counts)
    return list_briefly(needs, 5, "; ") or "not stated"


def _claim_notes(parity: Json) -> Iterator[str]:
    if replaced := parity["declared"]["deferred"] - parity["effective"]["deferred"]:
        labels = " and ".join(parity["labelled"])
        yield (
            f"Checks claim to replace {replaced:,} deferred assertions. "
            + (f"The mapping is {labels}. " if labels else "")
            + "A claim says that a check exists, not that it has passed."
        )
    if count := parity["mapped_without_check"]:
        yield f"{count:,} mapped {'assertion has' if count == 1 else 'assertions have'} no check."
    if idle := parity["idle_claims"]:
        yield f"The claims of {list_briefly(idle)} do not count, because no scenario runs them."


def _map_notes(parity: Json) -> Iterator[str]:
    yield f"The table counts the {parity['total']:,} assertions as {parity['map']} declares them."
    layers, domains = parity["inferred"]["layer"], parity["inferred"]["gap_domain"]
    if layers or domains:
        yield f"The layer was inferred for {layers:,} of them, and the domain for {domains:,}."
    for key, what in (
        ("other_statuses", "Unknown statuses, left out of the table"),
        ("other_layers", "Unknown layers"),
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
    rows = [[_TITLES[layer], *(row[key] for key in _STATUSES)] for layer, row in by_layer.items()]
    total = ["Total", *(sum(row[key] for row in by_layer.values()) for key in _STATUSES)]
    return Table(title, ["Layer", "Mapped", "Deferred", "Retired"], [*rows, total], notes)


def _effective_table(parity: Json, notes: list[str]) -> Table:
    """An assertion that the map calls mapped is counted apart if no check stands for it."""
    by_layer, unchecked = parity["effective_by_layer"], parity["mapped_without_check_by_layer"]
    counts = {
        layer: [row["mapped"] - unchecked[layer], unchecked[layer], row["deferred"], row["retired"]]
        for layer, row in by_layer.items()
    }
    rows: list[list[Cell]] = [[_TITLES[layer], *row] for layer, row in counts.items()]
    rows.append(["Total", *map(sum, zip(*counts.values(), strict=True))])
    headings = ["Layer", "Mapped to a check", "Mapped, no check", "Deferred", "Retired"]
    return Table("Effective Parity", headings, rows, notes)


def _count_deferred(counts: Json) -> dict[str, int]:
    deferred = Counter({name: row["deferred"] for name, row in counts.items() if row["deferred"]})
    return dict(deferred.most_common())


def _rest(omitted: Sized) -> list[str]:
    return [f"{len(omitted)} smaller ones are in gap-report.json."] if omitted else []
