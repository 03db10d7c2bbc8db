"""Reads a filled-in form. Whatever could mean two things is refused, and nothing is recorded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..files.text import read_text
from .answers import InvalidAnswer, StepAnswer, check_answer, read_verdict, read_yes_or_no
from .form_export import ENVIRONMENT, SCHEMA_VERSION, STEP_LABELS, blank_form
from .rendering import RenderedChecklist, RenderedStep
from .session import ChecklistSession

VIA = "import"
_MOST_PROBLEMS = 20

_HEADING = re.compile(r"#{1,6}\s+(.*)")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_ENTRY = re.compile(r"(?:[-*+]\s+)?([^:：]{1,200})[:：](?:\*\*(?=\s|$))?(.*)")  # noqa: RUF001


@dataclass
class _Value:
    line: int
    text: str


@dataclass
class _Section:
    line: int
    title: str
    quoted: list[str] = field(default_factory=list[str])
    values: dict[str, _Value] = field(default_factory=dict[str, _Value])
    """By the label's words."""
    problems: list[tuple[int, str]] = field(default_factory=list[tuple[int, str]])

    def value(self, label: str) -> _Value:
        return self.values.get(_words(label)) or _Value(self.line, "")


def import_form(path: Path, form: RenderedChecklist, walk: ChecklistSession) -> None:
    """Record the file's answers. `form` is the sheet that it must have been exported from."""
    head, environment, *steps = _aligned(path, form, _sections(read_text(path)))
    problems = [problem for part in (head, environment, *steps) for problem in part.problems]
    given = {item.key: environment.value(item.label).text for item in form.fields}
    for item in form.fields:
        try:
            walk.read_field(item, given)
        except InvalidAnswer as refusal:
            problems.append((environment.value(item.label).line, str(refusal)))
    answers: list[tuple[RenderedStep, StepAnswer]] = []
    for task, section in zip(walk.checklist.steps, steps, strict=True):
        try:
            if answer := _answer(task, section):
                answers.append((task, answer))
        except InvalidAnswer as refusal:
            problems.append((section.value(STEP_LABELS[refusal.part]).line, str(refusal)))
    if problems:
        raise _refusal(path, problems)
    walk.record_environment(given)
    for task, answer in answers:
        walk.answer(task, answer, VIA)


def _answer(task: RenderedStep, section: _Section) -> StepAnswer | None:
    given = {part: section.value(label).text.strip() for part, label in STEP_LABELS.items()}
    if not any(given.values()):
        return None
    noted = read_yes_or_no(given["noted"]) if given["noted"] else None
    answer = StepAnswer(read_verdict(given["verdict"]), given["observed"], given["why"], noted)
    check_answer(task, answer)
    return answer


def _aligned(path: Path, form: RenderedChecklist, found: list[_Section]) -> list[_Section]:
    """The file's sections in the order of the blank form's, each compared with its original."""
    _, *blank = _sections(blank_form(form))
    before, *found = found
    _check_origin(path, form, blank[0], found)
    problems = [(value.line, "This is before the heading.") for value in before.values.values()]
    problems += before.problems
    by_title: dict[str, _Section] = {}
    known = {_words(section.title) for section in blank}
    for section in found:
        title = _words(section.title)
        if title not in known:
            problems.append((section.line, "The form has no such heading."))
        elif (first := by_title.setdefault(title, section)) is not section:
            problems.append((section.line, f"This section is on line {first.line} already."))
    for original in blank:
        if (section := by_title.get(_words(original.title))) is None:
            problems += [problem for each in found for problem in each.problems]
            problems.append((found[-1].line, f"The section {original.title} is missing."))
            break
        if _words(" ".join(section.quoted)) != _words(" ".join(original.quoted)):
            changed = "The quoted instructions below this heading were changed. Put them back."
            section.problems.append((section.line, changed))
        where = "environment" if original.title == ENVIRONMENT else "section"
        section.problems += [
            (value.line, f"This is no field of the {where}. Put remarks under Observed.")
            for label, value in section.values.items()
            if label not in original.values
        ]
    if problems:
        raise _refusal(path, problems)
    return [by_title[_words(section.title)] for section in blank]


def _check_origin(
    path: Path, form: RenderedChecklist, blank: _Section, found: list[_Section]
) -> None:
    head = found[0] if found else _Section(1, "")
    version, revision = head.value("schema_version"), head.value("Revision")
    if not re.fullmatch(r"[0-9]{1,9}", version.text):
        problem = version.line, "This is no form that `seatrial checklist ID --export` wrote."
    elif int(version.text) > SCHEMA_VERSION:
        newer = f"schema_version {version.text} is newer than the {SCHEMA_VERSION} that is known"
        problem = version.line, f"{newer} to this seatrial. Upgrade seatrial."
    elif _words(head.title) != _words(blank.title):
        problem = head.line, f"This form is for another checklist than {form.id}."
    elif revision.text.casefold() != form.revision:
        changed = "The checklist, or a setting that it uses, has changed since this was exported."
        problem = revision.line, f"{changed} Import it with what exported it, or export it again."
    else:
        return
    raise _refusal(path, [problem])


def _sections(text: str) -> list[_Section]:
    """The first holds whatever stands before any heading."""
    sections = [_Section(1, "")]
    rows = enumerate(text.split("\n"), 1)
    for number, raw in rows:
        row, section = raw.strip(), sections[-1]
        if not row:
            continue
        if row.startswith(">"):
            section.quoted.append(row)
        elif heading := _HEADING.fullmatch(row):
            sections.append(_Section(number, heading[1]))
        elif fence := _FENCE.match(row):
            _read_box(section, number, fence[0], row[fence.end() :], rows)
        elif not (entry := _ENTRY.fullmatch(row)):
            section.problems.append((number, "This is in no field. Put it between the tildes."))
        elif first := section.values.get(label := _words(entry[1])):
            section.problems.append((number, f"This field is on line {first.line} already."))
        else:
            section.values[label] = _Value(number, entry[2].strip())
    return sections


def _read_box(
    section: _Section, line: int, fence: str, info: str, rows: Iterator[tuple[int, str]]
) -> None:
    inside = [] if _words(info) in ("", "text", "json", "log") else [info]
    for _, row in rows:
        if row.strip().startswith(fence) and not row.strip().strip(fence[0]):
            break
        inside.append(row)
    else:
        section.problems.append((line, "The block that opens here is never closed."))
    if (observed := section.values.get(_words(STEP_LABELS["observed"]))) is None:
        section.problems.append((line, "A block belongs below `- Observed:`."))
    else:
        observed.text = "\n".join([observed.text, *inside]).strip()


def _words(text: str) -> str:
    """What is left of a text however an editor has wrapped, escaped or capitalised it."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _refusal(path: Path, problems: list[tuple[int, str]]) -> InputError:
    ordered = sorted(set(problems))
    lines = [f"{path}:{line}: {message}" for line, message in ordered[:_MOST_PROBLEMS]]
    if more := len(ordered[_MOST_PROBLEMS:]):
        lines.append(f"There are {more} more problems.")
    return InputError("\n".join([*lines, "Nothing was imported."]))
