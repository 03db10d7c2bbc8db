"""A scenario's plan, whether a target can run it, and what running it would do there."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby

from ...engine.authoring.plan_document import ScenarioDocument, StepDocument, steps_in
from ...engine.enums import Json, Verdict
from . import labels
from .text import BLANK, Line, line, paragraph

Readiness = list[Json] | str | None
"""The diagnoses of `doctor`, or its error, or None while it is running."""

_STAGE_NOTES = {"context.env": "writes the facts that the suites are given"}
_EFFECTS = {"installs": "Installs", "changes": "Changes", "removes": "Removes afterwards"}


def overview(scenario: ScenarioDocument) -> Iterator[tuple[str, str]]:
    """A scenario's main facts, each with its label. A text may be empty."""
    steps = steps_in(scenario)
    yield "about", scenario["description"]
    yield "also called", ", ".join(scenario["aliases"])
    for key in ("base", "onboarding"):
        if part := scenario[key]:
            axes = " / ".join(part["axes"].values())
            yield key, f"{part['id']} ({axes})" if axes else part["id"]
    onboarding: Json = dict(scenario["onboarding"] or {})
    yield "manifest", onboarding.get("manifest") or ""
    yield "command", shlex.join(onboarding.get("command", []))
    variables: Json = onboarding.get("environment", {})
    yield "variables", " ".join(f"{name}={value}" for name, value in variables.items())
    if state := scenario["expected_state"]:
        facts = ", ".join(f"{key}={value}" for key, value in state["facts"].items())
        yield "expected state", f"{state['id']}: {facts}"
        if failure := state["failure"]:
            yield "must fail", f"at {failure['step']}, for the reason {failure['reason']}"
    yield "assertions", ", ".join(group["id"] for group in scenario["onboarding_assertions"])
    yield "suites", ", ".join(suite["id"] for suite in scenario["suites"])
    yield "secrets", ", ".join(scenario["secrets"]) or "none"
    yield "runner needs", ", ".join(scenario["runner"]) or "none"
    yield "boundaries", ", ".join(dict.fromkeys(b for step in steps for b in step["boundaries"]))
    yield "checks", str(sum(step["kind"] == "check" for step in steps))
    for note in scenario["notes"]:
        yield "note", note


def phases_view(plan: ScenarioDocument) -> Iterator[Line]:
    """Every phase, stage and step, as `seatrial plan` prints them."""
    margin = tab = "  "
    for number, phase in enumerate(plan["phases"], 1):
        limit = f" (within {phase['deadline']:g} s)", "muted"
        yield from (BLANK, line(margin, (f"Phase {number}: {phase['id']}", "title"), limit))
        for stage in phase["stages"]:
            note = _STAGE_NOTES.get(stage["id"], "" if stage["steps"] else "nothing to do")
            yield line(
                margin + tab, (f"Stage {stage['id']}", "strong"), (note and f": {note}", "muted")
            )
            for group, steps in groupby(stage["steps"], lambda s: s["group"] or s["suite"]):
                indent = margin + tab * 2
                if group:
                    yield line(indent, (group, "strong"))
                    indent += tab
                for step in steps:
                    yield from _step(step, indent, len(indent + tab * 2))


def readiness_view(target: str, readiness: Readiness) -> Iterator[Line]:
    """Whether the target can run the scenarios, and if not, each problem and its remedy."""
    if readiness is None:
        yield line((f"Checking what {target} can run…", "muted"))
    elif isinstance(readiness, str):
        yield line((f"Cannot tell what {target} can run.", Verdict.FAIL))
        yield from paragraph(readiness, indent=2)
    elif not (blocked := [item for item in readiness if not item["ready"]]):
        yield line((f"Ready to run on {target}.", "accent"))
    else:
        share = f"{len(blocked)} of {len(readiness)} cannot" if readiness[1:] else "Cannot"
        text = f"{labels.SIGNS[Verdict.BLOCKED]} {share} run on {target}:"
        yield line((text, Verdict.BLOCKED))
        problems = {(p["message"], p["remedy"]): None for item in blocked for p in item["problems"]}
        for message, remedy in problems:
            yield from paragraph(message, indent=2)
            yield from paragraph(remedy, "muted", indent=4)


def effects_view(plans: Sequence[ScenarioDocument]) -> Iterator[Line]:
    """What running these scenarios installs, changes and removes on a target."""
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


def _step(step: StepDocument, indent: str, hang: int) -> Iterator[Line]:
    traits = ["read-only" if step["read_only"] else "runs alone", f"{step['timeout']:g} s"]
    if step.get("manual"):
        traits = ["by hand"]
    elif step["boundaries"]:
        traits.append(", ".join(step["boundaries"]))
    kind, notes = (f"{indent}{step['kind']} ", "muted"), (f"  [{'; '.join(traits)}]", "muted")
    yield line(kind, (step["id"], "accent"), notes, hang=hang, is_verbatim=True)
    yield from paragraph(step["description"], indent=hang)
    for verb, text in step["effects"].items():
        yield line(f"{' ' * hang}{verb}: {text}", hang=hang + 2)
    for policy in step["policies"]:
        text = f"{' ' * hang}{policy['kind']} {policy['id']}: {policy['bound']}"
        yield line((text, "muted"), hang=hang + 2, is_verbatim=True)
