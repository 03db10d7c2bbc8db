"""A scenario's plan, whether a target can run it, and what running it would do there."""

from collections.abc import Iterator, Sequence

import yaml

from ...engine.authoring.plan_document import (
    ScenarioDocument,
    StageDocument,
    steps_in,
)
from ...engine.enums import Json, Verdict
from ...engine.history.runs import LastResult
from ..output.plan import STAGE_NOTES, overview
from . import labels
from .text import BLANK, Line, heading, labelled, line, paragraph

Readiness = list[Json] | str | None
"""What `doctor` found, why it could not look, or None while it is looking."""

_SHOWN_ELSEWHERE = {"about", "assertions", "suites", "checks", "manifest", "command", "variables"}
_EFFECTS = {"installs": "Installs", "changes": "Changes", "removes": "Removes afterwards"}


def plan_view(
    plan: ScenarioDocument, target: str, readiness: Readiness, last: LastResult | None, hint: str
) -> Iterator[Line]:
    yield heading(plan["id"])
    yield from paragraph(plan["description"]) if plan["description"] else ()
    checks = sum(step["kind"] == "check" for step in steps_in(plan))
    size = f"{labels.counted(len(plan['phases']), 'phase')}, {labels.counted(checks, 'check')}"
    yield line((f"{size}.{'' if last else ' Never run.'}", "muted"))
    yield from readiness_view(target, readiness, hint)
    yield from _last(last) if last else ()
    yield BLANK
    for label, text in overview(plan):
        if label not in _SHOWN_ELSEWHERE:
            yield from labelled(label, text, width=16)
    for phase in plan["phases"]:
        yield BLANK
        limit = f"  within {labels.duration(phase['deadline'])}"
        yield line((f"{phase['id'].capitalize()} phase", "title"), (limit, "muted"))
        for stage in phase["stages"]:
            yield from _stage(stage)
    yield from _manifest(plan)


def _last(last: LastResult) -> Iterator[Line]:
    scenario = last.scenario
    when = f" at tier {scenario.tier_label}, {labels.moment(last.run.started)}"
    took = f", in {labels.duration(scenario.seconds)}."
    yield line(("Last ", "muted"), labels.badge(last.verdict), (when + took, "muted"))
    faults = [f"It ran with the fault {name}." for name in last.run.faults]
    for note in (*faults, *scenario.plan["notes"]):
        yield line((f"{labels.ALTERED} {note}", "muted"), hang=2)


def readiness_view(target: str, readiness: Readiness, hint: str = "") -> Iterator[Line]:
    if readiness is None:
        yield line((f"Asking what {target} can run…", "muted"))
    elif isinstance(readiness, str):
        yield line((f"Cannot tell what {target} can run.", Verdict.FAIL))
        yield from paragraph(readiness, indent=2)
    elif not (blocked := [item for item in readiness if not item["ready"]]):
        yield line((f"Ready to run on {target}.", "accent"))
    else:
        share = f"{len(blocked)} of {len(readiness)} " if len(readiness) > 1 else ""
        text = f"{labels.SIGNS[Verdict.BLOCKED]} {share}BLOCKED on {target}. "
        yield line((text, Verdict.BLOCKED), hint, hang=2)
        problems = {(p["message"], p["remedy"]): None for item in blocked for p in item["problems"]}
        for message, remedy in problems:
            yield from paragraph(message, indent=2)
            yield from paragraph(remedy, "muted", indent=4) if remedy else ()


def effects_view(plans: Sequence[ScenarioDocument]) -> Iterator[Line]:
    steps = [step for plan in plans for step in steps_in(plan)]
    stated = [step.get("effects", {}) for step in steps]
    if not any(stated):
        yield from paragraph("Its steps do not say what they change. They run as you.")
        return
    for verb, title in _EFFECTS.items():
        yield line((title, "strong"))
        texts = dict.fromkeys(effects[verb] for effects in stated if verb in effects)
        for text in texts or ["Nothing."]:
            yield line(("  - ", "muted"), text, hang=4)


def _stage(stage: StageDocument) -> Iterator[Line]:
    note = STAGE_NOTES.get(stage["id"], "" if stage["steps"] else "nothing to do")
    yield line(" ", (stage["id"], "strong"), (f"  {note}", "muted"), hang=3)
    holder = None
    for step in stage["steps"]:
        if (own := step["group"] or step["suite"]) and own != holder:
            yield line("   ", (own, "strong"))
        holder, indent = own, 5 if own else 3
        kind = "" if step["kind"] == "check" else f"  {step['kind']}"
        yield line(" " * indent, (step["id"], "accent"), (kind, "muted"), hang=indent + 2)
        yield from paragraph(step["description"], indent=indent + 2) if step["description"] else ()
        traits = [
            ", ".join(step["boundaries"]),
            "read-only" if step["read_only"] else "runs alone",
            f"within {labels.duration(step['timeout'])}",
            *(f"{item['kind']} {item['id']} ({item['bound']})" for item in step["policies"]),
            step["source"].removeprefix("seatrial/"),
        ]
        yield from paragraph(" · ".join(filter(None, traits)), "muted", indent + 2)


def _manifest(plan: ScenarioDocument) -> Iterator[Line]:
    onboarding: Json = dict(plan["onboarding"] or {})
    if not onboarding.get("manifest"):
        return
    yield BLANK
    yield line(("Manifest", "title"), (f"  {onboarding['manifest']}", "muted"))
    if "config" in onboarding:
        yield from paragraph(yaml.safe_dump(onboarding["config"], sort_keys=False), indent=1)
    for label, text in overview(plan):
        if label in ("command", "variables"):
            yield from labelled(label, text, width=11, indent=1)
