"""Removes what an installer put outside the run's private home."""

import secrets

from .....engine import Context, cleanup
from ...support.instance import UserInstance

_PROGRAMS = ("nemoclaw", "nemohermes", "nemo-deepagents", "../lib/node_modules/nemoclaw")
_OPENSHELL = ("openshell", "openshell-gateway", "openshell-sandbox", "openshell-driver-vm")

_LIST_PRESENT = 'for path; do if [ -e "$path" ] || [ -L "$path" ]; then echo "$path"; fi; done'
_REMOVE_IF_MADE_BETWEEN = """
start=$1 end=$2 sudo=$3 status=0; shift 3
[ -e "$start" ] || exit 0
for path; do
  [ -L "$path" ] || [ -f "$path" ] || continue
  [ -n "$(find "$path" -prune -newer "$start")" ] || continue
  if [ ! -e "$end" ]; then
    echo "left $path: the installer was killed, so something else may have added it"; status=1
  elif [ -z "$(find "$path" -prune -newer "$end")" ]; then
    $sudo rm -f -- "$path" && echo "removed $path" || status=1
  fi
done
exit $status
"""


def defer_uninstall(ctx: Context, *, as_root: bool = False) -> str:
    """Schedule the cleanup, and return the file to create when the installer has ended."""
    if ctx.shared_if_any(UserInstance):
        return "/dev/null"  # what `apply` installs stays
    scratch = ctx.scratch()
    folders = dict.fromkeys([*ctx.target.environment["PATH"].split(":"), "/usr/local/bin"])
    outside = [f for f in folders if f.startswith("/") and not f.startswith(scratch)]
    present = ctx.target.script("list the programs already there", _LIST_PRESENT, *_paths(outside))
    stamp = f"{scratch}/install-{secrets.token_hex(4)}"
    ctx.target.write_file(f"{stamp}.started", b"")
    ctx.defer(
        "remove the programs that the installer added",
        remove_installed_programs,
        folders=outside,
        kept=present.splitlines(),
        stamp=stamp,
        as_root=as_root,
    )
    return f"{stamp}.ended"


def _paths(folders: list[str]) -> list[str]:
    return [f"{folder}/{name}" for folder in folders for name in (*_PROGRAMS, *_OPENSHELL)]


@cleanup("nemoclaw.installed-programs")
def remove_installed_programs(
    ctx: Context, folders: list[str], kept: list[str], stamp: str, as_root: bool
) -> None:
    """Remove programs that were absent before the installer ran, and appeared while it did."""
    added = [path for path in _paths(folders) if path not in kept]
    arguments = [f"{stamp}.started", f"{stamp}.ended", "sudo -n" if as_root else "", *added]
    ctx.target.script("remove what it added", _REMOVE_IF_MADE_BETWEEN, *arguments)
