"""Joins the shards of a run into one run, with a journal and evidence of its own."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ..authoring.plan_document import PlanDocument, ScenarioDocument, ShardDocument, steps_in
from ..enums import Json, RunStatus, Tier
from ..errors import InputError, UsageError
from ..files import jsonl
from ..journal import events
from ..journal.exit_code import ExitPolicy
from ..journal.reader import JournalReader, read_run
from ..journal.results import RunResult, ScenarioResult
from ..journal.writer import FILE_NAME, Journal
from ..outcome import MISSING_SHARD, Outcome
from ..redaction.redactor import Redactor
from ..reports.folders import create_run_folder
from ..reports.writer import NO_PARITY, stored_parity, write_reports
from .run import CompletedRun, new_run_id

_MISSING = Outcome.not_executed(MISSING_SHARD, "none of the merged runs has this scenario")


@dataclass(frozen=True)
class _Shard:
    folder: Path
    result: RunResult


def merge_runs(
    folders: Sequence[Path],
    out: Path,
    expected: PlanDocument | None,
    exit_policy: ExitPolicy,
    scope: Sequence[events.ScopeItem],
) -> CompletedRun:
    """Write a new run that holds the scenarios of all these runs.

    A scenario is NOT_EXECUTED if `expected` or a shard's whole plan lists it and no run holds it.
    """
    parts = [
        _Shard(folder, read_run(folder)) for folder in dict.fromkeys(map(Path.resolve, folders))
    ]
    parts.sort(key=lambda part: part.result.started or 0)
    for problem in (*_conflicts(parts), *_different_settings(parts), *_different_builds(parts)):
        raise UsageError(f"These runs cannot be merged: {problem}.")
    full_plans = [expected, *(part.result.shard and part.result.shard["plan"] for part in parts)]
    planned = [scenario for whole in full_plans if whole for scenario in whole["scenarios"]]
    held = {s.id: s for part in parts for s in part.result.scenarios.values()}
    for plan in planned:
        if plan["id"] in held and _fingerprint(plan) != _fingerprint(held[plan["id"]].plan):
            raise UsageError(
                f"These runs cannot be merged: {plan['id']} did not run with the planned steps "
                "and manifest."
            )
    plans = {plan["id"]: plan for plan in (*planned, *(s.plan for s in held.values()))}

    folder = create_run_folder(out, run_id := new_run_id())
    try:
        _write_journal(folder, _records(run_id, parts, plans, held, exit_policy, scope))
        for part in parts:
            _copy_evidence(part, folder)
        result = read_run(folder)
        journal = Journal(folder.resolve(), Redactor(), result=result)
    except (OSError, InputError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise UsageError(f"The merged run cannot be written to {out}: {error}") from None
    parities = (stored_parity(part.folder) for part in parts)
    write_reports(journal, newest=True, parity=next((p for p in parities if p != NO_PARITY), None))
    journal.close()
    return CompletedRun(result, folder, journal.write_error, has_pending_cleanup=False)


def _conflicts(parts: Sequence[_Shard]) -> Iterator[str]:
    first, holders = parts[0].result, dict[str, str]()
    shards = [(part.result.id, part.result.shard) for part in parts if part.result.shard]
    for part in parts:
        run = part.result
        (reader := JournalReader(part.folder)).catch_up()
        if reader.in_progress:
            yield f"{run.id} is still going"
        if run.is_checklist:
            yield f"{run.id} is a checklist; use `seatrial report --release` to include it"
        if run.faults != first.faults:
            yield f"{first.id} and {run.id} ran with different faults"
        if (Tier.REHEARSAL in run.tiers) != (Tier.REHEARSAL in first.tiers):
            yield f"only one of {first.id} and {run.id} is a rehearsal"
        for id in run.scenarios:
            if id in holders:
                yield f"{holders[id]} and {run.id} both hold {id}"
            holders[id] = run.id
    for id, shard in shards[1:]:
        if _shard_fingerprint(shard) != _shard_fingerprint(shards[0][1]):
            yield f"{shards[0][0]} and {id} are shards of different plans"


def _different_settings(parts: Sequence[_Shard]) -> Iterator[str]:
    seen: dict[str, tuple[str, object]] = {}
    runs = [part.result for part in parts]
    # A run from before settings were recorded has only those that --set gave.
    all_recorded = all(run.settings for run in runs)
    given = [_overrides(run) for run in runs]
    for run, own in zip(runs, given, strict=True):
        by_option = {key: own.get(key) for each in given for key in each}
        for key, value in (run.settings if all_recorded else by_option).items():
            first, theirs = seen.setdefault(key, (run.id, value))
            if theirs != value:
                yield f"the setting {key} is {theirs!r} in {first}, and {value!r} in {run.id}"


def _overrides(run: RunResult) -> dict[str, str]:
    given = (text.partition("=") for option, text in pairwise(run.options) if option == "--set")
    return {key: value for key, _, value in given}


def _shard_fingerprint(shard: ShardDocument) -> object:
    return shard["of"], {plan["id"]: _fingerprint(plan) for plan in shard["plan"]["scenarios"]}


def _fingerprint(scenario: ScenarioDocument) -> object:
    """What identifies a scenario's plan. Texts are left out, since each machine redacts its own."""
    return [step["id"] for step in steps_in(scenario)], scenario.get("digest")


