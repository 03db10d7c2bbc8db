"""A checklist as plain prompts, for a terminal that cannot show the console."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import BinaryIO, TypeVar

from ...engine.authoring.checklist import Field
from ...engine.checklists.answers import (
    MAX_OBSERVATION,
    WHY_LABELS,
    InvalidAnswer,
    StepAnswer,
    read_verdict,
    read_yes_or_no,
)
from ...engine.checklists.rendering import RenderedStep
from ...engine.checklists.session import ChecklistSession
from ...engine.enums import JUDGED, Verdict
from ...engine.errors import UsageError
from ..views import checklist as view
from .terminal import Terminal

T = TypeVar("T")

_WIDTH = 78
_END_OF_TEXT = "."
_MOST_REFUSALS = 10
_MOST_READ = 50 * MAX_OBSERVATION
"""Input that exceeds either limit does not come from a person."""


class ChecklistPrompts:
    """Asks for the environment and then for each step's answer, saving each one at once."""

    def __init__(self, session: ChecklistSession, terminal: Terminal, source: BinaryIO) -> None:
        self._session, self._terminal, self._source = session, terminal, source
        self._via = "prompts" if source.isatty() else "piped input"

    def run(self, offered: Mapping[str, str]) -> None:
        """Prompt until the tester stops or the input ends. `offered` has the default fields."""
        session, say = self._session, self._terminal.say
        say(f"{session.checklist.id}: {session.checklist.description}".rstrip(": "), bold=True)
        try:
            if session.environment:
                say(f"Resuming the run {session.result.id}. To change these, type: environment")
                for item in session.checklist.fields:
                    self._terminal.field(item.label, session.environment[item.key], width=20)
            else:
                self._ask_environment(offered)
            place: int | None = view.next_open_step(self._session, 0)
            while place is not None:
                self._show(place)
                place = self._ask_until_valid(partial(self._ask_step, place))
        except EOFError:
            say("The input has ended.")

    def _ask_environment(self, offered: Mapping[str, str]) -> None:
        def ask(item: Field) -> str:
            hint, usual = item.hint or " or ".join(item.choices), offered.get(item.key, "")
            question = item.label + (f" ({hint})" if hint else "")
            given = self._ask_line(f"{question}? [{usual}]" if usual else f"{question}?") or usual
            return self._session.read_field(item, {item.key: given})

        self._terminal.say("First, who is testing what. Press Enter to accept a [default].")
        fields = self._session.checklist.fields
        self._session.record_environment(
            {item.key: self._ask_until_valid(partial(ask, item)) for item in fields}
        )

    def _show(self, place: int) -> None:
        session, say = self._session, self._terminal.say
        say()
        if place == len(session.checklist.steps):
            self._terminal.lines(view.review(session, "Typing stop"), _WIDTH)
            return
        step = session.checklist.steps[place]
        say(f"Step {place + 1} of {len(session.checklist.steps)}: {step.id}", bold=True)
        self._terminal.lines(view.step_view(step, session.result_of(step)), _WIDTH)

    def _ask_step(self, place: int) -> int | None:
        """Take an answer or a move. Return the next step to show, or None to stop."""
        steps = self._session.checklist.steps
        verdicts = "pass, fail, blocked or not executed? Or: " if place < len(steps) else ""
        word = self._ask_line(f"\n{verdicts}back, next, a step's number, stop").casefold()
        if word == "stop":
            return None
        if word == "environment":
            self._ask_environment(self._session.environment)
            return place
        numbers = {str(number + 1): number for number in range(len(steps))}
        moves = {"back": max(place - 1, 0), "next": min(place + 1, len(steps)), **numbers}
        if word in moves:
            return moves[word]
        if place == len(steps):
            raise InvalidAnswer("", "Type stop, or the number of the step to answer again.")
        answer = self._ask_answer(steps[place], read_verdict(word))
        self._session.answer(steps[place], answer, self._via)
        self._terminal.say(f"Saved: {answer.verdict}", verdict=answer.verdict)
        return view.next_open_step(self._session, place)

    def _ask_answer(self, step: RenderedStep, verdict: Verdict) -> StepAnswer:
        if verdict not in JUDGED:
            why = self._ask_line(f"{WHY_LABELS[verdict]}?")
            tried = verdict is Verdict.BLOCKED
            seen = self._ask_text("What did you observe, if anything?") if tried else ""
            return StepAnswer(verdict, seen, why)
        observed = self._ask_text("What did you observe?")
        if (question := step.instructions.question) is None:
            return StepAnswer(verdict, observed)
        noted = self._ask_until_valid(
            lambda: read_yes_or_no(self._ask_line(f"{question.text} yes or no"))
        )
        return StepAnswer(verdict, observed, noted=noted)

    def _ask_until_valid(self, attempt: Callable[[], T]) -> T:
        for _ in range(_MOST_REFUSALS):
            try:
                return attempt()
            except InvalidAnswer as refusal:
                self._terminal.say(f"Not saved. {refusal}")
        raise UsageError(f"{_MOST_REFUSALS} answers in a row were refused, so this stops here.")

    def _ask_text(self, question: str) -> str:
        """A blank line does not end the text, or the rest of a pasted log would become answers."""
        self._terminal.say(f"{question} End with a line that holds only a dot.")
        rows: list[str] = []
        size = 0
        while (row := self._read()).strip() != _END_OF_TEXT:
            rows.append(row)
            if (size := size + len(row) + 1) > _MOST_READ:
                raise UsageError(f"An observation can have {MAX_OBSERVATION:,} characters.")
        return "\n".join(rows)

    def _ask_line(self, question: str) -> str:
        self._terminal.say(question)
        return self._read().strip()

    def _read(self) -> str:
        if not (raw := self._source.readline(_MOST_READ)):
            raise EOFError
        return raw.decode("utf-8-sig", "replace").rstrip("\r\n")
