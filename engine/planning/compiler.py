"""Expands scenarios into a plan. It touches no target and yields no verdict."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ..authoring.parts import Base, Group, Profile, Suite, WalkChoice
from ..authoring.plan import Plan, PlannedStep, ScenarioPlan
from ..authoring.steps import Step
from ..enums import STAGES_OF, Kind, Layer, Phase, Stage, Tier
from ..errors import PlanError
from .catalog import Catalog, Entry
from .loader import calling_pack
from .narrowing import narrowed, require_matches
from .validation import misplaced_steps, plan_problems

if TYPE_CHECKING:
    from ..execution.context import Context

PHASE_LIMITS: Mapping[Phase, float] = dict.fromkeys(Phase, 3600)


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """The options of a run that change its plan."""

    manifest: Path | None = None
    suites: Sequence[str] = ()
    added_suites: Sequence[str] = ()
    checks: Sequence[str] = ()
    """Globs for the only checks that run."""
    whole_state: bool = False
    """The expected state is validated in full, whatever `checks` names."""
    suite_repeats: int = 1
    """How often each suite runs, where `--repeat` cannot set the scenario up again."""
    walk: WalkChoice | None = None
    """With it, only walks are run, and not the default ones."""
    until: Phase = Phase.RUNTIME
    existing_install: bool = False
    reuse: str | None = None
    """The run whose instance is used again."""
    deadlines: Mapping[Phase, float] = field(default_factory=lambda: PHASE_LIMITS)


def compile_plan(
    catalog: Catalog, entries: Iterable[Entry], options: PlanOptions | None = None
) -> Plan:
    """Compile these scenarios. Raises `PlanError` with the problems of the first invalid one."""
    compiler = _Compiler(catalog, options or PlanOptions())
    scenarios: list[ScenarioPlan] = []
    for entry in entries:
        with calling_pack(f"Planning {entry.id}"):
            scenarios.append(compiler.compile(entry))
    if options and options.checks:
        require_matches(scenarios, options.checks)
        cut = (narrowed(each, options.checks, options.whole_state) for each in scenarios)
        return Plan(tuple(filter(None, cut)))
    return Plan(tuple(scenarios))


def _compile_one(catalog: Catalog, scenario: str, options: PlanOptions) -> ScenarioPlan:
    if (entry := catalog.named(scenario)) is None:
        raise PlanError(f"The scenario {scenario} was gone when a worker loaded its pack.")
    plan = _Compiler(catalog, options).compile(entry)
    return narrowed(plan, options.checks, options.whole_state) or plan


class _Compiler:
    def __init__(self, catalog: Catalog, options: PlanOptions) -> None:
        self._catalog = catalog
        self._options = options
        self._profiles: dict[tuple[object, Path], Profile] = {}
        order = list(Phase)
        self._phases = order[: order.index(options.until) + 1]
        self._stages = {stage for phase in self._phases for stage in STAGES_OF[phase]}

    def compile(self, entry: Entry) -> ScenarioPlan:
        options, scenario, onboarding = self._options, entry.scenario, entry.onboarding
        existing = entry.base.existing if entry.base and options.existing_install else None
        base = existing or entry.base
        failure = entry.state.failure if entry.state else None
        groups = tuple(dict.fromkeys([*entry.groups, *(failure.groups if failure else ())]))
        suites = self._suites(entry)
        _refuse(entry, misplaced_steps(base, onboarding, groups, suites))

        manifest, profile = self._profile(entry)
        consumers = [part for part in (onboarding, profile) if part]
        secrets = dict.fromkeys(scenario.secret_names)
        if failure is None or failure.reads_secrets:
            secrets |= dict.fromkeys(name for part in consumers for name in part.secrets)
        runner = [need for part in (base, *consumers) if part for need in part.runner]
        packs = self._catalog.packs_of(entry, suites)
        optional = profile.optional_secrets if profile else ()
        secret_steps = [*map(_require_secret, secrets), *map(_require_optional_secret, optional)]
        tier = Tier.MANUAL if entry.manual else profile.tier if profile else Tier.LIVE
        changes = list(self._changes(existing))
        plan = ScenarioPlan(
            id=entry.id,
            description=scenario.description,
            aliases=scenario.aliases,
            packs=tuple(pack.name for pack in packs),
            axes=MappingProxyType({**entry.axes, **(base.axes if base else {})}),
            tier=min([tier, *(limit() for limit in scenario.tier_limits)], key=list(Tier).index),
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
            repeat_of=entry.repeat_of,
            cell=scenario.table_cell,
            side_by_side=all(pack.side_by_side for pack in packs),
            can_be_rehearsed=entry.can_be_rehearsed or entry.is_all_manual,
            unrehearsed=frozenset(
                step.id
                for part in (*groups, *suites, entry.state)
                if entry.can_be_rehearsed
                and part
                and not self._catalog.has_stand_in(part, entry.pack)
                for step in part.checks
            ),
            compile_again=partial(_compile_one, self._catalog, entry.id, options),
            deadlines=MappingProxyType(self._deadlines(suites)),
            steps=self._steps(entry, base, groups, suites, secret_steps),
        )
        from_rules = filter(None, (rule(plan) for pack in packs for rule in pack.rules))
        _refuse(entry, [*plan_problems(plan, entry), *from_rules])
        return plan

    def _steps(
        self,
        entry: Entry,
        base: Base | None,
        groups: Sequence[Group],
        suites: Sequence[Suite],
        secret_steps: Sequence[Step],
    ) -> tuple[PlannedStep, ...]:
        """Every step in running order. With `--reuse`, the steps that set up are inherited."""
        state, onboarding, reuse = entry.state, entry.onboarding, bool(self._options.reuse)
        planned: list[PlannedStep] = []

        def add(steps: Iterable[Step], stage: Stage, layer: Layer, **more: Any) -> None:
            if stage in self._stages:
                for step in steps:
                    planned.append(PlannedStep(len(planned) + 1, step, stage, layer, **more))

        def add_groups(phase: Phase, stage: Stage, layer: Layer) -> None:
            for group in groups:
                if group.phase == phase:
                    add(group.checks, stage, layer, group=group.id, inherited=reuse)

        requirements = [step for part in (base, onboarding) if part for step in part.requirements]
        add(dict.fromkeys(requirements), Stage.BASE_SETUP, Layer.BASE, inherited=reuse)
        add(secret_steps, Stage.BASE_SETUP, Layer.BASE)
        add(base.actions if base else (), Stage.BASE_SETUP, Layer.BASE, inherited=reuse)
        add_groups(Phase.ENVIRONMENT, Stage.BASE_SETUP, Layer.BASE)
        must_fail = bool(state and state.failure)
        layer = Layer.NEGATIVE if must_fail else Layer.ONBOARDING
        if onboarding:
            # The flow's own checks expect success. The groups of an expected failure replace them.
            flow = [s for s in onboarding.actions if not (must_fail and s.kind is Kind.CHECK)]
            add(flow, Stage.ONBOARDING, layer, inherited=reuse)
            add(onboarding.on_reuse if reuse else (), Stage.ONBOARDING, Layer.ONBOARDING)
        add_groups(Phase.ONBOARDING, Stage.ASSERTIONS, layer)
        state_checks = state.checks if state else []
        add(state_checks, Stage.STATE, Layer.STATE)
        for suite in suites:
            for _ in range(self._options.suite_repeats):
                add(suite.checks, Stage.SUITES, Layer.SUITE, suite=suite.id)
            mutates = not (suite.manual or all(step.read_only for step in suite.checks))
            if mutates and state_checks and not (suite.irreversible and suite is suites[-1]):
                guard = _state_guard(suite, state_checks)
                add([guard], Stage.SUITES, Layer.SUITE, suite=suite.id, guards_state=True)
        return tuple(planned)

    def _suites(self, entry: Entry) -> tuple[Suite, ...]:
        def resolve(option: str, names: Sequence[str]) -> list[Suite]:
            return [self._catalog.part(Suite, name, entry.pack, option) for name in names]

        own = resolve("--suite", self._options.suites) or entry.suites
        suites = dict.fromkeys([*own, *resolve("--add-suite", self._options.added_suites)])
        if choice := self._options.walk:
            return self._walks(entry, list(suites), choice)
        return tuple(sorted(suites, key=lambda suite: (suite.manual, suite.irreversible)))

    def _walks(self, entry: Entry, own: Sequence[Suite], choice: WalkChoice) -> tuple[Suite, ...]:
        """The scenario's own walks, or else the first of its packs' that its state allows."""
        if walks := tuple(filter(None, (suite.chosen(choice) for suite in own))):
            return walks
        facts = dict[str, object](entry.state.values if entry.state else ()).items()
        is_named = self._options.suites or (entry.state and entry.state.failure)
        for suite in () if is_named else self._catalog.suites_for([entry]):
            if suite.requires_state.items() <= facts and (walk := suite.chosen(choice)):
                return (walk,)
        lacks = (
            f"the walk that {choice.replay} names" if choice.replay else "a walk to explore with"
        )
        raise PlanError(
            f"Scenario {entry.id} does not have {lacks}. See `seatrial list '*explore*'`."
        )

    def _deadlines(self, suites: Sequence[Suite]) -> dict[Phase, float]:
        """A long walk gets the time that it needs, unless the user has set the deadline."""
        limits = {phase: self._options.deadlines[phase] for phase in self._phases}
        if limits.get(Phase.RUNTIME) == PHASE_LIMITS[Phase.RUNTIME]:
            walks = filter(None, (suite.walk_document() for suite in suites))
            limits[Phase.RUNTIME] += round(sum(4 * walk["seconds"] for walk in walks))
        return limits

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
        """A note for each option that makes the plan differ from the scenario."""
        options = self._options
        if existing:
            yield "No install was tested: the product is used as it is found (--install existing)."
        if options.reuse:
            yield f"The environment and the onboarding are inherited from the run {options.reuse}."
        if options.manifest:
            yield f"The manifest {options.manifest.name} replaces the scenario's own."
        if options.suites:
            yield "The suites named for this run replace the scenario's own."
        if walk := options.walk:
            how = f"a replay of {walk.replay.name}" if walk.replay else f"seed {walk.seed or 0}"
            yield f"Only its walk is run, with {how}."
        if options.added_suites:
            yield f"Added to the scenario's own suites: {', '.join(options.added_suites)}."
        if options.until is not Phase.RUNTIME:
            yield f"Nothing after the {options.until} phase is run or judged (--until)."


def _refuse(entry: Entry, problems: Iterable[str]) -> None:
    if found := dict.fromkeys(problems):
        raise PlanError("\n  - ".join([f"Scenario {entry.id} cannot be planned:", *found]))


def _require_secret(name: str) -> Step:
    def look_up(ctx: "Context") -> None:
        ctx.secret(name)

    return Step(
        id=f"requires.secret.{name}",
        kind=Kind.REQUIREMENT,
        function=look_up,
        description=f"The secret {name} has a value.",
        source="",
        read_only=True,
    )


def _require_optional_secret(name: str) -> Step:
    def look_up(ctx: "Context") -> None:
        if ctx.is_declared(name):
            ctx.secret(name)

    about = f"If the settings name a variable for {name}, it has a value."
    return replace(_require_secret(name), function=look_up, description=about)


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
