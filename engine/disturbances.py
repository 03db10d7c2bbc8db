"""Disturbances that suit any product, on this machine or over SSH.

Each takes `only`, the globs for the operations that it is tried on.
"""

import re
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import replace

from .execution.context import Context
from .exploration.model import Call, Disturbance, Operation, disturbance

__all__ = [
    "conflicting_variables",
    "full_disk",
    "interrupt",
    "kill",
    "kill_helper",
    "kill_own_processes",
    "kill_then",
    "program_answers_nothing",
    "program_answers_rubbish",
    "program_fails",
    "program_hangs",
    "program_missing",
    "program_skips_work",
    "repeat",
    "restart_service",
    "unreadable_file",
]

_ALL = ("*",)
# Modes do not stop root, so for root a link to a folder takes the file's place.
_HIDE = """
[ -f "$1" ] || exit 0; echo hidden
if [ "$(id -u)" = 0 ]; then mv "$1" "$2" && ln -s / "$1"; else cp -p "$1" "$2" && chmod 0 "$1"; fi
"""
# A product that has replaced the file keeps its own, so that the loss shows.
_PUT_BACK = """
[ -e "$2" ] || exit 0
if [ -L "$1" ] || { [ -e "$1" ] && [ ! -r "$1" ]; }; then rm -f "$1" && mv "$2" "$1"
else rm "$2"; fi
"""
# Each folder that has the program is replaced by a folder of links to its other files.
_PATH_WITHOUT = """
rm -rf "$2"; IFS=: found= shorter=
for folder in $PATH; do
  if [ -e "$folder/$1" ]; then
    links=$2/$((found += 1))
    mkdir -p "$links" && (cd "$folder" && ln -s "$PWD"/* "$links") && rm "$links/$1" || exit
    folder=$links
  fi
  shorter=$shorter:$folder
done
[ -z "$found" ] || printf %s "${shorter#:}"
"""
_KILL = """
kill -9 "$@"
for pid; do for _ in 1 2 3 4 5 6 7 8 9; do kill -0 "$pid" 2>/dev/null && sleep 0.02; done; done; :
"""


def kill(*, only: Sequence[str] = _ALL) -> Disturbance:
    """Kill the command with SIGKILL, just after one of its calls, or else half way through."""
    return Disturbance("kill", "The command is killed part way.", action="KILL", only=only)


def kill_then(undo: Operation, *, only: Sequence[str] = _ALL) -> Disturbance:
    """As `kill`, but the user gives up and runs `undo`, which must remove what was begun."""
    return replace(kill(only=only), id=f"kill-then-{undo.id}", then=undo)


def interrupt(*, only: Sequence[str] = _ALL) -> Disturbance:
    """As `kill`, with the SIGINT of Ctrl-C."""
    return Disturbance("interrupt", "The command is interrupted part way.", action="INT", only=only)


def repeat(*, only: Sequence[str] = _ALL) -> Disturbance:
    """Run the command twice in a row."""
    return Disturbance("repeat", "The command is repeated at once.", repeats=True, only=only)


def program_fails(program: str, *, only: Sequence[str] = _ALL) -> Disturbance:
    """Make one kind of call to this program on PATH exit 1, without doing anything."""
    return _at_call(program, "fails", "fail", only)


def program_hangs(program: str, *, only: Sequence[str] = _ALL) -> Disturbance:
    """Make one kind of call to this program never return. The command must give up by itself."""
    return _at_call(program, "hangs", "hang", only)


def program_answers_nothing(program: str, *, only: Sequence[str] = _ALL) -> Disturbance:
    """Let one kind of call to this program do its work, but print nothing and exit 0."""
    return _at_call(program, "answers nothing", "nothing", only)


def program_answers_rubbish(program: str, *, only: Sequence[str] = _ALL) -> Disturbance:
    """Let one kind of call to this program do its work, but print rubbish and exit 0."""
    return _at_call(program, "answers rubbish", "rubbish", only)


def program_skips_work(program: str, arguments: str, *, only: Sequence[str] = _ALL) -> Disturbance:
    """Make the calls that begin with these one or two words exit 0, without doing anything.

    Use it where the product promises to confirm the result, since most may trust an exit code.
    """
    made = _at_call(program, f"skips {arguments}", "skip", only)
    about = f"`{program} {arguments}` exits 0 without doing anything."
    return replace(made, description=about, arguments=arguments)


