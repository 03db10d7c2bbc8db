"""`seatrial doctor`"""

from typing import Any

import click

from ....engine.enums import Json, Verdict
from ....engine.frontend import Cancellation, Diagnosis, diagnose_request, runs_with_pending_cleanup
from ....engine.journal.exit_code import Exit
from ...output.terminal import Terminal
from .. import options


@click.command("doctor")
@options.selection
@options.target
@options.planning
@options.out
@options.as_json
def command(as_json: bool, **given: Any) -> int:
    """Show what a target can run now, and what would unblock the rest. This changes nothing.

    Exits 0 if every selected scenario can start, and 3 if one cannot.
    """
    request, terminal, stop = options.make_request(given), Terminal.stdout(), Cancellation()
    name = ", ".join(target.name for target in request.pool)
    with stop.on_signals():
        found = diagnose_request(request, stop)
    if stop.status:
        return Exit.of(stop.status)
    if as_json:
        terminal.json({"target": name, "scenarios": [_document(item) for item in found]})
    else:
        kind = " (a stand-in)" if request.pool[0].rehearsal else ""
        terminal.say(f"Target {name}{kind}", bold=True)
        _show(terminal, found)
        ready = sum(not item.unmet for item in found)
        terminal.say(f"\n{ready} of {len(found)} scenarios can start. None was run.")
        if unclean := runs_with_pending_cleanup():
            terminal.say(f"Cleanup is not complete for {', '.join(unclean)}. Run `seatrial clean`.")
    unmet = {outcome.verdict for item in found for outcome in item.unmet.values()}
    return Exit.of(Verdict.of(unmet or [Verdict.PASS]))


def _show(terminal: Terminal, found: list[Diagnosis]) -> None:
    """Print each scenario with its reason codes, and then each problem and remedy once."""
    facts = {f"{name} {value}" for item in found for name, value in item.found.items()}
    terminal.fields(found=", ".join(sorted(facts)))
    terminal.say()
    problems: dict[str, dict[str, set[str]]] = {}
    for item in found:
        state = Verdict.of(o.verdict for o in item.unmet.values()) if item.unmet else "ready"
        codes = dict.fromkeys(outcome.reason or name for name, outcome in item.unmet.items())
        why = f" ({', '.join(codes)})" if codes else ""
        terminal.say(f"{item.scenario}: {state}{why}", verdict=state)
        for name, outcome in item.unmet.items():
            problem = f"{outcome.message} ({outcome.reason or name})"
            problems.setdefault(outcome.remedy, {}).setdefault(problem, set()).add(item.scenario)
    for remedy, own in problems.items():
        terminal.say()
        for problem in own:
            terminal.field("problem", problem)
        count = len({scenario for scenarios in own.values() for scenario in scenarios})
        terminal.fields(affects=f"{count} of these scenarios", remedy=remedy)


def _document(item: Diagnosis) -> Json:
    problems = [
        {"id": name, "reason": outcome.reason, "message": outcome.message, "remedy": outcome.remedy}
        for name, outcome in item.unmet.items()
    ]
    return {"id": item.scenario, "ready": not problems, "found": item.found, "problems": problems}
