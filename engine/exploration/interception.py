"""Watches the programs that a command calls, and disturbs it at one of those calls.

Each watched program gets a shell script of its name, first on PATH. So it works wherever /bin/sh
does, on this machine or over SSH.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from ...clients.targets import Command, CommandResult, clock
from ...clients.targets.models import sh_argv
from ..execution.context import Context
from .model import Call, Disturbance

MIDWAY = "midway"
"""The point for a command that calls no watched program: half of its usual time."""

# A call is named by its program and its first two plain words, such as `docker image rm`.
_SHIM = r"""
read -r real < "$folder/$name.path"
{ read -r action; read -r point; } 2>/dev/null < "$folder/armed" || exec "$real" "$@"
call=$name words=
for word; do
  case $word in --) break ;; ''|[!a-z]*|*[!a-z-]*) ;; *) call="$call $word" words=x$words ;; esac
  [ "$words" != xx ] || break
done
echo "$call" >> "$folder/calls"
[ "$call" = "$point" ] || exec "$real" "$@"
case $action in KILL|INT) "$real" "$@"; status=$?; [ -s "$folder/armed" ] || exit $status ;; esac
echo "!" >> "$folder/calls"
case $action in
  KILL|INT) : > "$folder/armed"; read -r pid < "$folder/pid"; kill -s "$action" "$pid"; exit 130 ;;
  fail) echo "$name: error: input/output error" >&2; exit 1 ;;
  hang) exec sleep 86399 ;;
  skip) exit 0 ;;
  nothing) "$real" "$@" > /dev/null 2>&1; exit 0 ;;
  rubbish) "$real" "$@" > /dev/null 2>&1; printf '<html>\001{"a": [1,\n'; exit 0 ;;
esac
exit 0
"""
# Some products search a program's file for the names of its features.
_APPEND_PROGRAM = 'real=$(command -v "$1") && [ -r "$real" ] || exit 0; cat "$real" >> "$2"'
_RUN = r"""
folder=$1 action=$2 point=$3 delay=$4 programs=$5; shift 5
for name in $programs; do
  command -v "$name" > "$folder/$name.path" && watched=$folder/$name:$watched
done
PATH=$watched$PATH
echo $$ > "$folder/pid"; : > "$folder/calls"; printf '%s\n%s\n' "$action" "$point" > "$folder/armed"
if [ "$point" = midway ]; then
  ( sleep "$delay"; read -r pid < "$folder/pid"
    [ "$pid" = $$ ] && [ -s "$folder/armed" ] && echo "!" >> "$folder/calls" && kill -s "$action" $$
  ) > /dev/null 2>&1 < /dev/null &
fi
exec "$@"
"""
_CHANGING = re.compile(
    r" (?:add|apply|attach|build|create|del|delete|destroy|detach|insert|install|kill|load|mv|pull"
    r"|push|put|remove|rename|restart|rm|rmi|run|save|set|start|stop|tag|update|upload|write)\b"
)


@dataclass(frozen=True)
class WatchedRun:
    """How a command ran."""

    result: CommandResult
    calls: Sequence[str]
    seconds: float
    was_disturbed: bool


class Interceptor:
    """Runs commands with the watched programs shadowed. One serves a whole walk."""

    def __init__(self, programs: Sequence[str]) -> None:
        self._programs = programs
        self._folder = ""

    def run(
        self, ctx: Context, call: Call, action: str = "", point: str = "", delay: float = 0
    ) -> WatchedRun:
        """Run it, and take this action at that point."""
        began, target = clock.now(), ctx.target
        if not ((self._programs and call.is_watched) or action):
            options = {"env": call.env, "stdin": call.stdin, "cwd": call.cwd}
            result = target.run(call.argv, timeout=call.timeout, **options)  # pyright: ignore[reportArgumentType]
            return WatchedRun(result, (), clock.now() - began, False)
        folder = self._prepared_folder(ctx)
        arguments = (
            folder,
            action,
            point,
            f"{delay:.3f}",
            " ".join(self._programs if call.is_watched else ()),
            *call.argv,
        )
        command = Command(
            sh_argv(_RUN, *arguments),
            {**target.environment, **call.env},
            call.stdin.encode(),
            call.cwd,
            call.timeout,
            title=shlex.join(map(ctx.redacted, call.argv)),
        )
        began = clock.now()
        try:
            result = target.execute(command)
            seconds = clock.now() - began
        finally:
            target.write_file(f"{folder}/armed", b"")
        lines = (target.read_text(f"{folder}/calls") or "").splitlines()
        calls = list(dict.fromkeys(line for line in lines if line != "!"))
        target.record(f"it called: {', '.join(calls) or 'no watched program'}")
        if action == "hang":
            hung = (p for p in ctx.own_processes() if p.arguments.endswith("sleep 86399"))
            for process in hung:
                target.run(["/bin/sh", "-c", 'kill "$1"', "sh", str(process.pid)])
        return WatchedRun(result, calls, seconds, "!" in lines)

    def _prepared_folder(self, ctx: Context) -> str:
        if not self._folder:
            folder = f"{ctx.scratch()}/watched"
            ctx.target.write_file(f"{folder}/armed", b"")
            for name in self._programs:
                script = f"#!/bin/sh\nfolder={shlex.quote(folder)} name={shlex.quote(name)}{_SHIM}"
                ctx.target.write_file(
                    file := f"{folder}/{name}/{name}", script.encode(), mode=0o700
                )
                ctx.target.script(f"copy {name} into its script", _APPEND_PROGRAM, name, file)
            self._folder = folder
        return self._folder


def choose_points(calls: Sequence[str], disturbance: Disturbance, random: Random) -> list[str]:
    """The calls at which to try this disturbance, the most telling first.

    A command is best cut off at a call that changes something, and best lied to at one that reads.
    """
    wanted, action = f"{disturbance.program} {disturbance.arguments}".split(), disturbance.action
    points = [call for call in calls if call.split()[: len(wanted)] == wanted]
    random.shuffle(points)
    wants_change = action not in ("nothing", "rubbish")
    points.sort(key=lambda call: bool(_CHANGING.search(call)) != wants_change)
    return [*points, MIDWAY] if action in ("KILL", "INT") else points
