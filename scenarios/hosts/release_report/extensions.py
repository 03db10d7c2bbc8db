"""The release report's tables of hosts against the MCP and skill cases, and the shared library."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ....engine import ScenarioResult, Verdict
from ....engine.helpers import case_tables
from ..mcp.cases import SDK
from ..workbuddy.cases import SHARED
from .formatting import bullets, escape, mode_name, table, verdict_text
from .grouping import EXTENSION_MODES, Result, why_excluded

_SUBJECT_FACTS = ("mcp_server", "mcp_command", "skills", "skills_digest")
_LONGEST_NOTE = 1500


def extension_results(results: Sequence[Result]) -> list[Result]:
    """List the results that count of the MCP and skill cases."""
    return [each for each in results if each.mode in EXTENSION_MODES and not why_excluded(each)]


def _subject(result: Result) -> str:
    """Name the server or the skills. It is "" if the scenario stopped before it knew them."""
    facts = (str(result.fact(key) or "") for key in _SUBJECT_FACTS)
    return ", ".join(fact[:19] if fact.startswith("sha256:") else fact for fact in facts if fact)


def _version(scenario: ScenarioResult) -> str:
    return f" ({version})" if (version := scenario.build.get("host_version")) else ""


def extension_sections(results: Sequence[Result]) -> Iterator[str]:
    """Yield a section for each server and each set of skills. Every attempt is in its table."""
    for mode in EXTENSION_MODES:
        own = [each for each in extension_results(results) if each.mode == mode]
        began = [
            each for each in own if each.scenario.build.get("host_command") or each.host == SDK
        ]
        subjects = [subject for each in began if (subject := _subject(each))]
        for subject in dict.fromkeys(subjects) or [""] * bool(own):
            tested = [each for each in began if _subject(each) == subject]
            places = {(each.host, each.case) for each in tested}
            gaps = {(e.host, e.case): e for e in own if e not in began or not _subject(e)}
            shown = [*tested, *(each for place, each in gaps.items() if place not in places)]
            for each in case_tables((result.scenario for result in shown), _version):
                yield f"## {escape(each.title)}"
                yield f"Tested: {escape(subject)}" if subject else ""
                rows = ([escape(cell) for cell in row] for row in each.rows)
                yield table(["Host", *map(escape, each.headings[1:])], rows)
                yield bullets(escape(note, _LONGEST_NOTE) for note in each.notes)


def extension_layers(results: Sequence[Result]) -> tuple[list[list[str]], list[list[str]]]:
    """Return their rows in the table of layers: the SDK's, and the hosts'."""
    counts: dict[str, Counter[Verdict]] = {}
    for each in extension_results(results):
        subject = "MCP server" if each.mode == "mcp" else "skills"
        layer = f"Host, {subject}, tier {escape(each.scenario.tier_label)}"
        layer = layer if each.fact("host_command") else f"Host, {subject}, never started"
        counts.setdefault(SDK if each.host == SDK else layer, Counter()).update([each.verdict])

    def totals(found: Counter[Verdict]) -> str:
        cases = ", ".join(f"{found[v]} {verdict_text(v).strip('*')}" for v in Verdict if found[v])
        return f"{verdict_text(Verdict.of(found))}: {cases}"

    meaning = "The server speaks its protocol; no host started it"
    alone = counts.pop(SDK, None)
    spawned = [["Spawned process: the MCP SDK", meaning, totals(alone)]] if alone else []
    meaning = "A real host gave it to the model"
    return spawned, [[layer, meaning, totals(found)] for layer, found in counts.items()]


def shared_library_section(results: Sequence[Result]) -> Iterator[str]:
    """Yield each step's verdict in each walk of WorkBuddy's checklist for the shared library."""
    rows = [
        [
            f"{mode_name(each.mode)}, {escape(each.run.id)}",
            escape(step.description),
            verdict_text(step.verdict),
            escape(step.outcome.message if step.answers and not step.outcome.passed else ""),
        ]
        for each in results
        if each.case == SHARED and each.run.is_checklist
        for step in each.scenario.checks
    ]
    if rows:
        yield "## WorkBuddy's shared library: tier manual"
        yield table(["Mode and run", "Step", "Result", "Why"], rows)
