"""A checklist as a Markdown form, which a tester can fill in on a machine without seatrial.

An import compares the form's quoted text with that of a new blank form. So rewording that text
would stop every form that has already been exported from being imported.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError, UsageError
from ..files.text import read_text
from ..planning.catalog import Entry
from ..redaction.escaping import escape_markdown, fenced
from .answers import InvalidAnswer, StepAnswer, check_answer, read_verdict, read_yes_or_no
from .rendering import RenderedChecklist, RenderedStep, render_checklist
from .session import ChecklistOptions, ChecklistSession

SCHEMA_VERSION = 1
_FOLDER = "checklist-files"
_ENVIRONMENT = "Environment"
_LABELS = {"verdict": "Verdict", "why": "Reason", "noted": "Answer", "observed": "Observed"}
"""The form's label for each field of a `StepAnswer`."""
_BOX = "~~~~~~"
"""Long and unusual, so that pasted Markdown does not close it."""

_HOW = (
    "Write after the colons, and paste between the lines of tildes. Leave the rest as it is.",
    "A verdict is one of PASS, FAIL, BLOCKED and NOT EXECUTED. PASS and FAIL need what you "
    "observed. BLOCKED needs, as its reason, what would unblock it, and NOT EXECUTED needs why. "
    "A step that is left blank counts as not executed.",
    "This file is not redacted. What is imported from it is.",
)
_MAX_PROBLEMS = 20
_Problems = list[tuple[int, str]]

_HEADING = re.compile(r"#{1,6}\s+(.*)")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_ENTRY = re.compile(r"(?:[-*+]\s+)?([^:：]{1,200})[:：](?:\*\*(?=\s|$))?(.*)")  # noqa: RUF001


def render_for_form(options: ChecklistOptions, entry: Entry) -> RenderedChecklist:
    """Render a checklist whose files the tester creates by hand."""
    return render_checklist(options.catalog, entry, options.settings, _FOLDER)


