"""Leaves a scenario's instance up, and takes it up again in a later run."""

from dataclasses import dataclass, replace

from . import events
from .errors import InputError, UsageError
from .ledger import Header, Kept, Ledger, ledger_paths
from .outcome import Outcome
from .session import Session
from .vocabulary import Cause, Verdict


@dataclass(frozen=True)
class KeptRun:
    header: Header
    scenarios: dict[str, str]
    """The target on which each is."""


def kept_runs() -> dict[str, KeptRun]:
    """By the ID of the run that kept it, and of each that has reused it since."""
    found: dict[str, KeptRun] = {}
    for path in ledger_paths():
        try:
            ledger = Ledger.look_at(path)
        except InputError:
            continue  # `clean` reports it
        sites = ledger.sites.values()
        places = {site.scenario: ledger.target_of(site) for site in sites if site.kept}
        for state in filter(None, (site.kept for site in sites)):
            found |= dict.fromkeys(state.runs, KeptRun(ledger.header, places))
    return found


def find_kept(run_id: str) -> KeptRun:
    runs = kept_runs()
    if run_id not in runs:
        others = ", ".join(sorted({run.header.run_id for run in runs.values()}))
        hint = f"These have: {others}." if others else "Run with --keep to leave one up."
        raise UsageError(f"The run {run_id!r} has no instance up. {hint}")
    return runs[run_id]


def state_to_keep(session: Session) -> Kept:
    run, before = session.journal.result, session.site.kept
    result = run.scenarios[session.site.scenario]
    if before:  # what suites find or change is not passed on
        return replace(before, runs=[*before.runs, run.id])
    return Kept(
        runs=[run.id],
        env=session.without_secrets(session.changed_env),
        facts=session.without_secrets(session.facts),
        planted=session.planted,
        shared=session.lasting,
        outcomes={step.id: vars(step.outcome) for step in result.judged if not step.suite},
        build=result.build,
        tier=result.tier,
    )


def take_up(session: Session, kept: Kept) -> None:
    session.env |= session.with_secrets(kept.env)
    session.facts |= session.with_secrets(kept.facts)
    session.lasting |= kept.shared
    for name, value in kept.planted.items():
        session.plant(name, value)
    session.continue_numbering()
    scenario, append = session.site.scenario, session.journal.append
    append(events.TierLowered(scenario=scenario, tier=kept.tier))
    append(events.BuildRecorded(scenario=scenario, build={**kept.build, "inherited": kept.runs[0]}))


def inherited_outcome(kept: Kept, step_id: str) -> Outcome:
    if (stored := kept.outcomes.get(step_id)) is None:
        return Outcome.not_executed("not-inherited", f"the run {kept.runs[0]} did not get this far")
    cause = stored["cause"] and Cause(stored["cause"])
    return replace(Outcome(**stored), verdict=Verdict(stored["verdict"]), cause=cause)
