"""`seatrial doctor`"""

from typing import Any

import click

from ...engine.doctor import Diagnosis, diagnose
from ...engine.gate import Exit
from ...engine.ledger import owed_runs
from ...engine.plan import Plan
from ...engine.stop import Stop
from ...engine.vocabulary import Json, RunStatus, Verdict
from ..terminal import Terminal
from . import options


@click.command("doctor")
@options.selection
@options.target
@options.planning
@options.out
@options.as_json
def command(as_json: bool, **given: Any) -> int:
    """Say what a target can run now, and what would unblock the rest. This changes nothing.

    Exits 0 if every selected scenario can start, and 3 if one cannot.
    """
    request, terminal, stop = options.make_request(given), Terminal.stdout(), Stop()
    plan, target = request.plan(all_by_default=True), request.target
    if target.rehearsal and not request.scenario_words:
        packs = request.catalog.packs
        plan = Plan(tuple(each for each in plan.scenarios if packs[each.packs[0]].rehearsed))
    with stop.on_signals():
        found = diagnose(request.catalog, plan, target, request.preferences, stop)
    if stop.status:
        return Exit.INTERRUPTED if stop.status is RunStatus.INTERRUPTED else Exit.TERMINATED
    if as_json:
        terminal.json({"target": target.name, "scenarios": [_document(item) for item in found]})
    else:
        terminal.say(
            f"Target {target.name}{' (a stand-in)' if target.rehearsal else ''}", bold=True
        )
        for item in found:
            _show(terminal, item)
        ready = sum(not item.unmet for item in found)
        terminal.say(f"\n{ready} of {len(found)} scenarios can start. None was run.")
        if owed := owed_runs():
            terminal.say(f"Cleanup is owed for {', '.join(owed)}. Run `seatrial clean`.")
    unmet = {step.verdict for item in found for step in item.unmet}
    return Exit.FAILED if Verdict.FAIL in unmet else Exit.INCOMPLETE if unmet else Exit.PASSED


def _show(terminal: Terminal, item: Diagnosis) -> None:
    state = Verdict.of(step.verdict for step in item.unmet) if item.unmet else "ready"
    terminal.say(f"\n{item.scenario}: {state}", verdict=state)
    if item.found:
        terminal.field("found", ", ".join(f"{k} {v}" for k, v in sorted(item.found.items())))
    for step in item.unmet:
        outcome = step.outcome
        terminal.field("problem", f"{outcome.message} ({outcome.reason or step.id})")
        if outcome.remedy:
            terminal.field("remedy", outcome.remedy)


def _document(item: Diagnosis) -> Json:
    problems = [
        {
            "id": step.id,
            "reason": step.outcome.reason,
            "message": step.outcome.message,
            "remedy": step.outcome.remedy,
        }
        for step in item.unmet
    ]
    return {"id": item.scenario, "ready": not problems, "found": item.found, "problems": problems}
