"""A checklist: one step of it, how far it has got, and its answers."""

from collections.abc import Iterator, Sequence

from ...engine.authoring.plan_document import ScenarioDocument, steps_in
from ...engine.checklists.answers import WHY_LABELS
from ...engine.checklists.rendering import RenderedChecklist, RenderedStep
from ...engine.checklists.session import ChecklistSession
from ...engine.enums import RunStatus, Verdict
from ...engine.history.runs import LastResult, PastRun
from ...engine.journal.results import GivenAnswer, ScenarioResult, StepResult
from . import labels
from .text import BLANK, Line, Span, Spans, fit, heading, labelled, line, paragraph, spans

BY_HAND: list[Span] = [("by hand", "")]
"""In place of a target."""
_LABEL = 10


def step_view(task: RenderedStep, step: StepResult | None) -> Iterator[Line]:
    asked = task.instructions
    yield heading(task.title)
    if step and step.answers:
        yield from _answer(step.answers[-1], "")
    yield BLANK
    yield from _prose("Do", asked.do)
    if asked.copy:
        yield from (BLANK, *labelled("Copy", asked.copy, "strong"))
    yield BLANK
    yield from _prose("Look for", asked.look_for)
    if asked.question:
        yield from _prose("Note", asked.question.text)
    for earlier in reversed(step.answers[:-1] if step else ()):
        yield from (BLANK, *_answer(earlier, "Earlier"))


def _prose(label: str, text: str) -> Iterator[Line]:
    """What stands between backticks stands out."""
    for number, row in enumerate(text.split("\n")):
        pieces = [(piece, "accent" if n % 2 else "") for n, piece in enumerate(row.split("`"))]
        yield line((("" if number else label).ljust(_LABEL), "muted"), *pieces, hang=_LABEL)


def _answer(answer: GivenAnswer, label: str) -> Iterator[Line]:
    outcome = answer.outcome
    who = f"  {answer.tester}, {labels.moment(answer.time)}, by {answer.via}"
    title = (label or "Answer").ljust(_LABEL), "muted"
    yield line(title, labels.badge(outcome.verdict), (who, "muted"), hang=_LABEL)
    role = "muted" if label else ""
    if outcome.verdict in WHY_LABELS:
        blocked = outcome.verdict is Verdict.BLOCKED
        why = outcome.remedy if blocked else outcome.message
        yield from labelled("Needs" if blocked else "Reason", why, role)
    yield from labelled("Observed", outcome.observed, role)


def sign_of(step: StepResult | None) -> Span:
    return labels.sign(step.verdict) if step and step.answers else (labels.WAITING, "muted")


def _corrected(step: StepResult | None) -> str:
    earlier = [answer.outcome.verdict for answer in step.answers[:-1]] if step else []
    return f" was {', '.join(earlier)}" if earlier else ""


def step_row(place: int, task: RenderedStep, step: StepResult | None, width: int) -> Spans:
    aside = " corrected" if _corrected(step) else ""
    room = width - 6 - len(aside)
    title = task.title if len(task.title) <= room else f"{task.title[: room - 1]}…"
    return spans((f"{place:2} ", "muted"), sign_of(step), " ", fit(title, room), (aside, "muted"))


def _listed(rows: Sequence[tuple[str, StepResult | None]]) -> Iterator[Line]:
    for place, (title, step) in enumerate(rows, 1):
        number = f"{place:2} ", "muted"
        yield line(number, sign_of(step), " ", title, (_corrected(step), "muted"), hang=5)


def walk_status(walk: ChecklistSession, place: int) -> list[Line]:
    """The lines above the step: what is walked, by whom, and each step's sign."""
    tasks, tester = walk.checklist.steps, walk.environment.get("tester")
    signs: Spans = []
    gap = " " if len(tasks) <= 20 else ""
    for number, task in enumerate(tasks):
        sign, role = sign_of(walk.result_of(task))
        signs += (
            [("[", "accent"), (sign, role), ("]", "accent")]
            if number == place
            else [(("" if number == place + 1 else gap) + sign, role)]
        )
    tier = f"  tier {walk.checklist.plan.scenarios[0].tier}"
    done = f"  {len(tasks) - len(walk.unanswered_steps)} of {len(tasks)} answered"
    return [
        line(
            (walk.checklist.id, "title"),
            (tier, "strong"),
            (f"  {tester}" if tester else "", "muted"),
        ),
        line(*signs, (done, "muted")),
    ]


def review(walk: ChecklistSession, how: str) -> Iterator[Line]:
    """`how` says what ends the walk."""
    if left := len(walk.unanswered_steps):
        yield heading(f"{labels.counted(left, 'step')} still to answer")
        yield from paragraph(f"{how} pauses the run. It cannot pass until all are answered.")
    else:
        yield line(("Every step is answered: ", "title"), labels.badge(walk.verdict_so_far))
        yield from paragraph(f"{how} finishes the run. An answer can be corrected later too.")
    yield BLANK
    yield from _listed([(task.title, walk.result_of(task)) for task in walk.checklist.steps])
    if walk.checklist.afterwards:
        yield from (BLANK, *_prose("Put back", walk.checklist.afterwards))


def state_of(run: PastRun | None) -> Span:
    if run is None:
        return f"{labels.WAITING} never walked", "muted"
    [scenario] = run.result.scenarios.values()
    if run.result.status is RunStatus.FINISHED:
        return labels.badge(scenario.verdict)
    done = sum(bool(check.answers) for check in scenario.checks)
    state = "open" if run.going else "to resume"
    role = Verdict.FAIL if scenario.verdict is Verdict.FAIL else "accent"
    return f"{labels.RUNNING} {done}/{len(scenario.checks)} {state}", role


def overview(sheet: RenderedChecklist, run: PastRun | None, key: str) -> Iterator[Line]:
    yield heading(sheet.id)
    yield from paragraph(sheet.description) if sheet.description else ()
    if run is None:
        yield line((f"{labels.counted(len(sheet.steps), 'step')}. Press {key} to start.", "muted"))
        yield BLANK
        yield from _listed([(task.title, None) for task in sheet.steps])
        return
    scenario = run.result.scenarios[sheet.id]
    finished = run.result.status is RunStatus.FINISHED
    action = "walk it again, or correct it" if finished else "go on"
    yield line(state_of(run), (f"  tier {scenario.tier}. Press {key} to {action}.", "muted"))
    yield BLANK
    yield from _listed([(check.description, check) for check in scenario.checks])
    yield BLANK
    yield from _environment(sheet, scenario)
    yield from labelled("Run", run.result.id, width=20)


def matrix_view(plan: ScenarioDocument, last: LastResult | None, key: str) -> Iterator[Line]:
    """In place of a plan, which says little about steps that no program runs."""
    yield heading(plan["id"])
    yield from paragraph(plan["description"]) if plan["description"] else ()
    yield line((f"A manual checklist. Press {key} to walk it.", "accent"))
    if last:
        when = f" at tier {last.scenario.tier}, {labels.moment(last.run.started)}."
        yield line(("Last ", "muted"), labels.badge(last.verdict), (when, "muted"))
    checks = {check.id: check for check in last.scenario.checks} if last else {}
    yield BLANK
    yield from _listed([(step["description"], checks.get(step["id"])) for step in steps_in(plan)])


def _environment(sheet: RenderedChecklist, scenario: ScenarioResult) -> Iterator[Line]:
    for item in sheet.fields:
        yield from labelled(item.label, str(scenario.build.get(item.key, "")), width=20)
    for note in scenario.notes:
        yield from labelled("Note", note, width=20)
