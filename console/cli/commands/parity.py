"""`seatrial parity check`, `seatrial parity record` and `seatrial parity compare`"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ....clients.targets import user_path
from ....engine.enums import Json, Tier
from ....engine.errors import UsageError
from ....engine.files.atomic import STDOUT
from ....engine.files.ownership import json_with
from ....engine.history.runs import find_run
from ....engine.journal.exit_code import Exit
from ....engine.journal.reader import read_run
from ....engine.journal.writer import FILE_NAME, shorten
from ....engine.parity import comparison
from ....engine.parity.classification import Classifier
from ....engine.parity.maps import SCHEMA_VERSION, STATUSES, read_map
from ....engine.parity.validation import check_map, read_inventory
from ....engine.redaction.escaping import one_line
from ....engine.reports.layer_table import TIER_MEANINGS
from ....engine.reports.tables import Table, list_briefly, markdown_page
from ...output.files import require_earlier_output, write_file
from ...output.github import append_summary
from ...output.terminal import Terminal
from .. import options

_MOST_REPEATS = 3
_MOST_ROWS = 200


@click.group("parity")
def command() -> None:
    """Work with a parity map, which says what has become of each legacy assertion."""


@command.command("check")
@click.argument("file", type=options.UserPath())
@options.file_option("--inventory", help="The messages that the scripts really contain.")
@click.option("--strict", is_flag=True, help="Refuse unknown values and missing entries.")
@options.as_json
def check(file: Path, inventory: Path | None, strict: bool, as_json: bool) -> int:
    """Validate a parity map. Exits 0 if it is valid, 1 if not, and 2 if it cannot be read."""
    parity = read_map(file)
    problems = check_map(parity, strict=strict, inventory=inventory and read_inventory(inventory))
    counts = dict.fromkeys(STATUSES, 0) | Counter(each.status for each in parity.assertions)
    errors = sum(problem.is_error for problem in problems)
    stdout = Terminal.stdout()
    if as_json:
        stdout.json(
            {
                "schema_version": SCHEMA_VERSION,
                "valid": not errors,
                "strict": strict,
                "declared": {status: counts.pop(status) for status in STATUSES},
                "other_statuses": counts,
                "problems": [asdict(problem) for problem in problems],
            }
        )
        return Exit.FAILED if errors else Exit.PASSED
    totals, seen = Counter(problem.message for problem in problems), Counter[str]()
    for problem in problems:
        seen[problem.message] += 1
        if problem.is_error or seen[problem.message] <= _MOST_REPEATS:
            more = totals[problem.message] - _MOST_REPEATS
            last = not problem.is_error and seen[problem.message] == _MOST_REPEATS and more > 0
            stdout.say(
                f"{file}:{problem.line}: {'error' if problem.is_error else 'warning'}: "
                f"{problem.message}{f' Also on {more} later lines.' if last else ''}"
            )
    tally = ", ".join(
        f"{count} {shorten(one_line(status), 80)}" for status, count in counts.items()
    )
    stdout.say(
        f"{file} is {'not ' if errors else ''}valid ({_mode(strict)}): {errors} errors, "
        f"{len(problems) - errors} warnings. Assertions: {tally}."
    )
    return Exit.FAILED if errors else Exit.PASSED


@command.command("record")
@click.argument("script", type=options.UserPath())
@click.argument("log", type=options.UserPath())
@options.list_option("--secret", "secrets", metavar="NAME", help="Also redact this variable.")
def record(script: Path, log: Path, secrets: tuple[str, ...]) -> int:
    """Run a legacy script on this machine, and write its markers to LOG. Exits as it does."""
    from ....engine.frontend.commands.legacy_script import record_script

    def show(text: str) -> None:
        if text:
            lines = text.removesuffix("\n").split("\n")
            Terminal.stdout().say("\n".join(f"| {line}" for line in lines))

    require_earlier_output(log, "(?:PASS|FAIL|SKIP): ", "an earlier log of markers")
    if log.is_file():
        write_file(log, "")  # so that an older pass does not outlast an error
    exit_code, markers = record_script(str(script), secrets, show)
    if markers is None:
        Terminal.stderr().say("Error: the output was too long to keep, so a FAIL may be lost.")
        return Exit.FAILED
    write_file(log, markers)
    return exit_code


@command.command("compare")
@click.option("--script", required=True, metavar="NAME", help="The script's name in the map.")
@options.file_option("--legacy", required=True, metavar="LOG", help="What the script printed.")
@click.option(
    "--scenario",
    "--run",
    "run",
    required=True,
    metavar="RUN",
    help="A run's ID or folder, or a log of PASS and FAIL lines.",
)
@options.file_option("--map", "--parity-map", "parity_map", help="The parity map.  [parity_map]")
@click.option("--strict", is_flag=True, help="Exit 1 instead of 3 if evidence is missing.")
@options.file_option("--report", help="Also write the JSON to this file.")
@options.project
@options.as_json
def compare(
    script: str,
    legacy: Path,
    run: str,
    strict: bool,
    report: Path | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Compare a legacy script's log with a run.

    Exits 0 only if each mapped assertion passes on both sides, 1 if one differs or fails, and 3
    if there is no evidence either way.
    """
    if report == STDOUT:
        report, as_json = None, True
    if report:
        require_earlier_output(report, json_with("script", "bucket"), "an earlier comparison")
        write_file(report, "")  # so that no older pass outlasts an error
    request = options.make_request(given)
    if not (path := request.parity_map or request.settings.values["parity_map"]):
        raise UsageError("Give a parity map with --map FILE, or the setting parity_map.")
    entry = comparison.find_script(read_map(Path(path)), script)
    markers, place = comparison.read_legacy_log(legacy), user_path(run)
    if place.is_file() and place.name != FILE_NAME:
        results = comparison.results_of_log(place)
    else:
        results = comparison.results_of_run(read_run(find_run(run, place, request.out_folder)))
    found = comparison.compare(entry, Classifier(request.catalog), markers, results, strict=strict)
    if report:
        write_file(report, json.dumps(found, indent=2) + "\n")
    if as_json:
        Terminal.stdout().json(found)
    else:
        Terminal.stdout().tables(_tables(found))
    append_summary(lambda _: markdown_page(_tables(found)))
    return found["exit_code"]


