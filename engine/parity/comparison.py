"""Holds a legacy script's log against a run. Only a PASS on both sides is agreement."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..authoring.legacy import fits
from ..enums import Json, Verdict
from ..errors import InputError, UsageError, suggest
from ..files.text import read_text
from ..journal.exit_code import Exit
from ..journal.results import RunResult
from ..journal.writer import shorten
from ..redaction.escaping import one_line
from ..shell_scripts.markers import Marker, read_markers
from .classification import ClassifiedAssertion, Classifier
from .logs import find_messages
from .maps import MAPPED, STATUSES, LegacyScript, ParityMap

SCHEMA_VERSION = 1
LOG_LIMIT = 64 * 2**20
_MOST_LINES, _MOST_MARKERS = 4_000_000, 500_000
MISSING = "MISSING"
AGREES, DIVERGES, BOTH_FAIL, NO_EVIDENCE = "agrees", "diverges", "both fail", "no evidence"

_HEADLESS_LINE = re.compile(r"(PASS|FAIL|BLOCKED|NOT_EXECUTED): (\S+) \[([^\]]+)\]")


@dataclass(frozen=True)
class RunMarker:
    """One result on the run's side."""

    scenario: str
    """Empty where a log does not say."""
    marker: Marker
    tier: str


def results_of_run(run: RunResult) -> list[RunMarker]:
    return [
        RunMarker(scenario.id, Marker(verdict, text, step.number), scenario.tier_label)
        for scenario in run.scenarios.values()
        for step in scenario.counted_steps
        for verdict, text in ((step.verdict, step.id), *step.markers)
    ]


def results_of_log(path: Path) -> list[RunMarker]:
    """From headless output, or from any log whose markers begin with an ID."""
    found: list[RunMarker] = []
    scenario = ""
    for number, line in enumerate(_read_log(path).split("\n"), 1):
        if line.startswith("== "):
            scenario = line[3:].strip()
        elif own := _HEADLESS_LINE.match(line):
            found.append(RunMarker(scenario, Marker(Verdict(own[1]), own[2], number), own[3]))
        else:
            found += [RunMarker(scenario, marker, "unknown") for marker in read_markers(line)]
    if not found:
        raise InputError(f"{path}: this log has no PASS or FAIL line, so it shows nothing.")
    return found


def read_legacy_log(path: Path) -> list[Marker]:
    if not (markers := list(read_markers(_read_log(path)))):
        raise InputError(f"{path}: this log has no PASS or FAIL line, so it shows nothing.")
    return markers


def _read_log(path: Path) -> str:
    text = read_text(path, limit=LOG_LIMIT, is_log=True)
    if text.count("\n") > _MOST_LINES:
        raise InputError(f"{path}: the log is too large: it has over {_MOST_LINES:,} lines.")
    if sum(map(text.count, ("PASS", "FAIL", "SKIP"))) > _MOST_MARKERS:
        raise InputError(f"{path}: the log is too large: it has over {_MOST_MARKERS:,} markers.")
    return text


def find_script(parity: ParityMap, name: str) -> LegacyScript:
    scripts = {script.name.rpartition("/")[2].casefold(): script for script in parity.scripts}
    if script := scripts.get(Path(name).name.casefold()) or scripts.get(""):
        return script
    hint = suggest(name, (script.name for script in parity.scripts))
    raise UsageError(f"{parity.path} has no script {name!r}. {hint}")


def compare(
    script: LegacyScript,
    placer: Classifier,
    legacy: list[Marker],
    results: list[RunMarker],
    *,
    strict: bool,
) -> Json:
    placed = list(placer.place_script(script))
    found = find_messages([each.assertion.text for each in placed], legacy)
    # A check's pass and fail messages are entries of their own, and only one of them is printed.
    groups: dict[tuple[str, str], list[ClassifiedAssertion]] = defaultdict(list)
    for each in placed:
        for counterpart in _counterparts(each):
            groups[counterpart].append(each)
    outcomes = [_outcome(*key, group, found.verdicts, results) for key, group in groups.items()]
    compared = {each.assertion.text for group in groups.values() for each in group}
    failed = [text for text, verdict in found.verdicts.items() if verdict is Verdict.FAIL]
    others = [text for text in failed if text not in compared] + [m.text for m in found.strays]
    counts = Counter(each.assertion.status for each in placed)
    code, note = _decide({outcome["result"] for outcome in outcomes}, bool(others), strict)
    return {
        "schema_version": SCHEMA_VERSION,
        "script": one_line(script.name),
        "scenario": one_line(script.record.text("scenario")),
        "bucket": one_line(script.record.text("bucket")),
        "strict": strict,
        "exit_code": code,
        "note": note,
        "tiers": sorted({one_line(tier) for outcome in outcomes for tier in outcome["tiers"]}),
        "counts": {status: counts[status] for status in STATUSES},
        "labelled": placer.labelled if any(each.claims for each in placed) else [],
        "outcomes": outcomes,
        "divergence": [outcome for outcome in outcomes if outcome["result"] != AGREES],
        "other_legacy_failures": [shorten(one_line(text), 300) for text in dict.fromkeys(others)],
    }


def _counterparts(placed: ClassifiedAssertion) -> Iterator[tuple[str, str]]:
    """The IDs that stand for it in a run, each with a glob of the scenarios that count."""
    yield from ((claim.check.id, claim.scenario) for claim in placed.claims)
    if not placed.claims and placed.assertion.status == MAPPED:
        yield placed.assertion.record.text("id") or placed.assertion.id, "*"


def _outcome(
    name: str,
    scenario: str,
    group: list[ClassifiedAssertion],
    logged: dict[str, Verdict],
    results: list[RunMarker],
) -> Json:
    # A map that names the ID of a wrapped script's marker is honoured beside the claim.
    own = {each.assertion.record.text("id") for each in group} - {""}
    seen = [r for r in results if r.marker.names(name) and fits(r.scenario, [scenario])]
    seen = seen or [r for r in results if any(map(r.marker.names, own))]
    texts = list(dict.fromkeys(each.assertion.text for each in group))
    legacy = _word([logged[text] for text in texts if text in logged])
    ours = _word([each.marker.verdict for each in seen])
    if legacy == ours and legacy in (Verdict.PASS, Verdict.FAIL):
        result = AGREES if legacy == Verdict.PASS else BOTH_FAIL
    else:
        result = DIVERGES if {legacy, ours} & {Verdict.PASS, Verdict.FAIL} else NO_EVIDENCE
    return {
        "id": one_line(name),
        "legacy": legacy,
        "scenario": ours,
        "result": result,
        "layer": one_line(group[0].layer),
        "gap_domain": one_line(group[0].domain),
        "flaky": any(each.assertion.record.is_set("flaky") for each in group),
        "in_scenarios": scenario,
        "tiers": sorted({each.tier for each in seen}),
        "messages": [one_line(text) for text in texts],
    }


def _word(verdicts: list[Verdict]) -> str:
    return Verdict.of(verdicts).value if verdicts else MISSING


def _decide(results: set[str], other_failures: bool, strict: bool) -> tuple[Exit, str]:
    if results & {DIVERGES, BOTH_FAIL}:
        return Exit.FAILED, "divergence" if DIVERGES in results else "both sides fail"
    doubts = {
        "no mappings": not results,
        "the legacy log has failures that nothing is mapped to": other_failures,
        "neither side shows some assertions": NO_EVIDENCE in results,
    }
    if doubt := next((doubt for doubt, holds in doubts.items() if holds), None):
        return Exit.FAILED if strict else Exit.INCOMPLETE, doubt
    return Exit.PASSED, "both sides pass"
