"""A checklist as plain prompts, for a terminal that cannot hold the console."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import BinaryIO, TypeVar

from ...engine.authoring.checklist import Field
from ...engine.checklists.answers import (
    JUDGED,
    MAX_OBSERVATION,
    WHY_LABELS,
    InvalidAnswer,
    StepAnswer,
    read_verdict,
    read_yes_or_no,
)
from ...engine.checklists.rendering import RenderedStep
from ...engine.checklists.session import ChecklistSession
from ...engine.enums import Verdict
from ...engine.errors import UsageError
from ..views import checklist as view
from ..views.text import Line
from .terminal import Terminal

T = TypeVar("T")

_WIDTH = 78
_END_OF_TEXT = "."
_MOST_REFUSALS = 10
_MOST_READ = 50 * MAX_OBSERVATION
"""Input that goes on past these two does not come from a person."""


class Prompts:
    def __init__(self, walk: ChecklistSession, terminal: Terminal, source: BinaryIO) -> None:
        self._walk, self._terminal, self._source = walk, terminal, source
        self._via = "prompts" if source.isatty() else "piped input"

    def run(self, offered: Mapping[str, str]) -> None:
        """Until the tester finishes or stops, or the input ends."""
        walk, say = self._walk, self._terminal.say
        say(f"{walk.checklist.id}: {walk.checklist.description}".rstrip(": "), bold=True)
        try:
            if walk.environment:
                say(f"Going on with the run {walk.result.id}. To change these, type: environment")
                for item in walk.checklist.fields:
                    self._terminal.field(item.label, walk.environment[item.key], width=20)
            else:
                self._environment(offered)
            place: int | None = self._next_open(0)
            while place is not None:
                self._show(place)
                place = self._patiently(partial(self._visit, place))
        except EOFError:
            say("The input has ended.")

    def _environment(self, offered: Mapping[str, str]) -> None:
        def ask(item: Field) -> str:
            hint, usual = item.hint or " or ".join(item.choices), offered.get(item.key, "")
            question = item.label + (f" ({hint})" if hint else "")
            given = self._line(f"{question}? [{usual}]" if usual else f"{question}?") or usual
            return self._walk.read_field(item, {item.key: given})

        self._terminal.say("First, who is testing what. Enter alone takes what is in brackets.")
        fields = self._walk.checklist.fields
        self._walk.record_environment(
            {item.key: self._patiently(partial(ask, item)) for item in fields}
        )

    def _next_open(self, place: int) -> int:
        tasks = self._walk.checklist.steps
        left = [tasks.index(task) for task in self._walk.unanswered_steps]
        return min([each for each in left if each >= place] or left or [len(tasks)])

    def _show(self, place: int) -> None:
        walk, say = self._walk, self._terminal.say
        say()
        if place == len(walk.checklist.steps):
            self._print(view.review(walk, "The word stop"))
            return
        task = walk.checklist.steps[place]
        say(f"Step {place + 1} of {len(walk.checklist.steps)}: {task.id}", bold=True)
        self._print(view.step_view(task, walk.result_of(task)), whole=task.instructions.copy)

    def _print(self, lines: Iterable[Line], whole: str = "") -> None:
        """What is to be copied is not wrapped, since that would change it."""
        for each in lines:
            text, indent = each.text, " " * each.hang
            if text[each.hang :] in whole.split("\n"):
                self._terminal.say(text)
            else:
                rows = textwrap.wrap(text, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)
                self._terminal.say("\n".join(rows))

    def _visit(self, place: int) -> int | None:
        """Returns where to go next, or None to stop."""
        tasks = self._walk.checklist.steps
        verdicts = "pass, fail, blocked or not executed? Or: " if place < len(tasks) else ""
        word = self._line(f"\n{verdicts}back, next, a step's number, stop").casefold()
        if word == "stop":
            return None
        if word == "environment":
            self._environment(self._walk.environment)
            return place
        numbers = {str(number + 1): number for number in range(len(tasks))}
        moves = {"back": max(place - 1, 0), "next": min(place + 1, len(tasks)), **numbers}
        if word in moves:
            return moves[word]
        if place == len(tasks):
            raise InvalidAnswer("", "Type stop, or the number of the step to answer again.")
        answer = self._answer(tasks[place], read_verdict(word))
        self._walk.answer(tasks[place], answer, self._via)
        self._terminal.say(f"Saved: {answer.verdict}", verdict=answer.verdict)
        return self._next_open(place)

    def _answer(self, task: RenderedStep, verdict: Verdict) -> StepAnswer:
        if verdict not in JUDGED:
            why = self._line(f"{WHY_LABELS[verdict]}?")
            tried = verdict is Verdict.BLOCKED
            seen = self._text("What did you observe, if anything?") if tried else ""
            return StepAnswer(verdict, seen, why)
        observed = self._text("What did you observe?")
        if (question := task.instructions.question) is None:
            return StepAnswer(verdict, observed)
        noted = self._patiently(lambda: read_yes_or_no(self._line(f"{question.text} yes or no")))
        return StepAnswer(verdict, observed, noted=noted)

    def _patiently(self, attempt: Callable[[], T]) -> T:
        for _ in range(_MOST_REFUSALS):
            try:
                return attempt()
            except InvalidAnswer as refusal:
                self._terminal.say(f"Not saved. {refusal}")
        raise UsageError(f"{_MOST_REFUSALS} answers in a row were refused, so this stops here.")

    def _text(self, question: str) -> str:
        """A blank line does not end it, or the rest of a pasted log would be read as answers."""
        self._terminal.say(f"{question} End with a line that holds only a full stop.")
        rows: list[str] = []
        size = 0
        while (row := self._read()).strip() != _END_OF_TEXT:
            rows.append(row)
            if (size := size + len(row) + 1) > _MOST_READ:
                raise UsageError(f"An observation can have {MAX_OBSERVATION:,} characters.")
        return "\n".join(rows)

    def _line(self, question: str) -> str:
        self._terminal.say(question)
        return self._read().strip()

    def _read(self) -> str:
        if not (raw := self._source.readline(_MOST_READ)):
            raise EOFError
        return raw.decode("utf-8-sig", "replace").rstrip("\r\n")
