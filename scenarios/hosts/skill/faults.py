"""Faults that spoil the installed copy of a user's skill, as if a real host had lost a part."""

import json
from collections.abc import Sequence
from dataclasses import replace

from ....clients.hosts.skills import Skill
from ....engine import Fault, Layer

_NOT_INSTALLED = "skill-not-found"
_NO_DESCRIPTION = "skill-description-dropped"
_BODY_CUT = "skill-body-cut"

FAULTS = [
    Fault(name, about, f"codex__skill__{case}", layer=Layer.SUITE)
    for name, case, about in (
        (_NOT_INSTALLED, "listed", "The host does not find the skills."),
        (_NO_DESCRIPTION, "listed", "The host lists the skills without their descriptions."),
        (_BODY_CUT, "body", "Only half of each skill's body reaches the model."),
    )
]


def as_installed(skills: Sequence[Skill], faults: Sequence[str]) -> list[Skill]:
    """The skills as these faults leave them. The user's own files are never changed."""
    if _NOT_INSTALLED in faults:
        return []
    if not {_NO_DESCRIPTION, _BODY_CUT}.intersection(faults):
        return list(skills)
    return [_spoilt(skill, faults) for skill in skills]


def _spoilt(skill: Skill, faults: Sequence[str]) -> Skill:
    description = "A skill." if _NO_DESCRIPTION in faults else skill.description
    body = skill.body[: len(skill.body) // 2] if _BODY_CUT in faults else skill.body
    header = f"name: {skill.name}\ndescription: {json.dumps(description, ensure_ascii=False)}"
    return replace(skill, text=f"---\n{header}\n---\n\n{body}\n", source="")
