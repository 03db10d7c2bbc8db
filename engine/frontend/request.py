"""What the user asked for, resolved against the loaded packs and the settings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

from ..authoring.parts import WalkChoice
from ..authoring.plan import Plan
from ..checklists.session import ChecklistOptions
from ..enums import Json, Phase, Tier
from ..errors import UsageError, suggest
from ..journal.exit_code import ExitPolicy
from ..journal.known_failures import KnownFailure
from ..machine.machine import TargetSpec, parse_target
from ..machine.origin import current_origin
from ..machine.run_settings import RunSettings
from ..planning.catalog import Catalog, Entry, load_catalog
from ..planning.compiler import PlanOptions, compile_plan
from ..planning.loader import installed_pack_names
from ..planning.selection import select, without_unset
from ..planning.sharding import Shard, read_timings
from ..runner.options import RunOptions
from ..runner.reuse import find_kept
from . import command_line
from .rerun import failures_to_keep, require_failed_steps
from .scope import scope_of
from .settings import (
    INCLUDE_KNOWN,
    Settings,
    known_failures_in,
    load_settings,
    read_overrides,
    settings_despite_errors,
)

_SUITE_FILTER = "E2E_SUITE_FILTER"
"""The default for `--suite`, with commas between the IDs."""
_MOST_JOBS = 8
_VALIDATE_STATE = "E2E_VALIDATE_EXPECTED_STATE"
"""`1` validates the whole expected state under `--check`, and refuses `--until environment`."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of a command. Each field is named for its option.

    An option that is left out comes from the settings. Packs and settings are loaded on first use.
    `plan` then compiles the selection, and `run_options` says how to run it.
    """

    selection: Sequence[str] = ()
    everything: bool = False
    where: Sequence[str] = ()
    packs: Sequence[Path] = ()
    overrides: Sequence[str] = ()
    targets: Sequence[str] = ()
    disposable: Sequence[str] = ()
    out: Path | None = None
    install: str | None = None
    manifest: Path | None = None
    suites: Sequence[str] = ()
    added_suites: Sequence[str] = ()
    checks: Sequence[str] = ()
    repeat: int | None = None
    seed: int | None = None
    steps: int | None = None
    replay: Path | None = None
    until: str | None = None
    faults: Sequence[str] = ()
    allow_blocked: Sequence[str] = ()
    require_tier: str | None = None
    ignore_known: bool = False
    fail_fast: bool = False
    jobs: int | None = None
    shard: str | None = None
    timings: Path | None = None
    keep: bool = False
    keep_on_failure: bool = False
    reuse: str | None = None
    run_id: str | None = None
    dump: Path | None = None
    rerun_failed: str | None = None
    parity_map: Path | None = None
    is_for_selection_only: bool = False
    """Nothing but the selection will be asked for, so packs that it does not need stay unloaded."""

    def with_options(self, **changes: Any) -> "Request":
        """A copy with other options, which shares the loaded packs and settings."""
        changed = replace(self, **changes)
        vars(changed).update(catalog=self.catalog)
        if changed.overrides == self.overrides:
            vars(changed).update(settings=self.settings)
        return changed

    def reloaded(self) -> "Request":
        """A copy that reads the settings again."""
        fresh = replace(self)
        vars(fresh).update(catalog=self.catalog)
        return fresh

    @cached_property
    def catalog(self) -> Catalog:
        """The loaded packs."""
        return load_catalog(
            self.pack_paths, self._is_enough, self._project.values["disabled_packs"]
        )

    @cached_property
    def _project(self) -> Settings:
        return settings_despite_errors(["packs", "disabled_packs"], self.overrides)

    @property
    def pack_paths(self) -> list[Path]:
        """The packs that the settings name, and then those of --pack."""
        named = [Path(path) for path in self._project.values["packs"]]
        for path in named:
            if not path.exists():
                source = self._project.sources["packs"]
                raise UsageError(
                    f"The setting packs, from {source}, names {path}, which is missing."
                )
        return [*named, *self.packs]

    def _is_enough(self, catalog: Catalog) -> bool:
        """Whether every name and setting of this request is one that these packs define."""
        others = (self.where, self.faults, self.suite_names, self.parity_map, self.rerun_failed)
        if not (self.is_for_selection_only and self.selection) or any(others) or self.added_suites:
            return False
        settings = load_settings(catalog.settings, self.overrides)
        is_known = not (settings.warnings or settings.secrets or settings.values["parity_map"])
        is_known &= set(settings.values[INCLUDE_KNOWN]) <= set(catalog.packs)
        return is_known and all(name.casefold() in catalog.by_name for name in self.selection)

    @cached_property
    def settings(self) -> Settings:
        """The settings from files, variables and --set."""
        settings = load_settings(self.catalog.settings, self.overrides)
        loaded = {*self.catalog.packs, *installed_pack_names()}
        for name in (name for name in settings.values["disabled_packs"] if name not in loaded):
            source = settings.sources["disabled_packs"]
            settings.warnings.append(
                f"The setting disabled_packs, from {source}, names {name}, which is no pack. "
                f"{suggest(name, loaded)}"
            )
        known = {name.casefold(): name for name in self.catalog.secret_names()}
        for name in [name for name in settings.secrets if name.casefold() not in known]:
            # Ignoring a misspelt name would hand the product the user's everyday key.
            problem = f"The setting secrets.{name} names no secret that a loaded pack uses."
            if get_close_matches(name.casefold(), known, cutoff=0.85):
                raise UsageError(f"{problem} {suggest(name, known.values())}")
            settings.warnings.append(problem)
        settings.secrets = {known.get(k.casefold(), k): v for k, v in settings.secrets.items()}
        return settings

    def entries(self, *, all_by_default: bool = False) -> list[Entry]:
        """The selected scenarios."""
        faults = [self.catalog.fault(name) for name in self.faults]
        if self.everything and self.selection:
            raise UsageError("Give either --all or the names of scenarios, not both.")
        names = self.selection
        if not (names or self.everything or self.where):
            names = [fault.scenario for fault in faults]
            if not (names or all_by_default):
                raise UsageError("Name a scenario, or give --all. `seatrial list` shows them.")
        chosen = select(self.catalog, names, self.where)
        if self._walk and not self.suite_names and not all(map(self.catalog.named, names or [""])):
            # Of a broad selection, the scenarios that have a walk.
            return [e for e in chosen if any(suite.is_walk for suite in e.suites)] or chosen
        return chosen

    @property
    def _walk(self) -> WalkChoice | None:
        if self.replay and (self.steps or self.seed is not None):
            raise UsageError("--replay has its own moves, so it takes no --seed and no --steps.")
        choice = WalkChoice(self.seed, self.steps, self.replay)
        return None if choice == WalkChoice() else choice

    def plan(self, *, all_by_default: bool = False) -> Plan:
        """Compile the selected scenarios, or this shard of them."""
        whole = self._whole_plan(all_by_default)
        require_failed_steps(self, whole)
        return Shard.parse(self.shard).select_from(whole, self.seconds) if self.shard else whole

    @cached_property
    def seconds(self) -> dict[str, float]:
        """Each scenario's duration, from --timings."""
        return read_timings(self.timings) if self.timings else {}

    def _whole_plan(self, all_by_default: bool = False) -> Plan:
        values, repeat = self.settings.values, self.repeat or 1
        options = PlanOptions(
            manifest=self.manifest,
            suites=self.suite_names,
            added_suites=_split(self.added_suites, "--add-suite"),
            checks=_split(self.checks, "--check"),
            whole_state=self._must_validate_state,
            walk=self._walk,
            suite_repeats=repeat if self.reuse else 1,
            until=Phase(self.until or Phase.RUNTIME),
            existing_install=self.existing_install,
            reuse=self.reuse,
            deadlines={phase: values[f"deadlines.{phase}"] for phase in Phase},
        )
        entries = self.entries(all_by_default=all_by_default)
        if self.selection or self.where:
            entries = without_unset(self.catalog, entries, self.selection, values)
        further = range(2, 2 if self.reuse else repeat + 1)
        entries = [each for e in entries for each in (e, *map(e.repeated, further))]
        return compile_plan(self.catalog, entries, options)

    @property
    def _must_validate_state(self) -> bool:
        """E2E_VALIDATE_EXPECTED_STATE=1 insists on the expected state. No value turns that off."""
        is_set = os.environ.get(_VALIDATE_STATE, "").strip().casefold() in (
            "1",
            "true",
            "yes",
            "on",
        )
        if is_set and self.until == Phase.ENVIRONMENT:
            raise UsageError(
                f"{_VALIDATE_STATE} asks for the expected state, but --until environment stops "
                "before it. Unset the variable, or use --until onboarding."
            )
        return is_set

    @property
    def existing_install(self) -> bool:
        """Whether the installed product is tested, in place of a new install."""
        usual = None if self.reuse else self.settings.values["install"]
        return (self.install or usual) == "existing"

    @cached_property
    def pool(self) -> list[TargetSpec]:
        """The targets, each once."""
        rehearsed = [f for f in self.faults if self.catalog.is_rehearsed(self.catalog.fault(f))]
        names = self.targets or ["rehearsal" if rehearsed else self.settings.values["target"]]
        specs = [parse_target(name, self.settings.targets, self.disposable) for name in names]
        real = [spec.name for spec in specs if not spec.rehearsal]
        if rehearsed and real:
            raise UsageError(
                f"This fault needs --target rehearsal, and {real[0]} is a real target."
            )
        if 0 < len(real) < len(specs):
            raise UsageError(f"A rehearsal cannot share a run with {real[0]}, which is real.")
        return list({spec.address: spec for spec in specs}.values())

    @property
    def target(self) -> TargetSpec:
        """The only target, for a command that takes no pool."""
        if len(self.pool) > 1:
            raise UsageError("Only `seatrial run` and `doctor` take a pool. Give one --target.")
        return self.pool[0]

    @property
    def _usual_jobs(self) -> int:
        if len(self.pool) > 1 or self.fail_fast:
            return len(self.pool)
        # Only a stand-in is known to keep to its own folder.
        entries = self.entries(all_by_default=True)
        if all(entry.pack.side_by_side for entry in entries):
            return min(_MOST_JOBS, os.cpu_count() or 1)
        apart = all(entry.pack.rehearsal or not entry.can_be_rehearsed for entry in entries)
        return min(_MOST_JOBS, (os.cpu_count() or 1) + 1) if apart else 1

    @property
    def run_settings(self) -> RunSettings:
        """The settings that reach the steps. With --reuse they are the kept run's."""
        if self.reuse and (shell := find_kept(self.reuse).header.shell):
            return shell.run_settings(read_overrides(self.catalog, self.overrides))
        values = self.settings.values
        return RunSettings(
            settings=values,
            pass_env=values["pass_env"],
            secret_variables=self.settings.secrets,
            cleanup_deadline=values["deadlines.cleanup"],
        )

    @property
    def out_folder(self) -> Path:
        """Where runs and reports go."""
        return self.out or Path(self.settings.values["out"])

    @cached_property
    def parity(self) -> Json | None:
        """The parity report of the chosen map, if there is one."""
        if not (path := self.parity_map or self.settings.values["parity_map"]):
            return None
        from ..parity.documents import parity_document

        return parity_document(Path(path), self.catalog)

    def run_options(self, plan: Plan) -> RunOptions:
        """How to run this request's plan."""
        return RunOptions(
            out=self.out_folder,
            target=self.pool[0],
            more_targets=self.pool[1:],
            jobs=self.jobs or self._usual_jobs,
            shard=Shard.parse(self.shard).document(self._whole_plan()) if self.shard else None,
            faults=self.faults,
            fail_fast=self.fail_fast,
            run_settings=self.run_settings,
            pack_paths=self.pack_paths,
            rerun_options=command_line.options_to_store(self),
            run_id=self.run_id,
            keep="always" if self.keep else "on-failure" if self.keep_on_failure else "never",
            reuse=self.reuse,
            failed_before=failures_to_keep(self, plan),
            trusted_variables=read_overrides(self.catalog, self.overrides).pass_env,
            exit_policy=self.exit_policy,
            scope=scope_of(self, plan),
            origin=current_origin(),
            parity=self.parity,
            choices={
                "install": "existing" if self.existing_install else None,
                "manifest": self.manifest and str(self.manifest.resolve()),
            },
        )

    @property
    def checklist_options(self) -> ChecklistOptions:
        """What a checklist needs of this request."""
        options = command_line.checklist_options(self)
        return ChecklistOptions(
            self.catalog, self.settings.values, self.out_folder, options, self.known_failures
        )

    @property
    def exit_policy(self) -> ExitPolicy:
        """Which failures, gaps and tiers still exit 0."""
        values = self.settings.values
        tier = self.require_tier or values["require_tier"]
        return ExitPolicy(
            [*values["allow_blocked"], *self.allow_blocked],
            Tier(tier) if tier else None,
            self.known_failures,
        )

    @cached_property
    def known_failures(self) -> list[KnownFailure]:
        """Those of the settings, and then those of the packs that the settings include."""
        entries = list(self.settings.known_failures)
        lists = {n: p.known_failures for n, p in self.catalog.packs.items() if p.known_failures}
        for name in self.settings.values[INCLUDE_KNOWN]:
            if name not in lists:
                raise UsageError(
                    f"{INCLUDE_KNOWN}, from {self.settings.sources[INCLUDE_KNOWN]}: no loaded pack "
                    f"called {name} has a list of known failures. {suggest(name, lists)}"
                )
            entries += [replace(entry, pack=name) for entry in known_failures_in(lists[name])]
        return [] if self.ignore_known else entries

    @property
    def suite_names(self) -> list[str]:
        """The suites that run in place of each scenario's own, if any do."""
        from_variable = os.environ.get(_SUITE_FILTER, "")
        return _split(self.suites, "--suite") or _split([from_variable])


def _split(values: Sequence[str], option: str = "") -> list[str]:
    """The names in an option's values, each of which may be a list with commas."""
    names = [name.strip() for value in values for name in value.split(",") if name.strip()]
    if option and values and not names:
        raise UsageError(f"{option} was given an empty value. Name one, or leave it out.")
    return names
