"""A triage as lines of text, as Markdown and as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..enums import JUDGED, Json, RunStatus, Verdict
from ..history.groups import FailureGroup, count
from ..history.series import Result
from ..history.triage import Finding, Status, Triage, UnneededEntry, passing_checks
from ..journal.known_failures import KnownFailure
from ..redaction.escaping import escape_markdown, markdown_link
from .documents import SCHEMA_VERSION, timestamp
from .tables import list_briefly

SIGNS = {Verdict.PASS: "✓", Verdict.FAIL: "✗", Verdict.BLOCKED: "⊘", Verdict.NOT_EXECUTED: "○"}
_MOST_ROWS = 100


@dataclass(frozen=True)
class TriageRow:
    """One group in words, which the terminal, the console and Markdown each lay out."""

    status: Status
    summary: str
    where: str
    signs: str = ""
    """Its recent results, such as ✓✓✓✗✗."""
    history: str = ""
    owner: str = ""
    issue: str = ""
    advice: str = ""


def signs(results: Iterable[Result]) -> str:
    """Such as ✓✓✓✗✗, oldest first."""
    return "".join(SIGNS[result.verdict] for result in results)


def triage_heading(triage: Triage) -> list[str]:
    """Which run it is, and how many groups it has of each status."""
    run = triage.run
    commits = list(dict.fromkeys(s.commit for s in run.scenarios.values() if s.commit))
    commit = list_briefly((each[:7] for each in commits or [run.origin.get("commit", "")]), 2)
    tiers = list_briefly(scenario.tier for scenario in run.scenarios.values())
    counts = Counter(row.status for row in triage_rows(triage))
    counted = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    at = f" at {commit}" if commit else ""
    earlier = count(triage.earlier_runs, "earlier run")
    return [
        f"Run {run.id}{at}: {run.verdict} ({tiers})",
        f"{counted or 'No failures'}. Compared with {earlier}.",
    ]


def triage_rows(triage: Triage) -> list[TriageRow]:
    """The groups, then what was fixed, and then the failures that went away by themselves."""
    rows = [_row(finding) for finding in (*triage.groups, *triage.fixed)]
    return [*rows, *map(_unneeded_row, triage.unneeded), *map(_row, triage.recovered)]


def triage_notes(triage: Triage) -> Iterator[str]:
    """What else keeps the run from being a pass, or limits the comparison."""
    run = triage.run
    if run.status is not RunStatus.FINISHED:
        yield f"This run is {run.status}, so some checks have no result."
    if run.problem:
        yield run.problem
    if run.faults:
        yield f"Broken on purpose with {', '.join(run.faults)}."
    for verdict in (Verdict.BLOCKED, Verdict.NOT_EXECUTED):
        if names := [s.id for s in run.scenarios.values() if s.verdict is verdict]:
            yield f"{count(len(names), 'scenario')} {verdict}: {list_briefly(names, 2)}"
    yield from triage.notes


def triage_markdown(triage: Triage) -> str:
    """The section of a CI job's summary."""
    rows, heading = triage_rows(triage), triage_heading(triage)
    blocks = ["## Triage", *map(escape_markdown, heading)]
    table = ["| Status | Cause | Recent results | Owner |", "|---|---|---|---|"]
    for row in rows[:_MOST_ROWS]:
        cause = [f"**{escape_markdown(row.summary)}**", escape_markdown(row.where)]
        cause += [row.issue and markdown_link(row.issue), escape_markdown(row.advice)]
        history = [row.signs, escape_markdown(row.history)]
        cells = ["<br>".join(filter(None, parts)) for parts in (cause, history)]
        table.append(f"| {row.status} | {' | '.join(cells)} | {escape_markdown(row.owner)} |")
    notes = [*triage_notes(triage)]
    notes += [f"{len(rows) - _MOST_ROWS} more are in `triage --json`."] * (len(rows) > _MOST_ROWS)
    blocks += ["\n".join(table) if rows else ""]
    blocks += ["\n".join(f"- {escape_markdown(note)}" for note in notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def triage_document(triage: Triage) -> Json:
    """`triage --json` prints the lists `groups`, `fixed` and `recovered`.

    Each group has `status`, `summary`, `checks`, `owner`, `issue`, `failed_in_this_run`, `recent`,
    `first_failed_run`, `last_passed_run`, `first_failed_commit` and `last_passed_commit`.
    """
    run = triage.run
    return {
        "schema_version": SCHEMA_VERSION,
        "run_id": run.id,
        "verdict": run.verdict,
        "origin": run.origin,
        "earlier_runs": triage.earlier_runs,
        "groups": [_finding_document(finding) for finding in triage.groups],
        "fixed": [*map(_finding_document, triage.fixed), *map(_unneeded_document, triage.unneeded)],
        "recovered": [_finding_document(finding) for finding in triage.recovered],
        "notes": list(triage_notes(triage)),
    }


def result_item(result: Result) -> Json:
    """One result of a check, for JSON."""
    return {
        "run_id": result.run.id,
        "started": timestamp(result.run.started),
        "commit": result.commit or None,
        "verdict": result.verdict,
        "message": result.failure.signature.summary if result.failure else "",
    }


def describe_place(checks: Sequence[str], scenarios: Sequence[str]) -> str:
    """Such as "api.login and 2 more in 3 scenarios"."""
    where = count(len(scenarios), "scenario") if scenarios[1:] else scenarios[0]
    both_fit = len(checks) == 2 and len("".join(checks)) < 30
    return f"{list_briefly(checks, 2 if both_fit else 1)} in {where}"


def _row(finding: Finding) -> TriageRow:
    group, advice = finding.group, ""
    entry = group.known or finding.expired
    if finding.expired:
        advice = f"Its entry in known_failures expired on {finding.expired.expires}."
    elif entry and finding.status is Status.FIXED and _all_pass(finding):
        advice = _removal_advice(entry)
    elif finding.trend.is_failing and not finding.in_this_run:
        advice = "It did not run this time."
    where = describe_place(group.check_ids, group.scenarios)
    not_run = f" ({count(group.not_run, 'check')} not run)" if group.not_run else ""
    return TriageRow(
        finding.status,
        group.summary + not_run,
        where,
        signs(finding.recent),
        _history(finding),
        (entry and entry.owner) or group.owner,
        entry.issue if entry else "",
        advice,
    )


def _all_pass(finding: Finding) -> bool:
    """A glob may also name a check that still fails, and then its entry is still needed."""
    entry = finding.group.known
    return bool(entry and passing_checks(finding.recent[-1].run, entry))


def _unneeded_row(unneeded: UnneededEntry) -> TriageRow:
    entry = unneeded.entry
    scenarios, checks = (list(dict.fromkeys(each)) for each in zip(*unneeded.checks, strict=True))
    summary, where = f"The known failure {entry.check} passes", describe_place(checks, scenarios)
    advice = _removal_advice(entry)
    return TriageRow(Status.FIXED, summary, where, "", "", entry.owner, entry.issue, advice)


def _removal_advice(entry: KnownFailure) -> str:
    if entry.pack:
        return f"It is on the list of the {entry.pack} pack, but this build passes."
    return "Remove its entry from known_failures."


def _history(finding: Finding) -> str:
    trend = finding.trend
    if finding.status is Status.RECOVERED:
        return f"failed only in {_when(trend.first_failed)}"
    if finding.status is Status.FIXED:
        return f"last bad {_when(trend.streaks[-1][-1])}, first good {_when(trend.passes_since[0])}"
    if finding.status is Status.FLAKY and not trend.is_flaky:
        return "it also passed in this run, with --repeat"
    if trend.is_flaky:
        judged = [result.verdict for result in finding.recent if result.verdict in JUDGED]
        last = "" if finding.in_this_run else f", last in {_when(trend.streaks[-1][-1])}"
        return f"failed {judged.count(Verdict.FAIL)} of {len(judged)} runs{last}"
    good = f"last good {_when(trend.last_passed)}" if trend.last_passed else "no pass on record"
    return f"{good}, first bad {_when(trend.first_failed)}"


def _when(result: Result) -> str:
    return f"{result.run.id} {result.commit[:7]}".rstrip()


def _finding_document(finding: Finding) -> Json:
    group, trend = finding.group, finding.trend
    entry = group.known or finding.expired
    moments = {"first_failed": trend.first_failed, "last_passed": trend.last_passed}
    if not trend.is_failing:
        moments["first_passed"] = trend.passes_since[0]
    return {
        "status": finding.status,
        "summary": group.summary,
        "checks": _checks(group),
        "failed_in_this_run": finding.in_this_run,
        "cause": group.cause,
        "owner": (entry and entry.owner) or group.owner or None,
        "issue": entry and entry.issue,
        "expired": finding.expired and finding.expired.expires,
        "not_run": group.not_run,
        **{f"{name}_run": each and each.run.id for name, each in moments.items()},
        **{f"{name}_commit": (each and each.commit) or None for name, each in moments.items()},
        "recent": [result_item(result) for result in finding.recent],
    }


def _checks(group: FailureGroup) -> list[Json]:
    pairs = dict.fromkeys((failure.scenario, failure.id) for failure in group.failures)
    return [{"scenario": scenario, "id": name} for scenario, name in pairs]


def _unneeded_document(unneeded: UnneededEntry) -> Json:
    return {
        "status": Status.FIXED,
        "summary": _unneeded_row(unneeded).summary,
        "checks": [{"scenario": scenario, "id": name} for scenario, name in unneeded.checks],
        "owner": unneeded.entry.owner or None,
        "issue": unneeded.entry.issue,
    }