def _different_builds(parts: Sequence[_Shard]) -> Iterator[str]:
    seen: dict[object, dict[str, object]] = {}
    for run in (part.result for part in parts):
        for scenario in run.scenarios.values():
            for group, name, value in _build_facts(scenario):
                values = seen.setdefault((group, name), {})
                for other, theirs in values.items():
                    if other != run.id and theirs != value:
                        yield (
                            f"they tested different builds ({name} is {theirs} in {other}, "
                            f"and {value} in {run.id})"
                        )
                values[run.id] = value


def _build_facts(scenario: ScenarioResult) -> Iterator[tuple[object, str, object]]:
    plan = scenario.plan
    axes = {**plan["axes"], "base": plan["base"] and plan["base"]["id"]}
    facts = plan.get("build_facts") or dict.fromkeys(scenario.build, "base")
    for name, axis in facts.items():
        if name in scenario.build:
            yield (plan["pack"], axes.get(axis)), name, scenario.build[name]


def _records(
    run_id: str,
    parts: Sequence[_Shard],
    plans: Mapping[str, ScenarioDocument],
    held: Mapping[str, ScenarioResult],
    exit_policy: ExitPolicy,
    scope: Sequence[events.ScopeItem],
) -> Iterator[Json]:
    first, runs = parts[0].result, [part.result for part in parts]
    usual = Tier.REHEARSAL if Tier.REHEARSAL in first.tiers else Tier.LIVE
    # The merge has its own rules for the exit code, and says for itself which shards are missing.
    replaced = ("--shard", "--allow-blocked", "--require-tier", "--ignore-known")
    inherited = [i for run in runs for i in run.scope if not i["option"].startswith(replaced)]
    yield events.record(
        events.RunStarted(
            time=first.started or 0,
            run_id=run_id,
            seatrial=first.seatrial,
            target=", ".join(dict.fromkeys(run.target for run in runs)),
            faults=first.faults,
            options=first.options,
            tiers={id: held[id].tier if id in held else usual for id in plans},
            plan={**first.plan, "scenarios": list(plans.values())},
            scope=list({str(item): item for item in (*inherited, *scope)}.values()),
            settings={key: value for run in runs for key, value in run.settings.items()},
            allow_blocked=list(exit_policy.allow_blocked),
            require_tier=exit_policy.require_tier,
            known_failures=[entry.stored() for entry in exit_policy.known_failures],
            origin=first.origin,
        )
    )
    latest = first.started or 0
    for part in parts:
        for _, record in jsonl.LineReader(part.folder / FILE_NAME).new_records():
            latest = max(latest, record.get("time", 0))
            if "scenario" in record:
                yield record
        status = part.result.status
        ending = "" if status is RunStatus.FINISHED else f", which was {status}"
        for id in part.result.scenarios:
            text = f"Merged from the run {part.result.id}{ending}."
            yield events.record(events.Remarked(time=latest, scenario=id, text=text))
    for id in [id for id in plans if id not in held]:
        for step in steps_in(plans[id]):
            yield events.record(
                events.StepFinished(
                    time=latest, scenario=id, number=step["number"], **vars(_MISSING)
                )
            )
    # A shard that was cut short leaves the whole unfinished, whatever gaps are allowed.
    whole = all(run.status is RunStatus.FINISHED for run in runs)
    status = RunStatus.FINISHED if whole else RunStatus.KILLED
    problem = next((f"In {run.id}: {run.problem}" for run in runs if run.problem), "")
    yield events.record(events.RunFinished(time=latest, status=status, problem=problem))


def _write_journal(folder: Path, records: Iterator[Json]) -> None:
    with (folder / FILE_NAME).open("xb", buffering=0) as file:
        for record in records:
            jsonl.append_line(file.fileno(), record)


def _copy_evidence(part: _Shard, folder: Path) -> None:
    """Without links, which in a run from elsewhere could lead to any file of this machine."""

    def not_plain(parent: str, names: list[str]) -> list[str]:
        paths = (Path(parent, name) for name in names)
        return [p.name for p in paths if p.is_symlink() or not (p.is_file() or p.is_dir())]

    for id in part.result.scenarios:
        if (source := part.folder / id).is_dir() and not source.is_symlink():
            shutil.copytree(source, folder / id, ignore=not_plain)
