"""What a tester may answer. The console, the prompts and an import are all held to this."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from ..authoring.checklist import DATE, Field
from ..enums import Cause, Verdict
from ..errors import UsageError
from ..outcome import Outcome
from ..redaction.escaping import plain
from .rendering import RenderedStep
from .scrubbing import has_address

MAX_OBSERVATION = 20_000
MAX_LINE = 500
"""In characters."""

WHY_LABELS = {Verdict.BLOCKED: "What would unblock it", Verdict.NOT_EXECUTED: "Why not"}
JUDGED = (Verdict.PASS, Verdict.FAIL)

_VERDICTS = {
    **{verdict.casefold().replace("_", " "): verdict for verdict in Verdict},
    "passed": Verdict.PASS,
    "failed": Verdict.FAIL,
}
_YES_OR_NO = {"yes": True, "y": True, "no": False, "n": False}


class InvalidAnswer(UsageError):
    """An answer or a value that cannot be recorded."""

    def __init__(self, part: str, message: str) -> None:
        super().__init__(message)
        self.part = part
        """The field of the `Answer`, or the key of the `Field`, that is to be put right."""


@dataclass(frozen=True)
class StepAnswer:
    verdict: Verdict
    observed: str = ""
    why: str = ""
    """What would unblock it, or why it was not executed."""
    noted: bool | None = None
    """The answer to the step's question."""


def read_verdict(text: str) -> Verdict:
    """Only one whole verdict will do. Emphasis and letter case do not matter."""
    if verdict := _VERDICTS.get(re.sub(r"[\s_-]+", " ", _bare(text))):
        return verdict
    raise InvalidAnswer(
        "verdict", "The verdict must be just one of PASS, FAIL, BLOCKED, NOT EXECUTED."
    )


def read_yes_or_no(text: str) -> bool:
    if (found := _YES_OR_NO.get(_bare(text))) is None:
        raise InvalidAnswer("noted", "The answer to the question must be yes or no.")
    return found


def check_answer(task: RenderedStep, answer: StepAnswer) -> None:
    verdict, asked = answer.verdict, task.instructions
    for part, text, limit in (
        ("observed", answer.observed, MAX_OBSERVATION),
        ("why", answer.why, MAX_LINE),
    ):
        if len(text) > limit:
            raise InvalidAnswer(
                part, f"That is over {limit:,} characters. Keep the part that matters."
            )
    if verdict in JUDGED and not _says_something(answer.observed):
        raise InvalidAnswer("observed", f"A {verdict} needs what you observed.")
    if verdict in JUDGED and _says_something(answer.why):
        raise InvalidAnswer(
            "why", f"A {verdict} cannot have a reason why it was blocked or not run."
        )
    if verdict is Verdict.BLOCKED and not _says_something(answer.why):
        raise InvalidAnswer("why", "BLOCKED needs what would unblock it.")
    if verdict is Verdict.NOT_EXECUTED and not _says_something(answer.why):
        raise InvalidAnswer("why", "A step that was not executed needs the reason.")
    if verdict is Verdict.PASS:
        seen = _squeezed(answer.observed)
        if absent := [text for text in asked.must_show if _squeezed(text) not in seen]:
            problem = f"A PASS must show {absent[0]}, and what you observed does not."
            raise InvalidAnswer("observed", problem)
        if present := [text for text in asked.must_lack if _squeezed(text) in seen]:
            raise InvalidAnswer(
                "observed", f"What you observed holds {present[0]}, so it is no PASS."
            )
    if verdict in JUDGED and asked.question and answer.noted is None:
        raise InvalidAnswer("noted", "The question needs a yes or a no.")


def outcome_of(task: RenderedStep, answer: StepAnswer) -> Outcome:
    observed, why = answer.observed.strip(), " ".join(answer.why.split())
    expected = task.instructions.look_for
    match answer.verdict:
        case Verdict.PASS:
            return Outcome(Verdict.PASS, expected=expected, observed=observed)
        case Verdict.FAIL:
            message = f"the tester saw that this does not hold: {task.title}"
            return Outcome.failed(Cause.PRODUCT, message, expected, observed)
        case Verdict.BLOCKED:
            message = "The tester could not do this step."
            return Outcome(answer.verdict, message, None, "tester-blocked", why, observed=observed)
        case Verdict.NOT_EXECUTED:
            return Outcome(answer.verdict, why, reason="tester-skipped", observed=observed)


def facts_of(task: RenderedStep, answer: StepAnswer) -> dict[str, str]:
    """An empty value takes back what an earlier answer recorded."""
    asked, passed = task.instructions, answer.verdict is Verdict.PASS
    facts = {key: value if passed else "" for key, value in asked.proves.items()}
    if asked.question:
        noted = "yes" if answer.noted else "no"
        facts[asked.question.key] = noted if answer.verdict in JUDGED else ""
    return facts


def read_field(item: Field, given: Mapping[str, str]) -> str:
    value = " ".join(plain(given.get(item.key, "")).split())

    def refuse(problem: str) -> InvalidAnswer:
        return InvalidAnswer(item.key, f"{item.label} {problem}.")

    if not _says_something(value):
        raise refuse("is needed")
    if len(value) > MAX_LINE:
        raise refuse(f"can have up to {MAX_LINE} characters")
    if item.choices:
        choices = {choice.casefold(): choice for choice in item.choices}
        if _bare(value) not in choices:
            raise refuse(f"must be {' or '.join(item.choices)}")
        return choices[_bare(value)]
    if item.pattern and not re.fullmatch(item.pattern, value, re.IGNORECASE):
        raise refuse(f"must be {item.hint or item.pattern}")
    if item.described and has_address(value):
        raise refuse("must describe the endpoint, and not give its address")
    if item is DATE and not _has_come(value):
        raise refuse("must be written as YYYY-MM-DD, and not lie ahead")
    return value


def _has_come(text: str) -> bool:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return False
    return text == str(day) and day <= date.today() + timedelta(days=1)  # in any time zone


def _bare(text: str) -> str:
    return text.strip().strip("*_`").removesuffix(".").strip("*_` ").casefold()


def _says_something(text: str) -> bool:
    return any(character.isalnum() for character in plain(text))


def _squeezed(text: str) -> str:
    return " ".join(plain(text).casefold().split())