def program_missing(program: str, *, only: Sequence[str] = _ALL) -> Disturbance:
    """Run the command with a PATH that lacks this program, but has every other."""

    def hide(ctx: Context, call: Call) -> Call | None:
        links = f"{ctx.scratch()}/without-{program}"
        argv = ["/bin/sh", "-c", _PATH_WITHOUT, "sh", program, links]
        path = ctx.target.run(argv, env=call.env).succeeded().stdout
        return replace(call, env={**call.env, "PATH": path}) if path else None

    return _made(f"{program}-missing", f"{program} is not on PATH.", hide, (), only)


def _at_call(program: str, words: str, action: str, only: Sequence[str]) -> Disturbance:
    id, about = f"{program} {words}".replace(" ", "-"), f"A call to {program} {words}."
    return Disturbance(id, about, program=program, action=action, only=only)


def unreadable_file(
    name: str, path: Callable[[Context], str], *, only: Sequence[str] = _ALL
) -> Disturbance:
    """Make the file that `path` gives unreadable while the command runs."""

    def hide(ctx: Context, call: Call) -> Generator[Call | None]:
        file, copy = path(ctx), f"{ctx.scratch()}/unreadable-{name}"
        if ctx.is_kept or not file.startswith(ctx.scratch()):  # otherwise cleanup removes the file
            ctx.defer(f"make {file} readable again", ["/bin/sh", "-c", _PUT_BACK, "sh", file, copy])
        try:
            yield call if ctx.target.script(f"make {file} unreadable", _HIDE, file, copy) else None
        finally:
            ctx.target.script(f"make {file} readable again", _PUT_BACK, file, copy)

    return _made(f"{name}-unreadable", f"The file of the {name} cannot be read.", hide, (), only)


def full_disk(*, only: Sequence[str] = _ALL) -> Disturbance:
    """Make each write to a file fail, for the command and for every process that it starts."""

    def limit(_: Context, call: Call) -> Call:
        script = 'trap "" XFSZ; ulimit -f 0; exec "$@"'
        return replace(call, argv=["/bin/sh", "-c", script, "sh", *call.argv])

    return _made("disk-full", "No file can be written.", limit, (), only)


def kill_helper(
    name: str, pattern: str, *, changes: Sequence[str] = (), only: Sequence[str] = _ALL
) -> Disturbance:
    """Before the command, kill the scenario's own processes whose command line has this pattern.

    `changes` names the facts which that changes. The recovery must bring them back.
    """

    def kill_them(ctx: Context, call: Call) -> Call | None:
        return call if kill_own_processes(ctx, pattern) else None

    return _made(f"{name}-killed", f"The {name} has been killed.", kill_them, changes, only)


def kill_own_processes(ctx: Context, pattern: str) -> bool:
    """Kill the scenario's processes whose command line has this pattern. False if it has none."""
    pids = [str(p.pid) for p in ctx.own_processes() if re.search(pattern, p.arguments)]
    if pids:
        ctx.target.script(f"kill the processes that match {pattern}", _KILL, *pids)
    return bool(pids)


def restart_service(
    name: str,
    argv: Sequence[str] | Callable[[Context], Sequence[str]],
    *,
    changes: Sequence[str] = (),
    only: Sequence[str] = _ALL,
) -> Disturbance:
    """Before the command, restart a service of the machine. That needs a disposable target."""

    def restart(ctx: Context, call: Call) -> Call:
        if not ctx.disposable:
            remedy = f"If nothing else uses that machine, add --disposable {ctx.target_name}."
            ctx.block(f"It would restart {name}.", remedy, code="not-disposable")
        result = ctx.target.run(argv(ctx) if callable(argv) else argv, timeout=300)
        if result.exit_code:
            reason = f"{name} could not be restarted: {result.summary()}"
            ctx.block(reason, "Let this user restart it.", code="cannot-restart")
        return call

    return _made(f"{name}-restarted", f"{name} has been restarted.", restart, changes, only)


def conflicting_variables(
    variables: Mapping[str, str], *, name: str = "variables", only: Sequence[str] = _ALL
) -> Disturbance:
    """Run the command with variables that disagree with its flags, or with what is on record."""

    def add(_: Context, call: Call) -> Call:
        return replace(call, env={**variables, **call.env})

    about = f"The shell has other values of {', '.join(variables)}."
    return _made(f"conflicting-{name}", about, add, (), only)


def _made(
    id: str,
    description: str,
    function: Callable[[Context, Call], object],
    changes: Sequence[str],
    only: Sequence[str],
) -> Disturbance:
    return replace(disturbance(id, changes=changes, only=only)(function), description=description)