def export_form(form: RenderedChecklist, path: Path) -> None:
    """Write a blank form. An existing file is never replaced: it may be a filled-in form."""
    text = blank_form(form)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UsageError(f"{path} exists already. Name another file, or remove it.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def blank_form(form: RenderedChecklist) -> str:
    """The text of a blank form."""
    if not all(planned.step.manual for planned in form.plan.scenarios[0].steps):
        raise UsageError(f"{form.id} has automatic steps, which a form cannot run.")
    return "\n\n".join(_blocks(form)) + "\n"


def _blocks(form: RenderedChecklist) -> Iterator[str]:
    yield f"# Checklist `{form.id}`"
    yield f"- schema_version: {SCHEMA_VERSION}\n- Revision: {form.revision}"
    command = f"Import it with `seatrial checklist {form.id} --import FILE`."
    introduction = [*map(_prose, filter(None, [form.description, *_HOW, command]))]
    for name, text in form.materials.files.items():
        introduction += [_prose(f"Save this as `{_FOLDER}/{name}`:"), fenced(text.rstrip("\n"))]
    yield _quoted(introduction)

    yield f"## {_ENVIRONMENT}"
    hints = [(item.label, item.hint or " or ".join(item.choices)) for item in form.fields]
    yield _quoted(["\n".join(f"- {_prose(f'{label}: {hint}')}" for label, hint in hints if hint)])
    yield "\n".join(f"- {item.label}: " for item in form.fields)

    for place, step in enumerate(form.steps, 1):
        yield f"## Step {place} of {len(form.steps)}: `{step.id}`"
        yield _quoted(list(_instructions(step)))
        parts = [part for part in _LABELS if part != "noted" or step.instructions.question]
        yield "\n".join(f"- {_LABELS[part]}: " for part in parts)
        yield f"{_BOX}text\n\n{_BOX}"
    if form.afterwards:
        yield _quoted([f"**Afterwards.** {_prose(form.afterwards)}"])


def _instructions(step: RenderedStep) -> Iterator[str]:
    asked = step.instructions
    yield f"**{_prose(step.title)}**"
    yield f"**Do.** {_prose(asked.do)}"
    if asked.copy:
        yield fenced(asked.copy)
    yield f"**Look for.** {_prose(asked.look_for)}"
    if asked.must_show:
        shown = " and ".join(f"`{text}`" for text in asked.must_show)
        yield _prose(f"For a PASS, what you observed must show {shown}.")
    if asked.question:
        yield f"**Answer yes or no.** {_prose(asked.question.text)}"


def _prose(text: str) -> str:
    """Escape Markdown, except in `code` spans."""
    pieces = re.split(r"(`[^`\n]+`)", text)
    return "".join(
        piece if place % 2 else escape_markdown(piece) for place, piece in enumerate(pieces)
    )


def _quoted(blocks: list[str]) -> str:
    return "\n".join(f"> {row}".rstrip() for row in "\n\n".join(blocks).split("\n"))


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
    """By label, as `_words` gives it."""

    def value(self, label: str) -> _Value:
        return self.values.get(_words(label)) or _Value(self.line, "")


def import_form(path: Path, form: RenderedChecklist, session: ChecklistSession) -> None:
    """Record the answers in a file exported from `form`. If any is unclear, record nothing."""
    found, problems = _parse(read_text(path))
    _, environment, *sections = _match_sections(path, form, found, problems)
    given = {item.key: environment.value(item.label).text for item in form.fields}
    for item in form.fields:
        try:
            session.read_field(item, given)
        except InvalidAnswer as error:
            problems.append((environment.value(item.label).line, str(error)))
    answers: list[tuple[RenderedStep, StepAnswer]] = []
    for step, section in zip(session.checklist.steps, sections, strict=True):
        try:
            if answer := _read_answer(step, section):
                answers.append((step, answer))
        except InvalidAnswer as error:
            problems.append((section.value(_LABELS[error.part]).line, str(error)))
    if problems:
        raise _import_error(path, problems)
    session.record_environment(given)
    for step, answer in answers:
        session.answer(step, answer, "import")


def _read_answer(step: RenderedStep, section: _Section) -> StepAnswer | None:
    given = {part: section.value(label).text.strip() for part, label in _LABELS.items()}
    if not any(given.values()):
        return None
    noted = read_yes_or_no(given["noted"]) if given["noted"] else None
    answer = StepAnswer(read_verdict(given["verdict"]), given["observed"], given["why"], noted)
    check_answer(step, answer)
    return answer


def _match_sections(
    path: Path, form: RenderedChecklist, found: list[_Section], problems: _Problems
) -> list[_Section]:
    """Compare the file's sections with those of the blank form, and put them in its order."""
    (_, *blank), _ = _parse(blank_form(form))
    (_, *older), _ = _parse(blank_form(replace(form, steps=form.original_steps)))
    before, *found = found
    if wrong := _wrong_origin(form, blank[0], found[0] if found else _Section(1, "")):
        raise _import_error(path, wrong)
    problems += [(value.line, "This is above the title.") for value in before.values.values()]
    by_title: dict[str, _Section] = {}
    known = {_words(section.title) for section in blank}
    for section in found:
        title = _words(section.title)
        if title not in known:
            problems.append((section.line, "The form has no such heading."))
        elif (first := by_title.setdefault(title, section)) is not section:
            problems.append((section.line, f"This section is on line {first.line} already."))
    for original, earlier in zip(blank, older, strict=True):
        if (section := by_title.get(_words(original.title))) is None:
            problems.append((found[-1].line, f"The section {original.title} is missing."))
            raise _import_error(path, problems)
        given, *accepted = (_words(" ".join(each.quoted)) for each in (section, original, earlier))
        if given not in accepted:
            changed = "The quoted instructions below this heading were changed. Restore them."
            problems.append((section.line, changed))
        problems += [
            (value.line, "This section has no such field. Put remarks under Observed.")
            for label, value in section.values.items()
            if label not in original.values
        ]
    return [by_title[_words(section.title)] for section in blank]


def _wrong_origin(form: RenderedChecklist, blank: _Section, head: _Section) -> _Problems:
    version, revision = head.value("schema_version"), head.value("Revision")
    if not re.fullmatch(r"[0-9]{1,9}", version.text):
        return [(version.line, "This is not a form from `seatrial checklist ID --export`.")]
    if int(version.text) > SCHEMA_VERSION:
        return [(version.line, f"schema_version {version.text} is too new. Upgrade seatrial.")]
    if _words(head.title) != _words(blank.title):
        return [(head.line, f"This form is for another checklist, not {form.id}.")]
    if revision.text.casefold() != form.revision:
        changed = "The checklist, or a setting that it uses, has changed since this was exported."
        return [(revision.line, f"{changed} Undo the change, or export the form again.")]
    return []


def _parse(text: str) -> tuple[list[_Section], _Problems]:
    """Split a form into sections. The first holds any text before the first heading."""
    sections, problems = [_Section(1, "")], _Problems()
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
            causes = _read_box(section, fence[0], row[fence.end() :], rows)
            problems += [(number, cause) for cause in causes]
        elif not (entry := _ENTRY.fullmatch(row)):
            problems.append((number, "This is outside any field. Put it between the tildes."))
        elif first := section.values.get(label := _words(entry[1])):
            problems.append((number, f"This field is on line {first.line} already."))
        else:
            section.values[label] = _Value(number, entry[2].strip())
    return sections, problems


def _read_box(
    section: _Section, fence: str, info: str, rows: Iterator[tuple[int, str]]
) -> Iterator[str]:
    """Add a fenced block to the section's observation, and yield any problems."""
    inside = [] if _words(info) in ("", "text", "json", "log") else [info]
    for _, row in rows:
        if row.strip().startswith(fence) and not row.strip().strip(fence[0]):
            break
        inside.append(row)
    else:
        yield "The block that opens here is never closed."
    if (observed := section.values.get(_words(_LABELS["observed"]))) is None:
        yield "A block belongs below `- Observed:`."
    else:
        observed.text = "\n".join([observed.text, *inside]).strip()


def _words(text: str) -> str:
    """Only the words, which stay the same if an editor wraps, escapes or capitalises the text."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _import_error(path: Path, problems: _Problems) -> InputError:
    ordered = sorted(set(problems))
    lines = [f"{path}:{line}: {message}" for line, message in ordered[:_MAX_PROBLEMS]]
    if more := len(ordered[_MAX_PROBLEMS:]):
        lines.append(f"There are {more} more problems.")
    return InputError("\n".join([*lines, "Nothing was imported."]))
