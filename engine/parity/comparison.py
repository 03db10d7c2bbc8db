"""Compares a legacy script's log with a run. Only a PASS on both sides is agreement."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ..authoring.legacy import matches_any
from ..enums import JUDGED, Json, Verdict
from ..errors import InputError, UsageError, suggest
from ..files.text import read_text
from ..journal.exit_code import Exit
from ..journal.results import RunResult
from ..journal.writer import shorten
from ..redaction.escaping import one_line
from ..shell_scripts.markers import Marker, read_markers
from .classification import ClassifiedAssertion, Classifier
from .logs import match_messages
from .maps import MAPPED, LegacyScript, ParityMap, count_statuses

SCHEMA_VERSION = 1
_LOG_LIMIT = 64 * 2**20
_MAX_LINES, _MAX_MARKERS = 4_000_000, 500_000
MISSING = "MISSING"
AGREES, DIVERGES, BOTH_FAIL, NO_EVIDENCE = "agrees", "diverges", "both fail", "no evidence"

_NO_MARKERS = "this log has no PASS or FAIL line to compare."
_HEADLESS_LINE = re.compile(r"(PASS|FAIL|BLOCKED|NOT_EXECUTED): (\S+) \[([^\]]+)\]")


@dataclass(frozen=True)
class RunMarker:
    """One result of the run that the legacy log is compared with."""

    scenario: str
    """Empty where a log does not say."""
    marker: Marker
    tier: str


def results_of_run(run: RunResult) -> list[RunMarker]:
    """The verdict of each step, and the markers of the scripts that steps ran."""
    return [
        RunMarker(scenario.id, Marker(verdict, text, step.number), scenario.tier_label)
        for scenario in run.scenarios.values()
        for step in scenario.counted_steps
        for verdict, text in ((step.verdict, step.id), *step.markers)
    ]


def results_of_log(path: Path) -> list[RunMarker]:
    """The results in headless output, or in any log whose markers begin with an ID."""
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
        raise InputError(f"{path}: {_NO_MARKERS}")
    return found


def read_legacy_log(path: Path) -> list[Marker]:
    """The PASS, FAIL and SKIP lines of a script's log."""
    if not (markers := list(read_markers(_read_log(path)))):
        raise InputError(f"{path}: {_NO_MARKERS}")
    return markers


def _read_log(path: Path) -> str:
    text = read_text(path, limit=_LOG_LIMIT, is_log=True)
    if text.count("\n") > _MAX_LINES:
        raise InputError(f"{path}: the log is too large: it has over {_MAX_LINES:,} lines.")
    if sum(map(text.count, ("PASS", "FAIL", "SKIP"))) > _MAX_MARKERS:
        raise InputError(f"{path}: the log is too large: it has over {_MAX_MARKERS:,} markers.")
    return text


def find_script(parity: ParityMap, name: str) -> LegacyScript:
    """The script with this file name, or else the unnamed script of a flat map."""
    scripts = {script.file_name: script for script in parity.scripts}
    if script := scripts.get(Path(name).name.casefold()) or scripts.get(""):
        return script
    hint = suggest(name, (script.name for script in parity.scripts))
    raise UsageError(f"{parity.path} has no script {name!r}. {hint}")


def compare(
    script: LegacyScript,
    classifier: Classifier,
    legacy: list[Marker],
    results: list[RunMarker],
    *,
    strict: bool,
) -> Json:
    """`parity compare --json` prints a row under `outcomes` for each check that replaces
    assertions.

    It also has `counts`, `divergence`, `other_legacy_failures` and the run's `tiers`. A shell
    variable in a map's message matches any text, and the rest of the message must be the whole
    line. An ID must be the whole first word of a marker. `flaky: true` in the map tags a row, but
    does not change its result.
    """
    assertions = list(classifier.classify(script))
    verdicts, unmatched = match_messages([each.message for each in script.assertions], legacy)
    # A check's pass and fail messages are separate assertions, and only one of them is printed.
    groups: dict[tuple[str, str], list[ClassifiedAssertion]] = defaultdict(list)
    for each in assertions:
        for claim in each.claims:
            groups[claim.check.id, claim.scenario].append(each)
        if not each.claims and each.assertion.status == MAPPED:
            groups[each.assertion.text("id") or each.assertion.id, "*"].append(each)
    outcomes = [_outcome(*key, group, verdicts, results) for key, group in groups.items()]
    compared = {each.assertion.message for group in groups.values() for each in group}
    failed = [text for text, verdict in verdicts.items() if verdict is Verdict.FAIL]
    others = [text for text in failed if text not in compared] + unmatched
    code, note = _decide({outcome["result"] for outcome in outcomes}, bool(others), strict)
    return {
        "schema_version": SCHEMA_VERSION,
        "script": one_line(script.name),
        "scenario": one_line(script.text("scenario")),
        "bucket": one_line(script.text("bucket")),
        "strict": strict,
        "exit_code": code,
        "note": note,
        "tiers": sorted({one_line(tier) for outcome in outcomes for tier in outcome["tiers"]}),
        "counts": count_statuses(each.status for each in script.assertions),
        "labelled": classifier.labelled if any(each.claims for each in assertions) else [],
        "outcomes": outcomes,
        "divergence": [outcome for outcome in outcomes if outcome["result"] != AGREES],
        "other_legacy_failures": [shorten(one_line(text), 300) for text in dict.fromkeys(others)],
    }


def _outcome(
    check: str,
    scenario: str,
    group: list[ClassifiedAssertion],
    logged: dict[str, Verdict],
    results: list[RunMarker],
) -> Json:
    """Compare one check, in the scenarios that match a glob, with the assertions it replaces."""
    seen = [r for r in results if r.marker.names(check) and matches_any(r.scenario, [scenario])]
    # Failing that, the map may give the ID that a wrapped script prints.
    map_ids = {each.assertion.text("id") for each in group} - {""}
    seen = seen or [r for r in results if any(map(r.marker.names, map_ids))]
    texts = dict.fromkeys(each.assertion.message for each in group)
    legacy = _worst([logged[text] for text in texts if text in logged])
    ours = _worst([each.marker.verdict for each in seen])
    if legacy == ours and legacy in JUDGED:
        result = AGREES if legacy == Verdict.PASS else BOTH_FAIL
    else:
        result = DIVERGES if legacy in JUDGED or ours in JUDGED else NO_EVIDENCE
    return {
        "id": one_line(check),
        "legacy": legacy,
        "scenario": ours,
        "result": result,
        "layer": one_line(group[0].layer),
        "gap_domain": one_line(group[0].domain),
        "flaky": any(each.assertion.is_set("flaky") for each in group),
        "in_scenarios": scenario,
        "tiers": sorted({each.tier for each in seen}),
        "messages": [one_line(text) for text in texts],
    }


def _worst(verdicts: list[Verdict]) -> str:
    return Verdict.of(verdicts) if verdicts else MISSING


def _decide(results: set[str], other_failures: bool, strict: bool) -> tuple[Exit, str]:
    if results & {DIVERGES, BOTH_FAIL}:
        return Exit.FAILED, "divergence" if DIVERGES in results else "both sides fail"
    incomplete = Exit.FAILED if strict else Exit.INCOMPLETE
    if not results:
        return incomplete, "no mappings"
    if other_failures:
        return incomplete, "the legacy log has failures that are not mapped"
    if NO_EVIDENCE in results:
        return incomplete, "some assertions have no result on either side"
    return Exit.PASSED, "both sides pass"
