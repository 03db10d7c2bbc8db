"""`seatrial prove`"""

import os
from typing import Any

import click

from ....engine.enums import Json, Verdict
from ....engine.frontend import Cancellation
from ....engine.frontend.commands.prove import Proof, Trial, make_prover
from ....engine.journal.exit_code import Exit
from ....engine.journal.writer import shorten
from ....engine.redaction.escaping import one_line
from ...output.terminal import Terminal
from .. import options


@click.command("prove")
@options.selection
@options.out
@options.target_option("A real target, for a pack with no stand-in.  [local]")
@options.list_option("--fault", "only", metavar="NAME", help="Run only these faults.")
@click.option(
    "--shard", metavar="I/N", help="Run every scenario, but only this share of the faults."
)
@click.option(
    "--jobs", type=click.IntRange(min=1), help="How many rehearsals run at once.  [cores + 1]"
)
@options.as_json
def command(as_json: bool, only: tuple[str, ...], jobs: int | None, **given: Any) -> int:
    """Run each fault, and show which checks notice it.

    A pack with a stand-in is proven in the rehearsal, and any other on this machine.

    Exits 1 if a fault is not caught where it must be, or if no fault makes some check fail. Exits 3
    if a selected pack is proven on another kind of target.

    Each run is saved in `OUT/proofs`. In the JSON, `faults` and `tolerated` have the `name`,
    `scenario`, `layer`, `suite`, `kind`, `caught_by`, `knock_on` and `problem` of each fault. Its
    other keys are `unproven_checks`, `proven_only_by_rewrites`, `unproven_expectations`,
    `broken_scenarios` and `blocked_scenarios`.
    """
    prover = make_prover(options.make_request(given), only)
    rehearsal = prover.target.rehearsal
    terminal, stop = Terminal.for_messages(as_json), Cancellation()
    terminal.ignores_write_errors = True
    runs = "rehearsals" if rehearsal else f"runs on {prover.target.name}"
    terminal.say(f"{prover.size} {runs}: each scenario as it is, and then each fault.")
    with stop.on_signals():
        for trial in prover.run((jobs or (os.cpu_count() or 1) + 1) if rehearsal else 1, stop):
            _show_trial(terminal, trial)
    if stop.status:
        return Exit.of(stop.status)
    proof = prover.proof
    _show_totals(terminal, proof)
    for pack, scenarios in proof.blocked.items():
        again = f"seatrial prove --where pack={pack}{' --target local' if rehearsal else ''}"
        why = "has no rehearsal" if rehearsal else "is proven only as a rehearsal"
        said = f"{pack} {why}, so nothing was proven of {len(scenarios)} of its scenarios"
        terminal.say(f"BLOCKED: {said}. Run: {again}", verdict=Verdict.BLOCKED)
    if as_json:
        Terminal.stdout().json(_document(proof))
    if proof.problems or proof.unproven_checks:
        return Exit.FAILED
    return Exit.INCOMPLETE if proof.blocked or not proof.trials else Exit.PASSED


def _show_trial(terminal: Terminal, trial: Trial) -> None:
    name = trial.fault.name if trial.fault else trial.scenario
    if trial.problem:
        word = "MISSED" if trial.fault else "BROKEN"
        terminal.say(f"{word}: {name}: {trial.problem}. See {trial.folder}", verdict=Verdict.FAIL)
    elif trial.fault is None:
        terminal.say(f"sound: {name}")
    elif trial.fault.tolerated:
        terminal.say(f"absorbed: {name}, by a retry")
    else:
        how = " (a rewritten observation)" if trial.fault.alters else ""
        terminal.say(f"caught: {name}, by {', '.join(trial.caught_by)}{how}")


def _show_totals(terminal: Terminal, proof: Proof) -> None:
    terminal.say()
    for site, what in proof.unproven_expectations.items():
        terminal.say(
            f"never failed: {site.check}: {shorten(one_line(what), 120)} ({site.location})"
        )
    for name in proof.unproven_checks:
        terminal.say(f"UNPROVEN: {name}: no fault makes it fail", verdict=Verdict.FAIL)
    faults = [trial for trial in proof.trials if trial.fault and not trial.fault.tolerated]
    summary = f"{sum(not trial.problem for trial in faults)} of {len(faults)} faults were caught"
    if total := len(proof.checks):
        summary += f", and {total - len(proof.unproven_checks)} of {total} checks were seen to fail"
    terminal.say(f"{summary}.", bold=True)
    rewrites = sum(bool(trial.fault and trial.fault.alters) for trial in faults)
    if faults:
        terminal.field("faults", f"{len(faults) - rewrites} change what the product does")
        terminal.field("", f"{rewrites} only rewrite what a check observes")
    if proof.checks:
        only, never = len(proof.proven_only_by_rewrites), len(proof.unproven_expectations)
        terminal.field("checks", f"{only} have failed only for a rewritten observation")
        terminal.field("", f"{never} of their {len(proof.expectations)} expectations never failed")
    if proof.problems:
        names = (trial.fault.name if trial.fault else trial.scenario for trial in proof.problems)
        terminal.say(f"Failed: {', '.join(names)}.")


def _document(proof: Proof) -> Json:
    def rows(tolerated: bool) -> list[Json]:
        found = [
            {
                "name": trial.fault.name,
                "scenario": trial.scenario,
                "layer": trial.fault.layer,
                "suite": trial.fault.suite,
                "kind": "observation" if trial.fault.alters else "behaviour",
                "caught_by": trial.caught_by,
                "knock_on": trial.result.knock_on,
                "problem": trial.problem or None,
            }
            for trial in proof.trials
            if trial.fault and trial.fault.tolerated == tolerated
        ]
        return sorted(found, key=lambda row: row["name"])

    return {
        "schema_version": 1,
        "faults": rows(tolerated=False),
        "unproven_checks": proof.unproven_checks,
        "proven_only_by_rewrites": proof.proven_only_by_rewrites,
        "unproven_expectations": [
            {"check": site.check, "location": site.location, "about": what}
            for site, what in proof.unproven_expectations.items()
        ],
        "tolerated": rows(tolerated=True),
        "broken_scenarios": [trial.scenario for trial in proof.problems if not trial.fault],
        "blocked_scenarios": [name for names in proof.blocked.values() for name in names],
    }
