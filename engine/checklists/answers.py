"""Validates a tester's answers, whether they come from the console, the prompts or a form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from ..authoring.checklist import DATE, Field
from ..enums import JUDGED, Cause, Verdict
from ..errors import UsageError
from ..outcome import Outcome
from ..redaction.escaping import plain
from .rendering import RenderedStep
from .scrubbing import has_address

MAX_OBSERVATION = 20_000
_MAX_LINE = 500
WHY_LABELS = {Verdict.BLOCKED: "What would unblock it", Verdict.NOT_EXECUTED: "Why not"}

_VERDICTS = {
    **{verdict.casefold().replace("_", " "): verdict for verdict in Verdict},
    "passed": Verdict.PASS,
    "failed": Verdict.FAIL,
}
_YES_OR_NO = {"yes": True, "y": True, "no": False, "n": False}


class InvalidAnswer(UsageError):
    """An answer or environment value that cannot be recorded. `part` names the faulty field."""

    def __init__(self, part: str, message: str) -> None:
        super().__init__(message)
        self.part = part


@dataclass(frozen=True)
class StepAnswer:
    """A tester's answer to one step."""

    verdict: Verdict
    observed: str = ""
    why: str = ""
    """What would unblock it, or why it was not executed."""
    noted: bool | None = None
    """The answer to the step's question."""


def read_verdict(text: str) -> Verdict:
    """Read exactly one verdict, ignoring emphasis and letter case."""
    if verdict := _VERDICTS.get(re.sub(r"[\s_-]+", " ", _strip_markup(text))):
        return verdict
    raise InvalidAnswer("verdict", "The verdict must be PASS, FAIL, BLOCKED or NOT EXECUTED.")


def read_yes_or_no(text: str) -> bool:
    """Read the answer to a step's question."""
    if (found := _YES_OR_NO.get(_strip_markup(text))) is None:
        raise InvalidAnswer("noted", "The answer to the question must be yes or no.")
    return found


def check_answer(step: RenderedStep, answer: StepAnswer) -> None:
    """Raise `InvalidAnswer` unless the answer has what its verdict and the step require."""
    verdict, asked = answer.verdict, step.instructions
    for part, limit in (("observed", MAX_OBSERVATION), ("why", _MAX_LINE)):
        if len(getattr(answer, part)) > limit:
            raise InvalidAnswer(part, f"That is over {limit:,} characters. Shorten it.")
    if verdict not in JUDGED:
        if not _has_words(answer.why):
            needed = "what would unblock it" if verdict is Verdict.BLOCKED else "why it was not run"
            raise InvalidAnswer("why", f"For {verdict}, say {needed}.")
        return
    if not _has_words(answer.observed):
        raise InvalidAnswer("observed", f"For a {verdict}, say what you observed.")
    if _has_words(answer.why):
        raise InvalidAnswer("why", f"A {verdict} cannot have a reason for not running the step.")
    if verdict is Verdict.PASS:
        seen = _normalise(answer.observed)
        if absent := [text for text in asked.must_show if _normalise(text) not in seen]:
            raise InvalidAnswer("observed", f"For a PASS, what you observed must show {absent[0]}.")
        if shown := [text for text in asked.must_lack if _normalise(text) in seen]:
            raise InvalidAnswer("observed", f"A PASS cannot show {shown[0]}, but this does.")
    if asked.question and answer.noted is None:
        raise InvalidAnswer("noted", "Answer the question with yes or no.")


def outcome_of(step: RenderedStep, answer: StepAnswer) -> Outcome:
    """The outcome that an answer gives its step."""
    observed, why = answer.observed.strip(), " ".join(answer.why.split())
    expected = step.instructions.look_for
    match answer.verdict:
        case Verdict.PASS:
            return Outcome(Verdict.PASS, expected=expected, observed=observed)
        case Verdict.FAIL:
            message = f"the tester could not confirm this: {step.title}"
            return Outcome.failed(Cause.PRODUCT, message, expected, observed)
        case Verdict.BLOCKED:
            message = "The tester could not do this step."
            return Outcome(answer.verdict, message, None, "tester-blocked", why, observed=observed)
        case Verdict.NOT_EXECUTED:
            return Outcome(answer.verdict, why, reason="tester-skipped", observed=observed)


def facts_of(step: RenderedStep, answer: StepAnswer) -> dict[str, str]:
    """The facts that an answer records. An empty value removes the fact of an earlier answer."""
    asked, passed = step.instructions, answer.verdict is Verdict.PASS
    facts = {key: value if passed else "" for key, value in asked.proves.items()}
    if asked.question:
        noted = "yes" if answer.noted else "no"
        facts[asked.question.key] = noted if answer.verdict in JUDGED else ""
    return facts


def read_field(item: Field, given: Mapping[str, str]) -> str:
    """Validate and normalise one field of the environment record."""
    value = " ".join(plain(given.get(item.key, "")).split())

    def refuse(problem: str) -> InvalidAnswer:
        return InvalidAnswer(item.key, f"{item.label} {problem}.")

    if not _has_words(value):
        raise refuse("is needed")
    if len(value) > _MAX_LINE:
        raise refuse(f"can have up to {_MAX_LINE} characters")
    if item.choices:
        choices = {choice.casefold(): choice for choice in item.choices}
        if _strip_markup(value) not in choices:
            raise refuse(f"must be {' or '.join(item.choices)}")
        return choices[_strip_markup(value)]
    if item.pattern and not re.fullmatch(item.pattern, value, re.IGNORECASE):
        raise refuse(f"must be {item.hint or item.pattern}")
    if item.described and has_address(value):
        raise refuse("must describe the endpoint, and not give its address")
    if item is DATE and not _is_valid_date(value):
        raise refuse("must be written as YYYY-MM-DD, and not be in the future")
    return value


def _is_valid_date(text: str) -> bool:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return False
    return text == str(day) and day <= date.today() + timedelta(days=1)  # in any time zone


def _strip_markup(text: str) -> str:
    return text.strip().strip("*_`").removesuffix(".").strip("*_` ").casefold()


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in plain(text))


def _normalise(text: str) -> str:
    return " ".join(plain(text).casefold().split())
