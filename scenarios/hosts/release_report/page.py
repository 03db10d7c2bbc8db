"""The release report's sections, in order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from ....engine import Tier, Verdict
from .formatting import UNKNOWN, bullets, day, host_name, mode_name, plugin_name, table, text, word
from .grouping import CASES, HOSTS, MODES, Release, Result, SetUp
from .host_section import host_section, qualifiers
from .plugin_suites import SuiteCount

_TIERS = {
    Tier.WIRING: "Tier `wiring`: a real host, and a scripted model. That proves no choice by a "
    "model: neither that one would call the tool, nor that it would answer from the skill.",
    Tier.MANUAL: "Tier `manual`: a named tester watched the real host and a real model.",
    Tier.LIVE: "Tier `live`: a real host and a real model, observed on the wire.",
}


def release_page(
    release: Release, unit: Sequence[SuiteCount], spawned: Sequence[SuiteCount], tester: str
) -> str:
    tested = [result for result in release.counted if not result.stopped_early]
    blocks = [
        "# Host end-to-end report",
        *(f"> {caution}" for caution in _cautions(tested)),
        "## Environment",
        _environment(tested, tester),
        "## Hosts and modes",
        table(["Host", *map(mode_name, MODES), "Notes"], map(_summary_row, release.set_ups)),
        f"A mode passes only if all of {CASES[0].upper()} to {CASES[-1].upper()} did, on one "
        "set-up. A host has a row for each version, tier, plugin and model that it was run with.",
        bullets(_TIERS[tier] for tier in _TIERS if any(r.scenario.tier is tier for r in tested)),
        "## The three layers",
        table(["Layer", "What a pass means", "Result"], _layers(release, unit, spawned)),
        *(block for each in release.set_ups if each.results for block in host_section(each)),
        "## Cases not executed",
        _not_executed(release),
        "## Runs",
        _runs(release),
        *_left_out(release),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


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
        yield "A corpus or a prompt was not the specification's, so results may not compare."


def _environment(tested: Sequence[Result], tester: str) -> str:
    def fact(key: str) -> Callable[[Result], object]:
        return lambda result: result.fact(key)

    def of_plugin(key: str) -> Callable[[Result], object]:
        def find(result: Result) -> object:
            if result.fact("plugin") != "user":
                return "none: the probe plugin"
            dirty = key == "plugin_commit" and result.fact("plugin_dirty")
            return f"{result.fact(key)}, with uncommitted changes" if dirty else result.fact(key)

        return find

    def sources(result: Result) -> object:
        found = result.fact("remote_sources")
        return found if found in (None, "disabled") else f"{found} in {result.place[1].upper()}"

    def runtimes(result: Result) -> str:
        found = ((name, result.fact(name.lower())) for name in ("Node", "Python"))
        return ", ".join(f"{name} {version}" for name, version in found if version)

    lines: dict[str, Callable[[Result], object]] = {
        "Plugin version": of_plugin("plugin_version"),
        "SkillCorpus commit": of_plugin("plugin_commit"),
        "Host version": fact("host_version"),
        "Install method": fact("host_install"),
        "Test date": lambda result: result.fact("date") or day(result.time),
        "Tester": lambda result: result.fact("tester") or tester,
        "OS": fact("os"),
        "Node and Python": runtimes,
        "Remote sources": sources,
        "Model": fact("model"),
        "Gate": fact("gate"),
    }
    rows = (row for name, find in lines.items() for row in _by_host(tested, name, find))
    return table(["Item", "Value", "Hosts"], rows)


def _by_host(
    tested: Sequence[Result], item: str, find: Callable[[Result], object]
) -> list[list[str]]:
    """A row for each value, with the hosts that had it."""
    hosts: dict[str, dict[str, None]] = defaultdict(dict)
    for result in tested:
        hosts[text(find(result) or UNKNOWN)][HOSTS[result.host]] = None
    everyone = len({result.host for result in tested})
    return [
        ["" if place else item, value, "all" if len(names) == everyone > 1 else ", ".join(names)]
        for place, (value, names) in enumerate(hosts.items())
    ] or [[item, UNKNOWN, ""]]


def _summary_row(set_up: SetUp) -> list[str]:
    plugin = set_up.first and plugin_name(set_up.first)
    notes = [*([f"Plugin: {plugin}."] if plugin else []), *qualifiers(set_up)]
    return [host_name(set_up), *(_cell(set_up, mode) for mode in MODES), " ".join(notes)]


def _cell(set_up: SetUp, mode: str) -> str:
    verdicts = {case.upper(): set_up.verdict(mode, case) for case in CASES}
    verdict, present = Verdict.of(verdicts.values()), set(verdicts.values())
    tested = set_up.first and not set_up.first.stopped_early and present != {Verdict.NOT_EXECUTED}
    cell = word(verdict)
    if verdict is Verdict.NOT_EXECUTED and len(present) > 1:
        cell = "incomplete"
    if set_up.first and tested:
        cell += f" ({text(set_up.first.scenario.tier_label)})"
    if len(present) > 1:
        said = {Verdict.FAIL: "failed", Verdict.BLOCKED: "blocked", Verdict.PASS: "passed"}
        parts = [
            f"{', '.join(case for case in verdicts if verdicts[case] is each)} "
            f"{said.get(each, 'not executed')}"
            for each in Verdict
            if each in present
        ]
        cell += f": {'; '.join(parts)}"
    if earlier := [case.upper() for case in CASES if set_up.failed_before(mode, case)]:
        cell += f"; an earlier run of {', '.join(earlier)} failed"
    return cell


def _layers(
    release: Release, unit: Sequence[SuiteCount], spawned: Sequence[SuiteCount]
) -> Iterator[list[str]]:
    for layer, meaning, suites in (
        ("Unit and contract", "The plugin's own logic is right, against fakes", unit),
        ("Spawned process", "The bundle speaks its protocol; no host started it", spawned),
    ):
        for suite in suites:
            tally = f"{suite.passed} passed, {suite.failed} failed, {suite.skipped} skipped"
            yield [f"{layer}: {text(suite.name)}", meaning, f"{word(suite.verdict)}: {tally}"]
        if not suites:
            yield [layer, meaning, "not executed: no result file was given"]
    counts: dict[str, Counter[Verdict]] = defaultdict(Counter)
    for set_up in release.set_ups:
        first, layer = set_up.first, "Host, never started"
        if first and not first.stopped_early:
            layer = f"Host, tier {text(first.scenario.tier_label)}"
        counts[layer].update(set_up.verdict(mode, case) for mode in MODES for case in CASES)
    for layer, found in sorted(counts.items(), reverse=True):
        cases = ", ".join(f"{found[v]} {word(v).strip('*')}" for v in Verdict if found[v])
        yield [layer, "A real host loaded the plugin", f"Cases: {cases}"]


def _not_executed(release: Release) -> str:
    rows: list[list[str]] = []
    for set_up in release.set_ups:
        gaps: dict[tuple[str, str], list[str]] = defaultdict(list)
        for mode in MODES:
            for case in CASES:
                for reason in _gaps(set_up.tier_label(mode, case)):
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
        return ["None of these runs has it on this set-up."]
    scenario, gaps = result.scenario, list[str]()
    for step in scenario.blockers:
        name = f" at `{step.id}`" if step.manual else ""
        remedy = f" To unblock it: {text(step.outcome.remedy)}" if step.outcome.remedy else ""
        gaps.append(f"BLOCKED{name}: {text(step.outcome.message).rstrip('.')}.{remedy}")
    left = [step for step in scenario.checks if step.verdict is Verdict.NOT_EXECUTED]
    gaps += [f"`{step.id}`: {text(step.outcome.message)}" for step in left if step.answers]
    left = [step for step in left if not (step.answers or step.outcome.follows)]
    if left and result.run.walked:
        gaps.append(f"The tester has not answered {len(left)} of {len(scenario.checks)} steps.")
    elif left and left[0].manual:
        gaps.append("It needs a tester, and the run was unattended.")
    elif left:
        gaps.append(f"{text(left[0].outcome.message).capitalize().rstrip('.')}.")
    elif result.verdict is Verdict.NOT_EXECUTED and not gaps:
        gaps.append("Its run did not finish.")
    return list(dict.fromkeys(gaps))


def _runs(release: Release) -> str:
    rows = [
        [
            text(run.id),
            day(run.started or 0),
            "checklist" if run.walked else "automated",
            run.status,
        ]
        for run in release.runs
    ]
    return table(["Run", "Began", "Kind", "Status"], rows)


def _left_out(release: Release) -> Iterator[str]:
    if release.left_out:
        yield "These results count for nothing above:"
        yield bullets(
            f"{text(result.scenario.id)} in {text(result.run.id)} ({result.verdict}). {text(why)}"
            for result, why in release.left_out
        )