def _mode(strict: bool) -> str:
    return "strict" if strict else "not strict"


def _tables(found: Json) -> Iterator[Table]:
    outcomes, diverging = found["outcomes"], found["divergence"]
    rows = [
        [
            shorten(each["id"], 120),
            each["legacy"],
            each["scenario"],
            each["result"] + (" (flaky)" if each["flaky"] else ""),
            each["layer"],
            shorten(each["messages"][0], 120),
        ]
        for each in diverging[:_MOST_ROWS]
    ]
    if rows:
        headings = ["Check", "Legacy", "Run", "Result", "Layer", "Legacy message"]
        lacking = [e["in_scenarios"] for e in diverging if e["scenario"] == comparison.MISSING]
        elsewhere = list_briefly(name for name in lacking if name != "*")
        notes = [f"Some checks count only in the scenarios {elsewhere}."] if elsewhere else []
        notes += [f"--json lists all {len(diverging)}."] if diverging[_MOST_ROWS:] else []
        yield Table("Divergence", headings, rows, notes)
    if others := found["other_legacy_failures"]:
        yield Table("Other legacy failures", ["Message"], [[text] for text in others[:_MOST_ROWS]])
    notes = [
        f"Exit {found['exit_code']:d} ({_mode(found['strict'])}): {found['note']}.",
        f"{len(outcomes) - len(diverging)} of {len(outcomes)} checks pass on both sides, at tier "
        f"{', '.join(found['tiers']) or 'none'}.",
    ]
    if Tier.REHEARSAL in found["tiers"]:
        notes.append(f"REHEARSAL: {TIER_MEANINGS[Tier.REHEARSAL]}.")
    if found["labelled"]:
        notes.append(f"The mapping is {' and '.join(found['labelled'])}.")
    counts = [found["script"], *found["counts"].values()]
    yield Table("Parity Compare", ["Script", "Mapped", "Deferred", "Retired"], [counts], notes)
