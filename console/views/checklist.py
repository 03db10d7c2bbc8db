"""A checklist: its steps, its progress and its answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...engine.checklists.answers import WHY_LABELS
from ...engine.checklists.rendering import RenderedChecklist, RenderedStep
from ...engine.checklists.session import ChecklistSession
from ...engine.enums import RunStatus, Verdict
from ...engine.history.runs import PastRun
from ...engine.journal.results import GivenAnswer, StepResult
from . import labels
from .text import BLANK, Line, Span, Spans, fit, heading, labelled, line, paragraph, prose, spans

BY_HAND: list[Span] = [("by hand", "")]
"""What the top bar shows instead of a target."""
_LABEL = 10


def step_view(step: RenderedStep, result: StepResult | None) -> Iterator[Line]:
    """A step's instructions, with its current answer above and earlier ones below."""
    asked = step.instructions
    yield heading(step.title)
    if result and result.answers:
        yield from _answer(result.answers[-1], "")
    yield BLANK
    yield from _prose("Do", asked.do)
    if asked.copy:
        copy = labelled("Copy", asked.copy, "strong")
        yield from (BLANK, *(replace(row, is_verbatim=True) for row in copy))
    yield BLANK
    yield from _prose("Look for", asked.look_for)
    if asked.question:
        yield from _prose("Note", asked.question.text)
    for earlier in reversed(result.answers[:-1] if result else ()):
        yield from (BLANK, *_answer(earlier, "Earlier"))


def _prose(label: str, text: str) -> Iterator[Line]:
    """Text between backticks is highlighted."""
    for number, row in enumerate(text.split("\n")):
        yield line((("" if number else label).ljust(_LABEL), "muted"), *prose(row), hang=_LABEL)


def _answer(answer: GivenAnswer, label: str) -> Iterator[Line]:
    outcome = answer.outcome
    who = f"  {answer.tester}, {labels.format_time(answer.time)}, by {answer.via}"
    title = (label or "Answer").ljust(_LABEL), "muted"
    yield line(title, labels.badge(outcome.verdict), (who, "muted"), hang=_LABEL)
    role = "muted" if label else ""
    if outcome.verdict in WHY_LABELS:
        blocked = outcome.verdict is Verdict.BLOCKED
        why = outcome.remedy if blocked else outcome.message
        yield from labelled("Needs" if blocked else "Reason", why, role)
    yield from labelled("Observed", outcome.observed, role)


def _sign_of(result: StepResult | None) -> Span:
    return labels.sign(result.verdict) if result and result.answers else (labels.WAITING, "muted")


def _corrected(result: StepResult | None) -> str:
    earlier = [answer.outcome.verdict for answer in result.answers[:-1]] if result else []
    return f" was {', '.join(earlier)}" if earlier else ""


def step_row(step: RenderedStep, result: StepResult | None, width: int) -> Spans:
    """A step's row in the outline."""
    aside = " corrected" if _corrected(result) else ""
    room = width - 6 - len(aside)
    title = step.title if len(step.title) <= room else f"{step.title[: room - 1]}…"
    return spans(
        (f"{step.number:2} ", "muted"), _sign_of(result), " ", fit(title, room), (aside, "muted")
    )


def _listed(rows: Sequence[tuple[str, StepResult | None]]) -> Iterator[Line]:
    for place, (title, result) in enumerate(rows, 1):
        number = f"{place:2} ", "muted"
        yield line(number, _sign_of(result), " ", title, (_corrected(result), "muted"), hang=5)


def status_view(session: ChecklistSession, place: int) -> list[Line]:
    """The lines above the step: the checklist, the tester, and each step's sign."""
    checklist, tester = session.checklist, session.environment.get("tester", "")
    steps = checklist.steps
    signs: Spans = []
    gap = " " if len(steps) <= 20 else ""
    for number, step in enumerate(steps):
        sign, role = _sign_of(session.result_of(step))
        signs += (
            [("[", "accent"), (sign, role), ("]", "accent")]
            if number == place
            else [(("" if number == place + 1 else gap) + sign, role)]
        )
    tier = f"  tier {checklist.plan.scenarios[0].tier}"
    done = f"  {len(steps) - len(session.unanswered_steps)} of {len(steps)} answered"
    return [
        line((checklist.id, "title"), (tier, "strong"), (tester and f"  {tester}", "muted")),
        line(*signs, (done, "muted")),
    ]


def review(session: ChecklistSession, how: str) -> Iterator[Line]:
    """All steps with their verdicts. `how` names the input that ends the session."""
    if left := len(session.unanswered_steps):
        yield heading(f"{labels.plural(left, 'step')} still to answer")
        yield from paragraph(f"{how} pauses the run. It cannot pass until all are answered.")
    else:
        yield line(("Every step is answered: ", "title"), labels.badge(session.verdict_so_far))
        yield from paragraph(f"{how} finishes the run. An answer can be corrected later too.")
    yield BLANK
    yield from _listed([(step.title, session.result_of(step)) for step in session.checklist.steps])
    if session.checklist.afterwards:
        yield from (BLANK, *_prose("Restore", session.checklist.afterwards))


def state_of(run: PastRun | None) -> Span:
    """How far a checklist's last run has got."""
    if run is None:
        return f"{labels.WAITING} not started", "muted"
    [scenario] = run.result.scenarios.values()
    if run.result.status is RunStatus.FINISHED:
        return labels.badge(scenario.verdict)
    done = sum(bool(check.answers) for check in scenario.checks)
    total = sum(check.manual for check in scenario.checks)
    state = "open" if run.in_progress else "to resume"
    role = Verdict.FAIL if scenario.verdict is Verdict.FAIL else "accent"
    return f"{labels.RUNNING} {done}/{total} {state}", role


def overview(checklist: RenderedChecklist, run: PastRun | None, key: str) -> Iterator[Line]:
    """The preview of a checklist and its last run. `key` is the key that starts it."""
    yield heading(checklist.id)
    yield from paragraph(checklist.description)
    if run is None:
        size = labels.plural(len(checklist.steps), "step")
        yield from (line((f"{size}. Press {key} to start.", "muted")), BLANK)
        yield from _listed([(step.title, None) for step in checklist.steps])
        return
    scenario = run.result.scenarios[checklist.id]
    finished = run.result.status is RunStatus.FINISHED
    action = "restart or correct it" if finished else "resume"
    yield line(state_of(run), (f"  tier {scenario.tier}. Press {key} to {action}.", "muted"))
    yield BLANK
    yield from _listed([(check.description, check) for check in scenario.checks])
    yield BLANK
    for item in checklist.fields:
        yield from labelled(item.label, str(scenario.build.get(item.key, "")), width=20)
    for note in scenario.notes:
        yield from labelled("Note", note, width=20)
    yield from labelled("Run", run.result.id, width=20)


def next_open_step(session: ChecklistSession, place: int) -> int:
    """The index of the next unanswered step, wrapping around. Past the last step is the review."""
    steps = session.checklist.steps
    left = [steps.index(step) for step in session.unanswered_steps]
    return min([each for each in left if each >= place] or left or [len(steps)])
