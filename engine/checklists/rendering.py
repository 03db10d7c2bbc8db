"""A checklist as the tester reads it, with its `{{name}}` placeholders filled in."""

import hashlib
import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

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
from ..planning.loader import calling_pack
from ..redaction.escaping import plain

_Words = Mapping[str, str | Sequence[str]]

_WORD = re.compile(r"\{\{(\w+)\}\}")

MATERIALS_LIST = ".materials"
"""Lists what seatrial wrote into a session's `files` folder, where a tester may add others."""


@dataclass(frozen=True)
class RenderedStep:
    """One step of a rendered checklist."""

    number: int
    id: str
    title: str
    instructions: Instructions


@dataclass(frozen=True, kw_only=True)
class RenderedChecklist:
    """A checklist scenario, rendered for one set of settings."""

    id: str
    description: str
    plan: Plan
    definition: Checklist
    materials: Materials
    steps: Sequence[RenderedStep]
    original_steps: Sequence[RenderedStep]
    """Without the checklist's `additions`, as an older form quotes them."""
    afterwards: str
    revision: str
    """A digest of the instructions. Answers count only for the revision that they were given to."""

    @property
    def fields(self) -> list[Field]:
        """The fields of the environment record."""
        return [TESTER, DATE, *self.definition.fields]

    def gather_fields(self, settings: Settings) -> Mapping[str, str]:
        """The values that the pack can find on this machine."""
        with calling_pack(f"Preparing {self.id}"):
            return self.definition.gather(settings) if self.definition.gather else {}


def render_checklist(
    catalog: Catalog,
    entry: Entry,
    settings: Settings,
    folder: str,
    facts: Mapping[str, str] | None = None,
) -> RenderedChecklist:
    """Render a checklist whose files the tester will find in `folder`.

    `facts` are those that its set-up exported. Until that has run, their placeholders stay.
    """
    plan = compile_plan(catalog, [entry])
    checklist = next((suite for suite in entry.suites if suite.manual), None)
    if not isinstance(checklist, Checklist):
        raise UsageError(f"{entry.id} is not a checklist. Use `seatrial run {entry.id}`.")
    with calling_pack(f"Preparing {entry.id}"):
        materials = checklist.prepare(settings) if checklist.prepare else Materials()

    def words(folder: str) -> _Words:
        own = {**materials.words, "folder": folder, "quoted_folder": shlex.quote(folder)}
        if folder and facts is not None:
            return {**facts, **own}
        return own if entry.is_all_manual else {**_placeholders(checklist), **own}

    def steps(folder: str, added: Mapping[str, str]) -> list[RenderedStep]:
        def instructions(step: ManualStep) -> Instructions:
            usual = _render(step, words(folder))
            return replace(usual, do=" ".join(filter(None, (usual.do, added.get(step.id)))))

        return [
            RenderedStep(planned.number, step.id, step.description, instructions(step))
            for planned in plan.scenarios[0].steps
            if isinstance(step := planned.step, ManualStep)
        ]

    # Forms and journals store the digest, so this text must not change, class name included.
    text = ", ".join(repr(step).replace("RenderedStep", "Task", 1) for step in steps("", {}))
    asked = [f"[{text}]", [item.key for item in checklist.fields], dict(materials.files)]
    return RenderedChecklist(
        id=entry.id,
        description=entry.scenario.description or checklist.description,
        plan=plan,
        definition=checklist,
        materials=materials,
        steps=steps(folder, checklist.additions),
        original_steps=steps(folder, {}),
        afterwards=_fill(checklist.id, checklist.afterwards, words(folder)),
        revision=hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12],
    )


def _placeholders(checklist: Checklist) -> dict[str, str]:
    texts = [repr(step.instructions) for step in checklist.checks if isinstance(step, ManualStep)]
    return {
        found[1]: found[0] for found in _WORD.finditer(" ".join([*texts, checklist.afterwards]))
    }


def _render(step: ManualStep, words: _Words) -> Instructions:
    given = step.instructions

    def fill(text: str) -> str:
        return _fill(step.id, text, words)

    def fill_all(texts: Sequence[str]) -> list[str]:
        """A text that is only the placeholder of a list becomes the items of that list."""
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
        must_show=fill_all(given.must_show),
        must_lack=fill_all(given.must_lack),
        question=given.question and replace(given.question, text=fill(given.question.text)),
    )


def _fill(owner: str, text: str, words: _Words) -> str:
    def value(found: re.Match[str]) -> str:
        if (word := words.get(found[1])) is None:
            hint = suggest(found[1], words)
            raise PlanError(
                f"{owner} uses {found[0]}, which is neither in its Materials nor exported. {hint}"
            )
        return word if isinstance(word, str) else " and ".join(f"`{item}`" for item in word)

    return plain(_WORD.sub(value, text)).strip()
