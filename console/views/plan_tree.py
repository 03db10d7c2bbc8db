"""A scenario's plan as a tree of phases, groups and steps, and the details of each row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from rich.cells import cell_len

from ...engine.authoring.plan_document import ScenarioDocument, StepDocument
from ...engine.enums import Kind, Stage, Verdict
from ...engine.history.runs import LastResult
from ...engine.redaction.escaping import one_line
from . import labels
from .plan import Readiness, overview, readiness_view
from .text import BLANK, Line, Span, Spans, clip, heading, labelled, line, paragraph, prose, spans
from .tree import Node

_LONGEST_ALIGNED = 34
_CONTINUED = 4
"""The indent of a text that is wrapped below its step."""
_IN_THE_TREE = {"about", "assertions", "suites", "checks"}


@dataclass(frozen=True)
class PlanRow:
    """The scenario itself, a phase, a group of steps, or one step."""

    title: str
    about: str
    role: str = "strong"
    step: StepDocument | None = None
    steps: tuple[StepDocument, ...] = ()
    """Those of a phase or a group."""
    title_width: int = 0
    is_continuation: bool = False
    """It has only more of the text of the row above."""


def plan_nodes(plan: ScenarioDocument) -> list[Node[PlanRow]]:
    """The whole tree. Only the steps that assert nothing start folded away."""
    nodes = [Node("about", PlanRow("About", plan["description"] or plan["id"], "accent"))]
    for phase in plan["phases"]:
        steps = [(stage["id"], step) for stage in phase["stages"] for step in stage["steps"]]
        if not steps:
            continue
        own = tuple(step for _, step in steps)
        about = f"{_size(own)}, within {labels.duration(phase['deadline'])}"
        row = PlanRow(f"{phase['id'].capitalize()} phase", about, "title", steps=own)
        nodes.append(Node(phase["id"], row, is_branch=True))
        for name, members in groupby(steps, lambda pair: _group_of(*pair)):
            nodes += _group_nodes(name, tuple(step for _, step in members))
    return nodes


def _group_of(stage: str, step: StepDocument) -> str:
    if stage == Stage.STATE:
        return "expected state"
    if name := step["group"] or step["suite"]:
        return name
    return "" if step["kind"] == Kind.CHECK else "set-up"


def _group_nodes(name: str, steps: tuple[StepDocument, ...]) -> Iterator[Node[PlanRow]]:
    if name:
        is_set_up = not any(step["kind"] == Kind.CHECK for step in steps)
        row = PlanRow(name, _size(steps), "muted" if is_set_up else "strong", steps=steps)
        yield Node((name, steps[0]["number"]), row, 1, is_branch=True, starts_folded=is_set_up)
    width = min(_LONGEST_ALIGNED, max(len(step["id"]) for step in steps))
    for step in steps:
        row = PlanRow(step["id"], step["description"], "", step, title_width=width)
        yield Node(step["number"], row, 2 if name else 1)


def _size(steps: tuple[StepDocument, ...]) -> str:
    kinds = [step["kind"] for step in steps]
    counted = [Kind.CHECK] if Kind.CHECK in kinds else dict.fromkeys(kinds)
    return ", ".join(labels.plural(kinds.count(kind), kind) for kind in counted)


def wrapped_rows(row: PlanRow, width: int) -> list[PlanRow]:
    """A step's row as several, which together have its whole text."""
    if row.step is None:
        return [row]
    text, indent = row.about.replace("`", ""), max(len(row.title), row.title_width)
    if cell_len(text) <= width - indent - 4:
        return [row]
    lines = (Line(parts).text for parts in line(one_line(text)).wrap(max(1, width - _CONTINUED)))
    rest = [replace(row, about=each, is_continuation=True) for each in lines]
    return [replace(row, about=""), *rest]


def plan_row(row: PlanRow, width: int, verdicts: Mapping[str, Verdict]) -> Spans:
    """One row of the tree. A step has its verdict in the scenario's last run."""
    if row.is_continuation:
        return spans((" " * _CONTINUED + row.about, "muted"))
    sign: list[Span] = []
    if row.step:
        verdict = verdicts.get(row.title)
        sign = [labels.sign(verdict) if verdict else (labels.WAITING, "muted"), (" ", "")]
    title = row.title.ljust(row.title_width)
    about = clip(row.about.replace("`", ""), width - len(title) - 2 - len(sign))
    return spans(*sign, (title, row.role), ("  " + about, "muted"))


def plan_status(
    target: str,
    readiness: Readiness,
    last: LastResult | None,
    hint: str,
    now: float,
    open_key: str,
    is_reading: bool,
) -> Iterator[Line]:
    """The lines above the tree: the last result, and whether the target can run the scenario."""
    parts: Spans = [(f"{labels.READING} " if is_reading else "Not run yet. ", "muted")]
    if last:
        fault = f", with the fault {', '.join(last.run.faults)}" if last.run.faults else ""
        when = f" at tier {last.scenario.tier_label}, {labels.age(last.run.started, now)}{fault}. "
        why = f"Press {open_key} to see why. " if last.verdict is not Verdict.PASS else ""
        parts = [labels.last_badge(last), (when + why, "muted")]
    if readiness and isinstance(readiness, list) and (problems := readiness[0]["problems"]):
        more = f" ({len(problems) - 1} more under About.)" if problems[1:] else ""
        parts += [(f"Cannot run on {target}: {problems[0]['message']}", Verdict.BLOCKED)]
        parts += [(f"{more} ", "muted"), (hint, "")]
    elif readiness == []:  # a checklist needs no target
        parts += [(hint, "accent")]
    else:
        parts += next(readiness_view(target, readiness)).parts
    yield line(*parts)


def row_details(row: PlanRow) -> Iterator[Line]:
    """All that the plan says about a step, or the steps of a phase or a group."""
    if (step := row.step) is None:
        yield line((row.title, "title"), (f"  {row.about}", "muted"))
        for each in row.steps:
            yield line((each["id"], "strong"), "  ", *prose(each["description"]), hang=2)
        return
    yield line((step["id"], "title"), (f"  {step['kind']}", "muted"))
    yield line(*prose(step["description"]))
    how = "It only reads" if step["read_only"] else "It runs alone"
    limit = f"{how}, within {labels.duration(step['timeout'])}."
    yield from labelled("runs", "A tester answers it." if step.get("manual") else limit, width=12)
    for verb, text in step["effects"].items():
        yield from labelled(verb, text, width=12)
    for policy in step["policies"]:
        yield from labelled(policy["kind"], f"{policy['id']}: {policy['bound']}", width=12)
    yield from labelled("boundaries", ", ".join(step["boundaries"]), width=12)
    yield from labelled("owner", step.get("owner", ""), width=12)
    yield from labelled("source", step["source"].removeprefix("seatrial/"), width=12)


def scenario_details(
    plan: ScenarioDocument, target: str, readiness: Readiness, last: LastResult | None
) -> Iterator[Line]:
    """What a scenario is, what it needs, and its manifest."""
    yield from paragraph(plan["description"])
    yield from readiness_view(target, readiness) if readiness != [] else ()
    for note in last.scenario.plan["notes"] if last and last.altered else ():
        yield from labelled("last run", note, width=16)
    yield BLANK
    for label, text in overview(plan):
        if label not in _IN_THE_TREE:
            yield from labelled(label, text, width=16)
    if config := dict(plan["onboarding"] or {}).get("config"):
        import yaml

        yield from (BLANK, heading("Manifest"))
        yield from paragraph(yaml.safe_dump(config, sort_keys=False), indent=1)
