"""Chores for another machine's /bin/sh. They keep to what dash, BusyBox and macOS all have."""

ABSENT = 3

# Variables reach a command only through the shell that a user logs in with, which may be fish.
LOGIN_ENVIRONMENT = r"""
export SEATRIAL_SEPARATOR="$1" SEATRIAL_LOOK='exec awk "$SEATRIAL_AWK"' SEATRIAL_AWK='BEGIN {
  for (name in ENVIRON) if (name !~ /^(SEATRIAL_|LC_SEATRIAL_|AWK(LIB)?PATH$|(OLD)?PWD$|SHLVL$|_$)/)
    printf "%s%s=%s", ENVIRON["SEATRIAL_SEPARATOR"], name, ENVIRON[name]
  printf "%s", ENVIRON["SEATRIAL_SEPARATOR"]
}'
# A container's image sets its PATH, which a login there would only reset.
[ -n "$SSH_CONNECTION" ] || eval "$SEATRIAL_LOOK"
"${SHELL:-/bin/sh}" -l -c 'exec /bin/sh -c "$SEATRIAL_LOOK"' || /bin/sh -l -c "$SEATRIAL_LOOK"
"""

READ_FILE = f"""
if [ -e "$1" ]; then
  [ -f "$1" ] && size=$(wc -c < "$1") && [ $size -le "$2" ] && exec cat < "$1"
  [ ! -r "$1" ] || echo "it is not a regular file of at most 64 MiB" >&2; exit 1
fi
folder=$1
while folder=$(dirname -- "$folder"); do [ ! -e "$folder" ] || break; done
if [ -d "$folder" ] && [ ! -x "$folder" ]; then echo "Permission denied" >&2; exit 1; fi
exit {ABSENT}
"""

WRITE_FILE = 'mkdir -p -- "$2" && (umask 077; : >> "$1") && chmod -- "$3" "$1" && cat > "$1"'

# The same file and the same kind of lock as a run started on that machine takes.
LOCK = r"""
if [ -d /System/Library ]; then state="$HOME/Library/Application Support"
else state=${XDG_STATE_HOME:-$HOME/.local/state}; fi
file=$state/seatrial/locks/$1
take() {
  if command -v flock >/dev/null; then flock -n 9
  elif command -v perl >/dev/null; then perl -e 'open F, ">>&=9"; flock F, 6 or exit 1'; fi
}
if (umask 077; mkdir -p "${file%/*}" && : >> "$file") 2>/dev/null; then
  exec 9>> "$file"
  take || { echo "busy $(cat "$file")"; exit; }
  printf %s "$2" > "$file"
fi
echo ours; read -r _
"""
