"""One set-up's section of the release report: what was seen in each case."""

from collections.abc import Iterator
from typing import cast

from ....engine import Verdict
from ..plugin.cases import CASES, MODES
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
from .grouping import Result, SetUp

_SEEN = {
    "tool_offered": "Tool offered",
    "auto_channel_filled": "Injected",
    "tool_called": "Tool called",
    "sentinel_via_retrieval": "Facts via retrieval",
    "sentinel_in_reply": "Facts in reply",
}
_TURN = "hosts.turn.completed"
_MOST_FAILURES = 5


def qualifiers(set_up: SetUp) -> Iterator[str]:
    """Yield the caveats that belong beside a verdict on this set-up."""
    if (first := set_up.first) is None:
        return
    if variant := first.fact("raven_variant"):
        yield f"{escape(variant).capitalize()} Raven."
    if budget := first.fact("hermes_prefetch_budget"):
        rewrite = "on" if first.fact("hermes_rewrite") else "off"
        yield f"Prefetch budget: {escape(budget)}; rewriting {rewrite}."
    if search := first.fact("openclaw_tool_search"):
        yield f"The host's tool search was {escape(search)}."
    if first.fact("rewrite") and not budget:
        yield "Rewriting on."
    answers = (a for r in set_up.counted for step in r.scenario.checks for a in step.answers)
    if testers := dict.fromkeys(escape(answer.tester) for answer in answers):
        yield f"Manual, by {', '.join(testers)}."


def host_section(set_up: SetUp) -> Iterator[str]:
    """Yield the section's blocks, or none if the host never started."""
    first, results = set_up.first, set_up.counted
    if first is None or all(r.stopped_early and r.verdict is not Verdict.FAIL for r in results):
        return
    yield f"## {host_name(set_up)}: tier {escape(first.scenario.tier_label)}"
    yield bullets(_describe(set_up, first))
    shown = [each for r in results for each in dict.fromkeys([*set_up.attempts(r.mode, r.case), r])]
    yield table(["Case", *_SEEN.values(), "Result"], map(_row, filter(_has_begun, shown)))
    others = [r for case in CASES for mode in MODES for r in set_up.other_failures(mode, case)]
    for title, items in (
        ("Failures", [item for result in results for item in _failures(result)]),
        ("Failures of other attempts", [i for r in others for i in _failures(r)]),
        ("Corrected answers", [item for result in results for item in _corrections(result)]),
        ("Retrieved", [item for result in results for item in _retrieved(result)]),
        ("Limitations", [escape(note) for result in results for note in result.scenario.notes]),
    ):
        yield from (f"{title}:", bullets(items)) if items else ()


def _describe(set_up: SetUp, first: Result) -> Iterator[str]:
    yield f"Plugin: {plugin_name(first) or UNKNOWN}"
    yield f"Installed by: {escape(first.fact('host_install') or UNKNOWN)}"
    if command := first.fact("host_command"):
        yield f"Command: {escape(command)}"
    yield f"Model: {escape(first.fact('model') or UNKNOWN)}"
    yield from qualifiers(set_up)
    ways = {a.via for r in set_up.counted for step in r.scenario.checks for a in step.answers}
    if ways:
        yield f"Answers were given by {escape(' and '.join(sorted(ways)))}."


def _label(result: Result) -> str:
    return f"{result.case.upper()} {mode_name(result.mode)}"


def _has_begun(result: Result) -> bool:
    return result.verdict is not Verdict.NOT_EXECUTED or any(
        step.verdict is Verdict.PASS for step in result.scenario.checks
    )


def _row(result: Result) -> list[str]:
    def shown(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "-" if value is None else escape(value)

    turn = (step for step in result.scenario.steps.values() if step.id == _TURN and step.seconds)
    took = "".join(f", {step.seconds:.0f} s" for step in turn)
    seen = (shown(result.fact(key)) for key in _SEEN)
    return [_label(result), *seen, verdict_text(result.verdict) + took]


def _failures(result: Result) -> Iterator[str]:
    failures = result.scenario.failures
    for step in failures[:_MOST_FAILURES]:
        outcome = step.outcome
        observed = f" Observed: {escape(outcome.observed)}" if outcome.observed else ""
        place = f"{_label(result)}, {escape(step.id)}, in run {escape(result.run.id)}"
        yield f"{place}: {escape(outcome.message).rstrip('.')} (cause: {outcome.cause}).{observed}"
    if more := failures[_MOST_FAILURES:]:
        yield f"{_label(result)}: {len(more)} more."


def _corrections(result: Result) -> Iterator[str]:
    for step in result.scenario.checks:
        if step.answers[1:]:
            given = (f"{a.outcome.verdict} ({escape(a.tester)})" for a in step.answers)
            yield f"{_label(result)}, {escape(step.id)}: {', then '.join(given)}"


def _retrieved(result: Result) -> Iterator[str]:
    parts = [
        f"{name} {escape(', '.join(map(str, cast(list[object], found))))}"
        for name, key in (("skills:", "skill_ids"), ("queries:", "queries"))
        if isinstance(found := result.fact(key), list) and found
    ]
    if parts:
        yield f"{_label(result)}: {'; '.join(parts)}"
