"""The rules that every plan must meet. Each message says what is wrong and how to fix it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from inspect import CO_VARARGS
from itertools import pairwise
from types import FunctionType

from ..authoring.parts import OPTIONAL, Base, Group, Onboarding, Suite
from ..authoring.plan import ScenarioPlan
from ..authoring.steps import Step
from ..enums import Kind, Phase
from .catalog import Entry


def misplaced_steps(
    base: Base | None,
    onboarding: Onboarding | None,
    groups: Sequence[Group],
    suites: Sequence[Suite],
) -> Iterator[str]:
    """Problems with steps that are in a part or a phase where they cannot run."""
    for part, phase in ((base, Phase.ENVIRONMENT), (onboarding, Phase.ONBOARDING)):
        if part:
            yield from _misplaced(part.id, part.requirements, Kind.REQUIREMENT, Phase.ENVIRONMENT)
            for step in part.actions:
                kind = Kind.CHECK if getattr(step, "kind", None) is Kind.CHECK else Kind.ACTION
                yield from _misplaced(part.id, [step], kind, phase)
            yield from _misplaced(part.id, part.collectors, Kind.COLLECTOR, phase)
    for part in (*groups, *suites):
        phase = part.phase if isinstance(part, Group) else Phase.RUNTIME
        if isinstance(part, Group) and phase == Phase.RUNTIME:
            yield f"The group {part.id} is set for the runtime phase. Make it a Suite."
        if not part.checks:
            yield f"{part.id} has no checks, so it would prove nothing. Give it one or remove it."
        yield from _misplaced(part.id, part.checks, Kind.CHECK, phase)


def _misplaced(holder: str, steps: Sequence[object], kind: Kind, phase: Phase) -> Iterator[str]:
    for step in steps:
        if not isinstance(step, Step):
            name = getattr(step, "__name__", type(step).__name__)
            yield f'{holder} holds {name}, which is not a step. Declare it with @{kind}("its.id").'
        elif step.kind is Kind.ACTION and kind is Kind.CHECK:
            yield (
                f"{holder} holds the action {step.id}, but suites and groups cannot install or "
                "onboard. Move it to the actions of the base or the onboarding profile."
            )
        elif step.kind is not kind:
            yield f"{holder} holds the {step.kind} {step.id} among its {kind}s. Move it."
        elif (needed := _needed_arguments(step)) not in (None, 1):
            yield (
                f"{step.id} ({step.source}) takes {needed} arguments, but gets only `ctx`. Call "
                "a fixture as `name(ctx)`, and give a check's parameters with `each=`."
            )
        elif step.phase not in (None, phase):
            yield (
                f"{step.id} belongs to the {step.phase} phase, but {holder} runs in the {phase} "
                f"phase. Move it to a part of the {step.phase} phase."
            )


def _needed_arguments(step: Step) -> int | None:
    """None if the function can take one argument in some other way, or is no plain function."""
    function = step.function
    if not isinstance(function, FunctionType) or function.__code__.co_flags & CO_VARARGS:
        return None
    count = function.__code__.co_argcount
    return count and max(1, count - len(function.__defaults__ or ()))


def plan_problems(plan: ScenarioPlan, entry: Entry) -> Iterator[str]:
    """Problems with the compiled plan of a scenario."""
    yield from _unmet_state(plan)
    yield from _unmet_needs(plan, entry.scenario.secret_names)
    yield from _duplicate_ids(plan)
    if plan.base and plan.base.negative and plan.onboarding and not plan.failure:
        yield (
            f"The base {plan.base.id} is negative, so the onboarding {plan.onboarding.id} cannot "
            "succeed on it. Expect a state that declares the failure, or choose another base."
        )
    for lack in plan.profile.lacks if plan.profile else ():
        yield f"The manifest {plan.manifest} cannot run as written: {lack}"
    if plan.state and not plan.state.checks:
        yield f"The expected state {plan.state.id} probes nothing. Give it a fact."
    if not any(planned.step.kind is Kind.CHECK for planned in plan.steps):
        last = list(plan.deadlines)[-1]
        yield (
            "It has nothing to check. Give it a suite, an assertion group or an expected state."
            if last is Phase.RUNTIME
            else f"It checks nothing up to the end of the {last} phase. Drop --until."
        )
    yield from _mixed_steps(plan, entry.manual)


def _mixed_steps(plan: ScenarioPlan, manual: bool) -> Iterator[str]:
    """Manual steps come last, in one checklist, since no automatic step can wait for a tester."""
    checklists = [suite.id for suite in plan.suites if suite.manual]
    if manual and not checklists:
        yield "It is a checklist, so its suites cannot be replaced."
    elif len(checklists) > manual:
        yield f"The checklist {checklists[-1]} needs a scenario in which it is the only checklist."
    for planned in plan.steps:
        if planned.step.manual and planned.suite not in checklists:
            holder = planned.suite or planned.group or "its part"
            yield f"{planned.step.id} is a manual step. Put it in a Checklist, and not in {holder}."
    for before, planned in pairwise(plan.steps):
        if before.step.manual and before.suite in checklists and not planned.step.manual:
            yield f"Nothing would run {planned.step.id} after a manual step. Move it before them."


def _unmet_state(plan: ScenarioPlan) -> Iterator[str]:
    facts = plan.state.values if plan.state else {}
    for suite in plan.suites:
        for key, wanted in suite.requires_state.items():
            if key in facts and facts[key] == wanted != OPTIONAL:
                continue
            if plan.state is None:
                found = "the scenario expects no state"
            elif key in facts:
                found = f"the expected state {plan.state.id} has {facts[key]}"
            else:
                found = f"the expected state {plan.state.id} does not have that key"
            yield (
                f"{suite.id} requires the state {key} = {wanted}, but {found}. "
                "Drop the suite, or expect a state that has it."
            )


def _unmet_needs(plan: ScenarioPlan, declared_secrets: Sequence[str]) -> Iterator[str]:
    if plan.base is None or plan.onboarding is None:
        return
    subject = f"The onboarding {plan.onboarding.id}"
    for need in plan.runner:
        if need not in plan.base.runner:
            yield (
                f"{subject} needs a runner with {need}, which the base {plan.base.id} does not "
                "offer. Choose a base that does."
            )
    for name in plan.secrets:
        if name not in (*plan.base.secrets, *declared_secrets):
            yield (
                f"{subject} needs the secret {name}, which the base {plan.base.id} does not offer. "
                f'Add .secrets("{name}") to the scenario.'
            )


def _duplicate_ids(plan: ScenarioPlan) -> Iterator[str]:
    seen: dict[str, Step] = {}
    for planned in plan.steps:
        step = planned.step
        if (first := seen.setdefault(step.id, step)).function is not step.function:
            yield f"Two steps are called {step.id} ({first.source}, {step.source}). Rename one."
    for name, count in Counter(suite.id for suite in plan.suites).items():
        if count > 1:
            yield f"Two suites are called {name}. Rename one."
