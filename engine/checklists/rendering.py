"""A checklist as the tester reads it, with the settings' words filled in."""

import hashlib
import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from ..authoring.checklist import (
    DATE,
    TESTER,
    Checklist,
    Field,
    Instructions,
    ManualStep,
    Materials,
    Settings,
)
from ..authoring.plan import Plan
from ..errors import PlanError, UsageError, suggest
from ..planning.catalog import Catalog, Entry
from ..planning.compiler import compile_plan
from ..redaction.escaping import plain

T = TypeVar("T")
Words = Mapping[str, str | Sequence[str]]

_WORD = re.compile(r"\{\{(\w+)\}\}")

MATERIALS_LIST = ".materials"
"""Beside a walk's `files`. It names those that seatrial wrote, as a tester may add others."""


@dataclass(frozen=True)
class RenderedStep:
    """One step of a sheet."""

    number: int
    id: str
    title: str
    instructions: Instructions


@dataclass(frozen=True, kw_only=True)
class RenderedChecklist:
    id: str
    description: str
    plan: Plan
    checklist: Checklist
    materials: Materials
    steps: Sequence[RenderedStep]
    afterwards: str
    revision: str
    """A digest of all that is asked. Answers to another revision are not answers to this one."""

    @property
    def fields(self) -> list[Field]:
        return [TESTER, DATE, *self.checklist.fields]

    def gather_fields(self, settings: Settings) -> Mapping[str, str]:
        gather = self.checklist.gather
        return _from_pack(self.id, gather, settings) if gather else {}


def render_checklist(
    catalog: Catalog, entry: Entry, settings: Settings, folder: str
) -> RenderedChecklist:
    """`folder` is where the tester will find the checklist's files."""
    plan, checklist = compile_plan(catalog, [entry]), next(iter(entry.suites), None)
    if not isinstance(checklist, Checklist):
        raise UsageError(f"{entry.id} is no checklist. Use `seatrial run {entry.id}`.")
    prepare = checklist.prepare
    materials = _from_pack(entry.id, prepare, settings) if prepare else Materials()

    def words(folder: str) -> Words:
        return {**materials.words, "folder": folder, "quoted_folder": shlex.quote(folder)}

    def tasks(folder: str) -> list[RenderedStep]:
        return [
            RenderedStep(planned.number, step.id, step.description, _filled(step, words(folder)))
            for planned in plan.scenarios[0].steps
            if isinstance(step := planned.step, ManualStep)
        ]

    asked = [
        repr(tasks("")).replace("RenderedStep(number=", "Task(number="),
        [item.key for item in checklist.fields],
        dict(materials.files),
    ]
    return RenderedChecklist(
        id=entry.id,
        description=entry.scenario.description or checklist.description,
        plan=plan,
        checklist=checklist,
        materials=materials,
        steps=tasks(folder),
        afterwards=_fill(checklist.id, checklist.afterwards, words(folder)),
        revision=hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12],
    )


def _from_pack(scenario: str, function: Callable[[Settings], T], settings: Settings) -> T:
    try:
        return function(settings)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise PlanError(f"Preparing {scenario} crashed: {error!r}") from error


def _filled(step: ManualStep, words: Words) -> Instructions:
    given = step.instructions

    def fill(text: str) -> str:
        return _fill(step.id, text, words)

    def each(texts: Sequence[str]) -> list[str]:
        """A word that stands for a list, alone, gives each of its items."""
        found: list[str] = []
        for text in texts:
            value = words.get(whole[1], "") if (whole := _WORD.fullmatch(text)) else ""
            found += [fill(text)] if isinstance(value, str) else value
        return found

    return replace(
        given,
        do=fill(given.do),
        look_for=fill(given.look_for),
        copy=fill(given.copy),
        must_show=each(given.must_show),
        must_lack=each(given.must_lack),
        question=given.question and replace(given.question, text=fill(given.question.text)),
    )


def _fill(owner: str, text: str, words: Words) -> str:
    def value(found: re.Match[str]) -> str:
        if (word := words.get(found[1])) is None:
            hint = suggest(found[1], words)
            raise PlanError(f"{owner} uses {found[0]}, which its Materials lack. {hint}")
        return word if isinstance(word, str) else " and ".join(f"`{item}`" for item in word)

    return plain(_WORD.sub(value, text)).strip()
