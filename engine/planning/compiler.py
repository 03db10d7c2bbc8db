"""Expands scenarios into a plan. It touches no target and yields no verdict."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from ..authoring.parts import Base, ExpectedState, Group, Onboarding, Profile, Suite
from ..authoring.plan import Plan, PlannedStep, ScenarioPlan, numbered
from ..authoring.steps import Step
from ..enums import STAGES_OF, Kind, Layer, Phase, Stage, Tier
from ..errors import PlanError, UsageError
from .catalog import Catalog, Entry
from .validation import misplaced_steps, mixed_steps, plan_problems

if TYPE_CHECKING:
    from ..execution.context import Context

PHASE_LIMITS: Mapping[Phase, float] = dict.fromkeys(Phase, 3600)
_SECRET = "requires.secret."


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    manifest: Path | None = None
    suites: Sequence[str] = ()
    until: Phase = Phase.RUNTIME
    existing_install: bool = False
    reuse: str | None = None
    """The run whose instance is used again."""
    deadlines: Mapping[Phase, float] = field(default_factory=lambda: PHASE_LIMITS)


def compile_plan(
    catalog: Catalog, entries: Iterable[Entry], options: PlanOptions | None = None
) -> Plan:
    compiler = _Compiler(catalog, options or PlanOptions())
    scenarios: list[ScenarioPlan] = []
    for entry in entries:
        try:
            scenarios.append(compiler.compile(entry))
        except UsageError:
            raise
        except (Exception, SystemExit) as error:  # from a pack's rule or loader
            raise PlanError(f"Planning {entry.id} crashed: {error!r}") from error
    return Plan(tuple(scenarios))


def _compile_one(catalog: Catalog, scenario: str, options: PlanOptions) -> ScenarioPlan:
    if (entry := catalog.named(scenario)) is None:
        raise PlanError(f"The scenario {scenario} was gone when a worker loaded its pack.")
    return compile_plan(catalog, [entry], options).scenarios[0]


class _Compiler:
    def __init__(self, catalog: Catalog, options: PlanOptions) -> None:
        self._catalog = catalog
        self._options = options
        self._profiles: dict[tuple[object, Path], Profile] = {}
        order = list(Phase)
        self._phases = order[: order.index(options.until) + 1]

    def compile(self, entry: Entry) -> ScenarioPlan:
        options, scenario, onboarding = self._options, entry.scenario, entry.onboarding
        existing = entry.base.existing if entry.base and options.existing_install else None
        base = existing or entry.base
        failure = entry.state.failure if entry.state else None
        groups = tuple(dict.fromkeys([*entry.groups, *(failure.groups if failure else ())]))
        suites = self._suites(entry)
        _refuse(entry, misplaced_steps(base, onboarding, groups, suites))

        manifest, profile = self._profile(entry)
        asking = [part for part in (onboarding, profile) if part]
        secrets = list(scenario.secret_names)
        if failure is None or failure.reads_secrets:
            secrets += [name for part in asking for name in part.secrets]
        runner = [*(base.runner if base else ()), *(n for part in asking for n in part.runner)]
        packs = self._catalog.packs_of(entry, suites)
        secrets = list(dict.fromkeys(secrets))
        optional = profile.optional_secrets if profile else ()
        needs = [*map(_secret_requirement, secrets), *map(_optional_secret, optional)]
        steps = _expand(base, onboarding, groups, entry.state, suites, needs)
        if options.reuse:
            steps = _inheriting(list(steps), onboarding)
        stages = {stage for phase in self._phases for stage in STAGES_OF[phase]}
        kept = [planned for planned in steps if planned.stage in stages]
        real_as = profile.tier if profile else Tier.LIVE

        changes = list(self._changes(existing))
        plan = ScenarioPlan(
            id=entry.id,
            description=scenario.description,
            aliases=scenario.aliases,
            packs=tuple(pack.name for pack in packs),
            axes=MappingProxyType({**entry.axes, **(base.axes if base else {})}),
            tier=_weakest(scenario.best_tier, Tier.MANUAL if entry.manual else real_as),
            base=base,
            onboarding=onboarding,
            manifest=manifest and manifest.name,
            profile=profile,
            state=entry.state,
            groups=groups,
            suites=suites,
            secrets=tuple(secrets),
            runner=tuple(dict.fromkeys(runner)),
            notes=(*changes, *(profile.warnings if profile else ())),
            build_facts=entry.pack.build_facts,
            altered=bool(changes),
            can_be_rehearsed=entry.can_be_rehearsed or entry.manual,
            unrehearsed=frozenset(
                step.id
                for part in (*groups, *suites, entry.state)
                if entry.can_be_rehearsed
                and part
                and not self._catalog.has_stand_in(part, entry.pack)
                for step in part.checks
            ),
            compile_again=partial(_compile_one, self._catalog, entry.id, options),
            deadlines=MappingProxyType({phase: options.deadlines[phase] for phase in self._phases}),
            steps=numbered(kept),
        )
        problems = [*plan_problems(plan, scenario.secret_names), *mixed_steps(plan, entry.manual)]
        problems += filter(None, (rule(plan) for pack in packs for rule in pack.rules))
        _refuse(entry, problems)
        return plan

    def _suites(self, entry: Entry) -> tuple[Suite, ...]:
        named = [self._catalog.part(Suite, n, entry.pack, "--suite") for n in self._options.suites]
        suites = dict.fromkeys(named or entry.suites)
        return tuple(sorted(suites, key=lambda suite: suite.irreversible))

    def _profile(self, entry: Entry) -> tuple[Path | None, Profile | None]:
        loader = entry.onboarding.loader if entry.onboarding else None
        manifest = self._options.manifest or (entry.onboarding and entry.onboarding.manifest)
        if manifest is None:
            return None, None
        if loader is None:
            raise PlanError(f"Scenario {entry.id} reads no manifest, so it cannot use {manifest}.")
        if (loader, manifest) not in self._profiles:
            self._profiles[loader, manifest] = loader(manifest)
        return manifest, self._profiles[loader, manifest]

    def _changes(self, existing: Base | None) -> Iterator[str]:
        """What a reader of the verdict must know about how this differs from the scenario."""
        options = self._options
        if existing:
            yield "No install was tested: the product is used as it is found (--install existing)."
        if options.reuse:
            yield f"The environment and the onboarding are inherited from the run {options.reuse}."
        if options.manifest:
            yield f"The manifest {options.manifest.name} stands in for the scenario's own."
        if options.suites:
            yield "The suites named for this run stand in for the scenario's own."
        if options.until is not Phase.RUNTIME:
            yield f"Nothing after the {options.until} phase is run or judged (--until)."


def _refuse(entry: Entry, problems: Iterable[str]) -> None:
    if found := list(dict.fromkeys(problems)):
        raise PlanError("\n  - ".join([f"Scenario {entry.id} cannot be planned:", *found]))


def _expand(
    base: Base | None,
    onboarding: Onboarding | None,
    groups: Sequence[Group],
    state: ExpectedState | None,
    suites: Sequence[Suite],
    secrets: Sequence[Step],
) -> Iterator[PlannedStep]:
    """Every step in running order, not yet numbered."""
    flow = Layer.NEGATIVE if state and state.failure else Layer.ONBOARDING

    def assertions(phase: Phase, stage: Stage, layer: Layer) -> Iterator[PlannedStep]:
        for group in groups:
            if group.phase == phase:
                yield from (PlannedStep(0, step, stage, layer, group.id) for step in group.checks)

    requirements = [step for part in (base, onboarding) if part for step in part.requirements]
    requirements += secrets
    for step in (*dict.fromkeys(requirements), *(base.actions if base else ())):
        yield PlannedStep(0, step, Stage.BASE_SETUP, Layer.BASE)
    yield from assertions(Phase.ENVIRONMENT, Stage.BASE_SETUP, Layer.BASE)
    for step in onboarding.actions if onboarding else ():
        if flow is Layer.NEGATIVE and step.kind is Kind.CHECK:
            continue  # it would want success; the failure's own groups judge this onboarding
        yield PlannedStep(0, step, Stage.ONBOARDING, flow)
    yield from assertions(Phase.ONBOARDING, Stage.ASSERTIONS, flow)
    state_checks = state.checks if state else []
    for step in state_checks:
        yield PlannedStep(0, step, Stage.STATE, Layer.STATE)
    for suite in suites:
        for step in suite.checks:
            yield PlannedStep(0, step, Stage.SUITES, Layer.SUITE, suite=suite.id)
        mutates = not all(step.read_only for step in suite.checks)
        if mutates and state_checks and not (suite.irreversible and suite is suites[-1]):
            guard = _state_guard(suite, state_checks)
            yield PlannedStep(0, guard, Stage.SUITES, Layer.SUITE, None, suite.id, True)


def _inheriting(steps: list[PlannedStep], onboarding: Onboarding | None) -> Iterator[PlannedStep]:
    """The instance is there already. Only its state and its suites are judged again."""
    again = [planned for planned in steps if planned.stage in (Stage.STATE, Stage.SUITES)]
    for stage in (Stage.BASE_SETUP, Stage.ONBOARDING, Stage.ASSERTIONS):
        for planned in steps:
            if planned.stage is stage:
                yield planned._replace(inherited=not planned.step.id.startswith(_SECRET))
        if stage is Stage.ONBOARDING and onboarding:
            yield from (PlannedStep(0, s, stage, Layer.ONBOARDING) for s in onboarding.on_reuse)
    yield from again


def _weakest(one: Tier, other: Tier) -> Tier:
    return one if one.weaker_than(other) else other


def _secret_requirement(name: str) -> Step:
    def look_up(ctx: "Context") -> None:
        ctx.secret(name)

    return Step(
        id=f"{_SECRET}{name}",
        kind=Kind.REQUIREMENT,
        function=look_up,
        description=f"The secret {name} has a value.",
        source="",
        read_only=True,
    )


def _optional_secret(name: str) -> Step:
    def look_up(ctx: "Context") -> None:
        if ctx.is_declared(name):
            ctx.secret(name)

    about = f"If the settings name a variable for {name}, it has a value."
    return replace(_secret_requirement(name), function=look_up, description=about)


def _state_guard(suite: Suite, state_checks: Sequence[Step]) -> Step:
    def probe_again(ctx: "Context") -> None:
        for step in state_checks:
            step.function(ctx)

    return Step(
        id=f"{suite.id}.state-intact",
        kind=Kind.CHECK,
        function=probe_again,
        description="The expected state still holds after this suite.",
        source="",
        read_only=True,
        timeout=sum(step.timeout for step in state_checks),
        boundaries=tuple(dict.fromkeys(name for s in state_checks for name in s.boundaries)),
        policies=tuple(dict.fromkeys(policy for s in state_checks for policy in s.policies)),
    )
