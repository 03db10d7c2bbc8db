"""Wraps an existing shell script as a check."""

import inspect
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ....clients.targets import Command, CommandResult, is_cut
from ...authoring.shell_retry import ShellRetry
from ...authoring.steps import DEFAULT_TIMEOUT, Step, check
from ...enums import Cause, Phase, Verdict
from ...errors import PlanError
from ...shell_scripts.markers import Marker, read_markers
from .shell_retries import ShellRetries

if TYPE_CHECKING:
    from ..context import Context

MAX_MARKERS = 500
"""How many are listed in the result. All are judged."""
MAX_FILES = 500
MAX_BYTES = 16 * 2**20
LINGER = 10
"""Seconds for a filter, as in `exec > >(tee log)`, to pass on what the script printed last."""

_SHELLS = {"bash", "sh", "dash", "ash", "ksh", "zsh"}
_SHELL_PLACE = r":(?: eval:| command substitution:| \w+ trap:)? ?(?:line )?\d+: "
_SHELL_ERROR = (
    r"not found|[Ss]yntax error|unexpected "
    r"(?:EOF|operator)|unbound variable|parameter (?:null or )?not set|[Bb]ad substitution"
    r"|[Nn]o such file|[Cc]an(?:not|'t) (?:open|cd)|(?:expression|integer|operator) expected"
    r"|too many arguments|Illegal number|missing .?\]|ambiguous redirect|division by|can only "
    r"|readonly variable|bad array subscript|Killed .*\b(?:fail|FAIL)\b"
)
# Bash reads this before the script. It only records where `exit` is first called.
_BASH_START = """\
unset BASH_ENV
exit() {{
  local seatrial_status=$? seatrial_at seatrial_lines=
  if [ "$BASH_SUBSHELL" = 0 ] && [ ! -e {record} ]; then
    for ((seatrial_at = ${{#BASH_SOURCE[@]}} - 1; seatrial_at > 0; seatrial_at--)); do
      [ "${{BASH_SOURCE[seatrial_at]}}" = "$0" ] &&
        seatrial_lines+=" ${{BASH_LINENO[seatrial_at - 1]}}" || seatrial_lines+=" 0"
    done
    builtin echo "$seatrial_lines" >{record} || :
  fi
  builtin exit "${{@-$seatrial_status}}"
}}
"""
# Other shells cannot say where. They remove the record only if they reach the script's end.
_SH_START = ': >{record}; . "$0"; set -- $?; command -p rm -f {record}; exit "$1"'


