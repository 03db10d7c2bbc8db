"""The release report's sections, in order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from ....engine import RunResult, Setting, Tier, Verdict
from ..plugin.cases import CASES, MODES
from .extensions import (
    extension_layers,
    extension_results,
    extension_sections,
    shared_library_section,
)
from .formatting import (
    UNKNOWN,
    bullets,
    escape,
    host_name,
    mode_name,
    plugin_name,
    table,
    verdict_text,
)
from .grouping import HOST_TITLES, Result, SetUp, collect_results, group_results, why_excluded
from .host_section import host_section, qualifiers
from .plugin_suites import SuiteCount, read_suites

SETTINGS = (
    Setting("hosts.release.tester", "Who ran the automated cases, for the release report."),
    Setting("hosts.release.unit", "JUnit files of the plugin's unit tests.", kind="list"),
    Setting(
        "hosts.release.spawned",
        "JUnit files of the tests that start the plugin as a separate process.",
        kind="list",
    ),
)

_TIERS = {
    Tier.WIRING: "Tier `wiring`: a real host and a scripted model. It does not show that a real "
    "model would call the tool, or answer from the skill.",
    Tier.MANUAL: "Tier `manual`: a named tester watched the real host and a real model.",
    Tier.LIVE: "Tier `live`: a real host and a real model, observed on the wire.",
}
_ENVIRONMENT = {
    "Plugin version": "plugin_version",
    "SkillCorpus commit": "plugin_commit",
    "Host version": "host_version",
    "Install method": "host_install",
    "Test date": "date",
    "Tester": "tester",
    "OS": "os",
    "Node and Python": "runtimes",
    "Remote sources": "remote_sources",
    "Model": "model",
    "Gate": "gate",
}


def release_report(runs: Sequence[RunResult], settings: Mapping[str, Any]) -> str:
    """Write the report for these runs."""
    files = [settings[f"hosts.release.{layer}"] or () for layer in ("unit", "spawned")]
    results = collect_results(runs)
    # A report on a server or on skills says nothing of a plugin that was never tried.
    is_of_plugin = any(each.case in CASES for each in results) or not extension_results(results)
    set_ups = group_results(results) if is_of_plugin else []
    layers = _layers(set_ups, results, *read_suites(*files))
    blocks = [
        "# Host end-to-end report",
        *(_plugin_summary(set_ups, settings["hosts.release.tester"]) if set_ups else ()),
        *extension_sections(results),
        "## The three layers",
        table(["Layer", "What a pass means", "Result"], layers),
        *(block for each in set_ups for block in host_section(each)),
        *shared_library_section(results),
        *(("## Cases not executed", _not_executed(set_ups)) if set_ups else ()),
        "## Runs",
        _runs(results),
        *_excluded(results),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _plugin_summary(set_ups: Sequence[SetUp], tester: str | None) -> list[str]:
    tested = [result for each in set_ups for result in each.counted if not result.stopped_early]
    return [
        *(f"> {caution}" for caution in _cautions(tested)),
        "## Environment",
        _environment(tested, tester),
        "## Hosts and modes",
        table(["Host", *map(mode_name, MODES), "Notes"], map(_summary_row, set_ups)),
        "A mode passes only if all of P1 to P6 did, on one set-up. A host has a row for each "
        "version, tier, plugin and model that it was run with.",
        bullets(_TIERS[tier] for tier in _TIERS if any(r.scenario.tier is tier for r in tested)),
    ]


def _cautions(tested: Sequence[Result]) -> Iterator[str]:
    own = [result for result in tested if result.fact("plugin") == "user"]
    if not own:
        probed = " The hosts ran a small probe plugin of seatrial's." if tested else ""
        yield f"**No plugin of yours was tested**, so nothing here supports a release.{probed}"
    elif len(own) < len(tested):
        yield (
            "A result marked *probe plugin* tested the host with a small plugin of seatrial's. "
            "It says nothing about yours."
        )
    versions = {str(found).casefold() for r in own if (found := r.fact("plugin_version"))}
    commits = {str(found).casefold()[:7] for r in own if (found := r.fact("plugin_commit"))}
    if len(versions) > 1 or len(commits) > 1:
        yield "**These results are of more than one build of the plugin.** The notes say which."
    if any(result.fact("corpus") == "custom" for result in tested):
        yield "A custom corpus or prompt was used, so these results may not compare with others."


def _environment(tested: Sequence[Result], tester: str | None) -> str:
    """For each item, a row for each of its values, with the hosts that had it."""
    host_count, rows = len({result.host for result in tested}), list[list[str]]()
    for item, key in _ENVIRONMENT.items():
        hosts: dict[str, dict[str, None]] = defaultdict(dict)
        for result in tested:
            hosts[escape(_value(result, key, tester) or UNKNOWN)][HOST_TITLES[result.host]] = None
        for index, (value, names) in enumerate((hosts or {UNKNOWN: {}}).items()):
            where = "all" if len(names) == host_count > 1 else ", ".join(names)
            rows.append(["" if index else item, value, where])
    return table(["Item", "Value", "Hosts"], rows)


def _value(result: Result, key: str, tester: str | None) -> object:
    value = result.fact(key)
    if key.startswith("plugin_") and result.fact("plugin") != "user":
        return "none: the probe plugin"
    if key == "plugin_commit" and result.fact("plugin_dirty"):
        return f"{value}, with uncommitted changes"
    if key == "remote_sources" and value not in (None, "disabled"):
        return f"{value} in {result.case.upper()}"
    if key == "runtimes":
        found = ((name, result.fact(name.lower())) for name in ("Node", "Python"))
        return ", ".join(f"{name} {version}" for name, version in found if version)
    return value or {"date": day(result.time), "tester": tester}.get(key)


def _summary_row(set_up: SetUp) -> list[str]:
    plugin = set_up.first and plugin_name(set_up.first)
    notes = [*([f"Plugin: {plugin}."] if plugin else []), *qualifiers(set_up)]
    return [host_name(set_up), *(_cell(set_up, mode) for mode in MODES), " ".join(notes)]


def _cell(set_up: SetUp, mode: str) -> str:
    verdicts = {case.upper(): set_up.verdict(mode, case) for case in CASES}
    verdict, present = Verdict.of(verdicts.values()), set(verdicts.values())
    is_incomplete = verdict is Verdict.NOT_EXECUTED and len(present) > 1
    cell = "incomplete" if is_incomplete else verdict_text(verdict)
    if (first := set_up.first) and not first.stopped_early and present != {Verdict.NOT_EXECUTED}:
        cell += f" ({escape(first.scenario.tier_label)})"
    if len(present) > 1:
        said = {Verdict.FAIL: "failed", Verdict.BLOCKED: "blocked", Verdict.PASS: "passed"}
        parts = [
            f"{', '.join(case for case in verdicts if verdicts[case] is each)} "
            f"{said.get(each, 'not executed')}"
            for each in Verdict
            if each in present
        ]
        cell += f": {'; '.join(parts)}"
    for case in CASES:
        if (attempts := set_up.attempts(mode, case))[1:]:
            passed = sum(attempt.verdict is Verdict.PASS for attempt in attempts)
            cell += f"; {case.upper()} passed {passed} of {len(attempts)} attempts"
    return cell


def _layers(
    set_ups: list[SetUp], results: list[Result], unit: list[SuiteCount], spawned: list[SuiteCount]
) -> Iterator[list[str]]:
    of_sdk, of_hosts = extension_layers(results)
    for layer, meaning, suites in (
        ("Unit and contract", "The plugin's own logic is right, against fakes", unit),
        ("Spawned process", "The bundle speaks its protocol; no host started it", spawned),
    ):
        for suite in suites:
            totals = f"{suite.passed} passed, {suite.failed} failed, {suite.skipped} skipped"
            outcome = f"{verdict_text(suite.verdict)}: {totals}"
            yield [f"{layer}: {escape(suite.name)}", meaning, outcome]
        if not (suites or (suites is spawned and of_sdk)):
            yield [layer, meaning, "not executed: no result file was given"]
    yield from (*of_sdk, *of_hosts)
    counts: dict[str, Counter[Verdict]] = defaultdict(Counter)
    for set_up in set_ups:
        first, layer = set_up.first, "Host, never started"
        if first and not first.stopped_early:
            layer = f"Host, tier {escape(first.scenario.tier_label)}"
        counts[layer].update(set_up.verdict(mode, case) for mode in MODES for case in CASES)
    for layer, found in sorted(counts.items(), reverse=True):
        cases = ", ".join(f"{found[v]} {verdict_text(v).strip('*')}" for v in Verdict if found[v])
        yield [layer, "A real host loaded the plugin", f"Cases: {cases}"]


def _not_executed(set_ups: list[SetUp]) -> str:
    rows: list[list[str]] = []
    for set_up in set_ups:
        gaps: dict[tuple[str, str], list[str]] = defaultdict(list)
        for mode in MODES:
            for case in CASES:
                for reason in _gaps(set_up.result(mode, case)):
                    gaps[mode, reason].append(case.upper())
        modes: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (mode, reason), cases in gaps.items():
            modes["all" if len(cases) == len(CASES) else ", ".join(cases), reason].append(mode)
        rows += [
            [host_name(set_up), ", ".join(map(mode_name, names)), cases, reason]
            for (cases, reason), names in modes.items()
        ]
    return table(["Host", "Mode", "Cases", "Reason"], rows) if rows else "None."


def _gaps(result: Result | None) -> list[str]:
    if result is None:
        return ["It was not run on this set-up."]
    scenario, gaps = result.scenario, list[str]()
    for step in scenario.blockers:
        name = f" at `{step.id}`" if step.manual else ""
        remedy = f" To unblock it: {escape(step.outcome.remedy)}" if step.outcome.remedy else ""
        gaps.append(f"BLOCKED{name}: {escape(step.outcome.message).rstrip('.')}.{remedy}")
    left = [step for step in scenario.checks if step.verdict is Verdict.NOT_EXECUTED]
    gaps += [f"`{step.id}`: {escape(step.outcome.message)}" for step in left if step.answers]
    left = [step for step in left if not (step.answers or step.outcome.follows)]
    if left and result.run.is_checklist:
        gaps.append(f"The tester has not answered {len(left)} of {len(scenario.checks)} steps.")
    elif left and left[0].manual:
        gaps.append("It needs a tester, and the run was unattended.")
    elif left:
        gaps.append(f"{escape(left[0].outcome.message).capitalize().rstrip('.')}.")
    elif result.verdict is Verdict.NOT_EXECUTED and not gaps:
        gaps.append("Its run did not finish.")
    return list(dict.fromkeys(gaps))


def day(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}"


def _runs(results: list[Result]) -> str:
    rows = [
        [
            escape(id),
            day(run.started or 0),
            "checklist" if run.is_checklist else "automated",
            run.status,
        ]
        for id, run in {result.run.id: result.run for result in results}.items()
    ]
    return table(["Run", "Began", "Kind", "Status"], rows)


def _excluded(results: list[Result]) -> list[str]:
    items = bullets(
        f"{escape(result.scenario.id)} in {escape(result.run.id)} ({result.verdict}). {escape(why)}"
        for result in results
        if (why := why_excluded(result))
    )
    return ["These results are not counted above:", items] if items else []
