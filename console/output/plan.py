"""A plan as text."""

import shlex
import textwrap
from collections.abc import Iterator

from ...engine.authoring.plan_document import (
    PlanDocument,
    ScenarioDocument,
    StageDocument,
    steps_in,
)
from ...engine.enums import Json
from .terminal import Terminal, labelled

_WIDTH = 100
STAGE_NOTES = {"context.env": "writes the facts that the suites are given"}


def show_plan(terminal: Terminal, plan: PlanDocument) -> None:
    for scenario in plan["scenarios"]:
        terminal.say_all((text, bold, "") for text, bold in _scenario(scenario))
    terminal.say("This is a preview. Nothing was run, and nothing has passed.")


def _scenario(scenario: ScenarioDocument) -> Iterator[tuple[str, bool]]:
    """Each text, and whether it is bold."""
    yield scenario["id"], True
    for label, text in overview(scenario):
        if text:
            yield labelled(label, "\n".join(_wrapped(text, _WIDTH - 17)), width=14), False
    for number, phase in enumerate(scenario["phases"], 1):
        yield "", False
        yield f"  Phase {number}: {phase['id']} (within {phase['deadline']:g} s)", True
        yield "\n".join(line for stage in phase["stages"] for line in _stage(stage)), False
    yield "", False


def _wrapped(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    """Most texts fit on a line, and `textwrap` is slow to find that out."""
    if len(first) + len(text) <= width and text.isprintable():
        return [first + text.rstrip()] if text.strip() else []
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest)


def overview(scenario: ScenarioDocument) -> Iterator[tuple[str, str]]:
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


def _stage(stage: StageDocument) -> Iterator[str]:
    note = STAGE_NOTES.get(stage["id"], "" if stage["steps"] else "nothing to do")
    yield f"    Stage {stage['id']}" + (f": {note}" if note else "")
    holder = None
    for step in stage["steps"]:
        if (own := step["group"] or step["suite"]) and own != holder:
            yield f"      {own}"
        holder = own
        indent = " " * (8 if own else 6)
        traits = ["read-only" if step["read_only"] else "runs alone", f"{step['timeout']:g} s"]
        if step.get("manual"):
            traits = ["by hand"]
        elif step["boundaries"]:
            traits.append(", ".join(step["boundaries"]))
        yield f"{indent}{step['kind']} {step['id']}  [{'; '.join(traits)}]"
        indent += "    "
        yield from _wrapped(step["description"], _WIDTH, indent, indent)
        for verb, text in step["effects"].items():
            yield from _wrapped(f"{verb}: {text}", _WIDTH, indent, f"{indent}  ")
        for policy in step["policies"]:
            yield f"{indent}{policy['kind']} {policy['id']}: {policy['bound']}"
