"""`--check`: cuts a plan down to some of its checks, and the set-up that they need."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ..authoring.parts import Group, Suite
from ..authoring.plan import PlannedStep, ScenarioPlan
from ..enums import Kind, Stage
from ..errors import UsageError, suggest
from .selection import matches

P = TypeVar("P", Group, Suite)


def require_matches(plans: Sequence[ScenarioPlan], globs: Sequence[str]) -> None:
    """Refuse a glob that matches no check, since a misspelt one would go unnoticed."""
    known = {p.step.id for plan in plans for p in plan.steps if p.step.kind is Kind.CHECK}
    for glob in globs:
        if not any(_is_named(name, [glob]) for name in known):
            hint = suggest(glob.strip("*"), known)
            raise UsageError(f"--check {glob} matches no check of the selected scenarios. {hint}")


def narrowed(
    plan: ScenarioPlan, globs: Sequence[str], whole_state: bool = False
) -> ScenarioPlan | None:
    """The plan up to its last matching check, without the others. None if no check matches.

    With `whole_state`, every check of the expected state is kept too.
    """
    chosen = [p for p in plan.steps if p.step.kind is Kind.CHECK and _is_named(p.step.id, globs)]
    if not chosen:
        return None
    if whole_state:
        chosen = [p for p in plan.steps if p.stage is Stage.STATE or p in chosen]
    suites = [suite for suite in plan.suites if any(p.suite == suite.id for p in chosen)]
    probes = {f"state.{key}" for suite in suites for key in suite.requires_state}
    numbers = {planned.number for planned in chosen}
    last_chosen = {planned.suite: planned.number for planned in chosen}
    incremental = {suite.id for suite in suites if suite.incremental}

    def is_needed(planned: PlannedStep) -> bool:
        if planned.suite:
            return planned.suite in incremental and planned.number < last_chosen[planned.suite]
        return planned.step.id in probes or planned.sets_up

    steps = [p for p in plan.steps[: chosen[-1].number] if p.number in numbers or is_needed(p)]
    kept = f"{'the expected state and ' * whole_state}the checks that match {', '.join(globs)}"
    note = f"This run is partial: it has only {kept} (--check)."
    return replace(
        plan.with_steps(steps),
        groups=_with_only(steps, plan.groups),
        suites=_with_only(steps, plan.suites),
        notes=(*plan.notes, note),
        altered=True,
        is_partial=True,
    )


def _is_named(check: str, globs: Sequence[str]) -> bool:
    """A check with parameters is also named by the ID that it was declared with."""
    return any(matches(glob, [check, check.partition("--")[0]]) for glob in globs)


def _with_only(steps: Sequence[PlannedStep], parts: Sequence[P]) -> tuple[P, ...]:
    kept = {(planned.group or planned.suite, planned.step.id) for planned in steps}
    return tuple(
        replace(part, checks=[step for step in part.checks if (part.id, step.id) in kept])
        for part in parts
        if any(holder == part.id for holder, _ in kept)
    )