def shell_check(
    id: str,
    script: str | os.PathLike[str],
    *,
    arguments: Sequence[str] = (),
    secrets: Sequence[str] = (),
    must_pass: Sequence[str] = (),
    retries: Sequence[ShellRetry] = (),
    root: str | os.PathLike[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    phase: Phase | None = None,
    description: str = "",
) -> Step:
    """A check that passes if the script reaches its end and exits 0, with only PASS markers.

    `must_pass` names markers that must be among them. A relative path starts at the caller's file.
    A remote target gets a copy of the script, or of the folder `root` that holds it.

    The script runs with the interpreter of its `#!` line, or else with bash. It gets `arguments`,
    and the scenario's `secrets` that you list as variables. `root` can hold 500 files and 16 MiB.

    A marker is a line on either stream. A pass starts with `PASS:`, `[PASS]` or an indented `PASS`,
    and a skip starts in the same way with `SKIP`. A failure can be `FAIL: x`, `FAILED: x`, `FAIL -
    x`, `[FAIL] x`, `x ... FAILED`, `not ok`, a cross mark, or a count such as `2 failed`. Colours
    and timestamps are ignored. Every marker counts, but the reports list only 500.

    A script stopped early if it called `exit` with commands still to run, or if an assertion that
    lies on every path printed nothing. Only the script's own file is read for this, so use
    `must_pass` for assertions that are conditional, in a sourced file or in another language.

    Each of the `retries` is a function that a Bash script can call. It replaces a function of that
    name from a library that the script sources. A remote target needs python3 for this.
    """
    frame = inspect.currentframe()
    caller = frame.f_back if frame else None
    here = Path(caller.f_code.co_filename).parent if caller else Path()
    file = (here / script).resolve()
    folder = None if root is None else (here / root).resolve()
    if not file.is_file():
        raise PlanError(f"{id}: there is no script {file}.")
    if folder and not file.is_relative_to(folder):
        raise PlanError(f"{id}: the script {file} is not inside its root {folder}.")
    if retries and _shell_of(_interpreter(file)) != "bash":
        raise PlanError(f"{id}: only a Bash script can have retries. Change the #! line of {file}.")
    words, names, wanted = (
        [given] if isinstance(given, str) else list(given)
        for given in (arguments, secrets, must_pass)
    )

    def run_script(ctx: "Context") -> None:
        place = f"{ctx.scratch()}/{id}"
        ctx.target.run(["mkdir", "-p", place]).succeeded()
        # Scripts source this file, and some of its values come from the product.
        facts = "".join(f"{name}={shlex.quote(value)}\n" for name, value in ctx.facts.items())
        ctx.target.write_file(f"{place}/context.env", facts.encode())
        path = _copy(ctx, file, folder, f"{place}/files") if ctx.is_remote else str(file)
        env = {**ctx.facts, "E2E_CONTEXT_DIR": place, **{name: ctx.secret(name) for name in names}}
        interpreter, record = _interpreter(file), f"{place}/exit-lines"
        shell, retrying = _shell_of(interpreter), ShellRetries(ctx, retries)
        ctx.target.run(["rm", "-f", record]).succeeded()  # from an earlier attempt
        if shell == "bash":
            start = _BASH_START.format(record=shlex.quote(record))
            if inherited := ctx.target.environment.get("BASH_ENV"):
                start += f'export BASH_ENV={shlex.quote(inherited)}; . "$BASH_ENV"\n'
            start += retrying.start()
            env["BASH_ENV"] = f"{place}/start.bash"
            ctx.target.write_file(env["BASH_ENV"], start.encode())
        elif shell:
            interpreter = [word for word in interpreter if word not in ("-", "--")]
            interpreter += ["-c", _SH_START.format(record=shlex.quote(record))]
        argv, env = (*interpreter, path, *words), {**ctx.target.environment, **env}
        result = ctx.target.execute(Command(argv, env, cwd=place, timeout=timeout, linger=LINGER))
        markers = list(read_markers(result.output))
        ctx.record_markers(_limit(markers))
        retrying.conclude()
        if is_cut(result.output):
            ctx.fail("its output was too long to keep, so a FAIL may be lost", cause=Cause.HARNESS)
        source = file.read_text(errors="replace")
        _judge(ctx, markers, wanted, result, _shell_errors(result.output, path, source))
        # After a closing SKIP, the script has itself said why it stops.
        if shell and not result.still_open and markers[-1].verdict is not Verdict.NOT_EXECUTED:
            _expect_whole_run(ctx, source, result.output, ctx.target.read_file(record))
        if skipped := [marker for marker in markers if marker.verdict is Verdict.NOT_EXECUTED]:
            ctx.block(
                f"The script skipped {len(skipped)} of its assertions, first: {skipped[0].text}",
                "Provide what the script needs, or add --allow-blocked script-skipped.",
                code="script-skipped",
            )
        if result.still_open:
            ctx.block(
                "A child of the script still holds its output, and may print a FAIL later.",
                "Redirect that process's output, or add --allow-blocked script-output-open.",
                code="script-output-open",
            )

    run_script.__doc__ = description or f"The script {file.name} prints PASS, and no FAIL."
    policies = [retry.policy for retry in retries]
    step = check(id, timeout=timeout, phase=phase, policies=policies)(run_script)
    return replace(step, source=file.name)


def _judge(
    ctx: "Context",
    markers: list[Marker],
    wanted: list[str],
    result: CommandResult,
    errors: list[str],
) -> None:
    exit_code, ending = result.exit_code, result.summary()
    of = {verdict: [m for m in markers if m.verdict is verdict] for verdict in Verdict}
    if failed := [marker.text for marker in of[Verdict.FAIL]]:
        more = f" (and {len(failed) - 1} more)" if failed[1:] else ""
        ctx.fail(
            f"the script reported a failure: {failed[0]}{more}",
            expected="no FAIL marker",
            observed="\n".join(f"FAIL {text}" for text in failed[:MAX_MARKERS]),
        )
    if exit_code != 0:
        ctx.fail(f"the script exited {exit_code}", expected="exit 0", observed=ending)
    if errors:
        ctx.fail(
            f"the shell reported an error in the script: {errors[0]}",
            cause=Cause.HARNESS,
            expected="no error from the shell",
            observed="\n".join(errors[:MAX_MARKERS]),
        )
    if not of[Verdict.PASS]:
        message = "the script printed no PASS or FAIL marker, so it proved nothing"
        ctx.fail(message, cause=Cause.HARNESS, expected="a line such as PASS: id", observed=ending)
    missing = [name for name in wanted if not any(m.names(name) for m in of[Verdict.PASS])]
    ctx.expect(missing, "the missing PASS markers").is_empty()


def _shell_errors(output: str, path: str, source: str) -> list[str]:
    """The shell's errors in this script or one that it names, but not in output that it relays."""
    errors: list[str] = []
    for line in output.split("\n"):
        if (place := re.search(_SHELL_PLACE, line)) and re.search(
            _SHELL_ERROR, line[place.end() :]
        ):
            file = line[: place.start()]
            name = file.rpartition("/")[2]
            if file.endswith(path) or (name.endswith((".sh", ".bash")) and name in source):
                errors.append(line)
    return errors


def _expect_whole_run(ctx: "Context", source: str, output: str, record: bytes | None) -> None:
    from ...shell_scripts.early_stops import find_early_stop

    lines = None if record is None else [int(line) for line in record.split()]
    if how := find_early_stop(source, output, lines):
        ctx.block(
            f"The script stopped early: {how}.",
            "Provide what the script needs, or add --allow-blocked script-stopped-early.",
            code="script-stopped-early",
        )


def _limit(markers: list[Marker]) -> list[tuple[Verdict, str]]:
    """The markers to list, in order. If there are too many, passes are dropped first."""
    kept = sorted(markers, key=lambda marker: list(Verdict).index(marker.verdict))[:MAX_MARKERS]
    return [(marker.verdict, marker.text) for marker in sorted(kept, key=lambda m: m.line)]


def _interpreter(file: Path) -> list[str]:
    """Read the `#!` line, so that the script need not be executable."""
    with file.open(errors="replace") as opened:
        first = opened.readline(500)
    return (shlex.split(first[2:]) if first.startswith("#!") else []) or ["bash"]


def _shell_of(interpreter: Sequence[str]) -> str | None:
    return next((name for word in interpreter if (name := Path(word).name) in _SHELLS), None)


def _copy(ctx: "Context", file: Path, root: Path | None, place: str) -> str:
    files = sorted(path for path in root.rglob("*") if path.is_file()) if root else [file]
    size = sum(path.stat().st_size for path in files)
    if len(files) > MAX_FILES or size > MAX_BYTES:
        ctx.fail(
            f"{len(files)} files of {size:,} bytes are too much to copy; the limits are "
            f"{MAX_FILES} and {MAX_BYTES:,}. Give it a smaller root",
            cause=Cause.HARNESS,
        )
    copies = {path: Path(place, path.relative_to(root or file.parent)) for path in files}
    folders = sorted({str(copy.parent) for copy in copies.values()})
    ctx.target.run(["mkdir", "-p", *folders]).succeeded()
    for path, copy in copies.items():
        ctx.target.write_file(str(copy), path.read_bytes(), mode=path.stat().st_mode & 0o700)
    return str(copies[file])
