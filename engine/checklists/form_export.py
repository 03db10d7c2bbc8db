"""A checklist as a Markdown form, to be filled in where seatrial is not."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import UsageError
from ..planning.catalog import Entry
from ..redaction.escaping import escape_markdown, fenced
from .rendering import RenderedChecklist, RenderedStep, render_checklist
from .session import ChecklistOptions

SCHEMA_VERSION = 1
FOLDER = "checklist-files"
"""Where the reader of a form is told to put the checklist's files."""

ENVIRONMENT = "Environment"
STEP_LABELS = {"verdict": "Verdict", "why": "Reason", "noted": "Answer", "observed": "Observed"}
"""By the field of `Answer` that each fills."""
_BOX = "~~~~~~"
"""Long and unusual, so that pasted Markdown does not close it."""

_HOW = (
    "Write after the colons, and paste between the lines of tildes. Leave the rest as it is.",
    "A verdict is one of PASS, FAIL, BLOCKED and NOT EXECUTED. PASS and FAIL need what you "
    "observed. BLOCKED needs, as its reason, what would unblock it, and NOT EXECUTED needs why. "
    "A step that is left blank counts as not executed.",
    "This file is not redacted. What is imported from it is.",
)


def render_for_form(checklist_options: ChecklistOptions, entry: Entry) -> RenderedChecklist:
    return render_checklist(checklist_options.catalog, entry, checklist_options.settings, FOLDER)


def export_form(sheet: RenderedChecklist, path: Path) -> None:
    """It replaces no file, since that might be a form which someone has filled in."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(blank_form(sheet))
    except FileExistsError:
        raise UsageError(f"{path} exists already. Name another file, or remove it.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def blank_form(sheet: RenderedChecklist) -> str:
    return "\n\n".join(_blocks(sheet)) + "\n"


def _blocks(sheet: RenderedChecklist) -> Iterator[str]:
    yield f"# Checklist `{sheet.id}`"
    yield f"- schema_version: {SCHEMA_VERSION}\n- Revision: {sheet.revision}"
    command = f"Import it with `seatrial checklist {sheet.id} --import FILE`."
    introduction = [*map(_prose, filter(None, [sheet.description, *_HOW, command]))]
    for name, text in sheet.materials.files.items():
        introduction += [_prose(f"Save this as `{FOLDER}/{name}`:"), fenced(text.rstrip("\n"))]
    yield _quoted(introduction)

    yield f"## {ENVIRONMENT}"
    hints = [(item.label, item.hint or " or ".join(item.choices)) for item in sheet.fields]
    yield _quoted(["\n".join(f"- {_prose(f'{label}: {hint}')}" for label, hint in hints if hint)])
    yield "\n".join(f"- {item.label}: " for item in sheet.fields)

    for place, task in enumerate(sheet.steps, 1):
        yield f"## Step {place} of {len(sheet.steps)}: `{task.id}`"
        yield _quoted(list(_instructions(task)))
        parts = [part for part in STEP_LABELS if part != "noted" or task.instructions.question]
        yield "\n".join(f"- {STEP_LABELS[part]}: " for part in parts)
        yield f"{_BOX}text\n\n{_BOX}"
    if sheet.afterwards:
        yield _quoted([f"**Afterwards.** {_prose(sheet.afterwards)}"])


def _instructions(task: RenderedStep) -> Iterator[str]:
    asked = task.instructions
    yield f"**{_prose(task.title)}**"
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
    """Literal, but for `code`."""
    pieces = re.split(r"(`[^`\n]+`)", text)
    return "".join(
        piece if place % 2 else escape_markdown(piece) for place, piece in enumerate(pieces)
    )


def _quoted(blocks: list[str]) -> str:
    return "\n".join(f"> {row}".rstrip() for row in "\n\n".join(blocks).split("\n"))
