"""`--keep` and `--reuse`: leaves a scenario's instance up, and restores it in a later run."""

from dataclasses import dataclass, replace

from ..enums import Cause, Verdict
from ..errors import InputError, UsageError
from ..execution.session import Session
from ..journal import events
from ..machine.ledger import Header, KeptInstance, Ledger, ledger_paths
from ..outcome import Outcome


@dataclass(frozen=True)
class KeptRun:
    """A run that has left instances up."""

    header: Header
    scenarios: dict[str, str]
    """The target on which each is."""


def kept_runs() -> dict[str, KeptRun]:
    """Every run with an instance up, by its ID and by the ID of each run that has reused it."""
    found: dict[str, KeptRun] = {}
    for path in ledger_paths():
        try:
            ledger = Ledger.look_at(path)
        except InputError:
            continue  # `clean` reports it
        records = ledger.records.values()
        places = {record.scenario: ledger.target_of(record) for record in records if record.kept}
        for state in filter(None, (record.kept for record in records)):
            found |= dict.fromkeys(state.runs, KeptRun(ledger.header, places))
    return found


def find_kept(run_id: str) -> KeptRun:
    """The run of this ID. Raises `UsageError` if it has no instance up."""
    runs = kept_runs()
    if run_id not in runs:
        others = ", ".join(sorted({run.header.run_id for run in runs.values()}))
        hint = f"These runs have one: {others}." if others else "Run with --keep to leave one up."
        raise UsageError(f"The run {run_id!r} has no instance up. {hint}")
    return runs[run_id]


def state_to_keep(session: Session) -> KeptInstance:
    """What a later run needs from this session, to use its instance."""
    run, before = session.journal.result, session.record.kept
    result = run.scenarios[session.record.scenario]
    if before:  # what suites find or change is not passed on
        return replace(before, runs=[*before.runs, run.id])
    return KeptInstance(
        runs=[run.id],
        env=session.secrets.with_placeholders(session.changed_env),
        facts=session.secrets.with_placeholders(session.facts),
        planted=session.secrets.planted,
        shared=session.shared.lasting,
        outcomes={step.id: vars(step.outcome) for step in result.counted_steps if not step.suite},
        build=result.build,
        tier=result.tier,
    )


def restore_instance(session: Session, kept: KeptInstance) -> None:
    """Give a new session the variables, facts and values of the run that kept the instance."""
    session.env |= session.secrets.filled_in(kept.env)
    session.facts |= session.secrets.filled_in(kept.facts)
    session.shared.restore(kept.shared)
    for name, value in kept.planted.items():
        session.secrets.plant(name, value)
    session.continue_numbering()
    scenario, append = session.record.scenario, session.journal.append
    append(events.TierLowered(scenario=scenario, tier=kept.tier))
    append(events.BuildRecorded(scenario=scenario, build={**kept.build, "inherited": kept.runs[0]}))


def inherited_outcome(kept: KeptInstance, step_id: str) -> Outcome:
    """The outcome that a step had in the run that kept the instance."""
    if (stored := kept.outcomes.get(step_id)) is None:
        return Outcome.not_executed("not-inherited", f"the run {kept.runs[0]} did not get this far")
    cause = stored["cause"] and Cause(stored["cause"])
    return replace(Outcome(**stored), verdict=Verdict(stored["verdict"]), cause=cause)
