"""`seatrial state`"""

from pathlib import Path
from typing import Any

import click

from ...engine.errors import InputError, UsageError
from ...engine.files.atomic import STDOUT
from ...engine.journal.exit_code import Exit
from ...scenarios.nemoclaw.apply.lookup import NoSuchSandbox, capture_instance, find_instance
from ...scenarios.nemoclaw.state.capture import PARTS, Capture, read_capture
from ...scenarios.nemoclaw.state.difference import compare, group_changes
from ...scenarios.nemoclaw.state.drift import Drift, find_drift
from ..cli import options
from ..output.files import require_writable, write_capture, write_file
from ..output.terminal import Terminal, warn
from . import state_views as view
from .lookup import instance_options, query_target

_from_capture = options.file_option("--capture", "file", help="Read this capture, not a target.")


@click.group("state")
def command() -> None:
    """Capture, compare, verify or export the state of a sandbox of your own.

    None of these changes the target.
    """


@command.command("capture")
@options.output
@options.force
@instance_options
def capture_command(output: Path | None, force: bool, sandbox: str | None, **given: Any) -> int:
    """Record a sandbox's durable state as JSON, without any secret.

    Exits 3 if a part could not be read. The file then marks that part as unknown.
    """
    if output := _file(output):
        require_writable(output, replaceable=force or _is_replaceable(output))
    capture = _capture(None, sandbox, given)
    if output:
        write_capture(output, capture.document())
        read = f"{len(capture.parts)} of {len(PARTS)} parts"
        Terminal.stdout().say(f"Wrote {output}: {read} of {view.capture_title(capture)}.")
    else:
        Terminal.stdout().json(capture.document())
    Terminal.stderr().lines(view.unknown_parts(capture.unknown))
    return Exit.INCOMPLETE if capture.unknown else Exit.PASSED


@command.command("diff")
@click.argument("first", type=options.UserPath())
@click.argument("second", type=options.UserPath())
@options.as_json
def diff_command(first: Path, second: Path, as_json: bool) -> int:
    """Show what was lost, changed or added from the FIRST capture to the SECOND.

    Exits 0 if they are the same, and 1 if they differ or a part of either is unknown.
    """
    before, after, terminal = read_capture(first), read_capture(second), Terminal.stdout()
    difference = group_changes(compare(before, after))
    if as_json:
        terminal.json(difference.document())
    else:
        terminal.field("from", view.capture_title(before), indent=0, width=8)
        terminal.field("to", view.capture_title(after), indent=0, width=8)
        terminal.lines(view.difference_view(difference))
    return Exit.PASSED if difference.verdict == "same" else Exit.FAILED


@command.command("verify")
@click.argument("manifest", type=options.UserPath())
@_from_capture
@options.as_json
@instance_options
def verify_command(
    manifest: Path, file: Path | None, as_json: bool, sandbox: str | None, **given: Any
) -> int:
    """Show where a sandbox has drifted from MANIFEST.

    Exits 0 if nothing has, 1 if something has, and 3 if a part could not be read.
    """
    from ...scenarios.nemoclaw.apply.desired_state import DesiredState

    desired = DesiredState.read(manifest, sandbox)
    for warning in desired.warnings:
        warn(warning)
    try:
        drift = find_drift(desired.choices, desired.sandbox, _capture(file, desired.sandbox, given))
    except NoSuchSandbox as error:
        Terminal.stderr().say(str(error))
        drift = Drift.of_missing(desired.sandbox, error.target)
    if as_json:
        Terminal.stdout().json(drift.document())
    else:
        Terminal.stdout().lines(view.drift_view(drift))
    return Exit.of(drift.verdict)


@command.command("export")
@options.output
@options.force
@_from_capture
@instance_options
def export_command(
    output: Path | None, force: bool, file: Path | None, sandbox: str | None, **given: Any
) -> int:
    """Write the manifest of a sandbox, with which `apply` sets up one like it.

    Exits 3 if the sandbox is not known to match what was written, and says where.
    """
    from ...scenarios.nemoclaw.state.export import export_manifest

    if output := _file(output):
        require_writable(output, replaceable=force or not output.is_file())
    capture = _capture(file, sandbox, given)
    if sandbox and sandbox.lower() != capture.sandbox:
        raise UsageError(f"{file} is a capture of {capture.sandbox}, not of {sandbox}.")
    text, gaps = export_manifest(capture)
    if output:
        write_file(output, text)
        Terminal.stdout().say(f"Wrote {output}: the manifest of {view.capture_title(capture)}.")
    else:
        Terminal.stdout().verbatim(text)  # redaction would remove a private endpoint
    for gap in gaps:
        warn(f"the manifest does not cover this. {gap}")
    return Exit.INCOMPLETE if gaps else Exit.PASSED


def _file(output: Path | None) -> Path | None:
    return None if output == STDOUT else output


def _is_replaceable(path: Path) -> bool:
    """Whether the file is absent, empty or an earlier capture."""
    try:
        return not (path.is_file() and path.stat().st_size) or bool(read_capture(path))
    except (InputError, OSError):
        return False


def _capture(file: Path | None, sandbox: str | None, given: dict[str, Any]) -> Capture:
    if file and given["targets"]:
        raise UsageError("Give either --capture or --target, not both.")
    if file:
        return read_capture(file)
    request = options.make_request(given)
    if request.target.rehearsal:
        Terminal.stderr().say("REHEARSAL: this is the state of a stand-in.")
        request = request.with_options(
            targets=[request.target.address]
        )  # so that the capture says so too
    return query_target(request, lambda ctx: capture_instance(ctx, find_instance(ctx, sandbox)))
